use sgd_support::cancel;

use super::{add_scaled, dot, vectorised};

/// The lower triangle of a symmetric matrix, by rows.
pub type Lower = Vec<Vec<f64>>;

/// A positive definite matrix H, as LLᵀ.
pub struct Cholesky(Lower);

impl Cholesky {
    /// Factors the `matrix` with the share `damping` of its diagonal added to it. `None` unless that
    /// is positive definite. A zero on the diagonal counts as 1: nothing depends on that coordinate.
    pub fn new(matrix: &Lower, damping: f64) -> Option<Self> {
        vectorised(
            matrix.len(),
            #[inline(always)]
            || factor(matrix, damping),
        )
        .map(Self)
    }

    /// H⁻¹b.
    pub fn solve(&self, b: &[f64]) -> Vec<f64> {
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

#[inline(always)]
fn factor(matrix: &Lower, damping: f64) -> Option<Lower> {
    let mut factor = Lower::new();
    for (i, entries) in matrix.iter().enumerate() {
        cancel::check();
        let mut row = Vec::with_capacity(i + 1);
        for (j, earlier) in factor.iter().enumerate() {
            row.push((entries[j] - dot(&row, earlier)) / earlier[j]);
        }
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
