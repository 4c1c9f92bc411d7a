//! Least squares as a function of the error e = β − β*, along the eigenvectors of H. Plain SGD
//! takes the same steps in any such frame, and in this one H is diagonal.

use ndarray::{Array2, ArrayView1, ArrayViewMut1};
use sgd_core::{Error, FiniteSum, Result};

use crate::LeastSquares;
use crate::vector::{add_scaled, dot, in_segments, vectorized};

/// fᵢ(e) = (xᵢ·e − rᵢ)²/2.
#[derive(Debug)]
pub(super) struct Eigenbasis {
    /// The rows, one after another.
    x: Vec<f64>,
    /// r = y − Xβ*.
    pub residuals: Vec<f64>,
    /// H's diagonal.
    pub eigenvalues: Vec<f64>,
    /// F(β*).
    least: f64,
}

impl Eigenbasis {
    /// The problem in this frame, and the error of `beta`.
    pub(super) fn new(problem: &LeastSquares, beta: ArrayView1<f64>) -> Result<(Self, Vec<f64>)> {
        let rows = problem.terms();
        let width = problem.dimension();
        Error::require_size("coordinates in the start", width, beta.len())?;
        let eigenvectors = problem.eigenvectors();
        let parts = in_segments(rows, 256, |rows| {
            Vec::from_iter(rows.flat_map(|i| turned(&eigenvectors, problem.row(i))))
        });
        let x = parts.concat();
        let mut eigenvalues = vec![0.0; width];
        for row in x.chunks(width) {
            eigenvalues.iter_mut().zip(row).for_each(|(sum, x)| *sum += x * x);
        }
        // A direction in which no row varies must not divide by zero.
        eigenvalues.iter_mut().for_each(|sum| *sum = (*sum / rows as f64).max(f64::MIN_POSITIVE));
        let residuals = Vec::from_iter((0..rows).map(|i| -problem.error(i, problem.solution())));
        let least = 0.5 * dot(&residuals, &residuals) / rows as f64;
        let error = turned(&eigenvectors, (&beta - &problem.solution()).view());
        Ok((Self { x, residuals, eigenvalues, least }, error))
    }

    #[inline(always)]
    pub(super) fn row(&self, i: usize) -> &[f64] {
        &self.x[i * self.dimension()..][..self.dimension()]
    }

    /// eᵀHe/2.
    pub(super) fn gap(&self, e: &[f64]) -> f64 {
        0.5 * e.iter().zip(&self.eigenvalues).map(|(e, lambda)| lambda * e * e).sum::<f64>()
    }
}

fn turned(eigenvectors: &Array2<f64>, vector: ArrayView1<f64>) -> Vec<f64> {
    sgd_support::cancel::check();
    let mut along = vec![0.0; vector.len()];
    vectorized!(for (along, eigenvector) in along.iter_mut().zip(eigenvectors.rows()) {
        *along = dot(slice(eigenvector), slice(vector));
    });
    along
}

#[inline(always)]
pub(super) fn slice(vector: ArrayView1<'_, f64>) -> &[f64] {
    vector.to_slice().expect("these vectors are contiguous")
}

impl FiniteSum for Eigenbasis {
    fn terms(&self) -> usize {
        self.residuals.len()
    }

    #[inline(always)]
    fn dimension(&self) -> usize {
        self.eigenvalues.len()
    }

    #[inline]
    fn add_term(&self, i: usize, e: ArrayView1<f64>, gradient: ArrayViewMut1<f64>) -> f64 {
        let error = dot(self.row(i), slice(e)) - self.residuals[i];
        add_scaled(gradient.into_slice().expect("it is contiguous"), error, self.row(i));
        0.5 * error * error
    }

    fn gradient(&self, e: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        gradient.assign(&(&e * &ArrayView1::from(&self.eigenvalues)));
        self.least + self.gap(slice(e))
    }
}
