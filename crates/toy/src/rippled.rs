use ndarray::{ArrayView1, ArrayViewMut1};
use sgd_core::FiniteSum;
use sgd_core::bounds::Constants;

use crate::Quadratic;

/// fᵢ(x) = (x − aᵢ)² + 3·sin²x: smooth but not convex, for Theorem 3.8. F is least at 0.
#[derive(Clone, Copy, Debug)]
pub struct Rippled;

impl Rippled {
    /// L = 8, c = 0, M = 4a and M_G = 1.
    pub fn constants() -> Constants {
        Constants::new(8.0, 0.0, 4.0 * Quadratic::SPREAD, 1.0)
    }

    /// F(x) − F_inf.
    pub fn gap(x: f64) -> f64 {
        x * x + 3.0 * libm::sin(x) * libm::sin(x)
    }

    /// F′(x).
    pub(crate) fn slope(x: f64) -> f64 {
        2.0 * x + 3.0 * libm::sin(2.0 * x)
    }

    /// Theorem 3.8's measure: the mean of F′² over the iterates shown so far.
    pub fn mean_square_slope() -> impl FnMut(ArrayView1<f64>) -> f64 + Clone + Sync {
        let mut sum = 0.0;
        let mut count = 0.0;
        move |x| {
            let slope = Self::slope(x[0]);
            sum += slope * slope;
            count += 1.0;
            sum / count
        }
    }
}

impl FiniteSum for Rippled {
    fn terms(&self) -> usize {
        Quadratic::LINE.terms()
    }

    fn dimension(&self) -> usize {
        1
    }

    #[inline]
    fn add_term(&self, i: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        let (sine, cosine) = libm::sincos(x[0]);
        gradient[0] += 6.0 * sine * cosine;
        Quadratic::LINE.add_term(i, x, gradient) + 3.0 * sine * sine
    }

    fn gradient(&self, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        gradient[0] = Self::slope(x[0]);
        Self::gap(x[0]) + Quadratic::SPREAD
    }
}
