//! A column of text as terms: its words, their neighbouring pairs, and their runs of letters.

use std::hash::Hash;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use sgd_core::algebra::dot;
use sgd_learn::Sparse;
use sgd_support::cancel;

use super::tokens::{Gram, folded, for_grams, tokens};

/// What is in only one row says nothing of any other, and may be somebody's name.
const LEAST_ROWS: u32 = 2;
/// Stands in a pair for the start or the end of the text.
const EDGE: u32 = u32::MAX;
/// Stands for a word that is not in the vocabulary.
const UNKNOWN: u32 = u32::MAX - 1;

/// Each kind of term, with the number of training rows that have it.
type Terms<T> = IndexMap<T, u32, RandomState>;

/// Its terms are the words, then the pairs, and then the grams.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Saved", into = "Saved")]
pub(crate) struct Vocabulary {
    rows: usize,
    words: Terms<String>,
    pairs: Terms<(u32, u32)>,
    grams: Terms<Gram>,
    /// Each term's inverse document frequency.
    rarities: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    rows: usize,
    words: Vec<String>,
    /// Two places among the words for each, where −1 is the text's start or end.
    pairs: Vec<i32>,
    grams: Vec<String>,
    counts: Vec<u32>,
}

/// Counts the rows in which each term occurs.
struct Counter<T>(IndexMap<T, Count, RandomState>);

#[derive(Default)]
struct Count {
    rows: u32,
    last_row: usize,
}

impl Count {
    /// Rows are numbered from 1. Whether this is the first time in its row.
    fn add(&mut self, row: usize) -> bool {
        let is_first = std::mem::replace(&mut self.last_row, row) != row;
        self.rows += u32::from(is_first);
        is_first
    }
}

impl<T: Hash + Eq> Counter<T> {
    fn new() -> Self {
        Self(IndexMap::default())
    }

    fn place(&mut self, term: T) -> usize {
        let entry = self.0.entry(term);
        let place = entry.index();
        entry.or_default();
        place
    }

    fn counts(&self) -> impl Iterator<Item = u32> {
        self.0.values().map(|count| count.rows)
    }

    fn common(self, least: u32) -> impl Iterator<Item = (T, u32)> {
        self.0
            .into_iter()
            .map(|(term, count)| (term, count.rows))
            .filter(move |(_, rows)| *rows >= least)
    }
}

