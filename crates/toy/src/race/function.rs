//! What a race is run on.

use std::sync::Arc;

use ndarray::{Array1, ArrayView1, ArrayViewMut1, s};
use sgd_core::methods::{DefaultStep, Unit};
use sgd_core::{FiniteSum, Rule, Sampling, Seed};
use sgd_support::wording::rounded_down;

use super::formula::{Formula, SyntaxError};
use crate::{DoubleWell, LineFit, Quadratic, Rippled, Valley};

/// Added noise is one of so many normal draws.
const NOISES: usize = 1 << 30;

type Objective = Arc<dyn FiniteSum + Send + Sync>;

/// A function of x, or of x and y, with what is known about it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Function {
    /// What a chart calls it.
    pub title: String,
    /// Where runs start.
    pub start: Vec<f64>,
    /// The points at which it is least, if they are known.
    pub minima: Vec<Vec<f64>>,
    /// Steps enough to see what happens.
    pub steps: u64,
    /// If it is set, a gradient is the exact one plus normal noise of this standard deviation in
    /// each coordinate. Otherwise it is that of a drawn term, for a function that is a sum.
    pub noise: Option<f64>,
    pub(super) shape: Shape,
    pub(super) has_known_minimum: bool,
    pub(super) least: Option<f64>,
    /// No term is ever below this.
    least_term: f64,
    objective: Objective,
}

/// What is known of a function's curvature.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Unknown,
    Bowl,
    Rippled,
    /// With L and μ.
    Quadratic(f64, f64),
}

impl Function {
    /// The built-in functions.
    pub const NAMES: [&str; 7] =
        ["bowl", "line", "valley", "rosenbrock", "saddle", "double-well", "rippled"];

    /// The built-in function of this name, or else a formula. Those of x alone get y² added if the
    /// `dimension` is 2; the line, the valley, Rosenbrock's and the saddle always have two dimensions.
    pub fn new(text: &str, dimension: usize) -> Result<Self, SyntaxError> {
        let dimension = dimension.clamp(1, 2);
        let formula = |text, dimension| Formula::parse(text, dimension).map(Arc::new);
        let widened = |line: Objective| -> Objective {
            if dimension == 1 { line } else { Arc::new(PlusYSquared(line)) }
        };
        let bowl = Arc::new(if dimension == 1 { Quadratic::LINE } else { Quadratic::PLANE });
        let root = 2_f64.sqrt();
        Ok(match text.to_lowercase().replace(['_', ' '], "-").as_str() {
            "bowl" => Self::of("The thesis's bowl", bowl, [1.0, 1.0], &[[0.0, 0.0]], 100)
                .shaped(Shape::Bowl),
            "line" => {
                let line = LineFit::default();
                let (solution, (smoothness, convexity)) = (line.solution(), line.curvatures());
                let title = "A line through 20 points, with the intercept x and the slope y";
                Self::of(title, Arc::new(line), [-1.0, -1.5], &[solution], 400)
                    .shaped(Shape::Quadratic(smoothness, convexity))
            }
            "valley" => {
                let title = "An ill-conditioned valley";
                Self::of(title, Arc::new(Valley), [-3.0, 0.0], &[[1.0, 1.0]], 200)
                    .shaped(Shape::Quadratic(100.0, 1.0))
            }
            "rosenbrock" => {
                let objective = formula("(1 - x)^2 + 100(y - x^2)^2", 2)?;
                Self::of("Rosenbrock's function", objective, [-1.2, 1.0], &[[1.0, 1.0]], 2000)
            }
            "saddle" => {
                let objective = formula("x^2 - y^2 + y^4/4", 2)?;
                let minima = [[0.0, root], [0.0, -root]];
                Self::of("A saddle, x² − y² + y⁴/4", objective, [-1.5, 1e-3], &minima, 150)
            }
            "double-well" => {
                let objective = widened(Arc::new(DoubleWell));
                let start = [DoubleWell::SHALLOW, 1.0];
                let well = Self::of(
                    "A tilted double well",
                    objective,
                    start,
                    &[[DoubleWell::DEEP, 0.0]],
                    300,
                );
                Self { least_term: -8.0, ..well }
            }
            "rippled" => {
                let objective = widened(Arc::new(Rippled));
                Self::of("A rippled bowl", objective, [3.0, 2.0], &[[0.0, 0.0]], 100)
                    .shaped(Shape::Rippled)
            }
            _ => Self::of(&format!("f = {text}"), formula(text, dimension)?, [1.0, 1.0], &[], 100),
        })
    }

