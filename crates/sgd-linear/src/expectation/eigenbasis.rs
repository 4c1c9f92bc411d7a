//! Least squares as a function of the error e = β − β*, along the eigenvectors of XᵀX/n. Plain SGD
//! takes the same steps in any such frame, and in this one the Hessian is diagonal.

use ndarray::{Array1, Array2, ArrayView1};

use crate::least_squares::{matrix, mean_outer_product};
use crate::vector::{dot, in_segments, vectorized};

/// fᵢ(e) = (xᵢ·e − rᵢ)²/2.
#[derive(Debug)]
pub(super) struct Eigenbasis {
    /// The rows, one after another.
    x: Vec<f64>,
    /// r = y − Xβ*.
    pub residuals: Vec<f64>,
    /// The diagonal of H₀ = XᵀX/n.
    pub eigenvalues: Vec<f64>,
    /// β*.
    pub solution: Vec<f64>,
    /// The error of the start.
    pub first_error: Vec<f64>,
    /// Those of importance sampling, if it is used.
    pub weights: Vec<f64>,
}

impl Eigenbasis {
    pub(super) fn new(
        (x, y): (&Array2<f64>, &Array1<f64>),
        solution: ArrayView1<f64>,
        start: &[f64],
    ) -> Self {
        let (rows, width) = x.dim();
        let vectors = matrix(&mean_outer_product(x, &|_| 1.0)).symmetric_eigen().eigenvectors;
        let turned = |vector: ArrayView1<f64>| {
            sgd_support::cancel::check();
            let vector = vector.to_vec();
            let mut along = vec![0.0; width];
            vectorized!(for (along, eigenvector) in
                along.iter_mut().zip(vectors.as_slice().chunks(width))
            {
                *along = dot(eigenvector, &vector);
            });
            along
        };
        let parts =
            in_segments(rows, 256, |rows| Vec::from_iter(rows.flat_map(|i| turned(x.row(i)))));
        let turned_rows = parts.concat();
        let mut eigenvalues = vec![0.0; width];
        for row in turned_rows.chunks(width) {
            eigenvalues.iter_mut().zip(row).for_each(|(sum, x)| *sum += x * x);
        }
        // A direction in which no row varies must not divide by zero.
        eigenvalues.iter_mut().for_each(|sum| *sum = (*sum / rows as f64).max(f64::MIN_POSITIVE));
        Self {
            x: turned_rows,
            residuals: (0..rows).map(|i| y[i] - x.row(i).dot(&solution)).collect(),
            eigenvalues,
            solution: turned(solution),
            first_error: turned((&ArrayView1::from(start) - &solution).view()),
            weights: Vec::new(),
        }
    }

    pub(super) fn terms(&self) -> usize {
        self.residuals.len()
    }

    #[inline(always)]
    pub(super) fn dimension(&self) -> usize {
        self.eigenvalues.len()
    }

    #[inline(always)]
    pub(super) fn row(&self, i: usize) -> &[f64] {
        &self.x[i * self.dimension()..][..self.dimension()]
    }

    #[inline(always)]
    pub(super) fn weight(&self, i: usize) -> f64 {
        self.weights.get(i).copied().unwrap_or(1.0)
    }
}
