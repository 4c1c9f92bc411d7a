use std::borrow::Cow;

use sgd_core::Real;

use crate::Features;

/// A matrix that stores only its non-zeros, row by row.
///
/// ```
/// let mut x = sgd_learn::Sparse::new(1_000_000);
/// x.push_row([(7, 0.5), (999_999, 2.0)]);
/// assert_eq!(x.row(0).value(7), 0.5);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sparse {
    width: usize,
    /// Where each row starts, and where the last one ends.
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

/// The non-zeros of one row, in any order.
#[derive(Clone, Copy, Debug)]
pub struct SparseRow<'a> {
    /// Their columns.
    pub columns: &'a [u32],
    /// Their values.
    pub values: &'a [f64],
}

impl Sparse {
    /// With so many columns, and no rows yet.
    pub fn new(width: usize) -> Self {
        Self { width, starts: vec![0], columns: Vec::new(), values: Vec::new() }
    }

    /// Takes all its rows away, and keeps its memory for new ones.
    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.columns.clear();
        self.values.clear();
    }

    /// The non-zeros of `x`.
    pub fn of(x: Features<'_>) -> Cow<'_, Self> {
        if let Features::Sparse(x) = x {
            return Cow::Borrowed(x);
        }
        let mut sparse = Self::new(x.columns());
        let mut values = vec![0.0; x.columns()];
        for row in 0..x.rows() {
            x.copy_row(row, &mut values);
            sparse.push_row(values.iter().copied().enumerate());
        }
        Cow::Owned(sparse)
    }

    /// Sets a column, which is below the width, in the row that is being built. Each may be set once.
    #[inline]
    pub fn push(&mut self, column: usize, value: f64) {
        if value != 0.0 {
            self.columns.push(column as u32);
            self.values.push(value);
        }
    }

    /// [`Sparse::push`] for many `columns`, whose `values` are not 0.
    pub fn extend_row(
        &mut self,
        columns: impl Iterator<Item = u32>,
        values: impl Iterator<Item = f64>,
    ) {
        self.columns.extend(columns);
        self.values.extend(values);
        assert_eq!(self.columns.len(), self.values.len());
    }

    /// Ends the row that is being built.
    #[inline]
    pub fn end_row(&mut self) {
        self.starts.push(self.values.len());
    }

    /// Adds a row of columns and their values.
    #[inline]
    pub fn push_row(&mut self, entries: impl IntoIterator<Item = (usize, f64)>) {
        for (column, value) in entries {
            self.push(column, value);
        }
        self.end_row();
    }

    /// Adds all the rows of `other`.
    pub fn append(&mut self, mut other: Self) {
        self.width = self.width.max(other.width);
        if self.rows() == 0 {
            other.width = self.width;
            return *self = other;
        }
        let before = self.values.len();
        self.starts.extend(other.starts[1..].iter().map(|start| before + start));
        self.columns.append(&mut other.columns);
        self.values.append(&mut other.values);
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// All its non-zeros, one row after another.
    pub fn entries(&self) -> SparseRow<'_> {
        SparseRow { columns: &self.columns, values: &self.values }
    }

    /// One row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> SparseRow<'_> {
        let places = self.starts[row]..self.starts[row + 1];
        SparseRow { columns: &self.columns[places.clone()], values: &self.values[places] }
    }

    /// A copy of some rows.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let mut selected = Self::new(self.width);
        for &row in rows {
            selected.columns.extend(self.row(row).columns);
            selected.values.extend(self.row(row).values);
            selected.end_row();
        }
        selected
    }

    /// With each column moved to its `place` among `width` new ones, or left out if it has none.
    #[must_use]
    pub fn renumbered(mut self, width: usize, place: impl Fn(u32) -> Option<u32>) -> Self {
        let mut kept = 0;
        let mut start = 0;
        for end in &mut self.starts[1..] {
            for entry in start..*end {
                let Some(column) = place(self.columns[entry]) else { continue };
                self.columns[kept] = column;
                self.values[kept] = self.values[entry];
                kept += 1;
            }
            start = std::mem::replace(end, kept);
        }
        self.columns.truncate(kept);
        self.values.truncate(kept);
        Self { width, ..self }
    }

    /// Its columns as rows.
    #[must_use]
    pub fn transposed(&self) -> Self {
        let mut starts = vec![0; self.width + 1];
        self.columns.iter().for_each(|&column| starts[column as usize + 1] += 1);
        (0..self.width).for_each(|column| starts[column + 1] += starts[column]);
        let mut next = starts.clone();
        let mut columns = vec![0; self.columns.len()];
        let mut values = vec![0.0; self.values.len()];
        for row in 0..self.rows() {
            for (column, value) in self.row(row).iter() {
                columns[next[column]] = row as u32;
                values[next[column]] = value;
                next[column] += 1;
            }
        }
        Self { width: self.rows(), starts, columns, values }
    }
}

impl<'a> SparseRow<'a> {
    /// Each column with its value.
    #[inline(always)]
    pub fn iter(self) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone + use<'a> {
        self.columns.iter().zip(self.values).map(|(&column, &value)| (column as usize, value))
    }

    /// The value in a column, which takes a search.
    pub fn value(self, column: usize) -> f64 {
        self.iter().find(|entry| entry.0 == column).map_or(0.0, |entry| entry.1)
    }

    /// Writes it out in full.
    pub fn copy_to<T: Real>(self, out: &mut [T]) {
        out.fill(T::of(0.0));
        self.iter().for_each(|(column, value)| out[column] = T::of(value));
    }

    /// xᵀθ.
    #[inline(always)]
    pub fn dot(self, theta: &[f64]) -> f64 {
        // With one sum, each addition would wait for the last.
        let mut sums = [0.0; 4];
        let (columns, other_columns) = self.columns.as_chunks::<4>();
        let (values, other_values) = self.values.as_chunks::<4>();
        for (columns, values) in columns.iter().zip(values) {
            (0..4).for_each(|lane| sums[lane] += values[lane] * theta[columns[lane] as usize]);
        }
        let rest = Self { columns: other_columns, values: other_values }.iter();
        let rest = rest.fold(0.0, |sum, (column, value)| sum + value * theta[column]);
        (sums[0] + sums[1]) + (sums[2] + sums[3]) + rest
    }

    /// Adds xᵀΘ to `scores`, where Θ has a row of as many numbers for each column.
    #[inline(always)]
    pub fn add_scores(self, theta: &[f64], scores: &mut [f64]) {
        if let [score] = scores {
            return *score += self.dot(theta);
        }
        for (column, value) in self.iter() {
            let theta = &theta[column * scores.len()..][..scores.len()];
            scores.iter_mut().zip(theta).for_each(|(score, theta)| *score += value * theta);
        }
    }

    /// Adds x·`factors`ᵀ to such a Θ.
    #[inline(always)]
    pub fn add_to(self, theta: &mut [f64], factors: &[f64]) {
        if let [factor] = *factors {
            return self.iter().for_each(|(column, value)| theta[column] += value * factor);
        }
        for (column, value) in self.iter() {
            let theta = &mut theta[column * factors.len()..][..factors.len()];
            theta.iter_mut().zip(factors).for_each(|(theta, factor)| *theta += value * factor);
        }
    }
}
