//! What plain SGD does on least squares, exactly, on average.

mod eigenbasis;
mod moments;

use std::f64::consts::SQRT_2;

use ndarray::ArrayView1;
use sgd_core::bounds::Measure;
use sgd_core::{Descent, Error, FiniteSum, Result, Sampling, importance_weights};

use crate::vector::dot;
use crate::{LeastSquares, Regression};
use eigenbasis::Eigenbasis;
use moments::{Moments, diagonal, outer_product, pairs};

/// The search for the largest stable step ends when a round changes it by less than this share.
const TOLERANCE: f64 = 1e-10;

/// What SGD does to a [`LeastSquares`] problem on average.
///
/// ```
/// use ndarray::array;
/// use sgd_core::{Descent, Schedule};
/// use sgd_linear::{Expectation, LeastSquares};
///
/// // With x = 1 and y = 0, each step multiplies the error by 1 − α.
/// let problem = LeastSquares::new(array![[1.0], [1.0]], array![0.0, 0.0])?;
/// let expectation = Expectation::new(&problem, array![4.0].view())?;
/// let descent = Descent::new(Schedule::fixed(0.5), 2);
/// assert_eq!(expectation.exact_gaps(&descent), Some(vec![8.0, 2.0, 0.5]));
/// assert_eq!(expectation.largest_stable_step(1, 100), Some(2.0));
/// # Ok::<(), sgd_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Expectation {
    eigenbasis: Eigenbasis,
    moments: Moments,
    /// A ridge's λ.
    l2: f64,
}

impl Expectation {
    /// For runs from `start`. On narrow problems this takes the rows' fourth moments, after which an
    /// exact step costs the same for any number of rows.
    pub fn new(problem: &LeastSquares, start: ArrayView1<f64>) -> Result<Self> {
        Error::require_size("coordinates in the start", problem.dimension(), start.len())?;
        let eigenbasis = Eigenbasis::new(problem.data(), problem.solution(), &start.to_vec());
        Ok(Self { moments: Moments::new(&eigenbasis), eigenbasis, l2: 0.0 })
    }

    /// For runs from 0 whose rows are drawn by `importance` sampling, or else uniformly. `None` unless
    /// the problem is least squares, with no penalty or, for uniform draws, with a ridge.
    pub fn of(problem: &Regression, importance: bool) -> Option<Self> {
        let l2 = problem.l2();
        if !problem.is_quadratic() || (importance && l2 > 0.0) {
            return None;
        }
        let start = vec![0.0; problem.dimension()];
        let mut eigenbasis = Eigenbasis::new(problem.data(), problem.solution().into(), &start);
        if importance {
            let smoothness = (0..problem.terms()).filter_map(|i| problem.term_smoothness(i));
            eigenbasis.weights = importance_weights(&Vec::from_iter(smoothness));
        }
        Some(Self { moments: Moments::new(&eigenbasis), eigenbasis, l2 })
    }

    /// H's diagonal, with the ridge.
    fn curvatures(&self) -> Vec<f64> {
        self.eigenbasis.eigenvalues.iter().map(|own| own + self.l2).collect()
    }

    /// The multiply-adds in one exact step, or in one round of the search for the stable step.
    pub fn exact_work(&self) -> f64 {
        self.moments.work(&self.eigenbasis)
    }

    /// The expected gap at the start and after each step. `None` unless `descent` is plain SGD with
    /// independent draws.
    pub fn exact_gaps(&self, descent: &Descent) -> Option<Vec<f64>> {
        self.exact(descent, Measure::Gap)
    }

