//! Dates and times as they are written, before it is known whether the day or the month is first.

use std::borrow::Cow;

use chrono::{Datelike, NaiveDate, Weekday};
use serde::{Deserialize, Serialize};

use super::zone;

/// Years of two digits are from this one on, as in POSIX, until their column says otherwise.
pub(crate) const USUAL_CENTURY: i32 = 1969;

/// The order of the numbers in a date such as 01/02/03.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum DateOrder {
    /// Day, month, year.
    Dmy,
    /// Month, day, year.
    Mdy,
    /// Year, month, day.
    Ymd,
}

impl DateOrder {
    pub(crate) const ALL: [Self; 3] = [Self::Dmy, Self::Mdy, Self::Ymd];

    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Dmy => "day first",
            Self::Mdy => "month first",
            Self::Ymd => "year first",
        }
    }
}

/// A day, with whether its year had only two digits.
type Day = (NaiveDate, bool);

/// A date, a time of day, or both.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stamp {
    /// Its day in each [`DateOrder`], if it is one in that order. A placeholder is none in any.
    days: [Option<Day>; 3],
    /// Since midnight.
    pub seconds: f64,
    /// Minutes ahead of UTC.
    pub offset: Option<i16>,
    /// The name of its zone, if that does not tell the offset.
    pub unknown_zone: Option<[u8; 4]>,
    pub has_date: bool,
}

impl Stamp {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if !(4..=64).contains(&text.len()) || !has_digits(text) {
            return None;
        }
        let text = &*separated(text);
        let Some(colon) = text.find(':') else {
            return Some(Self::on(days(text, "").or_else(|| Some([Some(period(text)?); 3]))?));
        };
        let before = text[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit());
        let mut rest = &text[before.len()..];
        let seconds = clock(&mut rest)?;
        let offset = offset(&mut rest);
        let name = zone_name(&mut rest);
        let offset = offset.or(name.and_then(zone::offset_of));
        let unknown_zone = name.filter(|_| offset.is_none()).map(|name| {
            std::array::from_fn(|place| name.as_bytes().get(place).copied().unwrap_or(b' '))
        });
        let has_date = !(before.is_empty() && rest.is_empty());
        let before = before.strip_suffix('T').unwrap_or(before);
        let days =
            if has_date { days(before, rest)? } else { [Some((NaiveDate::default(), false)); 3] };
        Some(Self { days, seconds, offset, unknown_zone, has_date })
    }

    /// A number such as 20201231, or 202012 for a month.
    pub(crate) fn of_number(number: f64) -> Option<Self> {
        let digits = number as u32;
        let digits = match digits {
            _ if f64::from(digits) != number => return None,
            0 | 99_991_231 | 99_999_999 => return Some(Self::on([None; 3])),
            190_001..=210_012 => 100 * digits + 1,
            18_000_101..=22_001_231 => digits,
            _ => return None,
        };
        let day = date((digits / 10_000, 4), (digits / 100 % 100, 2), (digits % 100, 2))?;
        Some(Self::on([Some(day); 3]))
    }

    fn on(days: [Option<Day>; 3]) -> Self {
        Self { days, seconds: 0.0, offset: None, unknown_zone: None, has_date: true }
    }

    /// Whether it is what a database writes for no date, such as 0001-01-01 or 9999-12-31.
    pub(crate) fn is_placeholder(&self) -> bool {
        self.days == [None; 3]
    }

    /// Its day in an `order`, or with none its certain day; a year of two digits is in the usual century.
    pub(crate) fn day(&self, order: Option<DateOrder>) -> Option<Day> {
        order.map_or_else(|| self.certain_day(), |order| self.days[order as usize])
    }

    /// The same, where a year of two digits is in the hundred from `first_year` on.
    pub(crate) fn day_from(&self, order: Option<DateOrder>, first_year: i32) -> Option<NaiveDate> {
        match self.day(order)? {
            (day, true) => day.with_year(first_year + (day.year() - first_year).rem_euclid(100)),
            (day, false) => Some(day),
        }
    }

    /// Its day, if no order gives another.
    pub(crate) fn certain_day(&self) -> Option<Day> {
        let mut days = self.days.into_iter().flatten();
        days.next().filter(|&first| days.all(|day| day == first))
    }

    /// Whether it is the same in every order, as ISO dates are.
    pub(crate) fn needs_no_order(&self) -> bool {
        self.days.iter().all(|&day| day == self.days[0])
    }
}

pub(crate) fn has_digits(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// With separators where 20200114T030700, 14JAN2020 and 14/Jan/2020:03:07 have none or a colon.
fn separated(text: &str) -> Cow<'_, str> {
    // 9 takes a digit, a takes a letter, = takes a mark, and _ drops a colon. The rest is put in.
    const PATTERNS: [&str; 5] =
        ["9999-99-99a99:99:99", "99-aaa-9999 _", "99-aaa-9999", "9-aaa-9999", "99=aaa=9999 _"];
    PATTERNS.iter().find_map(|pattern| respelt(text, pattern)).map_or(text.into(), Cow::Owned)
}

