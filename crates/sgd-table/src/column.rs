//! One column's cells, gathered in a single pass before its kind is known.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::limits::CATEGORIES;
use crate::number::{Notation, is_miswritten_number};
use crate::spelling;

/// Past this many distinct cells, a column of mostly numbers stops keeping their spellings.
const SPELT_NUMBERS: usize = 256;
/// Longer cells are prose, not categories.
const LONGEST_CATEGORY: usize = 1000;

/// A distinct cell.
struct Word {
    number: Option<f64>,
    count: usize,
    first_line: u64,
}

#[derive(Default)]
pub(crate) struct Column {
    /// While `spelt`, an index into `words`; afterwards the number. NaN is missing.
    values: Vec<f64>,
    words: IndexMap<Box<str>, Word, RandomState>,
    /// Cells that are numbers, and cells that are text.
    numbers: usize,
    texts: usize,
    state: State,
    /// For each of `words`, the one that it counts as; empty if each counts as itself.
    merged: Vec<usize>,
    /// Whether it is to be categories, whatever it holds.
    forced: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Spelt,
    Numeric,
    TooVaried,
}

pub(crate) enum Content {
    /// With the spellings of the numbers, if there are few.
    Numbers(Vec<f64>, Vec<(f64, String)>),
    /// Each row's index into the sorted levels.
    Categories(Vec<f64>, Vec<String>),
    FreeText,
}

impl Column {
    pub(crate) fn new(forced: bool) -> Self {
        Self { forced, ..Self::default() }
    }

    /// Fails where the machine would otherwise abort the program.
    pub(crate) fn reserve(&mut self, rows: usize) -> bool {
        self.state == State::TooVaried || self.values.try_reserve_exact(rows).is_ok()
    }

    #[inline]
    pub(crate) fn push(&mut self, cell: &str, notation: &Notation, line: u64) {
        if self.state == State::TooVaried {
            return;
        }
        if notation.is_missing(cell) {
            return self.values.push(f64::NAN);
        }
        if self.state == State::Numeric
            && let Some(number) = notation.parse(cell)
        {
            self.numbers += 1;
            return self.values.push(number);
        }
        let known = self.words.get_index_of(cell);
        let index = known.unwrap_or_else(|| {
            self.words
                .insert_full(
                    cell.into(),
                    Word { number: notation.parse(cell), count: 0, first_line: line },
                )
                .0
        });
        self.words[index].count += 1;
        *if self.words[index].number.is_some() { &mut self.numbers } else { &mut self.texts } += 1;
        self.values.push(if self.state == State::Spelt { index as f64 } else { f64::NAN });
        if known.is_none() {
            self.reconsider(cell);
        }
    }

    fn reconsider(&mut self, newest: &str) {
        if self.state == State::Spelt
            && !self.forced
            && self.words.len() > SPELT_NUMBERS
            && self.has_only_strays()
        {
            self.drop_spellings();
        } else if self.words.len() > CATEGORIES || newest.len() > LONGEST_CATEGORY {
            (self.state, self.values) = (State::TooVaried, Vec::new());
        }
    }

    fn drop_spellings(&mut self) {
        let words = &self.words;
        self.values
            .iter_mut()
            .filter(|value| !value.is_nan())
            .for_each(|value| *value = words[*value as usize].number.unwrap_or(f64::NAN));
        self.words.retain(|_, word| word.number.is_none());
        self.state = State::Numeric;
    }

    /// Whether its texts are so few that they must be mistakes among numbers.
    fn has_only_strays(&self) -> bool {
        10 * self.texts <= self.numbers || (self.texts == 1 && self.numbers > 1)
    }

    /// The line and the cell of the first text in what should be a column of numbers.
    pub(crate) fn stray(&self, must_be_numbers: bool) -> Option<(u64, &str)> {
        let texts = || self.words.iter().filter(|(_, word)| word.number.is_none());
        let miswritten: usize = texts()
            .filter(|(text, _)| is_miswritten_number(text))
            .map(|(_, word)| word.count)
            .sum();
        // A few texts among many different numbers are marks for missing values.
        let marks = texts().count() <= 3 && (self.state == State::Numeric || self.words.len() > 20);
        let suspect =
            must_be_numbers || self.has_only_strays() || marks || 2 * miswritten > self.texts;
        texts()
            .next()
            .filter(|_| suspect && !self.forced)
            .map(|(text, word)| (word.first_line, &**text))
    }

    /// Makes the spellings of one category count as its commonest. Returns one such change.
    pub(crate) fn merge_spellings(&mut self) -> Option<(&str, &str)> {
        if self.state != State::Spelt || self.texts == 0 {
            return None;
        }
        let texts = Vec::from_iter(self.words.iter().map(|(text, word)| (&**text, word.count)));
        let usual = spelling::usual(&texts);
        self.merged = usual.iter().filter_map(|&text| self.words.get_index_of(text)).collect();
        texts.iter().map(|&(text, _)| text).zip(usual).find(|(text, usual)| text != usual)
    }

    pub(crate) fn finish(mut self) -> Content {
        if self.state == State::TooVaried || (self.state == State::Numeric && self.texts > 0) {
            return Content::FreeText;
        }
        if self.texts == 0 && !self.forced {
            let spellings = self.spellings();
            if self.state == State::Spelt {
                self.drop_spellings();
            }
            return Content::Numbers(self.values, spellings);
        }
        if self.texts == 0 {
            let spellings = self.spellings();
            self.drop_spellings();
            return as_categories(self.values, spellings);
        }
        let level = |index| self.merged.get(index).copied().unwrap_or(index);
        let texts = Vec::from_iter(self.words.keys());
        let texts = Vec::from_iter((0..texts.len()).map(|index| texts[level(index)].to_string()));
        let mut levels = texts.clone();
        levels.sort_unstable();
        levels.dedup();
        let codes =
            Vec::from_iter(texts.iter().map(|text| levels.partition_point(|level| level < text)));
        self.values
            .iter_mut()
            .filter(|value| !value.is_nan())
            .for_each(|value| *value = codes[*value as usize] as f64);
        Content::Categories(self.values, levels)
    }

    /// Each distinct number with its first spelling, in rising order.
    fn spellings(&self) -> Vec<(f64, String)> {
        let mut spellings: Vec<_> = self
            .words
            .iter()
            .filter_map(|(text, word)| Some((word.number? + 0.0, text.to_string())))
            .collect();
        spellings.sort_by(|a, b| a.0.total_cmp(&b.0));
        spellings.dedup_by_key(|(number, _)| *number);
        spellings
    }
}

pub(crate) fn as_categories(mut values: Vec<f64>, spellings: Vec<(f64, String)>) -> Content {
    values
        .iter_mut()
        .filter(|value| !value.is_nan())
        .for_each(|value| *value = spellings.partition_point(|(number, _)| number < value) as f64);
    Content::Categories(values, spellings.into_iter().map(|(_, text)| text).collect())
}
