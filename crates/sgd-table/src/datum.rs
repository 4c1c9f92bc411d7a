//! The one route by which typed values become cells, whichever container held them.
//!
//! A number stays a number. Anything else gets the one spelling that reads back as itself, so it
//! means what the same value means in a text file.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use crate::block::Block;
use crate::limits::{HELD_BYTES, LARGEST_NUMBER};

/// Larger whole numbers lose digits in an `f64`.
pub(crate) const LARGEST_EXACT: u128 = 1 << 53;

/// A value of a workbook, a Parquet file or a frame.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the others are what they are called")]
pub enum Datum<'a> {
    Null,
    /// NaN is missing.
    Number(f64),
    /// It stands for its shortest decimal, so that its 0.1 is the 0.1 of a text file.
    Single(f32),
    Integer(i128),
    /// digits/10^scale.
    Decimal {
        digits: i128,
        scale: i8,
    },
    /// A fraction that is shown as a percentage.
    Percent(f64),
    Boolean(bool),
    Text(&'a str),
    /// Text if it is UTF-8, and otherwise spelt in hexadecimal.
    Bytes(&'a [u8]),
    Uuid([u8; 16]),
    Date(NaiveDate),
    Time(NaiveTime),
    DateTime(NaiveDateTime),
    /// On the clock of its own zone.
    Zoned(DateTime<FixedOffset>),
    Duration(TimeDelta),
}

impl Block {
    /// Sets a cell of a block that began [blank](Block::blank).
    #[inline(always)]
    pub(crate) fn set(&mut self, row: usize, column: usize, datum: Datum) {
        let index = row * self.width + column;
        self.numbers[index] = match datum {
            Datum::Number(number) if number.abs() <= LARGEST_NUMBER => number,
            Datum::Single(number) if number.is_finite() => widened(number),
            Datum::Integer(number) if number.unsigned_abs() <= LARGEST_EXACT => {
                number as i64 as f64
            }
            other => return self.spell(index, other),
        };
    }

    fn spell(&mut self, index: usize, datum: Datum) {
        match datum {
            // Its reader refuses such a block, so it need grow no further.
            _ if self.text.len() as u64 > HELD_BYTES => {}
            Datum::Null => {}
            Datum::Number(number) if number.is_nan() => {}
            // As text, it gets the error that it would in a text file.
            Datum::Number(number) => self.set_text(index, format_args!("{number:e}")),
            Datum::Single(number) => self.spell(index, Datum::Number(number.into())),
            Datum::Integer(number) => self.set_text(index, number),
            Datum::Decimal { digits, scale } => {
                let text = decimal(digits, scale);
                self.set_text(index, &text);
                self.numbers[index] = text.parse().unwrap_or(f64::NAN);
            }
            Datum::Percent(fraction) => {
                self.set_text(index, format_args!("{}%", (1e14 * fraction).round() / 1e12))
            }
            Datum::Boolean(truth) => self.set_text(index, if truth { "True" } else { "False" }),
            Datum::Text(text) => self.set_text(index, text),
            Datum::Bytes(bytes) => match str::from_utf8(bytes) {
                Ok(text) => self.set_text(index, text),
                Err(_) => self.set_text(index, format_args!("0x{}", hexadecimal(bytes))),
            },
            Datum::Uuid(bytes) => {
                let groups = [0..4, 4..6, 6..8, 8..10, 10..16].map(|at| hexadecimal(&bytes[at]));
                self.set_text(index, groups.join("-"))
            }
            Datum::Date(date) => self.set_text(index, date),
            Datum::Time(time) => self.set_text(index, time),
            Datum::DateTime(time) if time.time() == NaiveTime::MIN => {
                self.set_text(index, time.date())
            }
            Datum::DateTime(time) => self.set_text(index, time),
            Datum::Zoned(time) => {
                self.set_text(index, format_args!("{}{}", time.naive_local(), time.offset()))
            }
            Datum::Duration(duration) => self.set_text(index, spelt(duration)),
        }
    }
}

/// As pandas writes it: whole days, rounded down, and the time after them.
fn spelt(duration: TimeDelta) -> String {
    let (clock, seconds) = NaiveTime::MIN.overflowing_add_signed(duration);
    let days = seconds / 86_400;
    format!("{days} days {}{clock}", if days < 0 { "+" } else { "" })
}

fn decimal(digits: i128, scale: i8) -> String {
    let sign = if digits < 0 { "-" } else { "" };
    let places = usize::from(scale.unsigned_abs());
    if scale <= 0 {
        return format!("{digits}{}", "0".repeat(if digits == 0 { 0 } else { places }));
    }
    let digits = format!("{:0width$}", digits.unsigned_abs(), width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    format!("{sign}{whole}.{fraction}")
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The double nearest to the shortest decimal that rounds to `single`.
#[inline]
fn widened(single: f32) -> f64 {
    /// All that a double holds exactly.
    const POWERS: [f64; 23] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
        1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
    ];
    let exact = f64::from(single);
    // A single tells apart all decimals of six digits, so no fewer need be tried.
    let binary_exponent = (single.to_bits() >> 23 & 0xff) as i32 - 127;
    let fewest_places = 4 - (binary_exponent * 30_103).div_euclid(100_000);
    let scales = POWERS.iter().skip(fewest_places.max(0) as usize).take(5);
    let mut decimals = scales.map(|scale| (exact * scale).round_ties_even() / scale);
    decimals.find(|&decimal| decimal as f32 == single).unwrap_or(exact)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_single_is_read_as_the_standard_library_prints_it() {
        let seed = sgd_core::Seed::new(0);
        for draw in 0..20_000 {
            let digits = seed.nth(draw).value() % 10_u64.pow(1 + draw as u32 % 9);
            let single: f32 = format!("{digits}e-{}", 2 + draw % 11).parse().unwrap();
            let printed: f64 = single.to_string().parse().unwrap();
            // Of two shortest decimals that are equally near, either will do.
            let is_a_tie = (widened(single) + printed) as f32 == 2.0 * single
                && widened(single).to_string().len() == printed.to_string().len()
                && digits > 9_999_999;
            assert!(widened(single) == printed || is_a_tie, "{single}");
        }
    }
}
