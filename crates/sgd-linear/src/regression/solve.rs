//! The minimum to the last digits, by the proximal form of Newton's method.

use ndarray::{Array1, Array2};
use sgd_core::algebra::soft_threshold;
use sgd_core::{Error, FiniteSum, Name, Result};
use sgd_support::cancel;

use super::Regression;
use crate::hessian::damped_factor;

const MOST_STEPS: usize = 100;
const MOST_SWEEPS: usize = 2000;

/// Minimises the quadratic model at β with the penalty, and moves as far towards that as pays.
pub(super) fn minimize(f: &Regression) -> Result<Vec<f64>> {
    let size = f.dimension();
    let l1 = Array1::from_shape_fn(size, |j| f.l1.get(j).copied().unwrap_or(0.0));
    let [mut beta, mut g] = [(); 2].map(|()| Array1::zeros(size));
    let mut last_promise = f64::INFINITY;
    for _ in 0..MOST_STEPS {
        let value = f.gradient(beta.view(), g.view_mut()) + l1.dot(&beta.abs());
        let model =
            Model { hessian: f.hessian(beta.view()), l1: &l1, z: beta.clone(), slope: g.clone() };
        let target = model.minimum();
        let step = &target - &beta;
        let promise = -g.dot(&step) - l1.dot(&(target.abs() - beta.abs()));
        let rounding = 1e-13 * value;
        if promise <= rounding && (promise <= 0.0 || promise > 0.5 * last_promise) {
            return Ok(target.to_vec());
        }
        last_promise = promise;
        let trials = (0..60).map(|halvings| 0.5_f64.powi(halvings)).map(|t| (t, &beta + &step * t));
        let pays = |(t, trial): &(f64, Array1<f64>)| {
            f.value(trial.view()) + l1.dot(&trial.abs()) <= value + rounding - 1e-4 * t * promise
        };
        let Some((_, next)) = trials.into_iter().find(pays) else { break };
        beta = next;
    }
    let expected = "larger, since no minimum could be found with it";
    Err(Error::setting(Name::option("the L2 penalty", "l2"), f.l2, expected))
}

/// A quadratic with an L1 penalty, and a point z at which the quadratic has this slope.
struct Model<'a> {
    hessian: Array2<f64>,
    l1: &'a Array1<f64>,
    z: Array1<f64>,
    slope: Array1<f64>,
}

impl Model<'_> {
    /// Coordinate descent finds which coordinates are 0, and a linear system then gives the others.
    fn minimum(mut self) -> Array1<f64> {
        for _ in 0..MOST_SWEEPS {
            cancel::check();
            self.sweep();
            while !self.solve_for_these_signs() {}
            let rests =
                |j: usize| self.is_free(j) || self.slope[j].abs() <= self.l1[j] * (1.0 + 1e-12);
            if (0..self.z.len()).all(rests) {
                break;
            }
        }
        self.z
    }

    fn is_free(&self, j: usize) -> bool {
        self.z[j] != 0.0 || self.l1[j] == 0.0
    }

    fn set(&mut self, j: usize, value: f64) {
        self.slope.scaled_add(value - self.z[j], &self.hessian.row(j));
        self.z[j] = value;
    }

    fn sweep(&mut self) {
        for j in 0..self.z.len() {
            let curvature = self.hessian[[j, j]];
            if self.l1[j] > 0.0 && curvature > 0.0 {
                let moved = self.z[j] - self.slope[j] / curvature;
                self.set(j, soft_threshold(moved, self.l1[j] / curvature));
            }
        }
    }

    /// Moves the free coordinates to their best, and says so, or until the first of them reaches 0.
    fn solve_for_these_signs(&mut self) -> bool {
        let free = Vec::from_iter((0..self.z.len()).filter(|&j| self.is_free(j)));
        let row = |(place, &i): (usize, &usize)| {
            free[..=place].iter().map(|&j| self.hessian[[i, j]]).collect()
        };
        let Some(factor) = damped_factor(&free.iter().enumerate().map(row).collect()) else {
            return true;
        };
        let slopes = free.iter().map(|&j| self.slope[j] + self.l1[j].copysign(self.z[j]));
        let step = factor.solve(&Vec::from_iter(slopes));
        let crossings = free.iter().zip(&step).map(|(&j, step)| (self.z[j] / step, j));
        let first = crossings
            .filter(|&(share, j)| self.l1[j] > 0.0 && share > 0.0 && share < 1.0)
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let (share, stopped) = first.unwrap_or((1.0, usize::MAX));
        for (&j, step) in free.iter().zip(step) {
            self.set(j, if j == stopped { 0.0 } else { self.z[j] - share * step });
        }
        first.is_none()
    }
}
