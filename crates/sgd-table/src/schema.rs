use std::ops::Not;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::limits::LARGEST_NUMBER;
use crate::span::Span;
use crate::values::calendar::{Calendar, Part};
use crate::values::notation::Notation;
use crate::{Decimal, Options};

/// What a model remembers of its training table, so that it reads other tables alike.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schema {
    /// The columns that were used, with a field for each part of a date.
    pub features: Vec<Field>,
    /// The column to predict.
    pub target: Option<Field>,
    /// The column of the rows' weights, which scoring uses and predicting does not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weights: Option<Field>,
    /// Whether the last feature is an offset, which is added to the score as it is.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_offset: bool,
    /// Whether that feature is an exposure, whose logarithm is added instead.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_exposure: bool,
    /// The number of columns, if the file had no header: then they are matched by position.
    pub headerless_width: Option<usize>,
    /// The decimal mark.
    pub decimal: Decimal,
    /// The texts that [`Options::missing`](crate::Options::missing) added.
    pub missing: Vec<String>,
    /// The texts that [`Options::not_missing`](crate::Options::not_missing) took away.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_missing: Vec<String>,
    /// Whether it mattered which mark is decimal, so that 2.741 must be read as it was.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) decimal_is_settled: bool,
    /// Whether commas were then both the decimal mark and the delimiter.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) commas_do_both: bool,
}

/// A feature or a target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// Its name: its column's, followed by the part if that holds dates, as in `when.weekday`.
    pub name: String,
    /// Its column's place in the training file, from 0.
    pub position: usize,
    /// Its categories or classes as they were spelt; `None` for numbers. A cell becomes its index here.
    pub levels: Option<Vec<String>>,
    /// Its column, if it is that column's free text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) text_of: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) date: Option<DatePart>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) unit: Option<String>,
    /// The texts that mean missing in this column alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) missing: Vec<String>,
    #[serde(default)]
    pub(crate) span: Hint<Span>,
    /// Whether no training row lacked it.
    #[serde(default)]
    pub(crate) is_complete: Hint<bool>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) dash_is_zero: bool,
    /// Which of the columns with its name it is, from 0, if there were several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) occurrence: Option<usize>,
}

/// What helps to read other files, if the model has it. It has no bearing on the training file, so
/// two schemas of one file are equal with it or without.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Hint<T>(pub Option<T>);

impl<T> Default for Hint<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> PartialEq for Hint<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DatePart {
    pub column: String,
    pub part: Part,
    pub trees_only: bool,
    #[serde(flatten)]
    pub calendar: Calendar,
}

impl Schema {
    /// The numbers that mean missing in a `field`'s column.
    pub fn missing_numbers(&self, field: &Field) -> Vec<f64> {
        let marks = [&self.missing[..], &field.missing].concat();
        let options = Options::default().with_decimal(self.decimal).with_missing(marks);
        Notation::typed(&options).missing_numbers().to_vec()
    }

    /// Whether reading the matrix `x` would give `x` itself, and have nothing to say of it.
    pub fn takes_as_it_is(&self, x: ArrayView2<f64>) -> bool {
        let is_plain = |(place, field): (usize, &Field)| {
            field.position == place
                && field.is_number()
                && field.missing.is_empty()
                && field.unit.is_none()
        };
        let is_usual = |(field, &number): (&Field, &f64)| match field.span.0 {
            _ if number.is_nan() => field.is_complete.0 != Some(true) && x.nrows() == 1,
            Some(span) => span.is_near(number),
            None => number.abs() <= LARGEST_NUMBER,
        };
        self.missing.is_empty()
            && !self.has_offset
            && self.features.len() == x.ncols()
            && self.features.iter().enumerate().all(is_plain)
            && x.rows().into_iter().all(|row| self.features.iter().zip(row).all(is_usual))
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field> {
        self.features.iter().chain(&self.target)
    }

    /// Where a field is among `width` columns without names, which may lack the target.
    pub(crate) fn place_without_names(&self, field: &Field, width: usize) -> Option<usize> {
        let target = self.target.as_ref().map(|target| target.position);
        let place = match (self.headerless_width?.checked_sub(width)?, target) {
            (0, _) => field.position,
            (1, Some(target)) if field.position != target => {
                field.position - usize::from(field.position > target)
            }
            _ => return None,
        };
        (place < width).then_some(place)
    }
}

impl Field {
    pub(crate) fn new(name: &str, position: usize, levels: Option<Vec<String>>) -> Self {
        Self {
            name: name.into(),
            position,
            levels,
            text_of: None,
            date: None,
            unit: None,
            missing: Vec::new(),
            span: Hint(None),
            is_complete: Hint(None),
            dash_is_zero: false,
            occurrence: None,
        }
    }

    /// Whether its column's cells are numbers.
    pub(crate) fn is_number(&self) -> bool {
        self.levels.is_none() && self.date.is_none() && !self.is_text()
    }

    /// Whether it is free text. A cell then becomes its place among the texts that come with its rows.
    pub fn is_text(&self) -> bool {
        self.text_of.is_some()
    }

    /// What its numbers count, if its cells said so: a currency, a unit, `seconds` for durations, or `%`
    /// for percentages, which are read as fractions.
    pub fn unit(&self) -> Option<&str> {
        self.unit.as_deref()
    }

    /// The name of the column that it comes from.
    pub fn column(&self) -> &str {
        self.date.as_ref().map(|date| &date.column).or(self.text_of.as_ref()).unwrap_or(&self.name)
    }

    /// Whether it is a part of a date. Any levels are then in their natural order.
    pub fn is_date_part(&self) -> bool {
        self.date.is_some()
    }

    /// Whether it is a part of a date that is worth splitting on, but not a coefficient: the day of
    /// the month, the minute, or a cycle that the training rows do not show often enough.
    pub fn trees_only(&self) -> bool {
        self.date.as_ref().is_some_and(|date| date.trees_only)
    }
}
