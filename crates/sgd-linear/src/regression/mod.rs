//! A convex problem whose solution and constants are known, to check theorems on.

mod simulation;
mod solve;

use ndarray::{Array1, Array2, ArrayView1, ArrayViewMut1, aview_mut1, aview1};
use sgd_core::algebra::squared_distance;
use sgd_core::bounds::{Facts, Measure};
use sgd_core::{Error, FiniteSum, Name, Result};
use sgd_learn::Loss;

use crate::LeastSquares;
use crate::least_squares::{matrix, mean_outer_product};
use crate::vector::{add_scaled, dot};
pub use simulation::Simulation;

/// Least squares or logistic regression: fᵢ(β) = loss(yᵢ, xᵢ·β) + λ‖β‖²/2, with any L1 penalty beside
/// it. The ridge covers an intercept too, which makes every term strongly convex. Runs start at 0.
///
/// ```
/// use ndarray::array;
/// use sgd_core::bounds::Measure;
/// use sgd_core::{Descent, Rule, Schedule};
/// use sgd_linear::{Loss, Regression};
///
/// let x = array![[1.0, 0.0], [1.0, 1.0], [1.0, 3.0]];
/// let problem = Regression::new(x, array![1.0, 2.0, 2.0], Loss::Squared, 0.0, vec![])?;
/// let saga = Descent::new(Schedule::fixed(0.01), 2000).with_rule(Rule::SAGA);
/// let bound = problem.facts().guarantee(&saga, Measure::Distance)?.after(2000);
/// let runs = problem.simulate(&saga, Measure::Distance, 10, &[2000])?;
/// assert!(Some(runs.means[0].mean) < bound);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Regression {
    x: Array2<f64>,
    y: Array1<f64>,
    loss: Loss,
    l2: f64,
    l1: Vec<f64>,
    /// XᵀX/n.
    gram: Array2<f64>,
    solution: Vec<f64>,
    /// The smooth part's gradient there, which only an L1 penalty keeps from 0.
    slope: Vec<f64>,
    /// The same problem, if it is least squares with no penalty.
    plain: Option<LeastSquares>,
}

impl Regression {
    /// Solves the problem for X just as it is. `l1` has a weight for each column, or is empty.
    /// Logistic loss takes targets from 0 to 1.
    pub fn new(x: Array2<f64>, y: Array1<f64>, loss: Loss, l2: f64, l1: Vec<f64>) -> Result<Self> {
        let is_known = matches!(loss, Loss::Squared | Loss::Logistic);
        Error::require(
            is_known,
            Name::option("the loss", "loss"),
            loss.name(),
            "squared or logistic",
        )?;
        let penalties = l1.iter().map(|&l1| (Name::option("the L1 penalty", "l1"), l1));
        for (name, penalty) in penalties.chain([(Name::option("the L2 penalty", "l2"), l2)]) {
            Error::require((0.0..=1e100).contains(&penalty), name, penalty, "from 0 to 1e100")?;
        }
        Error::require_size("targets", x.nrows(), y.len())?;
        Error::require_size("L1 weights", if l1.is_empty() { 0 } else { x.ncols() }, l1.len())?;
        let x = x.as_standard_layout().into_owned();
        let is_plain = loss == Loss::Squared && l2 == 0.0 && l1.is_empty();
        let plain = is_plain.then(|| LeastSquares::new(x.clone(), y.clone())).transpose()?;
        let zeros = vec![0.0; x.ncols()];
        let gram = mean_outer_product(&x, &|_| 1.0);
        let mut problem =
            Self { x, y, loss, l2, l1, gram, solution: zeros.clone(), slope: zeros, plain };
        problem.solution = match &problem.plain {
            Some(plain) => plain.solution().to_vec(),
            None => solve::minimize(&problem)?,
        };
        problem.slope = problem.slope_at_solution();
        Ok(problem)
    }

    /// As the conditions of optimality have it, and so without the rounding of the solution.
    fn slope_at_solution(&self) -> Vec<f64> {
        let mut g = self.solution.clone();
        self.gradient(aview1(&self.solution), aview_mut1(&mut g));
        let slope = |j: usize| match (self.l1.get(j).copied().unwrap_or(0.0), self.solution[j]) {
            (lambda, 0.0) => g[j].clamp(-lambda, lambda),
            (lambda, beta) => -lambda.copysign(beta),
        };
        (0..g.len()).map(slope).collect()
    }

    /// β*.
    pub fn solution(&self) -> &[f64] {
        &self.solution
    }

    pub(crate) fn data(&self) -> (&Array2<f64>, &Array1<f64>) {
        (&self.x, &self.y)
    }

    pub(crate) fn l2(&self) -> f64 {
        self.l2
    }

    /// Whether it is least squares with no L1 penalty.
    pub fn is_quadratic(&self) -> bool {
        self.loss == Loss::Squared && self.l1.is_empty()
    }

