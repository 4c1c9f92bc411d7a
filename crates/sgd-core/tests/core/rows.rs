//! A ridge regression for the tests and the benchmark.

use ndarray::{Array2, ArrayView1, ArrayViewMut1};
use sgd_core::FiniteSum;
use sgd_core::algebra::{add_scaled, dot};

/// fᵢ(x) = (aᵢ·x − bᵢ)²/2 + λ‖x‖²/2.
pub struct Rows {
    pub a: Vec<Vec<f64>>,
    pub b: Vec<f64>,
    pub l2: f64,
    pub l1: Vec<f64>,
    pub outputs: usize,
}

impl Rows {
    pub fn new(a: Vec<Vec<f64>>, b: Vec<f64>) -> Self {
        Self { a, b, l2: 0.0, l1: Vec::new(), outputs: 1 }
    }
}

impl FiniteSum for Rows {
    fn terms(&self) -> usize {
        self.b.len()
    }

    fn dimension(&self) -> usize {
        self.a[0].len()
    }

    #[inline(never)]
    fn add_term(&self, i: usize, x: ArrayView1<f64>, gradient: ArrayViewMut1<f64>) -> f64 {
        let (x, gradient) = (x.to_slice().unwrap(), gradient.into_slice().unwrap());
        let error = dot(&self.a[i], x) - self.b[i];
        add_scaled(gradient, error, &self.a[i]);
        if self.l2 == 0.0 {
            return 0.5 * error * error;
        }
        add_scaled(gradient, self.l2, x);
        0.5 * error * error + 0.5 * self.l2 * dot(x, x)
    }

    fn curvature(&self, direction: ArrayView1<f64>) -> Option<f64> {
        Some(self.hessian(direction).dot(&direction).dot(&direction))
    }

    fn hessian(&self, x: ArrayView1<f64>) -> Array2<f64> {
        let mut hessian = Array2::eye(x.len()) * self.l2;
        for a in &self.a {
            for (sums, &factor) in hessian.rows_mut().into_iter().zip(a) {
                add_scaled(sums.into_slice().unwrap(), factor / self.terms() as f64, a);
            }
        }
        hessian
    }

    fn term_smoothness(&self, i: usize) -> Option<f64> {
        Some(dot(&self.a[i], &self.a[i]) + self.l2)
    }

    fn l1_weights(&self) -> &[f64] {
        &self.l1
    }

    fn outputs(&self) -> usize {
        self.outputs
    }
}
