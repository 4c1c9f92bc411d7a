//! Numbers such as 2.741, in a file where nothing says that the point is decimal.

use super::notation::Notation;
use super::number::{self, Decimal};
use crate::block::Block;
use crate::error::quoted;

/// What each column has shown, until some cell can only have a decimal point.
pub(crate) struct Doubts {
    columns: Vec<Seen>,
    /// Files with decimal commas seldom have commas between their cells.
    needs_whole_numbers: bool,
}

#[derive(Clone, Default)]
struct Seen {
    ambiguous: Option<String>,
    has_whole_number: bool,
}

impl Doubts {
    pub(crate) fn none() -> Self {
        Self { columns: Vec::new(), needs_whole_numbers: false }
    }

    pub(crate) fn new(width: usize, delimiter: u8, notation: &Notation) -> Self {
        let width = if notation.decimal == Decimal::Point { width } else { 0 };
        Self { columns: vec![Seen::default(); width], needs_whole_numbers: delimiter == b',' }
    }

    pub(crate) fn observe(&mut self, block: &Block) {
        let has_point = !self.columns.is_empty() && block.text.contains('.');
        for column in 0..self.columns.len() {
            let cells = (0..block.rows()).map(|row| block.cell(row, column));
            let seen = &mut self.columns[column];
            if !seen.has_whole_number {
                seen.has_whole_number =
                    cells.clone().any(|cell| !cell.number.is_nan() && !cell.text.contains('.'));
            }
            for text in cells
                .take_while(|_| has_point)
                .map(|cell| cell.text.trim())
                .filter(|text| text.contains('.'))
            {
                match (number::read(text, Decimal::Point), number::read(text, Decimal::Comma)) {
                    (Some(_), None) => return self.columns.clear(),
                    (Some(_), Some(_)) => _ = seen.ambiguous.get_or_insert_with(|| text.into()),
                    _ => {}
                }
            }
        }
    }

    /// What is in doubt in this column, if anything is.
    pub(crate) fn warning(&self, column: usize) -> Option<String> {
        let seen = self.columns.get(column)?;
        let cell = seen
            .ambiguous
            .as_ref()
            .filter(|_| seen.has_whole_number || !self.needs_whole_numbers)?;
        Some(format!(
            "{} is read with a decimal point, but the point could separate thousands; say which \
             with `decimal = point` or `decimal = comma`",
            quoted(cell)
        ))
    }
}
