//! Arrow's arrays as typed columns. Parquet files, and frames of polars and pyarrow, come this way.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::timezone::Tz;
use arrow_array::types::*;
use arrow_array::{Array, ArrayAccessor, RecordBatch};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use chrono::{DateTime, NaiveDate, TimeDelta, Utc};

use super::Declared;
use crate::block::Block;
use crate::{Column, Datum};

const OUT_OF_RANGE: Datum = Datum::Text("a time out of range");

type Values<'a> = Box<dyn Chunk<'a> + 'a>;

/// Some rows of a column.
trait Chunk<'a>: Send + Sync {
    fn value(&self, row: usize) -> Datum<'a>;

    /// Makes some `rows` a block's cells, from this `place` in a `column` down. One call serves them
    /// all, so that each type gets a loop of its own.
    fn fill(&self, rows: Range<usize>, block: &mut Block, (place, column): (usize, usize)) {
        (place..).zip(rows).for_each(|(place, row)| block.set(place, column, self.value(row)));
    }
}

impl<'a, F: Fn(usize) -> Datum<'a> + Send + Sync> Chunk<'a> for F {
    #[inline(always)]
    fn value(&self, row: usize) -> Datum<'a> {
        self(row)
    }
}

impl<'a> Column<'a> {
    /// The columns of a table whose rows are in some `batches`.
    pub fn of_arrow(schema: &Schema, batches: &'a [RecordBatch]) -> Vec<Self> {
        let column = |(place, field): (usize, &Field)| {
            let chunks = Vec::from_iter(batches.iter().map(|batch| &**batch.column(place)));
            Self::of_chunks(field, &chunks)
        };
        schema.fields().iter().map(|field| &**field).enumerate().map(column).collect()
    }

    fn of_chunks(field: &Field, chunks: &[&'a dyn Array]) -> Self {
        let mut starts = vec![0];
        for chunk in chunks {
            starts.push(starts[starts.len() - 1] + chunk.len());
        }
        let rows = starts[chunks.len()];
        let read = |&chunk: &&'a dyn Array| match period_frequency(field) {
            Some(frequency) => periods(chunk, frequency),
            None => values(chunk),
        };
        let each: Option<Vec<Values>> = chunks.iter().map(read).collect();
        let Some(each) = each.filter(|_| !field.data_type().is_nested() || is_dictionary(field))
        else {
            let mut column = Self::typed(field.name(), rows, |_| Datum::Null);
            column.declared = Declared::Nested;
            return column;
        };
        let column = Self::new(field.name(), rows, move |rows, block, column| {
            for (values, ends) in each.iter().zip(starts.windows(2)) {
                let shared = rows.start.max(ends[0])..rows.end.min(ends[1]);
                if !shared.is_empty() {
                    let own = shared.start - ends[0]..shared.end - ends[0];
                    values.fill(own, block, (shared.start - rows.start, column));
                }
            }
        });
        match field.data_type() {
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => column.of_strings(),
            DataType::Timestamp(_, Some(zone)) => column.in_zone(zone),
            DataType::Dictionary(..) if field.dict_is_ordered() == Some(true) => {
                column.of_categories(chunks.first().map_or(Vec::new(), |&chunk| levels(chunk)))
            }
            DataType::Dictionary(..) => column.of_categories(Vec::new()),
            _ => column,
        }
    }
}

/// Of a column of pandas' periods, such as `M` or `Q-DEC`. Its metadata is `{"freq": "M"}`.
fn period_frequency(field: &Field) -> Option<&str> {
    field.extension_type_name().filter(|&name| name == "pandas.period")?;
    field.extension_type_metadata()?.split('"').nth(3)
}

