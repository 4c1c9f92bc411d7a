use ndarray::{ArrayView1, ArrayViewMut1};
use sgd_core::bounds::{Bound, Constants, Violation};
use sgd_core::{Descent, FiniteSum, Sampling};

const CENTRES: usize = 1000;

/// The mean of ‖x − a‖² over centres a whose coordinates each take 1,000 equally spaced values
/// from −1 to 1. It equals ‖x‖² plus a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quadratic {
    dimension: usize,
}

impl Quadratic {
    /// One dimension: 1,000 terms.
    pub const LINE: Self = Self { dimension: 1 };
    /// Two dimensions: a term for each of the 10⁶ pairs, so that the coordinates' draws are independent.
    pub const PLANE: Self = Self { dimension: 2 };
    /// The thesis's a: the mean square of one coordinate of the centres.
    pub const SPREAD: f64 = 1001.0 / 2997.0;

    /// F(x) − F(x*).
    pub fn gap(x: ArrayView1<f64>) -> f64 {
        x.fold(0.0, |sum, coordinate| sum + coordinate * coordinate)
    }

    /// F(x*).
    pub(crate) fn minimum(&self) -> f64 {
        self.dimension as f64 * Self::SPREAD
    }

    /// L = c = 2, M = 4·F(x*) and M_G = 1.
    pub fn constants(&self) -> Constants {
        Constants::new(2.0, 2.0, 4.0 * self.minimum(), 1.0)
    }

    /// Theorem 3.6's bound for a fixed step, and otherwise Theorem 3.7's.
    pub fn bound(&self, descent: &Descent, first_gap: f64) -> Result<Bound, Violation> {
        self.constants().gap_bound(descent, first_gap)
    }

    /// The exact expected gap of `descent` at the start and after each step, by the recurrence
    /// e ← (1 − 2α)²·e + 4α²·F(x*)/batch. `None` for what it does not describe: shuffled
    /// epochs, and anything but plain SGD.
    pub fn expected_gaps(&self, descent: &Descent, first_gap: f64) -> Option<Vec<f64>> {
        if !descent.is_plain() {
            return None;
        }
        let noise = match descent.sampling {
            Sampling::Full => 0.0,
            Sampling::WithReplacement(batch) => 4.0 * self.minimum() / batch as f64,
            _ => return None,
        };
        let later = (1..=descent.steps).scan(first_gap, |gap, k| {
            let alpha = descent.schedule.step_size(k, descent.steps);
            let contraction = 1.0 - 2.0 * alpha;
            *gap = contraction * contraction * *gap + alpha * alpha * noise;
            Some(*gap)
        });
        Some(std::iter::once(first_gap).chain(later).collect())
    }
}

impl FiniteSum for Quadratic {
    fn terms(&self) -> usize {
        CENTRES.pow(self.dimension as u32)
    }

    fn dimension(&self) -> usize {
        self.dimension
    }

    #[inline]
    fn add_term(&self, mut i: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        let mut value = 0.0;
        for axis in 0..self.dimension {
            let centre = 2.0 * (i % CENTRES) as f64 / (CENTRES - 1) as f64 - 1.0;
            let distance = x[axis] - centre;
            gradient[axis] += 2.0 * distance;
            value += distance * distance;
            i /= CENTRES;
        }
        value
    }

    fn term_smoothness(&self, _: usize) -> Option<f64> {
        Some(2.0)
    }

    fn gradient(&self, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        gradient.zip_mut_with(&x, |gradient, x| *gradient = 2.0 * x);
        self.value(x)
    }

    fn value(&self, x: ArrayView1<f64>) -> f64 {
        Self::gap(x) + self.minimum()
    }
}
