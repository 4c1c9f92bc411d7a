use ndarray::{ArrayView1, ArrayViewMut1};
use sgd_core::{FiniteSum, Seed};

const POINTS: usize = 20;

/// A line through twenty points (t, b): fᵢ = (x + y·tᵢ − bᵢ)²/2, for the intercept x and the slope y.
/// Unlike the bowl's, its terms differ in their curvature.
#[derive(Clone, Debug)]
pub struct LineFit {
    /// Scattered about b = 1 + t/2.
    pub points: Vec<(f64, f64)>,
}

impl Default for LineFit {
    fn default() -> Self {
        let times = (0..POINTS).map(|i| (i as f64 - 6.0) / 5.0);
        let points = times.zip(Seed::new(0).named("line").normals());
        Self { points: points.map(|(t, noise)| (t, 1.0 + 0.5 * t + 0.5 * noise)).collect() }
    }
}

impl LineFit {
    fn mean(&self, of: fn(f64, f64) -> f64) -> f64 {
        self.points.iter().map(|&(t, b)| of(t, b)).sum::<f64>() / POINTS as f64
    }

    /// The least-squares line.
    pub fn solution(&self) -> [f64; 2] {
        let (t, b) = (self.mean(|t, _| t), self.mean(|_, b| b));
        let slope = (self.mean(|t, b| t * b) - t * b) / (self.mean(|t, _| t * t) - t * t);
        [b - slope * t, slope]
    }

    /// L and μ, the Hessian's eigenvalues.
    pub fn curvatures(&self) -> (f64, f64) {
        let (t, square) = (self.mean(|t, _| t), self.mean(|t, _| t * t));
        let (middle, radius) = ((square + 1.0) / 2.0, libm::hypot((square - 1.0) / 2.0, t));
        (middle + radius, middle - radius)
    }
}

impl FiniteSum for LineFit {
    fn terms(&self) -> usize {
        POINTS
    }

    fn dimension(&self) -> usize {
        2
    }

    fn add_term(&self, i: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        let (t, b) = self.points[i];
        let error = x[0] + x[1] * t - b;
        gradient[0] += error;
        gradient[1] += error * t;
        0.5 * error * error
    }

    fn term_smoothness(&self, i: usize) -> Option<f64> {
        Some(1.0 + self.points[i].0 * self.points[i].0)
    }
}
