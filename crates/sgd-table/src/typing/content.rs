//! What a column turns out to hold, once all its cells are counted.

use super::role::Wanted;
use super::tally::{Meaning, State, Tally};
use crate::error::quoted;
use crate::values::spelling;

/// A file's texts that are all digits are labels if there are no more than these.
const FEW_LABELS: usize = 256;

pub(crate) enum Content {
    Numbers,
    /// The levels.
    Categories(Vec<String>),
    Dates,
    FreeText,
}

/// A column's type, and the value of each of its words.
pub(crate) struct Typed {
    pub content: Content,
    pub values: Vec<f64>,
    /// What a user may not expect of it, in sentences.
    pub notes: Vec<String>,
}

impl Tally {
    /// Of a column that has no stray text, in a table of so many `rows`.
    pub(crate) fn typed(&self, name: &str, rows: usize) -> Typed {
        let name = quoted(name);
        let bare = |content| Typed { content, values: Vec::new(), notes: Vec::new() };
        let has_text = self.texts + self.dates > 0 || (self.numbers == 0 && self.dashes > 0);
        match self.state {
            State::TooVaried => bare(Content::FreeText),
            _ if self.holds_dates() && !self.only_looks_dated() => bare(Content::Dates),
            State::Spelt if has_text => self.as_texts(&name),
            _ if has_text => bare(Content::FreeText),
            _ if self.has_shares() => self.as_numbers(&name),
            _ if self.role.is_categorical() || self.has_text_labels() => self.as_labels(false),
            _ if self.has_codes() => self.as_codes(&name),
            _ if self.is_a_tick(rows) || self.has_two_classes() => self.as_values(&name),
            _ => self.as_numbers(&name),
        }
    }

    /// A few times of day are as good as categories, and may be ratios; 2003-04 may be a fiscal year.
    fn only_looks_dated(&self) -> bool {
        let is_ratio = |text: &str| {
            text.split_once(':').is_some_and(|(left, right)| {
                [left, right].iter().all(|side| side.parse::<u8>().is_ok())
            })
        };
        let is_span = |text: &str| {
            let years = text
                .split_once(['-', '/'])
                .and_then(|(first, next)| first.parse::<u32>().ok().zip(next.parse::<u32>().ok()));
            years.is_some_and(|(first, next)| first % 100 + 1 == next)
        };
        let texts = || self.words.keys();
        self.state == State::Spelt
            && (self.words.len() <= 12
                && self.dates > 2 * self.words.len()
                && texts().all(|text| is_ratio(text))
                || texts().all(|text| is_span(text)))
    }

    fn has_shares(&self) -> bool {
        let is_inside = |number| self.range.0 < number && number < self.range.1;
        self.role.wanted == Wanted::SharesOrClasses
            && 0.0 <= self.range.0
            && self.range.1 <= 1.0
            && self.word_numbers().any(is_inside)
    }

    fn has_text_labels(&self) -> bool {
        self.role.wanted == Wanted::Texts
            && self.dress.is_only_digits()
            && (1..=FEW_LABELS).contains(&self.words.len())
    }

    fn has_codes(&self) -> bool {
        let needs_one_width = self.role.is_target || self.state == State::Numeric;
        let are_codes =
            if needs_one_width { self.dress.has_one_width() } else { self.dress.is_only_digits() };
        are_codes && self.dress.leading_zero.is_some() && self.role.wanted != Wanted::Numbers
    }

    /// Whether it holds one number or nothing, as a box that is ticked or not.
    fn is_a_tick(&self, rows: usize) -> bool {
        self.state == State::Spelt
            && self.range.0 == self.range.1
            && self.dashes == 0
            && self.numbers < rows
    }

    fn has_two_classes(&self) -> bool {
        let is_an_end = |number| number == self.range.0 || number == self.range.1;
        self.role.is_target
            && self.role.wanted != Wanted::Numbers
            && self.state == State::Spelt
            && self.range.0 < self.range.1
            && self.word_numbers().all(is_an_end)
    }

    fn word_numbers(&self) -> impl Iterator<Item = f64> {
        self.words
            .values()
            .map(|word| if let Meaning::Number(number) = word.meaning { number } else { 0.0 })
    }

