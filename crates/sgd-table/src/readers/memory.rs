//! Columns that a program already holds.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::source::{Declared, Opened, Source};
use crate::block::Block;
use crate::error::quoted;
use crate::limits::HELD_BYTES;
use crate::{Datum, Error, Options};

/// The most cells in a block, and blocks that are made together.
const CELLS: usize = 1 << 15;
const BLOCKS: usize = 4;

/// A named column in memory, for [`Reader::from_columns`](crate::Reader::from_columns).
#[derive(Clone)]
pub struct Column<'a> {
    pub(super) name: String,
    pub(super) declared: Declared,
    /// Its categories, if it gives them an order.
    pub(super) order: Vec<String>,
    rows: usize,
    fill: Arc<Fill<'a>>,
}

/// Makes some rows the cells of one of a block's columns.
type Fill<'a> = dyn Fn(Range<usize>, &mut Block, usize) + Send + Sync + 'a;

impl fmt::Debug for Column<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}, of {} rows", self.name, self.rows)
    }
}

impl<'a> Column<'a> {
    /// Numbers, with NaN for missing.
    pub fn numbers(name: &str, numbers: impl Into<Cow<'a, [f64]>>) -> Self {
        let numbers = numbers.into();
        Self::from_fn(name, numbers.len(), move |row| numbers[row])
    }

    /// The `number` in each of so many `rows`. It spares a copy of a matrix's column.
    pub fn from_fn(
        name: &str,
        rows: usize,
        number: impl Fn(usize) -> f64 + Send + Sync + 'a,
    ) -> Self {
        Self::typed(name, rows, move |row| Datum::Number(number(row)))
    }

    /// The `datum` in each of so many `rows`.
    pub fn typed(
        name: &str,
        rows: usize,
        datum: impl Fn(usize) -> Datum<'a> + Send + Sync + 'a,
    ) -> Self {
        Self::new(name, rows, move |rows, block, column| {
            rows.enumerate().for_each(|(place, row)| block.set(place, column, datum(row)));
        })
    }

    /// Texts, which are understood as a file's would be: as numbers, dates, categories or missing.
    pub fn texts(name: &str, texts: impl IntoIterator<Item: Into<Cow<'a, str>>>) -> Self {
        let texts: Vec<Cow<str>> = texts.into_iter().map(Into::into).collect();
        Self::new(name, texts.len(), move |rows, block, column| {
            for (place, text) in texts[rows].iter().enumerate() {
                block.set(place, column, Datum::Text(text));
            }
        })
    }

    /// The same under another name.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: name.trim().into(), ..self }
    }

    /// Declares that its values are categories. Those in `order` come first, in that order.
    #[must_use]
    pub fn of_categories(self, order: Vec<String>) -> Self {
        Self { declared: Declared::Categories, order, ..self }
    }

    /// Declares that its type is text: digits are then codes, and `NA` is a category like any other.
    #[must_use]
    pub fn of_strings(self) -> Self {
        Self { declared: Declared::Strings, ..self }
    }

    /// Declares the zone of its times, such as `Europe/London`. An unknown name declares nothing.
    #[must_use]
    pub fn in_zone(self, name: &str) -> Self {
        Self { declared: name.parse().map_or(self.declared, Declared::Times), ..self }
    }

    pub(super) fn new(
        name: &str,
        rows: usize,
        fill: impl Fn(Range<usize>, &mut Block, usize) + Send + Sync + 'a,
    ) -> Self {
        let name = name.trim().into();
        Self { name, declared: Declared::Nothing, order: Vec::new(), rows, fill: Arc::new(fill) }
    }
}

/// The rows that go into one batch of blocks.
pub(super) fn rows_at_once(width: usize) -> usize {
    BLOCKS * CELLS.div_ceil(width.max(1))
}

/// Some `rows` of the `columns`, of which the first is on `first_line`.
pub(super) fn blocks(
    columns: &[Column],
    rows: Range<usize>,
    first_line: u64,
) -> Result<Vec<Block>, String> {
    let height = CELLS.div_ceil(columns.len());
    let block = |first: usize| {
        let own = first..rows.end.min(first + height);
        let lines = own.clone().map(|row| first_line + (row - rows.start) as u64);
        let mut block = Block::blank(columns.len(), lines);
        for (place, column) in columns.iter().enumerate() {
            (column.fill)(own.clone(), &mut block, place);
        }
        if block.text.len() as u64 > HELD_BYTES {
            let limit = HELD_BYTES >> 30;
            return Err(format!("a few rows pass the limit of {limit} GiB of text; shorten them"));
        }
        block.find_ranges();
        Ok(block)
    };
    rows.clone().into_par_iter().step_by(height).map(block).collect()
}

struct Memory<'a> {
    name: String,
    columns: Vec<Column<'a>>,
    rows: Range<usize>,
}

pub(crate) fn open<'a>(
    name: &str,
    columns: Vec<Column<'a>>,
    options: &Options,
) -> Result<Opened<'a>, Error> {
    let rows = columns.first().map_or(0, |column| column.rows);
    if let Some(odd) = columns.iter().find(|column| column.rows != rows) {
        let cause =
            format!("{} has {} rows, but the first column has {rows}", quoted(&odd.name), odd.rows);
        return Err(Error::new(name, cause));
    }
    let header = columns.iter().map(|column| (column.name.clone(), column.declared)).collect();
    Opened::typed(name, header, rows, options, Memory { name: name.into(), columns, rows: 0..rows })
}

impl Source for Memory<'_> {
    fn next_blocks(&mut self) -> Result<Vec<Block>, Error> {
        let Range { start, end } = self.rows;
        self.rows.start = end.min(start + rows_at_once(self.columns.len()));
        blocks(&self.columns, start..self.rows.start, start as u64 + 1)
            .map_err(|cause| Error::new(&self.name, cause))
    }

    fn order(&self, column: usize) -> Vec<String> {
        self.columns[column].order.clone()
    }

    fn name_of(&self, line: u64) -> String {
        format!("row {} (from 0)", line - 1)
    }
}