    fn of(title: &str, f: Objective, start: [f64; 2], minima: &[[f64; 2]], steps: u64) -> Self {
        let point = |point: &[f64; 2]| point[..f.dimension()].to_vec();
        let minima = Vec::from_iter(minima.iter().map(point));
        Self {
            title: title.into(),
            start: point(&start),
            steps,
            noise: None,
            shape: Shape::Unknown,
            has_known_minimum: !minima.is_empty(),
            least: minima.first().map(|minimum| f.value(minimum.into())),
            least_term: 0.0,
            minima,
            objective: f,
        }
    }

    fn shaped(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    /// Its least value. That of a formula is the least that a race has found, if it has a floor.
    pub fn least(&self) -> Option<f64> {
        self.least
    }

    /// Whether [`Function::least`] is known, and not merely found.
    pub fn has_known_minimum(&self) -> bool {
        self.has_known_minimum
    }

    /// How far a `value` is above the least.
    pub fn gap(&self, value: f64) -> Option<f64> {
        Some((value - self.least?).max(0.0))
    }

    pub(super) fn is_noisy(&self) -> bool {
        self.noise.is_some_and(|noise| noise > 0.0)
    }

    /// Of the losses that a step sees, for Polyak's step.
    pub(super) fn lower_bound(&self, sampling: Sampling) -> f64 {
        let sees_all = self.noise.is_some() || self.terms() == 1 || sampling == Sampling::Full;
        self.least.filter(|_| sees_all).unwrap_or(self.least_term)
    }

    /// A step size with which `rule` makes headway from the start, to one digit.
    pub fn step_size(&self, rule: Rule) -> f64 {
        // Descent is stable below 2 over the curvature.
        let stable = 1.5 / self.curvature_at_start();
        let DefaultStep { function, unit, .. } = rule.about().default_step;
        let alpha = if let Unit::StableSteps(share) = unit {
            function.min(share * stable)
        } else {
            function
        };
        // The curvature is itself good to only about nine digits.
        rounded_down(alpha * (1.0 + 1e-9), 1)
    }

    /// The Hessian's Frobenius norm, by finite differences.
    fn curvature_at_start(&self) -> f64 {
        let slope = |axis: usize, shift: f64| {
            // Just beside the start, which may lie on a kink.
            let mut point = Array1::from(self.start.clone()) + 1e-3;
            let mut gradient = Array1::zeros(point.len());
            point[axis] += shift;
            self.gradient(point.view(), gradient.view_mut());
            gradient
        };
        let square = |axis| ((slope(axis, 1e-4) - slope(axis, -1e-4)) / 2e-4).pow2().sum();
        (0..self.dimension()).map(square).sum::<f64>().sqrt().min(1e100)
    }
}

impl FiniteSum for Function {
    fn terms(&self) -> usize {
        match self.noise {
            None => self.objective.terms(),
            Some(0.0) => 1,
            Some(_) => NOISES,
        }
    }

    fn dimension(&self) -> usize {
        self.objective.dimension()
    }

    fn add_term(&self, i: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        let Some(deviation) = self.noise else { return self.objective.add_term(i, x, gradient) };
        let mut exact = Array1::zeros(x.len());
        let value = self.gradient(x, exact.view_mut());
        let normals = Seed::new(i as u64).named("noise").normals();
        for ((gradient, exact), normal) in gradient.iter_mut().zip(exact).zip(normals) {
            *gradient += exact + deviation * normal;
        }
        value
    }

    fn gradient(&self, x: ArrayView1<f64>, gradient: ArrayViewMut1<f64>) -> f64 {
        self.objective.gradient(x, gradient)
    }

    fn value(&self, x: ArrayView1<f64>) -> f64 {
        self.objective.value(x)
    }

    /// Only the line's terms differ in it.
    fn term_smoothness(&self, i: usize) -> Option<f64> {
        match (self.noise, self.shape) {
            (Some(_), Shape::Quadratic(smoothness, _)) => Some(smoothness),
            (None, Shape::Quadratic(smoothness, _)) => {
                self.objective.term_smoothness(i).or(Some(smoothness))
            }
            _ => Some(2.0),
        }
    }
}

/// fᵢ(x) + y².
struct PlusYSquared(Objective);

impl FiniteSum for PlusYSquared {
    fn terms(&self) -> usize {
        self.0.terms()
    }

    fn dimension(&self) -> usize {
        2
    }

    fn add_term(&self, i: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        gradient[1] += 2.0 * x[1];
        self.0.add_term(i, x.slice(s![..1]), gradient.slice_mut(s![..1])) + x[1] * x[1]
    }

    fn gradient(&self, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        gradient[1] = 2.0 * x[1];
        self.0.gradient(x.slice(s![..1]), gradient.slice_mut(s![..1])) + x[1] * x[1]
    }
}
