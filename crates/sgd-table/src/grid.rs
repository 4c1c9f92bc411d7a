//! The stored cells, row by row. They become the features in place, so a table is held only once.

use std::collections::TryReserveError;

use ndarray::Array2;

use crate::column::{Code, Column};

pub(crate) struct Grid {
    cells: Vec<f64>,
    /// The stored columns' positions in the file, rising.
    positions: Vec<usize>,
    pub rows: usize,
}

impl Grid {
    pub(crate) fn new(columns: &[Option<Column>]) -> Self {
        Self { cells: Vec::new(), positions: usable(columns), rows: 0 }
    }

    /// Adds the columns' latest `rows`. Fails where the machine would otherwise abort the program.
    pub(crate) fn append(
        &mut self,
        rows: usize,
        columns: &[Option<Column>],
    ) -> Result<(), TryReserveError> {
        // Waiting until a quarter is free text keeps the moves in proportion to the table.
        let usable = usable(columns);
        if 4 * usable.len() < 3 * self.positions.len() {
            self.narrow(usable, |_, _, stored| stored);
        }
        let (start, width) = (self.cells.len(), self.positions.len());
        if start + rows * width > self.cells.capacity() {
            self.cells.try_reserve_exact(rows * width + start / 4)?;
        }
        self.cells.resize(start + rows * width, 0.0);
        let stored = self.positions.iter().filter_map(|&position| columns[position].as_ref());
        for (place, column) in stored.enumerate() {
            let rows = self.cells[start..].chunks_exact_mut(width);
            rows.zip(&column.latest).for_each(|(row, &cell)| row[place] = cell);
        }
        self.rows += rows;
        Ok(())
    }

    /// The values of the column at `position`.
    pub(crate) fn column(&self, position: usize, code: &Code) -> Vec<f64> {
        let (place, rows) = (self.place(position), self.cells.chunks_exact(self.positions.len()));
        rows.enumerate().map(|(row, cells)| code.value(row, cells[place])).collect()
    }

    /// The values of the columns at these positions, which rise.
    pub(crate) fn into_matrix(mut self, columns: &[(usize, Code)]) -> Array2<f64> {
        let positions = columns.iter().map(|&(position, _)| position).collect();
        self.narrow(positions, |row, place, stored| columns[place].1.value(row, stored));
        self.cells.shrink_to_fit();
        Array2::from_shape_vec((self.rows, columns.len()), self.cells)
            .expect("a cell for each row and feature")
    }

    fn place(&self, position: usize) -> usize {
        self.positions.binary_search(&position).expect("only free text is dropped")
    }

    /// Keeps only these `positions`, and passes each cell through `value` with its row and new place.
    fn narrow(&mut self, positions: Vec<usize>, value: impl Fn(usize, usize, f64) -> f64) {
        let places = Vec::from_iter(positions.iter().map(|&position| self.place(position)));
        let width = self.positions.len();
        for row in 0..self.rows {
            let cells = &mut self.cells[row * places.len()..(row + 1) * width];
            let behind = cells.len() - width;
            for (to, from) in places.iter().enumerate() {
                cells[to] = value(row, to, cells[behind + from]);
            }
        }
        self.cells.truncate(self.rows * places.len());
        self.positions = positions;
    }
}

/// The positions of the columns that are wanted, and not yet known to be free text.
fn usable(columns: &[Option<Column>]) -> Vec<usize> {
    let is_usable = |&position: &usize| {
        columns[position].as_ref().is_some_and(|column| !column.is_too_varied())
    };
    (0..columns.len()).filter(is_usable).collect()
}
