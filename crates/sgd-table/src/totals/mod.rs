//! Rows that sum up the others. Fitted as data, one of them outweighs the whole table.

pub(crate) mod labels;
mod sums;

use std::collections::BTreeMap;

use crate::{Error, Lines, Origins, Reader};
use labels::Label;

/// A total is summed before its parts are rounded for show.
const TOLERANCE: f64 = 1e-3;

/// A table's columns of numbers.
pub(crate) struct Numbers<'a> {
    pub rows: usize,
    pub columns: usize,
    /// By row and column; NaN is missing.
    pub cell: &'a dyn Fn(usize, usize) -> f64,
}

/// The rows to leave out, rising, and the warning that says so.
#[derive(Default)]
pub(crate) struct Totals {
    pub rows: Vec<usize>,
    pub warning: Option<String>,
}

impl Numbers<'_> {
    fn at(&self, row: usize, column: usize) -> f64 {
        (self.cell)(row, column)
    }

    fn filled_columns(&self, row: usize) -> Vec<usize> {
        (0..self.columns).filter(|&column| !self.at(row, column).is_nan()).collect()
    }
}

impl Totals {
    /// Rows that add up with no label to say so are an error, where `skip_lines` could settle it.
    pub(crate) fn find(
        reader: &Reader,
        numbers: &Numbers,
        labelled: &BTreeMap<usize, Label>,
        origins: &Origins,
    ) -> Result<Self, Error> {
        if reader.options.skip_lines == Some(Lines::default()) {
            return Ok(Self::default());
        }
        let mut rows = labels::borne_out(numbers, labelled);
        let is_certain = !rows.is_empty();
        if !is_certain {
            rows = sums::find(numbers);
        }
        let Some(&first) = rows.first() else { return Ok(Self::default()) };
        let (subject, them) = match rows.len() {
            1 => ("this row holds the totals".into(), "it"),
            count => (format!("this row and {} more hold totals", count - 1), "them"),
        };
        let keep = "keep every row with `skip_lines = none`";
        let skipping = reader.skipping(rows.iter().map(|&row| origins.line(row)));
        if let Some(skipping) =
            skipping.filter(|_| !is_certain && reader.options.skip_lines.is_none())
        {
            let cause =
                format!("{subject} of the others; pass over {them} with {skipping}, or {keep}");
            return Err(reader.error(cause).on_line(origins.line(first)));
        }
        let place = reader.name_of(origins.line(first));
        let warning = format!(
            "in {}, {place}: {subject} of the others, so the run leaves {them} out; you can {keep}",
            reader.file
        );
        Ok(Self { rows, warning: Some(warning) })
    }

    /// The others of so many `rows`.
    pub(crate) fn others(&self, rows: usize) -> Vec<usize> {
        (0..rows).filter(|row| self.rows.binary_search(row).is_err()).collect()
    }
}

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= TOLERANCE * b.abs()
}
