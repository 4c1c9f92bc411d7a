//! Where a sheet's table lies: its columns, and the rows that are not passed over.

use std::collections::BTreeMap;

use super::sheet::{Cell, Sheet};
use crate::Lines;
use crate::block::Block;
use crate::datum::Datum;
use crate::readers::delimited::Row;

/// The most rows, and cells, in which a header is looked for.
const SAMPLE: (usize, usize) = (2000, 1 << 20);

pub(super) struct Region {
    pub sheet: Sheet,
    /// The sheet's columns that are the table's, rising.
    pub columns: Vec<u32>,
    /// The cells that stand apart from them.
    pub strays: Vec<Cell>,
    skipped: Lines,
    last_line: u64,
}

impl Region {
    /// `is_sought` tells a name that the table must have.
    pub(super) fn new(mut sheet: Sheet, skipped: Lines, is_sought: impl Fn(&str) -> bool) -> Self {
        let last_line = sheet.cells.last().map_or(0, Cell::line);
        sheet.cells.retain(|cell| !is_among(&skipped, cell.line(), last_line));
        let columns = table_columns(&sheet, is_sought);
        let is_stray = |cell: &mut Cell| columns.binary_search(&cell.column).is_err();
        let strays = sheet.cells.extract_if(.., is_stray).collect();
        Self { sheet, columns, strays, skipped, last_line }
    }

    pub(super) fn is_skipped(&self, line: u64) -> bool {
        is_among(&self.skipped, line, self.last_line)
    }

    /// A cell's column in the table.
    pub(super) fn column_of(&self, cell: &Cell) -> usize {
        self.columns.partition_point(|&column| column < cell.column)
    }

    /// Whether it has several rows of several cells, unlike a cover or a page of notes.
    pub(super) fn has_table(&self) -> bool {
        self.sheet.rows().filter(|row| row.len() > 1).nth(1).is_some()
    }

    /// Its first rows that are not empty, as they would be in a text file.
    pub(super) fn sample(&self) -> Vec<Row> {
        let width = self.columns.len();
        let spelt = |cells: &[Cell]| {
            let mut block = Block::blank(width, [0]);
            for cell in cells {
                block.set(0, self.column_of(cell), self.sheet.datum(cell).unwrap_or(Datum::Null));
            }
            let text = |column| block.cell(0, column).spelling().replace(['\r', '\n'], " ");
            Row { cells: (0..width).map(text).collect(), lines: cells[0].line(), ..Row::default() }
        };
        let rows = self.sheet.rows().take(SAMPLE.0.min(SAMPLE.1.div_ceil(width.max(1))));
        rows.map(spelt).filter(|row| row.filled_width() > 0).collect()
    }
}

fn is_among(lines: &Lines, line: u64, last_line: u64) -> bool {
    lines.contains(line, Some(last_line + 1 - line))
}

/// Empty columns cut a sheet into groups of columns. The table runs from the first to the last
/// group that is half as tall as the tallest, or that holds a name which is sought.
fn table_columns(sheet: &Sheet, is_sought: impl Fn(&str) -> bool) -> Vec<u32> {
    let mut heights = BTreeMap::<u32, usize>::new();
    sheet.cells.iter().for_each(|cell| *heights.entry(cell.column).or_default() += 1);
    let tallest = heights.values().copied().max().unwrap_or(0);
    let first_rows = sheet.rows().take(SAMPLE.0).flatten();
    let is_named = |cell: &&Cell| {
        2 * heights[&cell.column] < tallest
            && matches!(sheet.datum(cell), Ok(Datum::Text(text)) if is_sought(text))
    };
    let named = Vec::from_iter(first_rows.filter(is_named).map(|cell| cell.column));
    let counts = |column: &u32| 2 * heights[column] >= tallest || named.contains(column);
    let mut filled = Vec::from_iter(heights.keys().copied());
    let groups = filled.chunk_by(|a, b| a + 1 == *b).filter(|group| group.iter().any(counts));
    let kept = Vec::from_iter(groups.flatten().copied());
    let (Some(&left), Some(&right)) = (kept.first(), kept.last()) else { return Vec::new() };
    filled.retain(|column| (left..=right).contains(column));
    // Empty columns keep their places, unless there are so many that they would be most of the work.
    let is_dense = (right - left) as usize <= 4 * filled.len();
    if is_dense { (left..=right).collect() } else { filled }
}