/// pandas counts periods from 1970. Each stands for its first day, and a year is its number.
fn periods<'a>(array: &'a dyn Array, frequency: &str) -> Option<Values<'a>> {
    fn month(count: i64) -> Option<Datum<'static>> {
        let year = i32::try_from(1970 + count.div_euclid(12)).ok()?;
        NaiveDate::from_ymd_opt(year, 1 + count.rem_euclid(12) as u32, 1).map(Datum::Date)
    }
    fn day(count: i64) -> Option<Datum<'static>> {
        NaiveDate::from_epoch_days(count.try_into().ok()?).map(Datum::Date)
    }
    let start: fn(i64) -> Option<Datum<'static>> = match frequency {
        "Y-DEC" | "A-DEC" => |count| Some(Datum::Integer(1970 + i128::from(count))),
        "Q-DEC" => |count| month(count.checked_mul(3)?),
        "M" => month,
        "W-SUN" => |count| day(count.checked_mul(7)?.checked_sub(10)?),
        "D" => day,
        "h" | "H" => |count| naive(TimeDelta::try_hours(count)?),
        _ => return None,
    };
    Some(each(array.as_primitive_opt::<Int64Type>()?, move |count| {
        start(count).unwrap_or(OUT_OF_RANGE)
    }))
}

fn is_dictionary(field: &Field) -> bool {
    matches!(field.data_type(), DataType::Dictionary(..))
}

/// The texts of a dictionary, in its order.
fn levels(array: &dyn Array) -> Vec<String> {
    let dictionary = array.as_any_dictionary().values();
    let Some(level) = values(dictionary) else { return Vec::new() };
    let text =
        |place| if let Datum::Text(text) = level.value(place) { Some(text.into()) } else { None };
    (0..dictionary.len()).filter_map(text).collect()
}

/// `None` for lists, records and other types that are not one value.
fn values(array: &dyn Array) -> Option<Values<'_>> {
    use DataType::*;
    use TimeUnit::*;

    Some(match array.data_type() {
        Null => Box::new(|_| Datum::Null),
        Boolean => each(array.as_boolean(), Datum::Boolean),
        Int8 => integers::<Int8Type>(array),
        Int16 => integers::<Int16Type>(array),
        Int32 => integers::<Int32Type>(array),
        Int64 => integers::<Int64Type>(array),
        UInt8 => integers::<UInt8Type>(array),
        UInt16 => integers::<UInt16Type>(array),
        UInt32 => integers::<UInt32Type>(array),
        UInt64 => integers::<UInt64Type>(array),
        Float16 => each(array.as_primitive::<Float16Type>(), |half| Datum::Number(half.into())),
        Float32 => each(array.as_primitive::<Float32Type>(), Datum::Single),
        Float64 => each(array.as_primitive::<Float64Type>(), Datum::Number),
        &Decimal32(_, scale) => decimals::<Decimal32Type>(array, scale),
        &Decimal64(_, scale) => decimals::<Decimal64Type>(array, scale),
        &Decimal128(_, scale) => decimals::<Decimal128Type>(array, scale),
        &Decimal256(_, scale) => each(array.as_primitive::<Decimal256Type>(), move |digits| {
            let rounded = || format!("{digits}e{}", -i32::from(scale)).parse().unwrap_or(f64::NAN);
            let exact = digits.to_i128().map(|digits| Datum::Decimal { digits, scale });
            exact.unwrap_or_else(|| Datum::Number(rounded()))
        }),
        Utf8 => each(array.as_string::<i32>(), Datum::Text),
        LargeUtf8 => each(array.as_string::<i64>(), Datum::Text),
        Utf8View => each(array.as_string_view(), Datum::Text),
        Binary => each(array.as_binary::<i32>(), Datum::Bytes),
        LargeBinary => each(array.as_binary::<i64>(), Datum::Bytes),
        BinaryView => each(array.as_binary_view(), Datum::Bytes),
        FixedSizeBinary(_) => each(array.as_fixed_size_binary(), |bytes| {
            bytes.try_into().map_or(Datum::Bytes(bytes), Datum::Uuid)
        }),
        Date32 => each(array.as_primitive::<Date32Type>(), |days| {
            NaiveDate::from_epoch_days(days).map_or(OUT_OF_RANGE, Datum::Date)
        }),
        Date64 => ticks::<Date64Type>(array, Millisecond, naive),
        Time32(Second) => ticks::<Time32SecondType>(array, Second, time_of_day),
        Time32(_) => ticks::<Time32MillisecondType>(array, Millisecond, time_of_day),
        Time64(Microsecond) => ticks::<Time64MicrosecondType>(array, Microsecond, time_of_day),
        Time64(_) => ticks::<Time64NanosecondType>(array, Nanosecond, time_of_day),
        Duration(Second) => ticks::<DurationSecondType>(array, Second, duration),
        Duration(Millisecond) => ticks::<DurationMillisecondType>(array, Millisecond, duration),
        Duration(Microsecond) => ticks::<DurationMicrosecondType>(array, Microsecond, duration),
        Duration(Nanosecond) => ticks::<DurationNanosecondType>(array, Nanosecond, duration),
        Timestamp(unit, zone) => timestamps(array, *unit, zone.as_deref()),
        Dictionary(..) => dictionary(array)?,
        _ => return None,
    })
}