    fn as_numbers(&self, name: &str) -> Typed {
        let mut notes = Vec::new();
        if let Some(cell) = &self.dress.grouped {
            notes.push(format!(
                "In {name}, numbers such as {} have marks between their thousands.",
                quoted(cell)
            ));
        }
        if self.dashes > 0 {
            notes.push(format!(
                "In {name}, {} dash(es) count as 0; `missing = \"-\"` makes them missing.",
                self.dashes
            ));
        }
        if let Some(cell) =
            self.dress.leading_zero.as_ref().filter(|_| self.role.wanted != Wanted::Numbers)
        {
            let cell = quoted(cell);
            notes.push(format!("In {name}, cells such as {cell} count as numbers; `categorical = {name}` makes them codes."));
        }
        Typed { content: Content::Numbers, values: self.word_numbers().collect(), notes }
    }

    fn as_codes(&self, name: &str) -> Typed {
        let cell = quoted(self.dress.leading_zero.as_deref().unwrap_or_default());
        let notes = vec![format!(
            "In {name}, cells such as {cell} have leading zeros, so they are codes and not amounts; `numeric = {name}` makes them numbers."
        )];
        match self.state {
            State::Spelt => Typed { notes, ..self.as_labels(false) },
            _ => Typed { content: Content::FreeText, values: Vec::new(), notes },
        }
    }

    /// Categories that are told apart by their value, and not by their spelling.
    fn as_values(&self, name: &str) -> Typed {
        let mut typed = self.as_labels(true);
        if let Content::Categories(levels) = &typed.content {
            let mut spellings = self.words.keys().zip(&typed.values);
            let merged = spellings.find(|&(text, &level)| **text != levels[level as usize]);
            typed
                .notes
                .extend(merged.map(|(text, &level)| merging(name, text, &levels[level as usize])));
        }
        typed
    }

    /// Numbers as categories, in rising order. With `merges_equals`, 1.0 is a spelling of 1.
    fn as_labels(&self, merges_equals: bool) -> Typed {
        let numbers = Vec::from_iter(self.word_numbers().map(|number| number + 0.0));
        let spelling = |word: usize| self.words.get_index(word).map_or("", |(text, _)| text);
        let key = |word: usize| (numbers[word], if merges_equals { "" } else { spelling(word) });
        let order = |&a: &usize, &b: &usize| key(a).partial_cmp(&key(b)).expect("no number is NaN");
        let mut levels = Vec::from_iter(0..numbers.len());
        levels.sort_by(order);
        levels.dedup_by_key(|&mut word| key(word));
        let place = |word| levels.partition_point(|level| order(level, &word).is_lt()) as f64;
        Typed {
            values: (0..numbers.len()).map(place).collect(),
            content: Content::Categories(
                levels.iter().map(|&word| spelling(word).into()).collect(),
            ),
            notes: Vec::new(),
        }
    }

    /// Sorted categories, in which the spellings of one count as its commonest.
    fn as_texts(&self, name: &str) -> Typed {
        let counted = Vec::from_iter(self.words.iter().map(|(text, word)| (&**text, word.count)));
        let typed = counted.iter().map(|&(text, _)| text);
        let usual = if self.role.wanted == Wanted::AsTyped {
            typed.clone().collect()
        } else {
            spelling::usual(&counted)
        };
        let merged = typed.zip(&usual).find(|(text, usual)| text != *usual);
        let merged = merged.map(|(rare, usual)| merging(name, rare, usual));
        let mut levels = usual.clone();
        levels.sort_unstable();
        levels.dedup();
        Typed {
            values: usual
                .iter()
                .map(|text| levels.partition_point(|level| level < text) as f64)
                .collect(),
            content: Content::Categories(levels.into_iter().map(String::from).collect()),
            notes: Vec::from_iter(merged),
        }
    }
}

fn merging(name: &str, rare: &str, usual: &str) -> String {
    format!(
        "In {name}, spellings such as {} count as {}; `categorical = {name}` keeps them apart.",
        quoted(rare),
        quoted(usual)
    )
}
