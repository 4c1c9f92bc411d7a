//! A column of dates: the order of its numbers, and the features that it gives.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::Datelike;
use chrono_tz::Tz;

use super::gather::Gathered;
use super::grid::referent;
use super::tally::{FIRST_STAMP, Meaning, Tally, Word};
use crate::error::quoted;
use crate::readers::Declared;
use crate::schema::{DatePart, Hint};
use crate::values::calendar::{Calendar, DAY, Moment, Part};
use crate::values::date::{DateOrder, Stamp, has_digits};
use crate::values::zone;
use crate::{Error, Field, Reader};

/// A part of a date is worth coefficients if there are this many rows for each.
const ROWS_FOR_A_LEVEL: usize = 5;

/// The order that a whole column shows; `None` if it needs none. The error says what to do.
pub(crate) fn shown_order<'a>(
    stamps: impl Iterator<Item = &'a Stamp> + Clone,
) -> Result<Option<DateOrder>, &'static str> {
    let open = stamps.filter(|stamp| !stamp.needs_no_order());
    let span = |order| {
        let days = open.clone().map(|stamp| Some(stamp.day(Some(order))?.0));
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
        [] => Err(
            "its dates are not all written in one order; `date_order = dmy` or `date_order = mdy` shows the first that differs",
        ),
        [.., DateOrder::Ymd] => Err(
            "no cell shows whether the day, the month or the year comes first; say which with `date_order = dmy`, `date_order = mdy` or `date_order = ymd`",
        ),
        _ if open.clone().all(|stamp| stamp.certain_day().is_some()) => Ok(None),
        _ => Err(
            "no cell shows whether the day or the month comes first; say which with `date_order = dmy` or `date_order = mdy`",
        ),
    }
}

/// A column's dates, a row at a time.
pub(crate) struct Dates {
    calendar: Calendar,
    moments: Vec<Option<Moment>>,
    has_date: bool,
    placeholders: usize,
}

/// Whether a column's numbers are all dates such as 20201231, and too many to be so by chance.
pub(crate) fn are_compact(values: impl Iterator<Item = f64> + Clone) -> bool {
    let present = values.filter(|value| !value.is_nan());
    if !present.clone().all(|value| Stamp::of_number(value).is_some()) {
        return false;
    }
    let is_date =
        |&value: &f64| Stamp::of_number(value).is_some_and(|stamp| !stamp.is_placeholder());
    let distinct = BTreeSet::from_iter(present.filter(is_date).map(|value| value as u32));
    let has_days = distinct.first().is_some_and(|&first| first > 1_000_000);
    distinct.len() >= if has_days { 3 } else { 8 }
}

impl Dates {
    /// Fails unless each cell of the column at `position` is a date in one order, or holds no digit.
    pub(crate) fn new(
        reader: &Reader,
        gathered: &Gathered,
        position: usize,
    ) -> Result<Self, Error> {
        let tally = gathered.tally(position);
        let refusal = |cause: &str| reader.error_in(position, cause);
        let on_row = |row, cause: &str| refusal(cause).on_line(gathered.origins.line(row));
        if let Some((text, word)) = tally.values().find(|(text, word)| is_unreadable(text, word)) {
            return Err(refusal(&unreadable(text)).on_line(word.first_line));
        }
        let stamps = Vec::from_iter(gathered.cells(position).map(|cell| stamp(tally, cell)));
        let placeholders = stamps.iter().flatten().filter(|stamp| stamp.is_placeholder()).count();
        let real = || {
            (0..).zip(&stamps).filter_map(|(row, stamp)| {
                Some((row, stamp.as_ref().filter(|stamp| !stamp.is_placeholder())?))
            })
        };
        let dated = || real().map(|(_, stamp)| stamp);
        let order = match reader.options.date_order {
            Some(order) => Some(order),
            None => shown_order(dated()).map_err(refusal)?,
        };
        if are_half_converted(dated()) {
            return Err(refusal(HALF_CONVERTED));
        }
        let first = dated().next();
        if let Some((row, cause)) =
            real().find_map(|(row, stamp)| Some((row, clash(first?, stamp)?)))
        {
            return Err(on_row(row, &cause));
        }
        let mut calendar = Calendar {
            order,
            offsets: offsets(dated()),
            origin: 0.0,
            century: Hint(century(dated(), order)),
            zone: Hint(None),
        };
        calendar.zone.0 = match reader.table.declared[position] {
            Declared::Times(zone) => Some(zone),
            _ => zone_of(&calendar, dated()),
        };
        let mut moments = vec![None; stamps.len()];
        for (row, stamp) in real() {
            let words = order.map_or("", DateOrder::in_words);
            let no_date = || {
                on_row(
                    row,
                    &format!(
                        "this is no date with the {words}; correct it, or change `date_order`"
                    ),
                )
            };
            moments[row] = Some(calendar.moment(stamp).ok_or_else(no_date)?);
        }
        calendar.origin =
            moments.iter().flatten().map(|moment| moment.instant).fold(f64::INFINITY, f64::min);
        Ok(Self {
            calendar,
            moments,
            has_date: first.is_some_and(|stamp| stamp.has_date),
            placeholders,
        })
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
            .map(|end| end.expect("some cells are dates"))
    }