    /// The multiply-adds that [`Regression::measure`] costs.
    pub fn measuring_work(&self, measure: Measure) -> f64 {
        let rows = match (measure, self.loss) {
            (Measure::Distance, _) => 1,
            (_, Loss::Squared) => self.dimension(),
            _ => self.terms(),
        };
        (rows * (2 * self.dimension() + 100)) as f64
    }

    /// The gap or the squared distance of `beta`. The gap avoids the cancellation in F(β) − F(β*).
    pub fn measure(&self, beta: &[f64], measure: Measure) -> f64 {
        let distance = squared_distance(beta, &self.solution);
        if measure == Measure::Distance {
            return distance;
        }
        let e = Vec::from_iter(beta.iter().zip(&self.solution).map(|(beta, best)| beta - best));
        let l1 = self.l1.iter().zip(beta).zip(&self.slope);
        let l1: f64 = l1.map(|((lambda, beta), slope)| lambda * beta.abs() + slope * beta).sum();
        self.rise_above_tangent(&e) + 0.5 * self.l2 * distance + l1
    }

    /// How far the mean loss at β* + `e` lies above its tangent at β*.
    fn rise_above_tangent(&self, e: &[f64]) -> f64 {
        if self.loss == Loss::Squared {
            return 0.5 * self.gram.dot(&aview1(e)).dot(&aview1(e));
        }
        let rise = |i: usize| {
            let (score, change) = (dot(self.row(i), &self.solution), dot(self.row(i), e));
            // The rise is the same with both signs turned, and then p is at most a half.
            let change = if score > 0.0 { -change } else { change };
            let p = sigmoid(-score.abs());
            if change < 30.0 {
                return libm::log1p(p * libm::expm1(change)) - p * change;
            }
            softplus(change - score.abs()) - softplus(-score.abs()) - p * change
        };
        (0..self.terms()).map(rise).sum::<f64>() / self.terms() as f64
    }

    /// The theorems' constants, for runs from 0.
    pub fn facts(&self) -> Facts {
        let eigenvalues = matrix(&self.gram).symmetric_eigenvalues();
        let smoothness = self.largest_curvature() * eigenvalues.max() + self.l2;
        let is_definite =
            self.loss == Loss::Squared && eigenvalues.min() > f64::EPSILON * smoothness;
        let convexity = self.l2 + if is_definite { eigenvalues.min() } else { 0.0 };
        let start = vec![0.0; self.dimension()];
        let mut facts = Facts::new(self, &start, &self.solution, smoothness, convexity);
        facts.term_convexity = self.l2;
        facts.first_gap = self.measure(&start, Measure::Gap);
        if let Some(plain) = &self.plain {
            facts.thesis = plain.constants();
            facts.convexity = facts.thesis.convexity;
            facts.averaging = plain.averaging_constants();
        }
        facts
    }

    fn largest_curvature(&self) -> f64 {
        if self.loss == Loss::Squared { 1.0 } else { 0.25 }
    }

    #[inline(always)]
    fn row(&self, i: usize) -> &[f64] {
        let width = self.x.ncols();
        &self.x.as_slice().expect("X is stored by rows")[i * width..][..width]
    }
}

fn sigmoid(score: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-score))
}

fn softplus(score: f64) -> f64 {
    score.max(0.0) + libm::log1p(libm::exp(-score.abs()))
}

const CONTIGUOUS: &str = "descent's vectors are contiguous";

impl FiniteSum for Regression {
    fn terms(&self) -> usize {
        self.x.nrows()
    }

    fn dimension(&self) -> usize {
        self.x.ncols()
    }

    #[inline]
    fn add_term(&self, i: usize, beta: ArrayView1<f64>, gradient: ArrayViewMut1<f64>) -> f64 {
        let beta = beta.to_slice().expect(CONTIGUOUS);
        let gradient = gradient.into_slice().expect(CONTIGUOUS);
        let mut score = [dot(self.row(i), beta)];
        let loss = self.loss.differentiate(self.y[i], &mut score);
        add_scaled(gradient, score[0], self.row(i));
        if self.l2 == 0.0 {
            return loss;
        }
        add_scaled(gradient, self.l2, beta);
        loss + 0.5 * self.l2 * dot(beta, beta)
    }

    fn curvature(&self, direction: ArrayView1<f64>) -> Option<f64> {
        let form = || self.hessian(direction).dot(&direction).dot(&direction);
        (self.loss == Loss::Squared).then(form)
    }

    fn hessian(&self, beta: ArrayView1<f64>) -> Array2<f64> {
        let variance = |i: usize| {
            let p = sigmoid(-self.x.row(i).dot(&beta).abs());
            p * (1.0 - p)
        };
        let of_loss = match self.loss {
            Loss::Squared => self.gram.clone(),
            _ => mean_outer_product(&self.x, &variance),
        };
        of_loss + Array2::<f64>::eye(beta.len()) * self.l2
    }

    fn term_smoothness(&self, i: usize) -> Option<f64> {
        Some(self.largest_curvature() * dot(self.row(i), self.row(i)) + self.l2)
    }

    fn l1_weights(&self) -> &[f64] {
        &self.l1
    }
}
