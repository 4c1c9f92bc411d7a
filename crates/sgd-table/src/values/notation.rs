//! How a file writes numbers and missing values.

use super::number::{self, Decimal, Number};
use super::unit;
use crate::block::{Block, Cell};
use crate::error::quoted;
use crate::limits::LARGEST_NUMBER;
use crate::{Options, Schema};

/// What a cell holds, before its column has a type.
#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Missing,
    /// One of the usual marks for a missing value. Among categories it may be one.
    Mark,
    Number(Number<'a>),
    /// A lone dash. Accounts pad it or give it a currency, and then it is 0.
    Dash {
        is_zero: bool,
    },
    Text,
}

#[derive(Clone, Debug)]
pub(crate) struct Notation {
    pub decimal: Decimal,
    /// Whether the decimal mark is beyond doubt, so that the other may separate thousands.
    pub is_settled: bool,
    /// Whether commas are both the decimal mark and the delimiter, as they seldom are.
    pub commas_do_both: bool,
    /// Whether any cell has had its say on the decimal mark.
    has_seen_cells: bool,
    pub missing: Vec<String>,
    pub not_missing: Vec<String>,
    /// Those of `missing` that are numbers, which then match however they are written.
    missing_numbers: Vec<f64>,
}

impl Notation {
    /// For a format that keeps its numbers apart from its texts.
    pub(crate) fn typed(options: &Options) -> Self {
        Self::new(options.decimal.unwrap_or(Decimal::Point), options.decimal.is_some(), options)
    }