impl Vocabulary {
    /// Of the `most` terms that are in most of the training rows' `texts`.
    pub(super) fn learn<'a>(texts: impl Iterator<Item = &'a str>, most: usize) -> Self {
        let (mut words, mut pairs, mut grams) =
            (Counter::<String>::new(), Counter::new(), Counter::new());
        let mut grams_of_words: Vec<Vec<u32>> = Vec::new();
        let mut rows = 0;
        for text in texts {
            cancel::check();
            rows += 1;
            let mut last = EDGE;
            for token in tokens(&folded(text)) {
                let word = words.0.get_index_of(token).unwrap_or_else(|| {
                    let mut own = Vec::new();
                    for_grams(token, |gram| own.push(grams.place(gram) as u32));
                    grams_of_words.push(own);
                    words.place(token.into())
                });
                if words.0[word].add(rows) {
                    grams_of_words[word]
                        .iter()
                        .for_each(|&gram| _ = grams.0[gram as usize].add(rows));
                }
                pairs.0.entry((last, word as u32)).or_default().add(rows);
                last = word as u32;
            }
            pairs.0.entry((last, EDGE)).or_default().add(rows);
        }
        let mut counts = Vec::from_iter(words.counts().chain(pairs.counts()).chain(grams.counts()));
        let too_rare = if counts.len() > most {
            *counts.select_nth_unstable_by(most, |a, b| b.cmp(a)).1
        } else {
            0
        };
        let least = LEAST_ROWS.max(too_rare + 1);
        // A pair's words are at least as common as it is.
        let places = words
            .counts()
            .scan(0, |kept, rows| Some(std::mem::replace(kept, *kept + u32::from(rows >= least))));
        let places = Vec::from_iter(places);
        let place = |word: u32| if word == EDGE { EDGE } else { places[word as usize] };
        let pairs = pairs
            .common(least)
            .map(|((first, second), rows)| ((place(first), place(second)), rows));
        Self::new(
            rows,
            words.common(least).collect(),
            pairs.collect(),
            grams.common(least).collect(),
        )
    }

    fn new(
        rows: usize,
        words: Terms<String>,
        pairs: Terms<(u32, u32)>,
        grams: Terms<Gram>,
    ) -> Self {
        let rarity =
            |&count: &u32| 1.0 + libm::log((1.0 + rows as f64) / (1.0 + f64::from(count))).max(0.0);
        let rarities =
            words.values().chain(pairs.values()).chain(grams.values()).map(rarity).collect();
        Self { rows, words, pairs, grams, rarities }
    }

    pub(crate) fn terms(&self) -> usize {
        self.rarities.len()
    }

    pub(super) fn coder(&self) -> Coder<'_> {
        Coder {
            vocabulary: self,
            known: HashMap::default(),
            grams: Vec::new(),
            counts: vec![0; self.terms()],
            present: Default::default(),
            values: Vec::new(),
            damped: Damped::new(),
        }
    }

    /// A word, two words, or a gram in brackets.
    pub(super) fn name(&self, term: usize) -> String {
        let word = |place: u32, edge| {
            self.words.get_index(place as usize).map_or(edge, |(word, _)| word.as_str())
        };
        let Some(place) = term.checked_sub(self.words.len()) else {
            return word(term as u32, "").into();
        };
        match self.pairs.get_index(place) {
            Some((&(first, second), _)) => {
                format!("{} {}", word(first, "(start)"), word(second, "(end)"))
            }
            None => format!("[{}]", spelt(self.grams.keys()[place - self.pairs.len()])),
        }
    }

    /// Each word and the number of rows that have it.
    pub(crate) fn words(&self) -> impl Iterator<Item = (&str, u32)> {
        self.words.iter().map(|(word, &rows)| (word.as_str(), rows))
    }

    /// The places of a text's words among those.
    pub(crate) fn places_in(&self, text: &str) -> Vec<usize> {
        tokens(&folded(text)).filter_map(|token| self.words.get_index_of(token)).collect()
    }

    /// How far each word moves each score, by itself and by its grams, given a row of `weights` for
    /// each term. The grams are scaled as in a text of that word alone, so that a long word is not favoured.
    pub(crate) fn effects(&self, weights: ArrayView2<f64>) -> Array2<f64> {
        let mut effects = Array2::zeros((self.words.len(), weights.ncols()));
        for (place, (word, mut effect)) in self.words.keys().zip(effects.rows_mut()).enumerate() {
            effect.scaled_add(self.rarities[place], &weights.row(place));
            let mut grams = Vec::new();
            self.for_known_grams(word, |term| grams.push(term));
            let share = (grams.len() as f64).sqrt().recip();
            grams.into_iter().for_each(|term| {
                effect.scaled_add(share * self.rarities[term], &weights.row(term))
            });
        }
        effects
    }

    fn for_known_grams(&self, word: &str, mut each: impl FnMut(usize)) {
        let first = self.words.len() + self.pairs.len();
        for_grams(word, |gram| {
            self.grams.get_index_of(&gram).into_iter().for_each(|place| each(first + place))
        });
    }
}

/// Turns texts into rows, and remembers the terms of each token that it has met.
pub(super) struct Coder<'a> {
    vocabulary: &'a Vocabulary,
    /// A token's place among the words, and where its terms lie in `grams`.
    known: HashMap<Box<str>, (u32, [u32; 2])>,
    grams: Vec<u32>,
    counts: Vec<u32>,
    /// The present text's words and pairs, and its grams.
    present: [Vec<u32>; 2],
    values: Vec<f64>,
    damped: Damped,
}

