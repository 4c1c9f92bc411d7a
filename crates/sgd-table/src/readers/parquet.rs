//! Parquet files. Numbers stay numbers, and dates are handed on in ISO 8601.

use chrono::{DateTime, NaiveDate};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;

use super::source::{Declared, Opened, Source, guarded, require_holdable};
use crate::block::Block;
use crate::limits::ROW_BYTES;
use crate::{Error, Options};

/// Larger whole numbers lose digits in an `f64`, so they are handed on as text.
const EXACT: u64 = 1 << 53;

struct Parquet {
    name: String,
    rows: RowIter<'static>,
    /// For each column, if it holds times.
    clocks: Vec<Option<Clock>>,
    row: u64,
}

pub(super) fn open(
    name: &str,
    bytes: impl ChunkReader + 'static,
    options: &Options,
) -> Result<Opened<'static>, Error> {
    let file = guarded(name, || {
        let file = SerializedFileReader::new(bytes).map_err(damaged)?;
        for chunk in file.metadata().row_groups().iter().flat_map(|group| group.columns()) {
            require_holdable(
                chunk.uncompressed_size().unsigned_abs(),
                "a column of one row group",
            )?;
        }
        Ok(file)
    })?;
    let about = file.metadata().file_metadata();
    let fields = about.schema().get_fields();
    let columns =
        fields.iter().map(|field| (field.name().trim().to_owned(), declared(field))).collect();
    let clocks = fields.iter().map(|field| Clock::of(field)).collect();
    let count = usize::try_from(about.num_rows()).unwrap_or(usize::MAX);
    let rows = guarded(name, || Ok(RowIter::from_file_into(Box::new(file))))?;
    Opened::typed(
        name,
        columns,
        count,
        options,
        Parquet { name: name.into(), rows, clocks, row: 0 },
    )
}

fn damaged(error: parquet::errors::ParquetError) -> String {
    let cause = String::from_iter(error.to_string().chars().take(200));
    format!("it is no whole Parquet file ({cause}); save or copy it again")
}

fn declared(field: &Type) -> Declared {
    match field.get_basic_info().converted_type() {
        ConvertedType::ENUM => Declared::Categories,
        ConvertedType::UTF8 => Declared::Texts,
        _ => Declared::Nothing,
    }
}

impl Source for Parquet {
    fn next_blocks(&mut self) -> Result<Vec<Block>, Error> {
        let mut block = Block::new(self.clocks.len());
        guarded(&self.name, || {
            while !block.is_full() {
                let Some(row) = self.rows.next().transpose().map_err(damaged)? else { break };
                self.row += 1;
                block.lines.push(self.row);
                let start = block.text.len();
                for ((_, field), clock) in row.get_column_iter().zip(&self.clocks) {
                    push(&mut block, field, clock.as_ref());
                    if block.text.len() - start > ROW_BYTES {
                        return Err(format!(
                            "row {} is longer than the limit of {} MiB",
                            self.row,
                            ROW_BYTES >> 20
                        ));
                    }
                }
                assert_eq!(block.spans.len(), block.rows() * block.width, "a cell for each column");
            }
            Ok(())
        })?;
        Ok(Vec::from_iter((block.rows() > 0).then_some(block)))
    }
}

fn push(block: &mut Block, field: &Field, clock: Option<&Clock>) {
    match (field, clock) {
        (Field::Null, _) => block.push_text(""),
        (&Field::Double(number), _) => block.push_number(number),
        (&Field::TimeMillis(ticks), Some(clock)) => block.push_text(clock.iso(ticks.into())),
        (
            &(Field::Long(ticks)
            | Field::TimeMicros(ticks)
            | Field::TimestampMillis(ticks)
            | Field::TimestampMicros(ticks)),
            Some(clock),
        ) => block.push_text(clock.iso(ticks)),
        (&Field::Long(number), _) if number.unsigned_abs() <= EXACT => {
            block.push_number(number as f64)
        }
        (&Field::Int(number), _) => block.push_number(number.into()),
        (&Field::Date(days), _) => match NaiveDate::from_epoch_days(days) {
            Some(date) => block.push_text(date),
            None => block.push_text(OUT_OF_RANGE),
        },
        (Field::Str(text), _) => block.push_text(text),
        (Field::Bytes(bytes), _) => block.push_text(String::from_utf8_lossy(bytes.data())),
        (Field::Long(_) | Field::ULong(_), _) => block.push_text(field),
        // By way of its shortest spelling, so that a single's 0.1 is the 0.1 of a text file.
        (other, _) => match other.to_string().parse() {
            Ok(number) => block.push_number(number),
            Err(_) => block.push_text(other),
        },
    }
}

const OUT_OF_RANGE: &str = "a date out of range";

/// How a column counts time.
struct Clock {
    ticks_in_a_second: i64,
    has_date: bool,
    is_utc: bool,
}

impl Clock {
    fn of(field: &Type) -> Option<Self> {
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

    fn iso(&self, ticks: i64) -> String {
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