    /// The mark that is given; or else that the `cells` show; or else that the model remembers.
    pub(crate) fn of_text<'a>(
        cells: impl Iterator<Item = &'a str>,
        delimiter: u8,
        options: &Options,
        schema: Option<&Schema>,
    ) -> Self {
        let remembered = schema.filter(|schema| match (delimiter, schema.decimal) {
            (b',', Decimal::Comma) => schema.commas_do_both,
            (b',', Decimal::Point) => schema.decimal_is_settled,
            _ => true,
        });
        let (decimal, is_settled) = (options.decimal.map(|given| (given, true)))
            .or_else(|| vote(cells, delimiter))
            .or(remembered.map(|schema| (schema.decimal, schema.decimal_is_settled)))
            .unwrap_or((Decimal::Point, false));
        let mut notation = Self::new(decimal, is_settled, options);
        notation.has_seen_cells = true;
        notation.commas_do_both = delimiter == b',' && decimal == Decimal::Comma;
        if let Some(schema) = schema {
            notation.adopt(schema);
        }
        notation
    }

    /// Lets the texts in a typed format's first `blocks` show their mark, as those of a text file do.
    pub(crate) fn shown_by(
        &self,
        blocks: &[Block],
        options: &Options,
        schema: Option<&Schema>,
    ) -> Option<Self> {
        let cells = blocks
            .iter()
            .flat_map(|block| (0..block.spans.len()).map(|index| block.cell(0, index)));
        let texts = cells.filter(|cell| cell.number.is_nan()).map(|cell| cell.text.trim());
        (!self.has_seen_cells).then(|| Self::of_text(texts, b'\t', options, schema))
    }

    fn new(decimal: Decimal, is_settled: bool, options: &Options) -> Self {
        let mut notation = Self {
            decimal,
            is_settled,
            commas_do_both: false,
            has_seen_cells: false,
            missing: Vec::new(),
            not_missing: Vec::new(),
            missing_numbers: Vec::new(),
        };
        notation.add(&options.missing, &options.not_missing);
        notation
    }

    /// Takes as missing what a model's training file did.
    pub(crate) fn adopt(&mut self, schema: &Schema) {
        self.add(&schema.missing, &schema.not_missing);
    }

    /// Takes more texts as `missing`, and some of the usual ones as values.
    pub(crate) fn add(&mut self, missing: &[String], not_missing: &[String]) {
        self.missing.extend(missing.iter().map(|text| text.trim().to_owned()));
        self.not_missing.extend(not_missing.iter().map(|text| text.trim().to_owned()));
        let number = |text: &String| Some(self.number(text)?.value);
        let numbers = self.missing.iter().filter_map(|text| number(text).or(text.parse().ok()));
        self.missing_numbers = numbers.collect();
    }

    /// The value of a cell whose [`Cell::spelling`] is `text`.
    pub(crate) fn value<'a>(&self, cell: Cell, text: &'a str) -> Value<'a> {
        if self.is_missing(text) {
            let is_given = text.is_empty() || self.missing.iter().any(|mark| mark == text);
            return if is_given { Value::Missing } else { Value::Mark };
        }
        if number::is_prose(text) && cell.number.is_nan() {
            return Value::Text;
        }
        let number =
            if cell.number.is_nan() { self.number(text) } else { Some(Number::bare(cell.number)) };
        match (number, number::without_currency(text)) {
            (Some(number), _) if self.is_missing_number(number.value) => Value::Missing,
            (Some(number), _) => Value::Number(number),
            (None, (currency, "-")) => {
                Value::Dash { is_zero: !currency.is_empty() || cell.text.ends_with(' ') }
            }
            (None, _) => Value::Text,
        }
    }

    /// The quick way to [`Notation::value`], for a number that its reader has found.
    #[inline(always)]
    pub(crate) fn is_plain(&self, number: f64) -> bool {
        !number.is_nan() && !self.is_missing_number(number)
    }

    /// The range of a block's column, if every cell in it [is plain](Notation::is_plain).
    pub(crate) fn plain_range(&self, block: &Block, column: usize) -> Option<(f64, f64)> {
        let (low, high) = (*block.ranges.get(column)?)?;
        let may_be_missing = self.missing_numbers.iter().any(|mark| (low..=high).contains(mark));
        (!may_be_missing).then_some((low, high))
    }

    #[inline(always)]
    fn is_missing_number(&self, number: f64) -> bool {
        !self.missing_numbers.is_empty() && self.missing_numbers.contains(&number)
    }

    #[inline]
    pub(crate) fn is_missing_cell(&self, block: &Block, row: usize, column: usize) -> bool {
        let is_missing =
            |cell: Cell| matches!(self.value(cell, &cell.spelling()), Value::Missing | Value::Mark);
        !self.is_plain(block.number(row, column)) && is_missing(block.cell(row, column))
    }

    pub(crate) fn is_missing(&self, text: &str) -> bool {
        let is_listed = |list: &[String]| list.iter().any(|listed| listed == text);
        text.is_empty()
            || is_listed(&self.missing)
            || (is_usual_mark(text) && !is_listed(&self.not_missing))
    }

    /// The one of its own marks that stands in a missing cell, if one does.
    pub(crate) fn given_mark(&self, cell: Cell) -> Option<&String> {
        let text = cell.spelling();
        let number = |text: &str| self.number(text).map(|number| number.value);
        let value = if cell.number.is_nan() { number(&text) } else { Some(cell.number) };
        self.missing
            .iter()
            .find(|mark| **mark == text || (value.is_some() && number(mark) == value))
    }

    pub(crate) fn missing_numbers(&self) -> &[f64] {
        &self.missing_numbers
    }

    /// A text that is a duration, or a number with a unit after it.
    pub(crate) fn measurement<'a>(&self, text: &'a str) -> Option<Number<'a>> {
        // A whole number of days is a duration only among others.
        if let Some(seconds) = unit::duration(text).filter(|_| text.contains(':')) {
            return Some(Number { unit: unit::SECONDS, ..Number::bare(seconds) });
        }
        let (number, unit) = unit::split(text)?;
        Some(Number { unit, ..self.number(number).filter(|number| number.unit.is_empty())? })
    }

    /// The same, if it is in this `unit`.
    pub(crate) fn measurement_in(&self, unit: &str, text: &str) -> Option<f64> {
        let seconds = unit::duration(text).filter(|_| unit == unit::SECONDS);
        seconds.or_else(|| Some(self.measurement(text).filter(|found| found.unit == unit)?.value))
    }

    pub(crate) fn number<'a>(&self, text: &'a str) -> Option<Number<'a>> {
        let number = number::read(text, self.decimal)?;
        (number.value.abs() <= LARGEST_NUMBER && (self.is_settled || !number.is_grouped))
            .then_some(number)
    }

    /// Why `text` is no number, and what to do.
    pub(crate) fn complaint(&self, text: &str) -> String {
        let cell = quoted(text);
        let mark = if self.decimal == Decimal::Point { "point" } else { "comma" };
        match number::read(text, self.decimal) {
            Some(number) if number.value.abs() > LARGEST_NUMBER => format!(
                "{cell} passes the limit of ±{LARGEST_NUMBER:e} for a number; rescale the column, \
                 or give `missing = {cell}` if it means missing"
            ),
            _ if !number::is_number_somewhere(text) => format!(
                "{cell} is not a number, though the column holds numbers; correct it, or give \
                 `missing = {cell}` if it means missing"
            ),
            _ if self.is_settled => {
                format!(
                    "{cell} is not a number with a decimal {mark}; correct it, or change `decimal`"
                )
            }
            _ => format!(
                "{cell} is not a plain number with a decimal {mark}; say which mark is decimal with \
                 `decimal = point` or `decimal = comma`; the other may then separate thousands"
            ),
        }
    }
}

/// What programs write for a missing value.
pub(crate) const USUAL_MARKS: [&str; 10] =
    ["?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "NULL", "null"];

pub(crate) fn is_usual_mark(text: &str) -> bool {
    USUAL_MARKS.contains(&text)
}

/// The mark that more of the `cells` can only be read with, and whether that settles it.
fn vote<'a>(cells: impl Iterator<Item = &'a str>, delimiter: u8) -> Option<(Decimal, bool)> {
    let mut points = 0;
    let mut commas = 0;
    // Between commas, a quoted "1,2" may be a list; only one with points too is surely a number.
    let mut commas_are_sure = delimiter != b',';
    for cell in cells.filter(|cell| cell.contains(['.', ','])) {
        match (number::read(cell, Decimal::Point), number::read(cell, Decimal::Comma)) {
            (Some(_), None) => points += 1,
            (None, Some(number)) => {
                commas += 1;
                commas_are_sure |= number.is_grouped;
            }
            _ => {}
        }
    }
    match points.cmp(&commas) {
        std::cmp::Ordering::Equal => None,
        std::cmp::Ordering::Greater => Some((Decimal::Point, commas == 0)),
        std::cmp::Ordering::Less => Some((Decimal::Comma, points == 0 && commas_are_sure)),
    }
}
