//! What a column turns out to hold, once all its cells are counted.

use std::collections::HashSet;

use super::categories::Sameness;
use super::role::Wanted;
use super::tally::{Meaning, State, Tally};
use crate::Kind;
use crate::datum::LARGEST_EXACT;
use crate::error::quoted;
use crate::rare::LEAST_ROWS;
use crate::readers::Declared;

/// Texts that are all digits are labels if there are no more than these, or they have one width.
const FEW_LABELS: usize = 256;

pub(crate) enum Content {
    Numbers,
    Categories(Sameness),
    Dates,
    FreeText,
}

impl Content {
    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Numbers => Kind::Number,
            Self::Categories(_) => Kind::Category,
            Self::Dates => Kind::Date,
            Self::FreeText => Kind::Text,
        }
    }
}

impl Tally {
    /// Of a column that has no stray text, in a table of so many `rows`.
    pub(crate) fn content(&self, rows: usize) -> Content {
        let has_text = self.texts + self.dates > 0
            || (self.numbers == 0 && self.dashes > 0)
            || self.has_only_marks_as_values(rows);
        let as_typed = self.role.wanted == Wanted::AsTyped;
        match self.state {
            State::TooVaried => Content::FreeText,
            _ if self.role.wanted == Wanted::Text => Content::Categories(Sameness::Spelling),
            _ if self.holds_dates() && !self.only_looks_dated() => Content::Dates,
            State::Spelt if as_typed => Content::Categories(Sameness::Spelling),
            State::Spelt if has_text && self.role.wanted == Wanted::Factor => {
                Content::Categories(Sameness::Spelling)
            }
            State::Spelt if has_text => Content::Categories(Sameness::Typing),
            _ if has_text => Content::FreeText,
            _ if self.has_shares() => Content::Numbers,
            _ if self.role.wanted == Wanted::Factor => Content::Categories(Sameness::Value),
            _ if self.role.is_categorical() => Content::Categories(Sameness::WholeNumber),
            State::Spelt if self.has_codes() => Content::Categories(Sameness::Spelling),
            _ if self.has_codes() => Content::FreeText,
            _ if self.is_a_tick(rows) || self.has_two_classes() => {
                Content::Categories(Sameness::Value)
            }
            _ => Content::Numbers,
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
            years.is_some_and(|(first, next)| (first + 1) % 100 == next)
        };
        let texts = || self.values().map(|(text, _)| text);
        let are_few = texts().count() <= 12 && self.dates > 2 * texts().count();
        self.state == State::Spelt && ((are_few && texts().all(is_ratio)) || texts().all(is_span))
    }

    pub(super) fn has_shares(&self) -> bool {
        let is_inside = |number| self.range.0 < number && number < self.range.1;
        self.role.wanted == Wanted::SharesOrClasses
            && 0.0 <= self.range.0
            && self.range.1 <= 1.0
            && self.distinct_numbers().any(is_inside)
    }

    /// Whether its digits name things: they have leading zeros, are too many for a number, or are stored as text.
    fn has_codes(&self) -> bool {
        let needs_one_width = self.role.is_target || self.state == State::Numeric;
        let has_zeros =
            self.form.leading_zero.is_some() && (self.form.has_one_width() || !needs_one_width);
        let are_texts = matches!(self.role.declared, Declared::Texts | Declared::Strings)
            && (self.words.len() <= FEW_LABELS
                || (self.form.has_one_width() && !self.role.is_target));
        self.role.wanted == Wanted::Anything
            && self.numbers > 0
            && self.form.is_only_digits()
            && (has_zeros || are_texts || self.has_long_keys())
    }

    /// Whether some of its cells differ only in digits that a number would lose.
    fn has_long_keys(&self) -> bool {
        let mut numbers = HashSet::new();
        self.range.1 > LARGEST_EXACT as f64
            && !self.distinct_numbers().all(|number| numbers.insert(number.to_bits()))
    }

    /// Whether it holds one number or nothing, as a box that is ticked or not.
    fn is_a_tick(&self, rows: usize) -> bool {
        self.state == State::Spelt
            && self.range.0 == self.range.1
            && self.dashes == 0
            && (LEAST_ROWS..rows).contains(&self.numbers)
    }

    fn has_two_classes(&self) -> bool {
        let is_an_end = |number| number == self.range.0 || number == self.range.1;
        self.role.is_target
            && self.role.wanted != Wanted::Numbers
            && self.state == State::Spelt
            && self.range.0 < self.range.1
            && self.distinct_numbers().all(is_an_end)
    }

    fn distinct_numbers(&self) -> impl Iterator<Item = f64> {
        self.values().map(|(_, word)| word.number())
    }

    /// The value of each word, where the column holds numbers.
    pub(crate) fn word_numbers(&self) -> Vec<f64> {
        self.words.values().map(|word| word.number()).collect()
    }

    /// What a user may not expect of how the column `name` came to hold this `content`.
    pub(crate) fn notes(&self, name: &str, content: &Content) -> Vec<String> {
        let name = quoted(name);
        let are_numbers = matches!(content, Content::Numbers);
        let mut notes = Vec::new();
        if let Some(cell) = self.form.grouped.as_deref().filter(|_| are_numbers).map(quoted) {
            notes.push(format!("numbers such as {cell} have marks between their thousands"));
        }
        if let Some(unit) = self.form.unit.as_deref().filter(|_| self.form.is_measurement) {
            notes.push(format!("the cells are numbers in the unit {}", quoted(unit)));
        }
        if are_numbers && self.dashes > 0 {
            let count = self.dashes;
            notes
                .push(format!("{count} dash(es) count as 0; `missing = \"-\"` makes them missing"));
        }
        let is_guessed = self.role.wanted == Wanted::Anything && self.texts + self.dates == 0;
        match self.form.leading_zero.as_deref().filter(|_| is_guessed).map(quoted) {
            Some(cell) if are_numbers => notes.push(format!(
                "cells such as {cell} count as numbers; `categorical = {name}` makes them codes"
            )),
            Some(cell) => notes.push(format!(
                "cells such as {cell} have leading zeros, so they are codes and not amounts; \
                 `numeric = {name}` makes them numbers"
            )),
            None if is_guessed && self.has_codes() => notes.push(format!(
                "the digits are stored as text or too many for a number, so they are codes; \
                 `numeric = {name}` makes them numbers"
            )),
            None => {}
        }
        notes.into_iter().map(|note| format!("In {name}, {note}.")).collect()
    }

    fn has_only_marks_as_values(&self, rows: usize) -> bool {
        self.present() == 0 && self.words.keys().any(|text| self.is_a_value(text, rows))
    }

    /// Whether a cell is a value, though it is spelt like a mark for a missing one. `NA` is one
    /// beside empty cells, since those show how the file writes what is missing.
    pub(crate) fn is_a_value(&self, text: &str, rows: usize) -> bool {
        let word = &self.words[text];
        if !matches!(word.meaning, Meaning::Mark) || word.count == 0 {
            return word.count > 0;
        }
        let is_among_texts = text == "NA" && self.numbers == 0 && self.texts > 0;
        let marks = || self.words.values().filter(|word| matches!(word.meaning, Meaning::Mark));
        self.role.declared.has_nulls_of_its_own()
            || (is_among_texts && marks().count() == 1 && self.present() + word.count < rows)
    }
}
