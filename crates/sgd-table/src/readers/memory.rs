//! Columns that a program already holds.

use std::borrow::Cow;

use super::source::{Declared, Opened, Source};
use crate::block::Block;
use crate::error::quoted;
use crate::{Error, Options};

/// A named column in memory, for [`Reader::from_columns`](crate::Reader::from_columns).
#[derive(Clone, Debug)]
pub struct Column<'a> {
    name: String,
    cells: Cells<'a>,
}

#[derive(Clone, Debug)]
enum Cells<'a> {
    Numbers(Cow<'a, [f64]>),
    Texts(Vec<Cow<'a, str>>),
    Categories(Vec<Cow<'a, str>>),
}

impl<'a> Column<'a> {
    /// Numbers, with NaN for missing.
    pub fn numbers(name: &str, numbers: impl Into<Cow<'a, [f64]>>) -> Self {
        Self { name: name.into(), cells: Cells::Numbers(numbers.into()) }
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
            Cells::Numbers(numbers) => numbers.len(),
            Cells::Texts(texts) | Cells::Categories(texts) => texts.len(),
        }
    }

    fn declared(&self) -> Declared {
        match self.cells {
            Cells::Numbers(_) | Cells::Texts(_) => Declared::Nothing,
            Cells::Categories(_) => Declared::Categories,
        }
    }
}

struct Memory<'a> {
    columns: Vec<Column<'a>>,
    rows: std::ops::Range<usize>,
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
    Opened::typed(name, header, rows, options, Memory { columns, rows: 0..rows })
}

impl Source for Memory<'_> {
    fn next_blocks(&mut self) -> Result<Vec<Block>, Error> {
        let mut block = Block::new(self.columns.len());
        while !block.is_full() {
            let Some(row) = self.rows.next() else { break };
            block.lines.push(row as u64 + 1);
            for column in &self.columns {
                match &column.cells {
                    Cells::Numbers(numbers) => block.push_number(numbers[row]),
                    Cells::Texts(texts) | Cells::Categories(texts) => block.push_text(&texts[row]),
                }
            }
        }
        Ok(Vec::from_iter((block.rows() > 0).then_some(block)))
    }
}
