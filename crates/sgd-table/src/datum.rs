//! The one route by which typed values become cells, whichever container held them.
//!
//! A number stays a number. Anything else gets the one spelling that reads back as itself, so it
//! means what the same value means in a text file.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use crate::block::Block;
use crate::limits::LARGEST_NUMBER;

/// Larger whole numbers lose digits in an `f64`.
const LARGEST_EXACT: u128 = 1 << 53;

/// A value of a workbook, a Parquet file or a frame.
#[derive(Clone, Copy, Debug)]
#[allow(dead_code, reason = "which are made depends on the Cargo features")]
pub(crate) enum Datum<'a> {
    Null,
    /// NaN is missing.
    Number(f64),
    Integer(i128),
    /// A fraction that is shown as a percentage.
    Percent(f64),
    Boolean(bool),
    Text(&'a str),
    Date(NaiveDate),
    Time(NaiveTime),
    DateTime(NaiveDateTime),
    /// On the clock of its own zone.
    Zoned(DateTime<FixedOffset>),
    Duration(TimeDelta),
}

impl Block {
    /// Sets a cell of a block that began [blank](Block::blank).
    pub(crate) fn set(&mut self, row: usize, column: usize, datum: Datum) {
        let index = row * self.width + column;
        match datum {
            Datum::Null => {}
            // As text, it gets the error that it would in a text file.
            Datum::Number(number) if number.abs() > LARGEST_NUMBER => {
                self.set_text(index, format_args!("{number:e}"))
            }
            Datum::Number(number) => self.numbers[index] = number,
            Datum::Integer(number) if number.unsigned_abs() <= LARGEST_EXACT => {
                self.numbers[index] = number as f64
            }
            Datum::Integer(number) => self.set_text(index, number),
            Datum::Percent(fraction) => {
                self.set_text(index, format_args!("{}%", 100.0 * fraction));
                self.numbers[index] = fraction;
            }
            Datum::Boolean(truth) => self.set_text(index, if truth { "True" } else { "False" }),
            Datum::Text(text) => self.set_text(index, text),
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
