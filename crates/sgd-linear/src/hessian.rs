//! The matrix of a Newton step, and its Cholesky factor.

use sgd_core::FiniteSum;
use sgd_core::algebra::{Cholesky, Lower};
use sgd_support::cancel;

use crate::objective::Penalized;
use crate::vector::{Rows, add_scaled, dot, in_segments, vectorized};

const BLOCK_ROWS: usize = 64;
/// Shares of the diagonal that are added to it in turn, until rounding leaves it positive definite.
/// Softmax has one score too many, and separated rows have no curvature.
const DAMPINGS: [f64; 6] = [1e-14, 1e-12, 1e-10, 1e-7, 1e-4, 1.0];

/// A row's second derivative in two of its scores.
type Curvature<'a> = &'a (dyn Fn(usize, usize, usize) -> f64 + Sync);

/// The mean of weight·curvature ⊗ zzᵀ, with the penalty. `None` if it is not finite.
pub(crate) fn hessian(f: &Penalized, curvature: Curvature) -> Option<Cholesky> {
    of_scores(f, f.scores(), curvature)
}

/// One class's block on its diagonal, from the `curvature` in that class's score.
pub(crate) fn class_block(f: &Penalized, curvature: Curvature) -> Option<Cholesky> {
    of_scores(f, 1, curvature)
}

fn of_scores(f: &Penalized, scores: usize, curvature: Curvature) -> Option<Cholesky> {
    let size = scores * f.rows.width();
    let mut mean = zeros(size);
    for part in in_segments(f.terms(), 2048.max(8 * size), |rows| sum(f, scores, curvature, rows)) {
        for (mean, sums) in mean.iter_mut().zip(&part) {
            add_scaled(mean, 1.0 / f.terms() as f64, sums);
        }
    }
    for (i, row) in mean.iter_mut().enumerate() {
        row[i] += f.l2 * f.rows.shrinkage[i % f.rows.width()];
    }
    damped_factor(&mean)
}

/// The factor of a `matrix` that is positive definite but for rounding.
pub(crate) fn damped_factor(matrix: &Lower) -> Option<Cholesky> {
    DAMPINGS.into_iter().find_map(|damping| Cholesky::new(matrix, damping))
}

fn zeros(size: usize) -> Lower {
    (1..=size).map(|length| vec![0.0; length]).collect()
}

fn sum(f: &Penalized, scores: usize, curvature: Curvature, rows: Rows) -> Lower {
    let width = f.rows.width();
    let mut sums = zeros(scores * width);
    let mut z = vec![0.0; width];
    let mut columns = vec![[0.0; BLOCK_ROWS]; width];
    vectorized!(for first in rows.clone().step_by(BLOCK_ROWS) {
        cancel::check();
        let block = first..rows.end.min(first + BLOCK_ROWS);
        for (place, row) in block.clone().enumerate() {
            f.rows.fill(row, &mut z);
            columns.iter_mut().zip(&z).for_each(|(column, &z)| column[place] = z);
        }
        for (k, l) in (0..scores).flat_map(|k| (0..=k).map(move |l| (k, l))) {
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