impl Coder<'_> {
    /// Adds (1 + ln count)·rarity for each term, from the column `first` on. The words and pairs are
    /// scaled to the same length as the grams, and the two together to 1.
    pub(super) fn push(&mut self, text: &str, first: usize, out: &mut Sparse) {
        let mut last = EDGE;
        for token in tokens(&folded(text)) {
            let (word, [start, end]) = self.look_up(token);
            if word != UNKNOWN {
                self.count(0, word);
            }
            (start..end).for_each(|place| self.count(1, self.grams[place as usize]));
            self.count_pair(last, word);
            last = word;
        }
        self.count_pair(last, EDGE);
        for present in &mut self.present {
            let value = |&term: &u32| {
                self.vocabulary.rarities[term as usize]
                    * self.damped.of(std::mem::take(&mut self.counts[term as usize]))
            };
            self.values.clear();
            self.values.extend(present.iter().map(value));
            let scale = (2.0 * dot(&self.values, &self.values)).sqrt().recip();
            out.extend_row(
                present.iter().map(|&term| first as u32 + term),
                self.values.iter().map(|value| scale * value),
            );
            present.clear();
        }
    }

    fn look_up(&mut self, token: &str) -> (u32, [u32; 2]) {
        if let Some(&known) = self.known.get(token) {
            return known;
        }
        let start = self.grams.len() as u32;
        self.vocabulary.for_known_grams(token, |term| self.grams.push(term as u32));
        let word = self.vocabulary.words.get_index_of(token).map_or(UNKNOWN, |place| place as u32);
        *self.known.entry(token.into()).or_insert((word, [start, self.grams.len() as u32]))
    }

    #[inline]
    fn count(&mut self, kind: usize, term: u32) {
        // Whether a term is new cannot be foreseen, so it is pushed and then taken back without a branch.
        let (count, present) = (&mut self.counts[term as usize], &mut self.present[kind]);
        present.push(term);
        present.truncate(present.len() - usize::from(*count > 0));
        *count += 1;
    }

    fn count_pair(&mut self, first: u32, second: u32) {
        if let Some(place) = self.vocabulary.pairs.get_index_of(&(first, second)) {
            self.count(0, (self.vocabulary.words.len() + place) as u32);
        }
    }
}

/// 1 + ln count, which is known for the first counts.
struct Damped([f64; 32]);

impl Damped {
    fn new() -> Self {
        Self(std::array::from_fn(|count| 1.0 + libm::log(count as f64)))
    }

    #[inline]
    fn of(&self, count: u32) -> f64 {
        self.0.get(count as usize).copied().unwrap_or_else(|| 1.0 + libm::log(count.into()))
    }
}

fn spelt(gram: Gram) -> String {
    gram.into_iter().take_while(|&letter| letter != '\0').collect()
}

impl From<Vocabulary> for Saved {
    fn from(Vocabulary { rows, words, pairs, grams, .. }: Vocabulary) -> Self {
        Self {
            rows,
            counts: words.values().chain(pairs.values()).chain(grams.values()).copied().collect(),
            words: words.into_keys().collect(),
            pairs: pairs
                .into_keys()
                .flat_map(|(first, second)| [first as i32, second as i32])
                .collect(),
            grams: grams.into_keys().map(spelt).collect(),
        }
    }
}

impl From<Saved> for Vocabulary {
    fn from(Saved { rows, words, pairs, grams, counts }: Saved) -> Self {
        let gram =
            |text: String| std::array::from_fn(|place| text.chars().nth(place).unwrap_or('\0'));
        let counts = &mut counts.into_iter();
        let words = words.into_iter().zip(&mut *counts).collect();
        let pairs = pairs
            .chunks_exact(2)
            .map(|pair| (pair[0] as u32, pair[1] as u32))
            .zip(&mut *counts)
            .collect();
        Self::new(rows, words, pairs, grams.into_iter().map(gram).zip(counts).collect())
    }
}
