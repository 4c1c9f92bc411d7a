//! A column of dates: the order of its numbers, and the features that it gives.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::Datelike;

use super::grid::referent;
use super::tally::{FIRST_STAMP, Meaning, Tally};
use crate::error::quoted;
use crate::schema::DatePart;
use crate::values::calendar::{Calendar, DAY, Moment, Part};
use crate::values::date::{DateOrder, Stamp};
use crate::{Field, Reader};

/// A part of a date is worth coefficients if there are this many rows for each.
const ROWS_FOR_A_LEVEL: usize = 5;

/// The order that a whole column shows; `None` if it needs none. The error says why it is in doubt.
pub(crate) fn shown_order<'a>(
    stamps: impl Iterator<Item = &'a Stamp> + Clone,
) -> Result<Option<DateOrder>, &'static str> {
    let open = stamps.filter(|stamp| !stamp.needs_no_order());
    let span = |order| {
        let days = open.clone().map(|stamp| stamp.day(order));
        Some(days.clone().max()?? - days.min()??)
    };
    // Years of two digits seldom come first; but misread as days, they would scatter the dates.
    let is_plausible = |order| match (order, span(order)) {
        (_, None) => false,
        (DateOrder::Ymd, Some(own)) => {
            [DateOrder::Dmy, DateOrder::Mdy].into_iter().filter_map(span).all(|other| own < other)
        }
        _ => true,
    };
    match Vec::from_iter(DateOrder::ALL.into_iter().filter(|&order| is_plausible(order)))[..] {
        [order] => Ok(Some(order)),
        _ if open.clone().next().is_none() => Ok(None),
        [] => Err("its dates are not all written in one order"),
        [.., DateOrder::Ymd] => {
            Err("no cell shows whether the day, the month or the year comes first")
        }
        _ if open.clone().all(|stamp| stamp.certain_day().is_some()) => Ok(None),
        _ => Err("no cell shows whether the day or the month comes first"),
    }
}

/// A column's dates, a row at a time.
pub(crate) struct Dates {
    calendar: Calendar,
    moments: Vec<Option<Moment>>,
    has_date: bool,
}

impl Dates {
    /// From the cells that a tally stored. The error says why they cannot be used, and what to do.
    pub(crate) fn new(
        tally: &Tally,
        stored: &[f64],
        given: Option<DateOrder>,
    ) -> Result<Self, String> {
        let stamps = stored.iter().map(|&cell| stamp(tally, cell));
        let order = match given {
            Some(order) => Some(order),
            None => shown_order(stamps.clone().flatten()).map_err(|doubt| {
                format!("{doubt}; say which it is with `date_order = dmy`, `date_order = mdy` or `date_order = ymd`")
            })?,
        };
        let has_date = stamps.clone().flatten().any(|stamp| stamp.has_date);
        let mut calendar =
            Calendar { order, offsets: offsets(stamps.clone().flatten()), origin: 0.0 };
        let moment = |stamp: Option<&Stamp>| {
            calendar.moment(stamp.filter(|stamp| stamp.has_date == has_date)?)
        };
        let moments = Vec::from_iter(stamps.map(moment));
        if 10 * moments.iter().flatten().count() < 9 * tally.dates {
            return Err(match given {
                Some(order) => format!(
                    "its cells are no dates with the {}; change `date_order`",
                    order.in_words()
                ),
                None => "some of its cells are dates, and others only times".into(),
            });
        }
        calendar.origin =
            moments.iter().flatten().map(|moment| moment.instant).fold(f64::INFINITY, f64::min);
        Ok(Self { calendar, moments, has_date })
    }

    /// Each row's instant, in seconds; NaN if it has none.
    pub(crate) fn instants(&self) -> Vec<f64> {
        self.moments.iter().map(|moment| moment.map_or(f64::NAN, |moment| moment.instant)).collect()
    }

    /// The rows that have a date.
    pub(crate) fn present(&self) -> usize {
        self.moments.iter().flatten().count()
    }

    fn first_and_last(&self) -> [Moment; 2] {
        let moments = self.moments.iter().flatten().copied();
        let earlier = |a: &Moment, b: &Moment| a.instant.total_cmp(&b.instant);
        [moments.clone().min_by(earlier), moments.max_by(earlier)]
            .map(|end| end.expect("most cells are dates"))
    }

    /// From when to when, and in which order they were read.
    pub(crate) fn describe(&self) -> String {
        let [first, last] = self.first_and_last().map(|moment| {
            let time = moment.on_the_wall();
            if self.has_date { time.date().to_string() } else { time.time().to_string() }
        });
        let order = self.calendar.order.map(|order| format!(", {}", order.in_words()));
        format!("{first} to {last}{}", order.unwrap_or_default())
    }

