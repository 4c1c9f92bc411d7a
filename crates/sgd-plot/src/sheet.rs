use std::borrow::Cow;

use sgd_support::wording::significant;

use crate::Error;

/// A value as a CSV file spells it.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell(String);

impl Cell {
    /// `text`, with an apostrophe in front if a spreadsheet would otherwise run it as a formula.
    pub fn escape(text: &str) -> Cow<'_, str> {
        let formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.len() > 1;
        let number = || text.parse().is_ok_and(f64::is_finite);
        if formula && !number() { format!("'{text}").into() } else { text.into() }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self(Self::escape(text).into_owned())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<f64> for Cell {
    /// Twelve significant digits; NaN is an empty cell.
    fn from(value: f64) -> Self {
        let rounded = significant(value, 12);
        Self(if value.is_nan() {
            String::new()
        } else {
            format!("{rounded:?}").trim_end_matches(".0").to_owned()
        })
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self(String::new()), Into::into)
    }
}

macro_rules! cells_from_integers {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Cell {
            fn from(value: $integer) -> Self {
                Self(value.to_string())
            }
        }
    )*};
}
cells_from_integers!(i32 i64 u32 u64 usize);

/// A row of [`Cell`]s from values of mixed types.
#[macro_export]
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::Cell::from($value)),*] };
}

/// Named columns, held as their CSV text so that a figure drawn from a sheet shows the saved numbers.
///
/// A column that the sheet lacks reads as empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Sheet {
    header: Vec<Cell>,
    rows: Vec<Vec<Cell>>,
}

impl Sheet {
    /// A sheet with no rows.
    pub fn new(header: impl IntoIterator<Item: Into<Cell>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Sheets with the same columns, one under another, behind a first column that tells them apart.
    pub fn stacked(column: &str, parts: impl IntoIterator<Item = (impl Into<Cell>, Self)>) -> Self {
        let mut whole = Self::new([column]);
        for (name, part) in parts {
            let name = name.into();
            whole.header.splice(1.., part.header);
            whole.extend(part.rows.into_iter().map(|row| [vec![name.clone()], row].concat()));
        }
        whole
    }

    /// Adds a row.
    ///
    /// # Panics
    /// If it is not as long as the header.
    pub fn push(&mut self, row: Vec<Cell>) {
        assert_eq!(row.len(), self.header.len(), "a row needs a cell for each column");
        self.rows.push(row);
    }

    /// The columns' names.
    pub fn header(&self) -> impl Iterator<Item = &str> {
        self.header.iter().map(|name| name.0.as_str())
    }

    /// A column's cells.
    pub fn texts(&self, column: &str) -> Vec<&str> {
        let place = self.header.iter().position(|name| name.0 == column);
        self.rows.iter().map(|row| place.map_or("", |place| row[place].0.as_str())).collect()
    }

    /// A column's numbers; NaN where a cell holds none.
    pub fn numbers(&self, column: &str) -> Vec<f64> {
        self.texts(column).into_iter().map(|text| text.parse().unwrap_or(f64::NAN)).collect()
    }

    /// The number in a column's last row, or NaN.
    pub fn last(&self, column: &str) -> f64 {
        self.numbers(column).pop().unwrap_or(f64::NAN)
    }

    /// Two columns as points.
    pub fn points(&self, x: &str, y: &str) -> Vec<(f64, f64)> {
        self.numbers(x).into_iter().zip(self.numbers(y)).collect()
    }

    /// The rows whose `column` reads `value`.
    pub fn only(&self, column: &str, value: &str) -> Self {
        let kept = self.rows.iter().zip(self.texts(column)).filter(|(_, text)| *text == value);
        Self { header: self.header.clone(), rows: kept.map(|(row, _)| row.clone()).collect() }
    }

    /// Each value of `column` with its rows, in order of first appearance.
    pub fn groups(&self, column: &str) -> Vec<(&str, Self)> {
        let mut values = self.texts(column);
        let mut seen = std::collections::HashSet::new();
        values.retain(|value| seen.insert(*value));
        values.into_iter().map(|value| (value, self.only(column, value))).collect()
    }

    /// The sheet as a CSV file.
    pub fn to_csv(&self) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in std::iter::once(&self.header).chain(&self.rows) {
            writer
                .write_record(row.iter().map(|cell| &cell.0))
                .expect("rows of one length go into memory");
        }
        writer.into_inner().expect("memory needs no flushing")
    }

    /// Reads what [`Sheet::to_csv`] wrote.
    pub fn from_csv(bytes: &[u8]) -> Result<Self, Error> {
        let records =
            csv::ReaderBuilder::new().has_headers(false).from_reader(bytes).into_records();
        let rows =
            records.map(|record| Ok(record?.iter().map(|text| Cell(text.to_owned())).collect()));
        let mut rows: Vec<Vec<Cell>> =
            rows.collect::<csv::Result<_>>().map_err(|error| Error::Csv(error.to_string()))?;
        if rows.is_empty() {
            return Err(Error::Csv("it is empty".into()));
        }
        Ok(Self { header: rows.remove(0), rows })
    }
}

impl Extend<Vec<Cell>> for Sheet {
    fn extend<I: IntoIterator<Item = Vec<Cell>>>(&mut self, rows: I) {
        rows.into_iter().for_each(|row| self.push(row));
    }
}