fn respelt(text: &str, pattern: &str) -> Option<String> {
    let mut letters = text.chars();
    let mut respelt = String::new();
    for wanted in pattern.chars() {
        match wanted {
            '9' => respelt.push(letters.next().filter(char::is_ascii_digit)?),
            'a' => respelt.push(letters.next().filter(char::is_ascii_alphabetic)?),
            '=' => respelt.push(letters.next().filter(char::is_ascii_punctuation)?),
            '_' => _ = letters.next().filter(|&letter| letter == ':')?,
            separator => respelt.push(separator),
        }
    }
    Some(respelt + letters.as_str())
}

/// Takes some digits, if there are `lengths` of them, from the start of `text`.
fn digits(text: &mut &str, lengths: std::ops::RangeInclusive<usize>) -> Option<u32> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let value = digits.parse().ok().filter(|_| lengths.contains(&digits.len()))?;
    *text = rest;
    Some(value)
}

/// Takes one of the `words`, in any letter case and after any spaces, from the start of `text`.
fn takes(text: &mut &str, words: &[&str]) -> bool {
    let rest = text.trim_start();
    let starts =
        |word: &&&str| rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    words.iter().find(starts).map(|word| *text = &rest[word.len()..]).is_some()
}

/// Takes 9:05, 09:05:30.25 or 9:05 pm, and gives the seconds since midnight.
fn clock(text: &mut &str) -> Option<f64> {
    let mut hour = digits(text, 1..=2)?;
    *text = text.strip_prefix(':')?;
    let minute = digits(text, 2..=2).filter(|&minute| minute < 60)?;
    let mut second = 0.0;
    if takes(text, &[":"]) {
        second = digits(text, 2..=2).filter(|&second| second <= 60)?.into();
        if let Some(fraction) = text.strip_prefix(['.', ',']) {
            *text = fraction;
            let value = digits(text, 1..=9)?;
            second +=
                f64::from(value) / f64::from(10_u32.pow((fraction.len() - text.len()) as u32));
        }
    }
    for (words, noon) in [(["am", "a.m."], 0), (["pm", "p.m."], 12)] {
        if hour <= 12 && takes(text, &words) {
            hour = hour % 12 + noon;
        }
    }
    let seconds = f64::from(60 * (60 * hour + minute)) + second;
    (seconds <= 86_400.0).then_some(seconds)
}

/// Takes Z, +01:00 or GMT-0300, and gives the minutes ahead of UTC.
fn offset(text: &mut &str) -> Option<i16> {
    let mut offset = takes(text, &["Z", "UTC", "GMT"]).then_some(0);
    let mut rest = *text;
    let sign = if takes(&mut rest, &["+"]) { 1 } else { -i16::from(takes(&mut rest, &["-"])) };
    if let Some(minutes) = (sign != 0).then(|| hours_and_minutes(&mut rest)).flatten() {
        offset = Some(sign * minutes);
        *text = rest;
    }
    offset
}

/// Takes a name such as PST.
fn zone_name<'a>(text: &mut &'a str) -> Option<&'a str> {
    let name = text.trim_start().split(' ').next()?;
    let is_name = (3..=4).contains(&name.len())
        && name.ends_with(['T', 'C'])
        && name.bytes().all(|byte| byte.is_ascii_uppercase());
    (is_name && month(name).is_none() && takes(text, &[name])).then_some(name)
}

fn hours_and_minutes(text: &mut &str) -> Option<i16> {
    let (hours, minutes) = match digits(text, 4..=4) {
        Some(both) => (both / 100, both % 100),
        None => (digits(text, 1..=2)?, if takes(text, &[":"]) { digits(text, 2..=2)? } else { 0 }),
    };
    // Until about 1900, a town's own time was some seconds off a whole minute.
    if takes(text, &[":"]) {
        digits(text, 2..=2)?;
    }
    (hours <= 14 && minutes < 60).then_some((60 * hours + minutes) as i16)
}

/// A number in a date, with how many digits it has.
type Figure = (u32, usize);

/// The day in each order of a date that is written `before` and `after` its time.
fn days(before: &str, after: &str) -> Option<[Option<Day>; 3]> {
    let is_separator = |letter: char| letter.is_whitespace() || "-/.,年月日".contains(letter);
    let mut figures = Vec::with_capacity(3);
    let mut named_month = None;
    for word in before.split(is_separator).chain(after.split(is_separator)) {
        let mut ending = word;
        match digits(&mut ending, 1..=4) {
            Some(value) if ["", "st", "nd", "rd", "th", "er", "º"].contains(&ending) => {
                figures.push((value, word.len() - ending.len()));
            }
            Some(_) => return None,
            None if word.is_empty() => {}
            None => match month(word) {
                Some(month) => named_month = Some(month),
                None if is_filler(word) => {}
                None => return None,
            },
        }
    }
    if is_placeholder(&figures) {
        return Some([None; 3]);
    }
    let days = match named_month {
        Some(month) => days_of_month(month, &figures, before)?,
        None => days_of_figures(&figures, before)?,
    };
    days.iter().any(Option::is_some).then_some(days)
}

