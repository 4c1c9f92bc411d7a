//! The typed columns of frames: Arrow's, and those that hold Python's own objects.

use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyCapsule;
use sgd::table::{Column, Datum};

/// A frame of polars or pyarrow, whose memory is shared and not copied.
pub struct Frame {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

impl FromPyObject<'_, '_> for Frame {
    type Error = PyErr;

    #[expect(unsafe_code, reason = "Arrow's C stream is a foreign interface")]
    fn extract(frame: Borrowed<PyAny>) -> PyResult<Self> {
        let unreadable =
            |error: ArrowError| PyValueError::new_err(format!("X cannot be read: {error}"));
        let capsule = frame.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: by Arrow's PyCapsule interface, a capsule of this name points to a valid stream. It
        // is alive here, and `from_raw` moves the stream out and leaves it marked as released.
        let reader = unsafe { RecordBatchStreamReader::from_raw(stream.cast().as_ptr()) };
        let reader = reader.map_err(unreadable)?;
        Ok(Self {
            schema: reader.schema(),
            batches: reader.collect::<Result<_, _>>().map_err(unreadable)?,
        })
    }
}

impl Frame {
    pub fn columns(&self) -> Vec<Column<'_>> {
        Column::of_arrow(&self.schema, &self.batches)
    }
}

/// A column as each row's place among its distinct values. Any other place is missing.
#[derive(FromPyObject)]
pub struct Coded<'py> {
    codes: PyReadonlyArray1<'py, i64>,
    values: Vec<Option<Value>>,
    are_categories: bool,
    are_strings: bool,
    zone: Option<String>,
}

/// A bool is also an int, and a datetime also a date, so the order matters.
#[derive(FromPyObject)]
enum Value {
    Text(PyBackedStr),
    Boolean(bool),
    DateTime(NaiveDateTime),
    Zoned(DateTime<FixedOffset>),
    Integer(i128),
    Number(f64),
    Date(NaiveDate),
    Time(NaiveTime),
    Duration(TimeDelta),
}

impl Coded<'_> {
    pub fn column(&self, name: &str) -> Column<'_> {
        let codes = self.codes.as_array();
        let values = &self.values;
        let column = Column::typed(name, codes.len(), move |row| {
            values
                .get(codes[row] as usize)
                .and_then(Option::as_ref)
                .map_or(Datum::Null, Value::datum)
        });
        let text = |value: &Value| {
            if let Value::Text(text) = value { Some(text.to_string()) } else { None }
        };
        match &self.zone {
            _ if self.are_categories => {
                column.of_categories(values.iter().flatten().filter_map(text).collect())
            }
            _ if self.are_strings => column.of_strings(),
            Some(zone) => column.in_zone(zone),
            None => column,
        }
    }
}

impl Value {
    fn datum(&self) -> Datum<'_> {
        match *self {
            Self::Text(ref text) => Datum::Text(text),
            Self::Boolean(truth) => Datum::Boolean(truth),
            Self::DateTime(time) => Datum::DateTime(time),
            Self::Zoned(time) => Datum::Zoned(time),
            Self::Integer(number) => Datum::Integer(number),
            Self::Number(number) => Datum::Number(number),
            Self::Date(date) => Datum::Date(date),
            Self::Time(time) => Datum::Time(time),
            Self::Duration(duration) => Datum::Duration(duration),
        }
    }
}
