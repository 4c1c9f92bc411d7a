//! The line search of the methods that choose a direction.

use super::Iteration;
use crate::algebra::{add_scaled, dot, vectorised};
use crate::{Real, StopReason};

/// Wolfe's c₁ and c₂.
const SUFFICIENT_FALL: f64 = 1e-4;
const FLATTER: f64 = 0.9;
const MOST_TRIALS: usize = 200;

impl<T: Real> Iteration<'_, T> {
    /// Sets x ← x − tp for a t that meets Wolfe's conditions, found by doubling or halving α:
    ///
    /// ```text
    /// F(x − tp) ≤ F(x) − c₁t·g·p    and    ∇F(x − tp)·p ≤ c₂·g·p
    /// ```
    ///
    /// It ends the run if no step along `p` can be told to be better.
    pub fn search(&mut self, p: &[T]) {
        let problem = self.problem();
        let along = |g: &[T]| {
            vectorised(
                p.len(),
                #[inline(always)]
                || dot(g, p).widen(),
            )
        };
        let promise = along(self.g);
        let rounding = 100.0 * T::epsilon().widen() * self.loss().abs();
        if promise <= 100.0 * T::epsilon().widen() * rounding {
            return self.state.stop(StopReason::Converged);
        }
        let (mut short, mut long, mut t) = (0.0, f64::INFINITY, self.step_size);
        let mut trial = self.x.to_vec();
        let mut gradient = self.x.to_vec();
        for left in (0..MOST_TRIALS).rev() {
            trial.copy_from_slice(self.x);
            add_scaled(&mut trial, T::of(-t), p);
            let value = problem.full_gradient(&trial, &mut gradient);
            let (fall, slope) = (self.loss() - value.widen(), along(&gradient));
            // Near the minimum a fall is lost in rounding, but the slope still tells of it.
            let has_fallen = fall >= SUFFICIENT_FALL * t * promise
                || (fall.abs() <= rounding && slope >= (2.0 * SUFFICIENT_FALL - 1.0) * promise);
            if !(has_fallen && slope.is_finite()) {
                long = t;
            } else if trial == self.x && long.is_finite() {
                break;
            } else if slope > FLATTER * promise && left > 0 && long - t > 1e-3 * t {
                short = t;
            } else {
                self.x.copy_from_slice(&trial);
                problem.found.replace(Some((value, gradient)));
                return;
            }
            t = if long.is_finite() { (short + long) / 2.0 } else { 2.0 * t };
        }
        let is_tiny = dot(p, p) <= T::epsilon() * dot(self.x, self.x) || promise <= rounding;
        self.state.stop(if is_tiny { StopReason::Converged } else { StopReason::Stalled });
    }
}
