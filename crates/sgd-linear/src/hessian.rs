//! The matrix of a Newton step, and its Cholesky factor.

use sgd_core::FiniteSum;
use sgd_support::cancel;

use crate::objective::Penalized;
use crate::vector::{Rows, add_scaled, dot, in_segments, vectorized};

const BLOCK_ROWS: usize = 64;
/// Shares of the diagonal that are added to it in turn, until rounding leaves it positive definite.
/// Softmax has one score too many, and separated rows have no curvature.
const DAMPINGS: [f64; 6] = [1e-14, 1e-12, 1e-10, 1e-7, 1e-4, 1.0];

/// A lower triangle, by rows.
type Lower = Vec<Vec<f64>>;
/// A row's second derivative in two of its scores.
type Curvature<'a> = &'a (dyn Fn(usize, usize, usize) -> f64 + Sync);

/// The mean of weight·curvature ⊗ zzᵀ, with the penalty, as LLᵀ.
pub(crate) struct Hessian(Lower);

impl Hessian {
    /// `None` if it is not finite.
    pub(crate) fn new(f: &Penalized, curvature: Curvature) -> Option<Self> {
        let size = f.dimension();
        let mut mean = zeros(size);
        for part in in_segments(f.terms(), 2048.max(8 * size), |rows| sum(f, curvature, rows)) {
            for (mean, sums) in mean.iter_mut().zip(&part) {
                add_scaled(mean, 1.0 / f.terms() as f64, sums);
            }
        }
        for (i, row) in mean.iter_mut().enumerate() {
            row[i] += f.l2 * f.rows.shrinkage[i % f.rows.width()];
        }
        DAMPINGS.into_iter().find_map(|damping| vectorized!(cholesky(&mean, damping))).map(Self)
    }

    /// H⁻¹b.
    pub(crate) fn solve(&self, b: &[f64]) -> Vec<f64> {
        let mut x = Vec::with_capacity(b.len());
        for (i, row) in self.0.iter().enumerate() {
            x.push((b[i] - dot(&x, row)) / row[i]);
        }
        for (i, row) in self.0.iter().enumerate().rev() {
            let value = x[i] / row[i];
            add_scaled(&mut x[..i], -value, row);
            x[i] = value;
        }
        x
    }
}

fn zeros(size: usize) -> Lower {
    (1..=size).map(|length| vec![0.0; length]).collect()
}

fn sum(f: &Penalized, curvature: Curvature, rows: Rows) -> Lower {
    let width = f.rows.width();
    let mut sums = zeros(f.dimension());
    let mut z = vec![0.0; width];
    let mut columns = vec![[0.0; BLOCK_ROWS]; width];
    vectorized!(for first in rows.clone().step_by(BLOCK_ROWS) {
        cancel::check();
        let block = first..rows.end.min(first + BLOCK_ROWS);
        for (place, row) in block.clone().enumerate() {
            f.rows.fill(row, &mut z);
            columns.iter_mut().zip(&z).for_each(|(column, &z)| column[place] = z);
        }
        for (k, l) in (0..f.scores()).flat_map(|k| (0..=k).map(move |l| (k, l))) {
            let mut factors = [0.0; BLOCK_ROWS];
            for (factor, row) in factors.iter_mut().zip(block.clone()) {
                *factor = f.weight(row) * curvature(row, k, l);
            }
            for (sums, column) in sums[k * width..].iter_mut().zip(&columns) {
                let mut weighted = factors;
                weighted.iter_mut().zip(column).for_each(|(factor, z)| *factor *= z);
                for (sum, other) in sums[l * width..].iter_mut().zip(&columns) {
                    *sum += dot(&weighted, other);
                }
            }
        }
    });
    sums
}

#[inline(always)]
fn cholesky(matrix: &Lower, damping: f64) -> Option<Lower> {
    let mut factor = Lower::new();
    for (i, entries) in matrix.iter().enumerate() {
        cancel::check();
        let mut row = Vec::with_capacity(i + 1);
        for (j, earlier) in factor.iter().enumerate() {
            row.push((entries[j] - dot(&row, earlier)) / earlier[j]);
        }
        // A dependent term's coordinate is 0 in every row.
        let diagonal = if entries[i] == 0.0 { 1.0 } else { entries[i] * (1.0 + damping) };
        let pivot = diagonal - dot(&row, &row);
        if !(pivot > 0.1 * damping * diagonal && pivot.is_finite()) {
            return None;
        }
        row.push(pivot.sqrt());
        factor.push(row);
    }
    Some(factor)
}
