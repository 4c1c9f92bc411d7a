//! Parquet's counts of time, as ISO 8601.

use chrono::DateTime;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::schema::types::Type;

pub(super) const OUT_OF_RANGE: &str = "a date out of range";

/// How a column counts time.
pub(super) struct Clock {
    ticks_in_a_second: i64,
    has_date: bool,
    is_utc: bool,
}

impl Clock {
    pub(super) fn of(field: &Type) -> Option<Self> {
        let about = field.get_basic_info();
        let (unit, has_date, is_utc) = match (about.logical_type_ref(), about.converted_type()) {
            (Some(LogicalType::Timestamp(time)), _) => (time.unit, true, time.is_adjusted_to_u_t_c),
            (Some(LogicalType::Time(time)), _) => (time.unit, false, false),
            (_, ConvertedType::TIMESTAMP_MILLIS) => (TimeUnit::MILLIS, true, true),
            (_, ConvertedType::TIMESTAMP_MICROS) => (TimeUnit::MICROS, true, true),
            (_, ConvertedType::TIME_MILLIS) => (TimeUnit::MILLIS, false, false),
            (_, ConvertedType::TIME_MICROS) => (TimeUnit::MICROS, false, false),
            _ if field.is_primitive()
                && field.get_physical_type() == parquet::basic::Type::INT96 =>
            {
                (TimeUnit::MILLIS, true, false)
            }
            _ => return None,
        };
        let ticks_in_a_second = match unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => 1_000_000_000,
        };
        Some(Self { ticks_in_a_second, has_date, is_utc })
    }

    pub(super) fn iso(&self, ticks: i64) -> String {
        let nanoseconds =
            ticks.rem_euclid(self.ticks_in_a_second) * (1_000_000_000 / self.ticks_in_a_second);
        let time =
            DateTime::from_timestamp(ticks.div_euclid(self.ticks_in_a_second), nanoseconds as u32);
        match time.map(|time| time.naive_utc()) {
            None => OUT_OF_RANGE.into(),
            Some(time) if !self.has_date => time.time().to_string(),
            Some(time) => format!("{time}{}", if self.is_utc { "Z" } else { "" }),
        }
    }
}