fn is_placeholder(figures: &[Figure]) -> bool {
    let is_year = |figure: &&Figure| matches!(figure, (0 | 1 | 9999, 4));
    let is_of_its_first_or_last_day = |figure: &&Figure| matches!(figure, (0 | 1 | 12 | 31, 1 | 2));
    figures.len() == 3
        && figures.iter().filter(is_year).count() == 1
        && figures.iter().filter(is_of_its_first_or_last_day).count() == 2
}

/// The first day of a quarter, a month or an ISO week: 2000Q1, Q1 2000, 2000M01 or 2020-W05.
fn period(text: &str) -> Option<Day> {
    let mut rest = text;
    let year = digits(&mut rest, 4..=4);
    rest = rest.trim_start_matches(['-', ' ']);
    let kind = ["Q", "M", "W"].into_iter().find(|kind| takes(&mut rest, &[kind]))?;
    let number = digits(&mut rest, 1..=2)?;
    rest = rest.trim_start_matches(['-', ' ', '/']);
    let year = year.or_else(|| digits(&mut rest, 4..=4))?;
    let day = match kind {
        _ if !rest.is_empty() || !(1700..=2200).contains(&year) => None,
        "Q" => NaiveDate::from_ymd_opt(year as i32, (3 * number).checked_sub(2)?, 1),
        "M" => NaiveDate::from_ymd_opt(year as i32, number, 1),
        _ => NaiveDate::from_isoywd_opt(year as i32, number, Weekday::Mon),
    };
    Some((day?, false))
}

fn days_of_month(month: u32, figures: &[Figure], text: &str) -> Option<[Option<Day>; 3]> {
    let month = (month, 2);
    Some(match *figures {
        [year @ (_, 4)] => [date(year, month, (1, 1)); 3],
        // As a spreadsheet shows a month: Jan-20.
        [year @ (_, 2)] if text.starts_with(char::is_alphabetic) && text.contains(['-', '/']) => {
            [date(year, month, (1, 1)); 3]
        }
        [year @ (_, 4), day] | [day, year @ (_, 4)] => [date(year, month, day); 3],
        [day, year] => [date(year, month, day), date(year, month, day), date(day, month, year)],
        _ => return None,
    })
}

fn days_of_figures(figures: &[Figure], text: &str) -> Option<[Option<Day>; 3]> {
    let has_points = text.contains('.');
    let is_spaced = !text.contains(['-', '/', '.', '年']);
    Some(match *figures {
        _ if is_spaced => return None,
        [year @ (_, 4), month @ (_, 2)] | [month, year @ (_, 4)] if !has_points => {
            [date(year, month, (1, 1)); 3]
        }
        [year @ (_, 4), month, day] => [date(year, month, day); 3],
        // As a version such as 1.2.10 is.
        [(_, 1), _, (_, 2)] | [_, (_, 1), (_, 2)] if has_points => return None,
        [first, second, third] => {
            [date(third, second, first), date(third, first, second), date(first, second, third)]
        }
        _ => return None,
    })
}

fn date(year: Figure, month: Figure, day: Figure) -> Option<Day> {
    let whole_year = match year {
        (year @ 1000.., 4) => year as i32,
        (year, 2) => USUAL_CENTURY + (year as i32 - USUAL_CENTURY).rem_euclid(100),
        _ => return None,
    };
    let date = NaiveDate::from_ymd_opt(whole_year, month.0, day.0)?;
    (month.1 <= 2 && day.1 <= 2).then_some((date, year.1 == 2))
}

/// In English, Portuguese, Spanish, French, German, Italian and Dutch.
const MONTHS: [&str; 12] = [
    "january janeiro enero janvier januar gennaio januari",
    "february fevereiro febrero février februar febbraio februari",
    "march março marzo mars märz mrz maart mrt",
    "april abril avril aprile",
    "may maio mayo mai maggio mei",
    "june junho junio juin juni giugno",
    "july julho julio juillet juli luglio",
    "august agosto août augustus",
    "september setembro septiembre septembre settembre",
    "october outubro octubre octobre oktober ottobre",
    "november novembro noviembre novembre",
    "december dezembro diciembre décembre dezember dicembre",
];

/// Whether `word` is one of the `names`, or at least three letters of its start.
fn abbreviates(word: &str, names: &str) -> bool {
    word.chars().count() >= 3 && names.split(' ').any(|name| name.starts_with(word))
}

fn month(word: &str) -> Option<u32> {
    let word = word.to_lowercase();
    let mut months = (1..).zip(MONTHS).filter(|(_, names)| abbreviates(&word, names));
    months.next().filter(|_| months.next().is_none()).map(|(month, _)| month)
}

fn is_filler(word: &str) -> bool {
    let word = word.to_lowercase();
    ["de", "of", "at"].contains(&word.as_str())
        || abbreviates(&word, "monday tuesday wednesday thursday friday saturday sunday")
}
