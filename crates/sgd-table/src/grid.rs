//! The stored cells, row by row. They become the features in place, so a table is held only once.

use std::collections::TryReserveError;

use ndarray::Array2;

use crate::column::Code;

pub(crate) struct Grid {
    cells: Vec<f64>,
    width: usize,
    pub rows: usize,
}

impl Grid {
    pub(crate) fn new(width: usize) -> Self {
        Self { cells: Vec::new(), width, rows: 0 }
    }

    /// Adds some `rows`, given by column. Fails where the machine would otherwise abort the program.
    pub(crate) fn append<'a>(
        &mut self,
        rows: usize,
        columns: impl Iterator<Item = &'a [f64]>,
    ) -> Result<(), TryReserveError> {
        let (start, added) = (self.cells.len(), rows * self.width);
        if start + added > self.cells.capacity() {
            self.cells.try_reserve_exact(added + start / 4)?;
        }
        self.cells.resize(start + added, 0.0);
        for (place, column) in columns.enumerate() {
            let rows = self.cells[start..].chunks_exact_mut(self.width);
            rows.zip(column).for_each(|(row, &cell)| row[place] = cell);
        }
        self.rows += rows;
        Ok(())
    }

    /// The values of the column at `place`.
    pub(crate) fn column(&self, place: usize, code: &Code) -> Vec<f64> {
        let rows = self.cells.chunks_exact(self.width).enumerate();
        rows.map(|(row, cells)| code.value(row, cells[place])).collect()
    }

    /// The values of the columns at these places, which rise.
    pub(crate) fn into_matrix(mut self, columns: &[(usize, Code)]) -> Array2<f64> {
        for row in 0..self.rows {
            let cells = &mut self.cells[row * columns.len()..(row + 1) * self.width];
            let behind = cells.len() - self.width;
            for (to, (from, code)) in columns.iter().enumerate() {
                cells[to] = code.value(row, cells[behind + from]);
            }
        }
        self.cells.truncate(self.rows * columns.len());
        self.cells.shrink_to_fit();
        Array2::from_shape_vec((self.rows, columns.len()), self.cells)
            .expect("a cell for each row and feature")
    }
}
