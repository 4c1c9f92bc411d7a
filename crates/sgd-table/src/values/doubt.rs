//! Numbers such as 2.741, in a file where nothing says that the point is decimal.

use super::notation::Notation;
use super::number::{self, Decimal};
use crate::block::Block;
use crate::error::quoted;

/// What each column has shown, until some cell can only have a decimal point.
pub(crate) struct Doubts {
    columns: Vec<Seen>,
    /// Semicolons between cells are the custom where the decimal mark is a comma.
    has_semicolons: bool,
}

#[derive(Clone, Default)]
struct Seen {
    /// The first cell with two readings, and its line.
    ambiguous: Option<(String, u64)>,
    largest_whole_number: f64,
}

/// A cell that may be a thousand times what it was read as.
pub(crate) struct Doubt {
    pub line: u64,
    pub as_thousands: f64,
    pub cause: String,
}

impl Doubts {
    pub(crate) fn none() -> Self {
        Self { columns: Vec::new(), has_semicolons: false }
    }

    pub(crate) fn new(width: usize, delimiter: u8, notation: &Notation) -> Self {
        let is_open = notation.decimal == Decimal::Point && !notation.is_settled;
        let columns = vec![Seen::default(); if is_open { width } else { 0 }];
        Self { columns, has_semicolons: delimiter == b';' }
    }

    pub(crate) fn observe(&mut self, block: &Block) {
        let has_point = !self.columns.is_empty() && block.text.contains('.');
        for (column, seen) in self.columns.iter_mut().enumerate() {
            if let (false, Some(Some((low, high)))) = (has_point, block.ranges.get(column)) {
                seen.largest_whole_number = seen.largest_whole_number.max(*high).max(-low);
                continue;
            }
            for (row, &line) in block.lines.iter().enumerate() {
                let cell = block.cell(row, column);
                if !has_point || !cell.text.contains('.') {
                    seen.largest_whole_number = seen.largest_whole_number.max(cell.number.abs());
                    continue;
                }
                let text = cell.text.trim();
                match (number::read(text, Decimal::Point), number::read(text, Decimal::Comma)) {
                    (Some(_), None) => return self.columns.clear(),
                    (Some(_), Some(_)) => _ = seen.ambiguous.get_or_insert((text.into(), line)),
                    _ => {}
                }
            }
        }
    }

    /// Grouped thousands stand beside whole hundreds, and never beside a whole number of four digits.
    pub(crate) fn in_column(&self, column: usize) -> Option<Doubt> {
        let Seen { ambiguous, largest_whole_number } = self.columns.get(column)?;
        let least = if self.has_semicolons { 0.0 } else { 100.0 };
        let (cell, line) =
            ambiguous.as_ref().filter(|_| (least..1000.0).contains(largest_whole_number))?;
        let cause = format!(
            "the point in {} could be decimal or separate thousands; say which mark is decimal \
             with `decimal = point` or `decimal = comma`",
            quoted(cell)
        );
        Some(Doubt { line: *line, as_thousands: number::read(cell, Decimal::Comma)?.value, cause })
    }
}
