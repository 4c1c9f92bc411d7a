//! From rows to columns: one thread cuts the text into cells while the others convert earlier ones.

use rayon::prelude::*;

use crate::column::Column;
use crate::grid::Grid;
use crate::number::Notation;
use crate::{Error, Reader};

const NO_MEMORY: &str =
    "it does not fit in this machine's memory; use fewer rows, or --ignore some columns";

/// A block is full at this much text, or at as many cells; it then still fits a core's cache.
const BLOCK_BYTES: usize = 1 << 17;
/// Columns in one task.
const COLUMNS_TOGETHER: usize = 4;

/// Some rows' cells.
#[derive(Default)]
struct Block {
    text: String,
    /// Where each cell begins in `text`, row by row, and where the last ends.
    bounds: Vec<u32>,
    lines: Vec<u64>,
}

#[derive(Default)]
struct Counts {
    kept: usize,
    untargeted: usize,
}

/// Reads the rows that have a `target` into a grid of the columns that are wanted, and counts the
/// other rows.
pub(crate) fn gather(
    reader: &mut Reader,
    columns: &mut [Option<Column>],
    target: Option<usize>,
) -> Result<(Grid, usize), Error> {
    let (mut ready, mut next) = (Block::default(), Block::default());
    let (notation, mut counts, mut more) = (reader.notation.clone(), Counts::default(), true);
    let mut grid = Grid::new(columns);
    while more || !ready.lines.is_empty() {
        next.clear();
        let (read, fitted) = rayon::join(
            || if more { next.fill(reader, target, &mut counts) } else { Ok(false) },
            || {
                ready.convert(columns, &notation);
                grid.append(ready.lines.len(), columns)
            },
        );
        more = read?;
        fitted.map_err(|_| reader.error(NO_MEMORY).on_line(reader.line()))?;
        std::mem::swap(&mut ready, &mut next);
    }
    match (counts.kept, counts.untargeted) {
        (0, 0) => Err(reader.error("it has no rows of data")),
        (0, _) => Err(reader.error("no row has a target; choose another --target")),
        (_, untargeted) => Ok((grid, untargeted)),
    }
}

impl Block {
    fn clear(&mut self) {
        self.text.clear();
        self.bounds.splice(.., [0]);
        self.lines.clear();
    }

    /// Takes the next rows. Returns whether there may be more.
    fn fill(
        &mut self,
        reader: &mut Reader,
        target: Option<usize>,
        counts: &mut Counts,
    ) -> Result<bool, Error> {
        while self.text.len().max(self.bounds.len()) < BLOCK_BYTES {
            if !reader.advance()? {
                return Ok(false);
            }
            if target.is_some_and(|target| reader.is_missing(target)) {
                reader.visit(|_, _, _| Ok(()))?;
                counts.untargeted += 1;
            } else {
                self.push_row(reader)?;
                counts.kept += 1;
            }
            reader.require_within_limits(counts.kept + counts.untargeted, reader.names.len())?;
        }
        Ok(true)
    }

    fn push_row(&mut self, reader: &Reader) -> Result<(), Error> {
        self.lines.push(reader.line());
        let mut end = self.text.len() as u32;
        let Some(record) = reader.regular_record() else {
            return reader.visit(|_, cell, _| {
                self.text.push_str(cell);
                end += cell.len() as u32;
                self.bounds.push(end);
                Ok(())
            });
        };
        self.text.push_str(record.as_slice());
        self.bounds.extend(
            (0..record.len())
                .map(|cell| end + record.range(cell).map_or(0, |span| span.end as u32)),
        );
        Ok(())
    }

    fn convert(&self, columns: &mut [Option<Column>], notation: &Notation) {
        let width = columns.len();
        let tasks = columns.par_iter_mut().enumerate().with_min_len(COLUMNS_TOGETHER);
        tasks.for_each(|(index, column)| {
            let Some(column) = column else { return };
            let cells = self.lines.iter().enumerate().map(|(row, &line)| {
                let bounds = &self.bounds[row * width + index..][..2];
                (line, bounds[0] as usize..bounds[1] as usize)
            });
            column.take(&self.text, cells, notation);
        });
    }
}
