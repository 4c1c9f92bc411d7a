//! The second moment of one row's gradient, given the moments m and C of the error:
//!
//! ```text
//! Q = mean((xᵢᵀCxᵢ − 2rᵢ·xᵢᵀm + rᵢ²)·xᵢxᵢᵀ)
//! ```
//!
//! Under importance sampling, each row has the factor 1/(npᵢ).
//!
//! A symmetric matrix is kept as its lower triangle, with √2 times each entry off the diagonal, so
//! that tr(AB) is a dot product. The bracket is then wᵢ·(C, m, 1), for wᵢ = (xᵢxᵢᵀ, −2rᵢxᵢ, rᵢ²).

use std::f64::consts::SQRT_2;

use rayon::prelude::*;
use sgd_support::cancel;

use super::eigenbasis::Eigenbasis;
use crate::vector::{add_scaled, dot, in_segments, vectorized};

/// Limits on the table: its numbers, which are enough for 60 terms, and the multiply-adds to fill it.
const MOST_ENTRIES: usize = 3_500_000;
const MOST_WORK: f64 = 5e10;
/// The table is passed over once for so many rows.
const BLOCK: usize = 64;

#[derive(Debug)]
pub(super) enum Moments {
    /// mean(xᵢxᵢᵀ ⊗ wᵢ), with a row for each entry of Q.
    Table(Vec<f64>),
    /// Each Q is a pass over the rows.
    Rows,
}

impl Moments {
    pub(super) fn new(eigenbasis: &Eigenbasis) -> Self {
        let (entries, inputs) = sizes(eigenbasis);
        let size = entries.saturating_mul(inputs);
        let pays = (size as f64) < Self::Rows.work(eigenbasis);
        let fits = size <= MOST_ENTRIES && size as f64 * eigenbasis.terms() as f64 <= MOST_WORK;
        if pays && fits { Self::Table(tabulate(eigenbasis)) } else { Self::Rows }
    }

    /// The multiply-adds for one Q.
    pub(super) fn work(&self, eigenbasis: &Eigenbasis) -> f64 {
        match self {
            Self::Table(table) => table.len() as f64,
            Self::Rows => 3.0 * eigenbasis.terms() as f64 * sizes(eigenbasis).1 as f64,
        }
    }

    /// Q, for the `state` (C, m, 1).
    pub(super) fn of_gradient(&self, eigenbasis: &Eigenbasis, state: &[f64]) -> Vec<f64> {
        cancel::check();
        let Self::Table(table) = self else { return over_rows(eigenbasis, state) };
        let mut q = vec![0.0; sizes(eigenbasis).0];
        vectorized!(for (q, row) in q.iter_mut().zip(table.chunks(state.len())) {
            *q = dot(row, state);
        });
        q
    }
}

fn over_rows(eigenbasis: &Eigenbasis, state: &[f64]) -> Vec<f64> {
    let (entries, inputs) = sizes(eigenbasis);
    let parts = in_segments(eigenbasis.terms(), 256, |rows| {
        let mut sums = vec![0.0; entries];
        let mut w = vec![0.0; inputs];
        vectorized!(for i in rows {
            cancel::check();
            fill_w(eigenbasis, i, &mut w);
            add_scaled(&mut sums, eigenbasis.weight(i) * dot(&w, state), &w);
        });
        sums
    });
    let mut q = vec![0.0; entries];
    parts.iter().for_each(|sums| add_scaled(&mut q, 1.0 / eigenbasis.terms() as f64, sums));
    q
}

fn tabulate(eigenbasis: &Eigenbasis) -> Vec<f64> {
    let (entries, inputs) = sizes(eigenbasis);
    let rows = eigenbasis.terms();
    let mut table = vec![0.0; entries * inputs];
    let mut block = vec![0.0; BLOCK * inputs];
    for first in (0..rows).step_by(BLOCK) {
        cancel::check();
        let block = &mut block[..BLOCK.min(rows - first) * inputs];
        (first..).zip(block.chunks_mut(inputs)).for_each(|(i, w)| fill_w(eigenbasis, i, w));
        table.par_chunks_mut(inputs).enumerate().with_min_len(32).for_each(|(entry, sums)| {
            vectorized!(for (i, w) in (first..).zip(block.chunks(inputs)) {
                add_scaled(sums, eigenbasis.weight(i) * w[entry], w);
            });
        });
    }
    table.iter_mut().for_each(|sum| *sum /= rows as f64);
    table
}

/// The lengths of Q and of w.
fn sizes(eigenbasis: &Eigenbasis) -> (usize, usize) {
    let width = eigenbasis.dimension();
    let entries = width * (width + 1) / 2;
    (entries, entries + width + 1)
}

#[inline(always)]
fn fill_w(eigenbasis: &Eigenbasis, i: usize, w: &mut [f64]) {
    let x = eigenbasis.row(i);
    let r = eigenbasis.residuals[i];
    let (outer, rest) = w.split_at_mut(sizes(eigenbasis).0);
    fill_outer_product(x, outer);
    rest.iter_mut().zip(x).for_each(|(w, x)| *w = -2.0 * r * x);
    rest[x.len()] = r * r;
}

/// xxᵀ.
pub(super) fn outer_product(x: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; x.len() * (x.len() + 1) / 2];
    fill_outer_product(x, &mut product);
    product
}

#[inline(always)]
fn fill_outer_product(x: &[f64], product: &mut [f64]) {
    for i in 0..x.len() {
        let before = &mut product[diagonal(i) - i..diagonal(i)];
        before.iter_mut().zip(x).for_each(|(entry, other)| *entry = SQRT_2 * x[i] * other);
        product[diagonal(i)] = x[i] * x[i];
    }
}

/// The row and column of each entry of a triangle.
pub(super) fn pairs(width: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..width).flat_map(|i| (0..=i).map(move |j| (i, j)))
}

/// The place of entry (i, i).
#[inline(always)]
pub(super) fn diagonal(i: usize) -> usize {
    i * (i + 3) / 2
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use sgd_core::Seed;

    use super::*;
    use crate::LeastSquares;

    #[test]
    fn the_table_gives_what_the_rows_do() {
        let mut normals = Seed::new(1).normals();
        let x = Array2::from_shape_simple_fn((600, 4), || normals.next().unwrap());
        let problem = LeastSquares::new(x, normals.by_ref().take(600).collect()).unwrap();
        let eigenbasis = Eigenbasis::new(problem.data(), problem.solution(), &[0.0; 4]);
        let state = Vec::from_iter(normals.take(sizes(&eigenbasis).1));
        let tabulated = Moments::Table(tabulate(&eigenbasis)).of_gradient(&eigenbasis, &state);
        for (table, rows) in tabulated.iter().zip(over_rows(&eigenbasis, &state)) {
            assert!((table - rows).abs() < 1e-12, "{table} against {rows}");
        }
    }
}
