use ndarray::{ArrayView1, ArrayViewMut1};
use sgd_core::FiniteSum;

/// A quadratic with curvatures 1 and 100 about (1, 1), turned off the axes: along them, the adaptive
/// rules would undo the conditioning at no cost.
#[derive(Clone, Copy, Debug)]
pub struct Valley;

impl Valley {
    /// Its value, which is 0 at the minimum.
    pub fn height(x: f64, y: f64) -> f64 {
        let (along, across) = Self::along_and_across(x, y);
        0.5 * along * along + 50.0 * across * across
    }

    fn along_and_across(x: f64, y: f64) -> (f64, f64) {
        (0.8 * (x - 1.0) + 0.6 * (y - 1.0), 0.8 * (y - 1.0) - 0.6 * (x - 1.0))
    }
}

impl FiniteSum for Valley {
    fn terms(&self) -> usize {
        1
    }

    fn dimension(&self) -> usize {
        2
    }

    fn add_term(&self, _: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        let (along, across) = Self::along_and_across(x[0], x[1]);
        gradient[0] += 0.8 * along - 60.0 * across;
        gradient[1] += 0.6 * along + 80.0 * across;
        Self::height(x[0], x[1])
    }
}