    /// The warning for a year of two digits that is read as decades ahead, as a birth in 54 would be.
    pub(crate) fn doubtful_century(&self, name: &str, tally: &Tally) -> Option<String> {
        tally.words.iter().find_map(|(text, word)| {
            let Meaning::Date(stamp) = &word.meaning else { return None };
            let year = self.calendar.moment(stamp)?.on_the_wall().year();
            (year >= 2040 && !text.contains(&year.to_string())).then(|| {
                format!(
                    "in {}, {} is read as in {year}; if that is wrong, write years with four digits",
                    quoted(name),
                    quoted(text)
                )
            })
        })
    }

    /// A field and its values for each part that varies.
    pub(crate) fn features(&self, column: &str, position: usize) -> Vec<(Field, Vec<f64>)> {
        let parts: &[Part] = if self.has_date {
            &[Part::ElapsedDays, Part::Month, Part::Day, Part::Weekday, Part::Hour, Part::Minute]
        } else {
            &[Part::ElapsedHours, Part::Hour, Part::Minute]
        };
        parts.iter().filter_map(|&part| self.feature(part, column, position)).collect()
    }

    fn feature(&self, part: Part, column: &str, position: usize) -> Option<(Field, Vec<f64>)> {
        let value = |moment: &Option<Moment>| {
            moment.map_or(f64::NAN, |moment| part.of(moment, &self.calendar))
        };
        let mut values = Vec::from_iter(self.moments.iter().map(value));
        let mut present = values.iter().filter(|value| !value.is_nan());
        let first = present.next()?;
        present.find(|value| *value != first)?;
        let levels = part.levels().map(|names| keep_seen(names, &mut values));
        let is_fine = self.is_fine(part, levels.as_deref());
        let date =
            DatePart { column: column.into(), part, is_fine, calendar: self.calendar.clone() };
        let field = Field::new(&format!("{column}.{}", part.name()), position, levels);
        Some((Field { date: Some(date), ..field }, values))
    }

    fn is_fine(&self, part: Part, levels: Option<&[String]>) -> bool {
        let Some(period) = part.period() else { return false };
        let [first, last] = self.first_and_last();
        // Until a cycle comes round, it cannot be told from the trend.
        let comes_round = !self.has_date || (last.instant - first.instant) / DAY >= 0.95 * period;
        // The weekday on which a month begins means nothing.
        let is_accident = part == Part::Weekday
            && self.moments.iter().flatten().all(|&moment| moment.begins_or_ends_a_month());
        !comes_round
            || is_accident
            || levels.is_none_or(|levels| self.present() < ROWS_FOR_A_LEVEL * levels.len())
    }
}

fn stamp(tally: &Tally, stored: f64) -> Option<&Stamp> {
    match referent(stored)? {
        index @ FIRST_STAMP.. => Some(&tally.stamps[index - FIRST_STAMP]),
        word => {
            if let Meaning::Date(stamp) = &tally.words[word].meaning {
                Some(stamp)
            } else {
                None
            }
        }
    }
}

/// Commonest first.
fn offsets<'a>(stamps: impl Iterator<Item = &'a Stamp>) -> Vec<i16> {
    let mut counts = BTreeMap::new();
    stamps
        .filter_map(|stamp| stamp.offset)
        .for_each(|offset| *counts.entry(offset).or_insert(0_usize) += 1);
    let mut offsets = Vec::from_iter(counts.keys().copied());
    offsets.sort_by_key(|offset| Reverse(counts[offset]));
    offsets
}

/// The `names` that some code stands for. The `codes` become indices into those.
fn keep_seen(names: Vec<String>, codes: &mut [f64]) -> Vec<String> {
    let seen = Vec::from_iter((0..names.len()).filter(|&level| codes.contains(&(level as f64))));
    for code in codes.iter_mut().filter(|code| !code.is_nan()) {
        *code = seen.partition_point(|&level| level < *code as usize) as f64;
    }
    seen.into_iter().map(|level| names[level].clone()).collect()
}

/// The warning for the cells of a column of dates that are none.
pub(crate) fn strays(reader: &Reader, name: &str, tally: &Tally, dates: &Dates) -> Option<String> {
    let count = tally.present() - dates.present();
    let example = tally.words.iter().find(|(_, word)| !matches!(word.meaning, Meaning::Date(_)));
    let example = example.map(|(text, word)| {
        format!(", such as {} on {},", quoted(text), reader.name_of(word.first_line))
    });
    (count > 0).then(|| {
        format!(
            "{count} cell(s) of {}{} are no dates, and count as missing",
            quoted(name),
            example.unwrap_or_default()
        )
    })
}
