//! The expected gap of plain SGD on least squares: exactly, and by simulation.

mod eigenbasis;
mod moments;

use std::ops::ControlFlow;

use ndarray::{Array1, ArrayView1};
use sgd_core::{Descent, Estimate, FiniteSum, Result, Sampling, Step};

use crate::LeastSquares;
use crate::vector::dot;
use eigenbasis::Eigenbasis;
use moments::{Moments, outer_product, pairs};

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
    /// The first error, β₁ − β*.
    start: Vec<f64>,
    /// The problem and β₁ in their own coordinates.
    original: (LeastSquares, Vec<f64>),
}

impl Expectation {
    /// For runs from `start`. On narrow problems this takes the rows' fourth moments, after which an
    /// exact step costs the same for any number of rows.
    pub fn new(problem: &LeastSquares, start: ArrayView1<f64>) -> Result<Self> {
        let original = (problem.clone(), start.to_vec());
        let (eigenbasis, start) = Eigenbasis::new(problem, start)?;
        Ok(Self { moments: Moments::new(&eigenbasis), eigenbasis, start, original })
    }

    /// The gap at the start.
    pub fn first_gap(&self) -> f64 {
        self.eigenbasis.gap(&self.start)
    }

    /// The multiply-adds in one exact step, or in one round of the search for the stable step.
    pub fn exact_work(&self) -> f64 {
        self.moments.work(&self.eigenbasis)
    }

    /// The expected gap at the start and after each step. `None` unless `descent` is plain SGD with
    /// independent draws.
    ///
    /// The error e = β − β* has a mean m and a second moment C. With batches of b rows, and Q the
    /// second moment of one row's gradient,
    ///
    /// ```text
    /// m ← m − αHm
    /// C ← C − α(HC + CH) + α²(Q/b + (1 − 1/b)·HCH)
    /// ```
    ///
    /// and the expected gap is tr(HC)/2.
    pub fn exact_gaps(&self, descent: &Descent) -> Option<Vec<f64>> {
        let batch = match descent.sampling {
            _ if !descent.is_plain() => return None,
            Sampling::Full => f64::INFINITY,
            Sampling::WithReplacement(batch) => batch as f64,
            _ => return None,
        };
        let lambda = &self.eigenbasis.eigenvalues;
        let mut m = self.start.clone();
        let mut c = outer_product(&m);
        let mut gaps = vec![self.gap(&c)];
        for k in 1..=descent.steps {
            let alpha = descent.schedule.step_size(k, descent.steps);
            let q = self.moments.of_gradient(&self.eigenbasis, &[&c[..], &m, &[1.0]].concat());
            for (((i, j), c), q) in pairs(m.len()).zip(&mut c).zip(q) {
                let hch = lambda[i] * lambda[j] * *c;
                *c -= alpha * (lambda[i] + lambda[j]) * *c;
                *c += alpha * alpha * (q / batch + (1.0 - 1.0 / batch) * hch);
            }
            m.iter_mut().zip(lambda).for_each(|(m, lambda)| *m -= alpha * lambda * *m);
            gaps.push(self.gap(&c));
        }
        Some(gaps)
    }

    /// tr(HC)/2.
    fn gap(&self, c: &[f64]) -> f64 {
        let lambda = &self.eigenbasis.eigenvalues;
        0.5 * (0..lambda.len()).map(|i| lambda[i] * c[moments::diagonal(i)]).sum::<f64>()
    }

    /// The fixed step below which the expected gap stays bounded (Défossez and Bach, 2015): 1 over
    /// the largest eigenvalue of D⁻¹T, where D(C) = HC + CH and T(C) is what α² multiplies in
    /// [`Expectation::exact_gaps`], without the residuals. `None` if the power method has not settled
    /// within `rounds`.
    pub fn largest_stable_step(&self, batch: usize, rounds: u64) -> Option<f64> {
        let lambda = &self.eigenbasis.eigenvalues;
        let width = lambda.len();
        let share = 1.0 / batch as f64;
        let d = Vec::from_iter(pairs(width).map(|(i, j)| lambda[i] + lambda[j]));
        let mut c = Vec::from_iter(pairs(width).map(|(i, j)| f64::from(i == j)));
        let mut last = 0.0;
        for _ in 0..rounds {
            let noiseless = [c.clone(), vec![0.0; width + 1]].concat();
            let mut t = self.moments.of_gradient(&self.eigenbasis, &noiseless);
            for (((i, j), t), c) in pairs(width).zip(&mut t).zip(&c) {
                *t = share * *t + (1.0 - share) * lambda[i] * lambda[j] * c;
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

    /// The mean gap of `runs` runs of `descent`, after each of the rising numbers of steps in `kept`.
    /// It is not finite from where a run was given up as diverged.
    pub fn mean_gaps(&self, descent: &Descent, runs: u64, kept: &[usize]) -> Result<Vec<Estimate>> {
        let (problem, beta) = &self.original;
        Estimate::of_runs(descent, runs, kept, &|descent| {
            // Other rules, such as Adam, depend on the axes or on the origin.
            if descent.is_plain() {
                let gap = |e: ArrayView1<f64>| self.eigenbasis.gap(eigenbasis::slice(e));
                gaps_of_run(descent, &self.eigenbasis, &self.start, gap, kept)
            } else {
                gaps_of_run(descent, problem, beta, |beta| problem.gap(beta), kept)
            }
        })
    }
}

fn gaps_of_run(
    descent: &Descent,
    objective: &impl FiniteSum,
    start: &[f64],
    gap: impl Fn(ArrayView1<f64>) -> f64,
    kept: &[usize],
) -> Result<Vec<f64>> {
    let mut gaps = Vec::from_iter((kept.first() == Some(&0)).then(|| gap(start.into())));
    let observer = |step: &Step<f64>| {
        if kept.get(gaps.len()) == Some(&(step.k as usize)) {
            gaps.push(gap(step.point));
        }
        ControlFlow::Continue(())
    };
    descent.minimize_observed(objective, Array1::from(start.to_vec()), observer)?;
    gaps.resize(kept.len(), f64::INFINITY);
    Ok(gaps)
}
