//! One column's values, as cells.

use chrono::NaiveDate;
use parquet::basic::{ConvertedType, LogicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::Result as Parsed;
use parquet::file::reader::RowGroupReader;
use parquet::record::Field;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type};

use super::clock::{Clock, OUT_OF_RANGE};
use crate::block::Block;

/// Larger whole numbers lose digits in an `f64`, so they are handed on as text.
const EXACT: u64 = 1 << 53;

pub(super) struct Column {
    /// Its place among the file's columns of single values. Lists and records have none.
    leaf: Option<(usize, ColumnDescPtr)>,
    clock: Option<Clock>,
    reader: Option<ColumnReader>,
    cells: Vec<Field>,
}

impl Column {
    pub(super) fn all(schema: &SchemaDescriptor) -> Vec<Self> {
        let column = |field: &Type| Self {
            leaf: None,
            clock: Clock::of(field),
            reader: None,
            cells: Vec::new(),
        };
        let mut columns =
            Vec::from_iter(schema.root_schema().get_fields().iter().map(|field| column(field)));
        for (leaf, about) in schema.columns().iter().enumerate() {
            if about.path().parts().len() == 1 && about.max_rep_level() == 0 {
                columns[schema.get_column_root_idx(leaf)].leaf = Some((leaf, about.clone()));
            }
        }
        columns
    }

    pub(super) fn is_nested(&self) -> bool {
        self.leaf.is_none()
    }

    pub(super) fn open(&mut self, group: &dyn RowGroupReader) -> Parsed<()> {
        self.reader =
            self.leaf.as_ref().map(|(leaf, _)| group.get_column_reader(*leaf)).transpose()?;
        Ok(())
    }

    /// Adds one of the cells that were last read to a `block`.
    #[inline]
    pub(super) fn push(&self, row: usize, block: &mut Block) {
        match &self.cells[row] {
            &Field::Double(number) => block.push_number(number),
            other => push(block, other, self.clock.as_ref()),
        }
    }

    pub(super) fn read(&mut self, rows: usize) -> Parsed<()> {
        let (Some((_, about)), Some(reader)) = (&self.leaf, &mut self.reader) else {
            self.cells = vec![Field::Null; rows];
            return Ok(());
        };
        // Texts are not copied yet, since a dictionary may repeat a vast one.
        let bytes = |bytes| match about.converted_type() {
            ConvertedType::DECIMAL => Field::convert_byte_array(about, bytes),
            _ if about.logical_type_ref() == Some(&LogicalType::Float16) => {
                Field::convert_byte_array(about, bytes)
            }
            _ => Ok(Field::Bytes(bytes)),
        };
        self.cells = match reader {
            ColumnReader::BoolColumnReader(reader) => {
                cells(reader, rows, |value| Ok(Field::Bool(value)))
            }
            ColumnReader::Int32ColumnReader(reader) => {
                cells(reader, rows, |value| Ok(Field::convert_int32(about, value)))
            }
            ColumnReader::Int64ColumnReader(reader) => {
                cells(reader, rows, |value| Ok(Field::convert_int64(about, value)))
            }
            ColumnReader::Int96ColumnReader(reader) => {
                cells(reader, rows, |value| Ok(Field::convert_int96(about, value)))
            }
            ColumnReader::FloatColumnReader(reader) => {
                cells(reader, rows, |value| Ok(Field::Double(as_spelt(value))))
            }
            ColumnReader::DoubleColumnReader(reader) => {
                cells(reader, rows, |value| Ok(Field::Double(value)))
            }
            ColumnReader::ByteArrayColumnReader(reader) => cells(reader, rows, bytes),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                cells(reader, rows, |value| bytes(value.into()))
            }
        }?;
        Ok(())
    }
}

/// A column's next `rows`. Only those whose level of definition is above 0 have a value.
fn cells<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    field: impl Fn(T::T) -> Parsed<Field>,
) -> Parsed<Vec<Field>> {
    let mut levels = Vec::new();
    let mut values = Vec::new();
    let (found, ..) = reader.read_records(rows, Some(&mut levels), None, &mut values)?;
    // A column that cannot be null has no levels.
    levels.resize(found, 1);
    let mut values = values.into_iter();
    let mut cells = Vec::with_capacity(found);
    for level in levels {
        let value = if level > 0 { values.next() } else { None };
        cells.push(value.map_or(Ok(Field::Null), &field)?);
    }
    Ok(cells)
}

/// By way of its shortest spelling, so that a single's 0.1 is the 0.1 of a text file.
fn as_spelt(single: f32) -> f64 {
    single.to_string().parse().unwrap_or(f64::NAN)
}

fn push(block: &mut Block, field: &Field, clock: Option<&Clock>) {
    match (field, clock) {
        (Field::Null, _) => block.push_text(""),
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
        (Field::Bytes(bytes), _) => block.push_text(String::from_utf8_lossy(bytes.data())),
        (Field::Long(_) | Field::ULong(_), _) => block.push_text(field),
        (other, _) => match other.to_string().parse() {
            Ok(number) => block.push_number(number),
            Err(_) => block.push_text(other),
        },
    }
}