    /// From when to when, and in which order they were read.
    pub(crate) fn describe(&self) -> String {
        if self.present() == 0 {
            return String::new();
        }
        let [first, last] = self.first_and_last().map(|moment| {
            let time = moment.on_the_wall();
            if self.has_date { time.date().to_string() } else { time.time().to_string() }
        });
        let order = self.calendar.order.map(|order| format!(", {}", order.in_words()));
        format!("{first} to {last}{}", order.unwrap_or_default())
    }

    /// What became of the cells that are no dates.
    pub(crate) fn warning(&self, reader: &Reader, name: &str, tally: &Tally) -> Option<String> {
        let count = tally.present() - self.present();
        let word = tally.values().find(|(_, word)| matches!(word.meaning, Meaning::Text));
        let example = match word {
            Some((text, word)) => {
                format!("{} on {}", quoted(text), reader.name_of(word.first_line))
            }
            None if self.placeholders > 0 => "the placeholders 0001-01-01 and 9999-12-31".into(),
            None => return None,
        };
        let name = quoted(name);
        Some(format!(
            "{count} cell(s) of {name}, such as {example}, are no dates, and count as missing"
        ))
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
        let trees_only = self.trees_only(part, levels.as_deref());
        let date =
            DatePart { column: column.into(), part, trees_only, calendar: self.calendar.clone() };
        let field = Field::new(&format!("{column}.{}", part.name()), position, levels);
        let is_complete = Hint(Some(self.present() == self.moments.len()));
        Some((Field { date: Some(date), is_complete, ..field }, values))
    }

    fn trees_only(&self, part: Part, levels: Option<&[String]>) -> bool {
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

fn stamp(tally: &Tally, stored: f64) -> Option<Stamp> {
    match referent(stored) {
        None => Stamp::of_number(stored),
        Some(index @ FIRST_STAMP..) => Some(tally.stamps[index - FIRST_STAMP]),
        Some(word) => match tally.words[word].meaning {
            Meaning::Date(stamp) => Some(stamp),
            Meaning::Number(number) => Stamp::of_number(number),
            _ => None,
        },
    }
}

/// A word such as `never` says that there is no date, but digits were meant as one.
fn is_unreadable(text: &str, word: &Word) -> bool {
    match word.meaning {
        Meaning::Number(number) => Stamp::of_number(number).is_none(),
        Meaning::Text => has_digits(text),
        _ => false,
    }
}

pub(crate) fn unreadable(text: &str) -> String {
    let cell = quoted(text);
    format!(
        "{cell} is not a date or time like the column's others; write it as they are, or give \
         `missing = {cell}` if it means missing"
    )
}

const HALF_CONVERTED: &str = "a spreadsheet seems to have swapped day and month wherever it could, and \
    left the other dates as text; import the original file again, in its own order of day and month";

/// Whether the dates that are typed or in ISO form all have a day up to 12, and the others none.
fn are_half_converted<'a>(stamps: impl Iterator<Item = &'a Stamp>) -> bool {
    let mut typed_days = BTreeSet::new();
    let mut has_texts = false;
    for stamp in stamps {
        let Some((day, _)) = stamp.certain_day() else { return false };
        match (stamp.needs_no_order(), day.day() <= 12) {
            (true, true) => _ = typed_days.insert(day),
            (false, false) => has_texts = true,
            _ => return false,
        }
    }
    has_texts && typed_days.len() >= 5
}

/// Why two cells cannot be compared, if they cannot.
fn clash(first: &Stamp, other: &Stamp) -> Option<String> {
    if first.has_date != other.has_date {
        return Some(
            "some of its cells are dates, and others only times; write them in one way".into(),
        );
    }
    let name = first.unknown_zone.or(other.unknown_zone)?;
    (first.unknown_zone != other.unknown_zone).then(|| unknown_zone(name))
}

pub(crate) fn unknown_zone(name: [u8; 4]) -> String {
    format!(
        "the time zone {} is unknown or stands for several, and other times are not in it; write \
         its offset instead, as in +05:30",
        String::from_utf8_lossy(&name).trim_end()
    )
}

/// The first of the hundred years that lie evenly round the column's own.
fn century<'a>(stamps: impl Iterator<Item = &'a Stamp>, order: Option<DateOrder>) -> Option<i32> {
    let mut whole = BTreeSet::new();
    let mut short = BTreeSet::new();
    for (day, is_short) in stamps.filter_map(|stamp| stamp.day(order)) {
        if is_short { &mut short } else { &mut whole }.insert(day.year());
    }
    let middle = match whole.first().zip(whole.last()) {
        Some((first, last)) => first.midpoint(*last),
        None => middle_of_short_years(&short)?,
    };
    Some(middle - 50)
}

/// Years of two digits are taken as one run, which begins after their widest gap and has its middle in 1940 to 2039.
fn middle_of_short_years(years: &BTreeSet<i32>) -> Option<i32> {
    let next = years.iter().skip(1).copied().chain([years.first()? + 100]);
    let (last, first) = years.iter().copied().zip(next).max_by_key(|(last, first)| first - last)?;
    Some(1940 + (first.midpoint(last + 100) - 1940).rem_euclid(100))
}

/// Where the offsets vary as one zone's summer time does, that zone.
fn zone_of<'a>(calendar: &Calendar, stamps: impl Iterator<Item = &'a Stamp> + Clone) -> Option<Tz> {
    let time = |stamp: &Stamp| Some((calendar.moment(stamp)?.instant, stamp.offset?));
    (calendar.offsets.len() > 1).then(|| zone::fitting(stamps.filter_map(time))).flatten()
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
