use ndarray::{ArrayView1, ArrayViewMut1};
use sgd_core::FiniteSum;

/// fᵢ(x) = (x² − 1)² + 0.3x + aᵢx, with 101 equally spaced aᵢ from −6 to 6.
#[derive(Clone, Copy, Debug)]
pub struct DoubleWell;

impl DoubleWell {
    /// Near the local minimum.
    pub const SHALLOW: f64 = 0.96;
    /// The global minimum: the least root of 4x³ − 4x + 0.3.
    pub const DEEP: f64 = -1.035_578_714_088_854;

    /// F(x), in which the aᵢ cancel.
    pub fn height(x: f64) -> f64 {
        (x * x - 1.0) * (x * x - 1.0) + 0.3 * x
    }
}

impl FiniteSum for DoubleWell {
    fn terms(&self) -> usize {
        101
    }

    fn dimension(&self) -> usize {
        1
    }

    fn add_term(&self, i: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        let x = x[0];
        let tilt = 0.12 * (i as f64 - 50.0);
        gradient[0] += 4.0 * x * (x * x - 1.0) + 0.3 + tilt;
        Self::height(x) + tilt * x
    }

    fn gradient(&self, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        const UNTILTED: usize = 50;
        gradient.fill(0.0);
        self.add_term(UNTILTED, x, gradient)
    }
}
