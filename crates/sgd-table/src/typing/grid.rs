//! The stored cells, row by row. They become the features in place, so a table is held only once.

use std::collections::TryReserveError;

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use crate::block::Block;

/// Few enough to stay in the cache from one column to the next.
const ROWS_AT_ONCE: usize = 512;
/// A quiet NaN that no arithmetic gives, with room for an index in its low bits.
const REFERENCE: u64 = 0x7ffc << 48;

/// A cell that stands for a word or a date, whose value is known only when its column's type is.
pub(crate) fn reference(index: usize) -> f64 {
    f64::from_bits(REFERENCE | index as u64)
}

#[inline(always)]
pub(crate) fn referent(stored: f64) -> Option<usize> {
    let index = stored.to_bits() ^ REFERENCE;
    (index >> 48 == 0).then_some(index as usize)
}

/// A stored cell's value, given those of its column's words.
#[inline(always)]
pub(crate) fn resolved(stored: f64, values: &[f64]) -> f64 {
    referent(stored).map_or(stored, |word| values[word])
}

/// Where a feature's values come from.
pub(crate) enum Feature {
    /// The column at this position in the file, with the value of each of its words.
    Stored {
        position: usize,
        values: Vec<f64>,
    },
    Computed(Vec<f64>),
}

pub(crate) struct Grid {
    cells: Vec<f64>,
    /// The stored columns' positions in the file, rising.
    positions: Vec<usize>,
    /// For each position in the file, the rows within which its column may hold references.
    worded: Vec<usize>,
    pub rows: usize,
}

impl Grid {
    pub(crate) fn new(positions: Vec<usize>) -> Self {
        let worded = vec![0; positions.last().map_or(0, |last| last + 1)];
        Self { cells: Vec::new(), positions, worded, rows: 0 }
    }

    /// Adds these `rows` of a block's numbers, with any cells that `column` gives for a position in
    /// their place. Fails where the machine would otherwise abort the program.
    pub(crate) fn append<'a>(
        &mut self,
        block: &Block,
        rows: &[usize],
        column: impl Fn(usize) -> &'a [f64],
    ) -> Result<(), TryReserveError> {
        let start = self.cells.len();
        let width = self.positions.len();
        if start + rows.len() * width > self.cells.capacity() {
            self.cells.try_reserve_exact(rows.len() * width + start / 4)?;
            sgd_support::pages::prefer_huge(&self.cells);
        }
        let neighbours = self.positions.chunk_by(|left, right| left + 1 == *right);
        let runs = Vec::from_iter(neighbours.map(|run| run[0]..run[0] + run.len()));
        for &row in rows {
            let numbers = &block.numbers[row * block.width..];
            runs.iter().for_each(|run| self.cells.extend_from_slice(&numbers[run.clone()]));
        }
        for (place, &position) in self.positions.iter().enumerate() {
            for (row, &cell) in column(position).iter().enumerate() {
                self.cells[start + row * width + place] = cell;
            }
            if !column(position).is_empty() {
                self.worded[position] = self.rows + rows.len();
            }
        }
        self.rows += rows.len();
        Ok(())
    }

    /// Forgets the columns that are not `useful`, once they are a quarter of all. Waiting keeps the
    /// moves in proportion to the table.
    pub(crate) fn shed(&mut self, is_useful: impl Fn(usize) -> bool) {
        let kept = Vec::from_iter(
            (0..self.positions.len()).filter(|&place| is_useful(self.positions[place])),
        );
        if 4 * kept.len() < 3 * self.positions.len() {
            self.reshape(kept.len(), |_, old, place| old[kept[place]]);
            self.positions = kept.iter().map(|&place| self.positions[place]).collect();
        }
    }

    /// The stored cells of the column at `position`; none if it was shed.
    pub(crate) fn column(&self, position: usize) -> ArrayView1<'_, f64> {
        let shape = (self.rows, self.positions.len());
        let cells =
            ArrayView2::from_shape(shape, &self.cells).expect("a cell for each row and column");
        match self.positions.binary_search(&position) {
            Ok(place) => cells.index_axis_move(Axis(1), place),
            Err(_) => ArrayView1::from(&[]),
        }
    }

    /// Keeps only some rising `rows`.
    pub(crate) fn select(&mut self, rows: &[usize]) {
        let width = self.positions.len();
        for (place, &row) in rows.iter().enumerate() {
            self.cells.copy_within(row * width..(row + 1) * width, place * width);
        }
        self.rows = rows.len();
        self.cells.truncate(self.rows * width);
    }

    pub(crate) fn into_matrix(
        mut self,
        features: &[Feature],
    ) -> Result<Array2<f64>, TryReserveError> {
        let place = |feature: &Feature| match feature {
            Feature::Stored { position, .. } => Some(self.place(*position)),
            Feature::Computed(_) => None,
        };
        let places = Vec::from_iter(features.iter().map(place));
        let value = |row: usize, stored: f64, feature: &Feature| match feature {
            Feature::Stored { values, .. } => resolved(stored, values),
            Feature::Computed(values) => values[row],
        };
        if places.iter().copied().eq((0..self.positions.len()).map(Some)) {
            let width = features.len().max(1);
            self.cells.par_chunks_mut(ROWS_AT_ONCE * width).enumerate().for_each(
                |(task, cells)| {
                    let first = task * ROWS_AT_ONCE;
                    for (place, feature) in features.iter().enumerate() {
                        let rows = first..self.worded[self.positions[place]];
                        for (row, cell) in rows.zip(cells[place..].iter_mut().step_by(width)) {
                            *cell = value(row, *cell, feature);
                        }
                    }
                },
            );
        } else {
            self.cells
                .try_reserve_exact((self.rows * features.len()).saturating_sub(self.cells.len()))?;
            self.reshape(features.len(), |row, old, new| {
                value(row, places[new].map_or(f64::NAN, |place| old[place]), &features[new])
            });
        }
        self.cells.shrink_to_fit();
        Ok(Array2::from_shape_vec((self.rows, features.len()), self.cells)
            .expect("a cell for each row and feature"))
    }

    fn place(&self, position: usize) -> usize {
        self.positions.binary_search(&position).expect("only free text is shed")
    }

    /// Gives each row `width` cells, each made from the row's number, its old cells and the new place.
    fn reshape(&mut self, width: usize, cell: impl Fn(usize, &[f64], usize) -> f64) {
        let mut old = vec![0.0; self.positions.len()];
        self.cells.resize(self.rows * width.max(old.len()), 0.0);
        for step in 0..self.rows {
            // In the direction in which no row overwrites one that is still to move.
            let row = if width > old.len() { self.rows - 1 - step } else { step };
            old.copy_from_slice(&self.cells[row * self.positions.len()..][..self.positions.len()]);
            for (place, new) in self.cells[row * width..][..width].iter_mut().enumerate() {
                *new = cell(row, &old, place);
            }
        }
        self.cells.truncate(self.rows * width);
    }
}