    /// The same for either `measure`, of the last iterate or of Polyak's average.
    ///
    /// The error e = β − β* has a mean m and a second moment C. With batches of b rows, and V the
    /// covariance of one row's gradient,
    ///
    /// ```text
    /// m ← (I − αH)m
    /// C ← (I − αH)C(I − αH) + α²V/b
    /// ```
    ///
    /// The expected gap is tr(HC)/2, and the expected squared distance tr(C).
    pub fn exact(&self, descent: &Descent, measure: Measure) -> Option<Vec<f64>> {
        let is_weighted = !self.eigenbasis.weights.is_empty();
        let batch = match descent.sampling {
            _ if !descent.rule.is_plain() || descent.line_search.is_some() => return None,
            Sampling::Full => f64::INFINITY,
            Sampling::WithReplacement(batch) if !is_weighted => batch as f64,
            Sampling::Importance(batch) if is_weighted => batch as f64,
            _ => return None,
        };
        let h = self.curvatures();
        let factor = |h: &f64| if measure == Measure::Gap { h / 2.0 } else { 1.0 };
        let factors = Vec::from_iter(h.iter().map(factor));
        let mut m = self.eigenbasis.first_error.clone();
        let mut c = outer_product(&m);
        let mut sum = SumOfErrors::new(m.len());
        let mut values = Vec::new();
        for k in 0..=descent.steps {
            let squares = Vec::from_iter((0..m.len()).map(|i| c[diagonal(i)]));
            if descent.average_from.is_some_and(|first| k >= first) {
                sum.add(&squares);
                values.push(dot(&factors, &sum.square) / (sum.count * sum.count));
            } else {
                values.push(dot(&factors, &squares));
            }
            let alpha = descent.schedule.step_size(k + 1, descent.steps);
            let kept = Vec::from_iter(h.iter().map(|h| 1.0 - alpha * h));
            let v = self.covariance(&c, &m, 1.0);
            for (((i, j), c), v) in pairs(m.len()).zip(&mut c).zip(v) {
                *c = kept[i] * kept[j] * *c + alpha * alpha * v / batch;
            }
            for vector in [&mut m, &mut sum.with_last] {
                vector.iter_mut().zip(&kept).for_each(|(entry, kept)| *entry *= kept);
            }
        }
        Some(values)
    }

    /// V, which with a `noise` of 0 leaves out the residuals. Without the ridge, a row's gradient has
    /// the second moment Q, and given e the mean H₀e − λβ*.
    fn covariance(&self, c: &[f64], m: &[f64], noise: f64) -> Vec<f64> {
        let Eigenbasis { eigenvalues: h, solution, .. } = &self.eigenbasis;
        let mut v = self.moments.of_gradient(&self.eigenbasis, &[c, m, &[noise]].concat());
        for (((i, j), v), c) in pairs(m.len()).zip(&mut v).zip(c) {
            let [pull_i, pull_j] = [i, j].map(|at| noise * self.l2 * solution[at]);
            let ridge = pull_i * pull_j - h[i] * m[i] * pull_j - h[j] * m[j] * pull_i;
            *v -= h[i] * h[j] * c + if i == j { ridge } else { SQRT_2 * ridge };
        }
        v
    }

    /// The fixed step below which the expected gap stays bounded (Défossez and Bach, 2015): 1 over
    /// the largest eigenvalue of D⁻¹T, where D(C) = HC + CH and T(C) is what α² multiplies in
    /// [`Expectation::exact`], without the residuals. `None` if the power method has not settled
    /// within `rounds`.
    pub fn largest_stable_step(&self, batch: usize, rounds: u64) -> Option<f64> {
        let lambda = self.curvatures();
        let width = lambda.len();
        let share = 1.0 / batch as f64;
        let d = Vec::from_iter(pairs(width).map(|(i, j)| lambda[i] + lambda[j]));
        let mut c = Vec::from_iter(pairs(width).map(|(i, j)| f64::from(i == j)));
        let mut last = 0.0;
        for _ in 0..rounds {
            let mut t = self.covariance(&c, &vec![0.0; width], 0.0);
            for (((i, j), t), c) in pairs(width).zip(&mut t).zip(&c) {
                *t = share * *t + lambda[i] * lambda[j] * c;
            }
            let eigenvalue = dot(&c, &t) / c.iter().zip(&d).map(|(c, d)| c * d * c).sum::<f64>();
            if (eigenvalue - last).abs() <= TOLERANCE * eigenvalue {
                return Some(1.0 / eigenvalue);
            }
            last = eigenvalue;
            c = t.iter().zip(&d).map(|(t, d)| t / (d * eigenvalue)).collect();
        }
        None
    }
}

/// The moments of the sum s of the averaged errors, along each eigenvector.
struct SumOfErrors {
    count: f64,
    /// E s².
    square: Vec<f64>,
    /// E se, for the latest error e.
    with_last: Vec<f64>,
}

impl SumOfErrors {
    fn new(width: usize) -> Self {
        Self { count: 0.0, square: vec![0.0; width], with_last: vec![0.0; width] }
    }

    /// s ← s + e, for an e with these mean `squares`.
    fn add(&mut self, squares: &[f64]) {
        self.count += 1.0;
        for ((square, with_last), own) in
            self.square.iter_mut().zip(&mut self.with_last).zip(squares)
        {
            *square += 2.0 * *with_last + own;
            *with_last += own;
        }
    }
}