fn each<'a, A: ArrayAccessor + 'a>(
    array: A,
    datum: impl Fn(A::Item) -> Datum<'a> + Send + Sync + 'a,
) -> Values<'a> {
    Box::new(move |row| if array.is_null(row) { Datum::Null } else { datum(array.value(row)) })
}

fn integers<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array) -> Values<'_> {
    each(array.as_primitive::<T>(), |integer| Datum::Integer(integer.into()))
}

fn decimals<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, scale: i8) -> Values<'_> {
    each(array.as_primitive::<T>(), move |digits| Datum::Decimal { digits: digits.into(), scale })
}

fn dictionary(array: &dyn Array) -> Option<Values<'_>> {
    let dictionary = array.as_any_dictionary();
    let key = values(dictionary.keys())?;
    let level = values(dictionary.values())?;
    Some(Box::new(move |row| match key.value(row) {
        Datum::Integer(key) => level.value(key as usize),
        _ => Datum::Null,
    }))
}

/// Counts of a `unit` of time, as what `datum` makes of that much time.
fn ticks<'a, T: ArrowPrimitiveType<Native: Into<i64>>>(
    array: &'a dyn Array,
    unit: TimeUnit,
    datum: impl Fn(TimeDelta) -> Option<Datum<'static>> + Send + Sync + 'a,
) -> Values<'a> {
    each(array.as_primitive::<T>(), move |count| {
        let time = match unit {
            TimeUnit::Second => TimeDelta::try_seconds(count.into()),
            TimeUnit::Millisecond => TimeDelta::try_milliseconds(count.into()),
            TimeUnit::Microsecond => Some(TimeDelta::microseconds(count.into())),
            TimeUnit::Nanosecond => Some(TimeDelta::nanoseconds(count.into())),
        };
        time.and_then(&datum).unwrap_or(OUT_OF_RANGE)
    })
}

/// A zone whose name is unknown leaves the instants in UTC.
fn timestamps<'a>(array: &'a dyn Array, unit: TimeUnit, zone: Option<&str>) -> Values<'a> {
    let zone = zone.map(|name| name.parse::<Tz>().ok());
    let datum = move |elapsed| match zone {
        None => naive(elapsed),
        Some(None) => Some(Datum::Zoned(instant(elapsed)?.fixed_offset())),
        Some(Some(zone)) => {
            Some(Datum::Zoned(instant(elapsed)?.with_timezone(&zone).fixed_offset()))
        }
    };
    match unit {
        TimeUnit::Second => ticks::<TimestampSecondType>(array, unit, datum),
        TimeUnit::Millisecond => ticks::<TimestampMillisecondType>(array, unit, datum),
        TimeUnit::Microsecond => ticks::<TimestampMicrosecondType>(array, unit, datum),
        TimeUnit::Nanosecond => ticks::<TimestampNanosecondType>(array, unit, datum),
    }
}

fn instant(since_1970: TimeDelta) -> Option<DateTime<Utc>> {
    let is_of_history = since_1970.num_days().abs() < 10_000 * 366;
    is_of_history.then(|| DateTime::UNIX_EPOCH + since_1970)
}

fn naive(since_1970: TimeDelta) -> Option<Datum<'static>> {
    Some(Datum::DateTime(instant(since_1970)?.naive_utc()))
}

fn time_of_day(since_midnight: TimeDelta) -> Option<Datum<'static>> {
    Some(Datum::Time(instant(since_midnight)?.time()))
}

fn duration(time: TimeDelta) -> Option<Datum<'static>> {
    Some(Datum::Duration(time))
}
