//! Whether a column holds free text, and not categories, names or identifiers.

use super::tally::Tally;
use crate::rare::{LEAST_ROWS, are_many};

const MOST_CELLS_JUDGED: usize = 1000;
const MOST_WORDS_JUDGED: usize = 40;
const MANY_PHRASES: usize = 200;
/// Mean words in a cell: the fewest of a phrase, more than a name or an address has, and a sentence's.
const PHRASE: f64 = 2.5;
const LONGER_THAN_NAMES: f64 = 5.0;
const SENTENCE: f64 = 8.0;

impl Tally {
    /// Its cells are phrases, of which new ones keep coming, or they are many different sentences.
    pub(super) fn is_prose(&self) -> bool {
        let counts = Vec::from_iter(self.values().map(|(_, word)| word.count));
        let (length, capitals) = self.wording();
        let are_names = length < LONGER_THAN_NAMES && capitals >= 0.9;
        let rare: usize = counts.iter().filter(|&&count| count < LEAST_ROWS).sum();
        let keep_coming = 10 * rare > self.present() && length >= PHRASE && !are_names;
        are_many(&counts) && (keep_coming || length >= SENTENCE)
    }

    /// Whether its categories are many phrases, such as job titles, whose words tell of the rare ones.
    pub(super) fn has_telling_words(&self) -> bool {
        let rare = self.values().filter(|(_, word)| word.count < LEAST_ROWS).count();
        self.distinct() > MANY_PHRASES && 10 * rare > self.distinct() && self.wording().0 >= PHRASE
    }

    /// The mean words in a distinct cell, and the share of those that start with a capital.
    fn wording(&self) -> (f64, f64) {
        let judged = self.values().step_by(self.words.len().div_ceil(MOST_CELLS_JUDGED).max(1));
        let [mut cells, mut length, mut words, mut capitals] = [0.0; 4];
        for (text, _) in judged {
            cells += 1.0;
            for word in text.split_whitespace().take(MOST_WORDS_JUDGED).filter(|word| is_word(word))
            {
                length += words_in(word);
                words += 1.0;
                capitals += f64::from(
                    word.chars()
                        .find(|letter| letter.is_alphabetic())
                        .is_some_and(char::is_uppercase),
                );
            }
        }
        (length / cells, capitals / words)
    }
}

/// A code such as `A17` has as many digits as letters.
fn is_word(word: &str) -> bool {
    word.chars().filter(|letter| letter.is_alphabetic()).count()
        > word.chars().filter(char::is_ascii_digit).count()
}

/// About how many words some letters are, in a script that may have no spaces.
fn words_in(letters: &str) -> f64 {
    let share = |letter| match letter {
        // Kana and Han.
        '\u{3040}'..='\u{9fff}' => 0.5,
        // Thai to Burmese, and Khmer.
        '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => 0.15,
        _ => 0.0,
    };
    letters.chars().map(share).sum::<f64>().max(1.0)
}
