//! Rows that do not fit their table. They may be mistakes, or no data at all: units, notes, a
//! second header. All are found before one is reported, so that the remedy can name them all.

use std::collections::BTreeSet;

use crate::block::Block;
use crate::{Error, Reader};

/// With more, it is not the rows that are wrong but the way they are read.
pub(crate) const MOST_FAULTS: usize = 100;

const OTHER_HEADER: &str = "this is a second header, with the columns in another order; give both \
    parts of the table the same order";

#[derive(Default)]
pub(crate) struct Faults {
    first: Option<Error>,
    lines: BTreeSet<u64>,
    has_other_header: bool,
}

impl Faults {
    /// Adds an error that has a line.
    pub(crate) fn add(&mut self, error: Error) {
        self.add_lines(error.line);
        if self.first.as_ref().is_none_or(|first| error.line < first.line) {
            self.first = Some(error);
        }
    }

    /// Adds what is wrong with a `cell`. If it names another column, the rows below it are in another
    /// order, and passing over its line would mix the columns.
    pub(crate) fn add_cell(
        &mut self,
        reader: &Reader,
        (line, column): (u64, usize),
        cell: &str,
        cause: String,
    ) {
        let names = reader.names();
        let is_misplaced =
            names[column] != cell.trim() && names.iter().any(|name| name == cell.trim());
        self.has_other_header |= is_misplaced;
        let cause = if is_misplaced { OTHER_HEADER.into() } else { cause };
        self.add(reader.error_in(column, cause).on_line(line));
    }

    pub(crate) fn add_lines(&mut self, lines: impl IntoIterator<Item = u64>) {
        self.lines.extend(lines);
    }

    pub(crate) fn add_ragged(&mut self, reader: &Reader, block: &Block) {
        for ragged in block.ragged.iter().take(MOST_FAULTS + 1) {
            self.add(reader.error(&ragged.cause).on_line(ragged.line));
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub(crate) fn are_many(&self) -> bool {
        self.lines.len() > MOST_FAULTS
    }

    /// Fails with the earliest, if there is one among so many `records`.
    pub(crate) fn require_none(&mut self, reader: &Reader, records: usize) -> Result<(), Error> {
        let Some(mut error) = self.first.take() else { return Ok(()) };
        // Where a good part of the rows are at fault, they are data.
        let are_few =
            self.lines.len() <= 3 || self.lines.last() > Some(&(4 * self.lines.len() as u64));
        let remedy = reader.skipping(self.lines.iter().copied());
        let are_all = self.lines.len() == records;
        let would_help = are_few && !are_all && !self.are_many() && !self.has_other_header;
        if let Some(remedy) = remedy.filter(|_| would_help) {
            error.cause += &match self.lines.len() {
                1 => format!(". If the line is no data, pass over it with {remedy}"),
                lines => {
                    format!(". If the {lines} such lines are no data, pass over them with {remedy}")
                }
            };
        }
        Err(error)
    }
}
