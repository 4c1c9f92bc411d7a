//! Texts among numbers: they may be numbers with a unit, categories after all, or mistakes.

use indexmap::IndexMap;

use super::role::Wanted;
use super::tally::{Meaning, State, Tally};
use crate::values::notation::Notation;
use crate::values::{number, unit};

/// A column of more distinct numbers than this is no scale of a few grades.
const FEW_NUMBERS: usize = 20;
/// With more kinds of letters after its numbers, a column holds codes such as seats.
const MOST_UNITS: usize = 3;

impl Tally {
    /// Makes numbers of its texts, if most are measurements such as `1400 cc`. Any in another unit become strays.
    pub(crate) fn adopt_unit(&mut self, notation: &Notation) {
        let Some(unit) = self.commonest_unit(notation) else { return };
        let mut adopted = Vec::new();
        for (text, word) in self.words.iter_mut().filter(|(_, word)| word.is_text()) {
            let Some(number) = notation.measurement_in(&unit, text) else { continue };
            let kind = if matches!(word.meaning, Meaning::Text) {
                &mut self.texts
            } else {
                &mut self.dates
            };
            *kind -= word.count;
            self.numbers += word.count;
            word.meaning = Meaning::Number(number);
            adopted.push(number);
        }
        adopted.into_iter().for_each(|number| self.cover(number));
        let texts = self.words.values().filter(|word| word.is_text());
        self.text_lines = texts.map(|word| word.first_line).collect();
        self.form.measure_in(unit);
    }

    fn commonest_unit(&self, notation: &Notation) -> Option<String> {
        let is_open = self.state == State::Spelt && self.form.unit.is_none();
        if !is_open || self.role.is_categorical() || 2 * (self.texts + self.dates) <= self.present()
        {
            return None;
        }
        let are_wanted = self.role.wanted == Wanted::Numbers;
        let mut units = IndexMap::<&str, usize>::new();
        let mut is_clear = true;
        let mut is_only_times_of_day = !are_wanted;
        for (text, word) in self.values().filter(|(_, word)| word.is_text()) {
            let found = notation.measurement(text).filter(|found| !unit::is_ordinal(found.unit));
            if let Some(found) = found {
                *units.entry(found.unit).or_default() += word.count;
                is_only_times_of_day &= matches!(word.meaning, Meaning::Date(_));
            }
            is_clear &= found.is_some_and(|found| unit::is_beyond_doubt(text, found.unit));
        }
        let are_convincing = if are_wanted || self.distinct() > FEW_NUMBERS {
            units.len() <= MOST_UNITS && 2 * units.values().sum::<usize>() > self.present()
        } else {
            units.len() == 1 && is_clear
        };
        let (unit, _) = units.into_iter().rev().max_by_key(|&(_, count)| count)?;
        (are_convincing && !is_only_times_of_day).then(|| unit.into())
    }

    /// Whether its texts are so few that they must be mistakes among numbers.
    pub(super) fn has_only_strays(&self) -> bool {
        let texts = self.texts + self.dates;
        10 * texts <= self.numbers || (texts == 1 && self.numbers > 1)
    }

    /// The line and the cell of the first text in what should be a column of numbers.
    pub(crate) fn stray(&self, name: &str) -> Option<(u64, &str)> {
        let (text, word) = self.values().find(|(_, word)| word.is_text())?;
        let is_other = self.role.is_categorical() || self.holds_dates() || self.holds_grades();
        let is_stray =
            self.role.wanted == Wanted::Numbers || (!is_other && self.is_of_numbers(name));
        is_stray.then_some((word.first_line, text))
    }

    fn is_of_numbers(&self, name: &str) -> bool {
        let texts = || self.values().filter(|(_, word)| word.is_text());
        let is_varied = self.state == State::Numeric || self.distinct() > FEW_NUMBERS;
        let is_mostly_numbers = is_varied && 2 * self.numbers > self.present();
        let is_miswritten = |text: &str| {
            number::is_miswritten(text)
                || text == name
                || (is_mostly_numbers && number::is_flagged(text))
        };
        let miswritten =
            texts().filter(|(text, _)| is_miswritten(text)).map(|(_, word)| word.count);
        // A few texts among many different numbers are marks for missing values.
        let are_marks = is_varied && texts().count() <= 3;
        self.form.is_measurement
            || self.has_only_strays()
            || are_marks
            || (is_mostly_numbers && self.role.is_target)
            || 2 * miswritten.sum::<usize>() > self.texts + self.dates
    }

    /// Whether it is a short scale with an open end, such as 0, 1, 2 and `3+`.
    fn holds_grades(&self) -> bool {
        let is_grade = |text: &str| text.ends_with('+') || text.starts_with(['<', '>', '≤', '≥']);
        let mut texts = self.values().filter(|(_, word)| word.is_text());
        self.distinct() <= FEW_NUMBERS
            && self.values().all(|(_, word)| word.is_text() || word.number().fract() == 0.0)
            && texts.all(|(text, _)| is_grade(text))
    }
}
