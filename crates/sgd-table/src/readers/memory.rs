//! Columns that a program already holds.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::source::{Declared, Opened, Source};
use crate::block::Block;
use crate::datum::Datum;
use crate::error::quoted;
use crate::limits::LARGEST_NUMBER;
use crate::{Error, Options};

/// The most cells in a block, and blocks that are made together.
const CELLS: usize = 1 << 15;
const BLOCKS: usize = 4;

/// A named column in memory, for [`Reader::from_columns`](crate::Reader::from_columns).
#[derive(Clone, Debug)]
pub struct Column<'a> {
    name: String,
    cells: Cells<'a>,
}

/// Writes some rows' numbers so many places apart.
type Fill<'a> = dyn Fn(Range<usize>, &mut [f64], usize) + Send + Sync + 'a;

#[derive(Clone)]
enum Cells<'a> {
    Numbers { rows: usize, fill: Arc<Fill<'a>> },
    Texts(Vec<Cow<'a, str>>),
    Categories(Vec<Cow<'a, str>>),
}

impl fmt::Debug for Cells<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Numbers { rows, .. } => write!(f, "{rows} numbers"),
            Self::Texts(texts) | Self::Categories(texts) => texts.fmt(f),
        }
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
        let fill = move |rows: Range<usize>, cells: &mut [f64], pitch: usize| {
            rows.zip(cells.chunks_mut(pitch)).for_each(|(row, cells)| cells[0] = number(row));
        };
        Self { name: name.into(), cells: Cells::Numbers { rows, fill: Arc::new(fill) } }
    }

    /// Texts, which are understood as a file's would be: as numbers, dates, categories or missing.
    pub fn texts(name: &str, texts: impl IntoIterator<Item: Into<Cow<'a, str>>>) -> Self {
        Self { name: name.into(), cells: Cells::Texts(texts.into_iter().map(Into::into).collect()) }
    }

    /// Texts that are categories, whatever they look like. An empty one is missing.
    pub fn categories(name: &str, texts: impl IntoIterator<Item: Into<Cow<'a, str>>>) -> Self {
        let cells = Cells::Categories(texts.into_iter().map(Into::into).collect());
        Self { name: name.into(), cells }
    }

    fn rows(&self) -> usize {
        match &self.cells {
            Cells::Numbers { rows, .. } => *rows,
            Cells::Texts(texts) | Cells::Categories(texts) => texts.len(),
        }
    }

    fn texts_in(&self, rows: Range<usize>) -> &[Cow<'a, str>] {
        match &self.cells {
            Cells::Numbers { .. } => &[],
            Cells::Texts(texts) | Cells::Categories(texts) => &texts[rows],
        }
    }

    fn declared(&self) -> Declared {
        match self.cells {
            Cells::Numbers { .. } | Cells::Texts(_) => Declared::Nothing,
            Cells::Categories(_) => Declared::Categories,
        }
    }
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
    let rows = columns.first().map_or(0, Column::rows);
    if let Some(odd) = columns.iter().find(|column| column.rows() != rows) {
        let cause = format!(
            "{} has {} rows, but the first column has {rows}",
            quoted(&odd.name),
            odd.rows()
        );
        return Err(Error::new(name, cause));
    }
    let header = columns.iter().map(|column| (column.name.clone(), column.declared())).collect();
    Opened::typed(name, header, rows, options, Memory { name: name.into(), columns, rows: 0..rows })
}

impl Source for Memory<'_> {
    fn next_blocks(&mut self) -> Result<Vec<Block>, Error> {
        let height = CELLS.div_ceil(self.columns.len());
        let Range { start, end } = self.rows;
        self.rows.start = end.min(start + BLOCKS * height);
        let firsts = (start..self.rows.start).into_par_iter().step_by(height);
        firsts.map(|first| self.block(first..end.min(first + height))).collect()
    }

    fn name_of(&self, line: u64) -> String {
        format!("row {} (from 0)", line - 1)
    }
}

impl Memory<'_> {
    fn block(&self, rows: Range<usize>) -> Result<Block, Error> {
        let width = self.columns.len();
        let mut block = Block::blank(width, rows.start as u64 + 1..rows.end as u64 + 1);
        for (place, column) in self.columns.iter().enumerate() {
            if let Cells::Numbers { fill, .. } = &column.cells {
                fill(rows.clone(), &mut block.numbers[place..], width);
            }
            for (row, text) in column.texts_in(rows.clone()).iter().enumerate() {
                block.set(row, place, Datum::Text(text));
            }
        }
        if u32::try_from(block.text.len()).is_err() {
            return Err(Error::new(
                &self.name,
                "a few rows hold over 4 GiB of text; leave that column out",
            ));
        }
        if block.numbers.iter().fold(false, |any, number| any | (number.abs() > LARGEST_NUMBER)) {
            for index in 0..block.numbers.len() {
                block.set_number(index, block.numbers[index]);
            }
        }
        block.find_ranges();
        Ok(block)
    }
}
