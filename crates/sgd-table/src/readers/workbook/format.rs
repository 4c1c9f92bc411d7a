//! What a number format says that a cell's number is (ECMA-376, part 1, 18.8.31).

use chrono::{NaiveDate, NaiveTime, TimeDelta};

use crate::datum::Datum;
use crate::values::number::is_currency;

const MILLISECONDS_A_DAY: f64 = 86_400_000.0;
/// Excel counts a 29 February 1900, which never was.
const FALSE_LEAP_DAY: f64 = 60.0;
/// The day after 31 December 9999.
const END_OF_DAYS: f64 = 2_958_466.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Number,
    /// `0` in a workbook that a library wrote. pandas gives it to durations.
    Whole,
    Percent,
    /// With this currency's sign.
    Money(char),
    /// Digits with their leading zeros, as in `00000` or `000-0000`.
    Code,
    Date,
    DateTime,
    Time,
    Duration,
}

/// The day from which a workbook counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Epoch {
    /// The standard's, which runs back before 1900.
    Standard,
    /// Excel's, which does not.
    Excel,
    Macintosh,
}

impl Format {
    /// `is_temporal` is whether the library took the `code` for a date, a time or a duration.
    pub(super) fn of(code: &str, is_temporal: bool) -> Self {
        let symbols = symbols(code);
        let has = |letters: &[char]| symbols.contains(letters);
        if !is_temporal {
            let is_code =
                symbols.starts_with("00") && symbols.chars().all(|symbol| "0- ".contains(symbol));
            return match code {
                _ if has(&['%']) => Self::Percent,
                // With a text, as in `00" kg"`, it is a measure.
                _ if is_code && !code.contains(char::is_alphabetic) => Self::Code,
                "0" => Self::Whole,
                _ => currency(code).map_or(Self::Number, Self::Money),
            };
        }
        let is_elapsed =
            ["[h", "[m]", "[mm]", "[s"].iter().any(|unit| code.to_lowercase().contains(unit));
        match (has(&['y', 'd']), has(&['h']), has(&['s'])) {
            _ if is_elapsed => Self::Duration,
            (false, false, true) => Self::Duration,
            (false, true, _) => Self::Time,
            (true, false, false) => Self::Date,
            _ => Self::DateTime,
        }
    }

    /// What the `number` stands for. The error says why it stands for nothing.
    pub(super) fn datum(self, number: f64, epoch: Epoch) -> Result<Datum<'static>, &'static str> {
        let span = |days: f64| TimeDelta::milliseconds((days * MILLISECONDS_A_DAY).round() as i64);
        let (year, month, day) = match (self, epoch) {
            (Self::Number | Self::Whole | Self::Code | Self::Money(_), _) => {
                return Ok(Datum::Number(number));
            }
            (Self::Percent, _) => return Ok(Datum::Percent(number)),
            _ if !(-693_593.0..END_OF_DAYS).contains(&number) => return Err(NO_DATE),
            (Self::Duration, _) => return Ok(Datum::Duration(span(number))),
            (Self::Time | Self::DateTime, _) if (0.0..1.0).contains(&number) => {
                return Ok(Datum::Time(NaiveTime::MIN + span(number)));
            }
            (_, Epoch::Macintosh) => (1904, 1, 1),
            (_, Epoch::Excel) if number < 0.0 => return Err(BEFORE_1900),
            _ if [0.0, FALSE_LEAP_DAY].contains(&number.floor()) => return Err(NO_DATE),
            _ if (1.0..FALSE_LEAP_DAY).contains(&number) => (1899, 12, 31),
            _ => (1899, 12, 30),
        };
        let origin = NaiveDate::from_ymd_opt(year, month, day).expect("it is a date");
        Ok(Datum::DateTime(origin.and_time(NaiveTime::MIN) + span(number)))
    }
}

const NO_DATE: &str = "is formatted as a date or a time, but its number is none; correct it";
const BEFORE_1900: &str =
    "is a date before 1900, which Excel cannot hold; type it as text, as in 1850-03-01";

/// In `[$€-407]`, the dollar sign only opens the bracket.
fn currency(code: &str) -> Option<char> {
    code.replace("[$", "").chars().find(|&sign| is_currency(sign.encode_utf8(&mut [0; 4])))
}

/// A whole `number` as the `code` of a [`Format::Code`] shows it.
pub(super) fn padded(code: &str, number: f64) -> Option<String> {
    if number.fract() != 0.0 || !(0.0..1e15).contains(&number) {
        return None;
    }
    let pattern = symbols(code);
    let digits = format!("{number:0width$}", width = pattern.matches('0').count());
    let (spare, digits) = digits.split_at(digits.len() - pattern.matches('0').count());
    let mut digits = digits.chars();
    let shown = pattern
        .chars()
        .filter_map(|symbol| if symbol == '0' { digits.next() } else { Some(symbol) });
    Some(spare.chars().chain(shown).collect())
}

/// A code's first section in lower case, without its brackets, its padding and its literal text.
/// Dashes and spaces stay, however they are written.
fn symbols(code: &str) -> String {
    let is_separator = |symbol: &char| ['-', ' '].contains(symbol);
    let mut rest = code.chars();
    let mut symbols = String::new();
    while let Some(symbol) = rest.next() {
        match symbol {
            ';' => break,
            '"' => {
                symbols.extend(rest.by_ref().take_while(|&next| next != '"').filter(is_separator))
            }
            '\\' => symbols.extend(rest.next().filter(is_separator)),
            '[' => _ = rest.find(|&next| next == ']'),
            '_' | '*' => _ = rest.next(),
            _ => symbols.push(symbol.to_ascii_lowercase()),
        }
    }
    symbols
}
