//! One column's cells, gathered in a single pass before its kind is known.

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::dialect::trim;
use crate::digits::short_decimal;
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
    /// The latest cells: while spelt, an index into `words`; afterwards the number. NaN is missing.
    pub latest: Vec<f64>,
    /// Filled once the spellings are dropped.
    code: Code,
    /// The least and the greatest number.
    range: (f64, f64),
    rows: usize,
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
    /// Their range, and their spellings if there are few.
    Numbers((f64, f64), Vec<(f64, String)>),
    /// The sorted levels.
    Categories(Vec<String>),
    FreeText,
}

/// What a column's stored cells stand for.
#[derive(Default)]
pub(crate) struct Code {
    /// The first rows hold an index into `meanings`; the others hold their value.
    spelt_rows: usize,
    meanings: Vec<f64>,
}

impl Code {
    #[inline]
    pub(crate) fn value(&self, row: usize, stored: f64) -> f64 {
        if row < self.spelt_rows && !stored.is_nan() {
            self.meanings[stored as usize]
        } else {
            stored
        }
    }

    /// Turns numbers into their places among `spellings`, which become the levels.
    pub(crate) fn categorize(&mut self, spellings: Vec<(f64, String)>) -> Content {
        for meaning in &mut self.meanings {
            *meaning = spellings.partition_point(|(number, _)| number < meaning) as f64;
        }
        Content::Categories(spellings.into_iter().map(|(_, text)| text).collect())
    }
}

impl Column {
    pub(crate) fn new(forced: bool) -> Self {
        Self { forced, range: (f64::INFINITY, f64::NEG_INFINITY), ..Self::default() }
    }

    pub(crate) fn is_too_varied(&self) -> bool {
        self.state == State::TooVaried
    }

    /// The cells that are not missing.
    pub(crate) fn present(&self) -> usize {
        self.numbers + self.texts
    }

    /// Replaces the `latest` cells by untrimmed ones, each given by its line and its span of `text`.
    pub(crate) fn take(
        &mut self,
        text: &str,
        cells: impl Iterator<Item = (u64, Range<usize>)>,
        notation: &Notation,
    ) {
        self.latest.clear();
        let (mark, no_number_is_missing) = (notation.decimal.mark(), notation.missing.is_empty());
        for (line, span) in cells {
            self.rows += 1;
            let stored = if no_number_is_missing
                && self.state == State::Numeric
                && let Some(number) = short_decimal(&text.as_bytes()[span.clone()], mark)
            {
                self.count_number(number)
            } else {
                self.count_cell(trim(&text[span]), notation, line)
            };
            self.latest.push(stored);
        }
    }

    #[inline(always)]
    fn count_number(&mut self, number: f64) -> f64 {
        self.numbers += 1;
        if number < self.range.0 {
            self.range.0 = number;
        }
        if number > self.range.1 {
            self.range.1 = number;
        }
        number
    }

    /// Returns what to store for the cell.
    #[inline(never)]
    fn count_cell(&mut self, cell: &str, notation: &Notation, line: u64) -> f64 {
        if self.state == State::TooVaried || notation.is_missing(cell) {
            return f64::NAN;
        }
        if self.state == State::Numeric
            && let Some(number) = notation.parse(cell)
        {
            return self.count_number(number);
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
        match self.words[index].number {
            Some(number) => _ = self.count_number(number),
            None => self.texts += 1,
        }
        let stored = if self.state == State::Spelt { index as f64 } else { f64::NAN };
        if known.is_none() {
            self.reconsider(cell);
        }
        stored
    }

    fn reconsider(&mut self, newest: &str) {
        if self.state == State::Spelt
            && !self.forced
            && self.words.len() > SPELT_NUMBERS
            && self.has_only_strays()
        {
            self.drop_spellings();
        } else if self.words.len() > CATEGORIES || newest.len() > LONGEST_CATEGORY {
            self.state = State::TooVaried;
        }
    }

    fn drop_spellings(&mut self) {
        let meanings = self.words.values().map(|word| word.number.unwrap_or(f64::NAN)).collect();
        self.code = Code { spelt_rows: self.rows, meanings };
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

    pub(crate) fn finish(mut self) -> (Content, Code) {
        if self.state == State::TooVaried || (self.state == State::Numeric && self.texts > 0) {
            return (Content::FreeText, self.code);
        }
        if self.texts == 0 {
            let spellings = self.spellings();
            if self.state == State::Spelt {
                self.drop_spellings();
            }
            let content = if self.forced {
                self.code.categorize(spellings)
            } else {
                Content::Numbers(self.range, spellings)
            };
            return (content, self.code);
        }
        let level = |index| self.merged.get(index).copied().unwrap_or(index);
        let texts = Vec::from_iter(self.words.keys());
        let texts = Vec::from_iter((0..texts.len()).map(|index| texts[level(index)].to_string()));
        let mut levels = texts.clone();
        levels.sort_unstable();
        levels.dedup();
        let place = |text| levels.partition_point(|level| level < text) as f64;
        let code = Code { spelt_rows: self.rows, meanings: texts.iter().map(place).collect() };
        (Content::Categories(levels), code)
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
