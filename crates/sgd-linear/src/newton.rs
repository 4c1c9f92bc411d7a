//! Newton's method for a smooth loss, as in R's `glm`.

use ndarray::{aview_mut1, aview1};
use sgd_core::{FiniteSum, StopReason};
use sgd_learn::{History, Link, Observer, Progress};

use crate::conjugate;
use crate::hessian::hessian;
use crate::objective::{Minimized, Penalized};
use crate::vector::{add_scaled, dot};

/// A hessian costs rows × coefficients², so with more than these in a score, descent is quicker.
pub(crate) const MOST_COEFFICIENTS: usize = 1024;
/// With more coefficients in all their scores, classes get their step from conjugate gradients.
const MOST_FACTORED: usize = 256;
const MOST_STEPS: usize = 100;
/// Stop once a full step promises to lower the mean loss by less than this. The promise, gᵀH⁻¹g,
/// is the same in any basis.
const TOLERANCE: f64 = 1e-13;

/// θ ← θ − αH⁻¹g, halving α from 1 until the loss falls enough.
pub(crate) fn minimize(f: &Penalized, steps: Option<usize>, observer: Observer) -> Minimized {
    let steps = steps.unwrap_or(MOST_STEPS);
    let mut run = Minimized::new(f.start(), History::new(f.terms()));
    let rounding = TOLERANCE * scale(f);
    // Small counts must be fitted as well as the large ones beside them.
    let goal = if f.loss.has_link() { rounding.min(TOLERANCE) } else { rounding };
    let mut g = run.theta.clone();
    let mut last_promise = f64::INFINITY;
    for round in 1..=steps {
        let loss = f.gradient(aview1(&run.theta), aview_mut1(&mut g));
        let Some(step) = newton_step(f, &run.theta, &g) else {
            return run.ending(StopReason::Unconverged);
        };
        let promise = dot(&g, &step);
        let value = backtrack(f, &mut run.theta, &step, loss + rounding, promise);
        if promise <= goal || (promise <= rounding && promise > 0.5 * last_promise) {
            run.next_step = Some(step);
            return run.ending(StopReason::Converged);
        }
        let Some(value) = value else { return run.ending(StopReason::Unconverged) };
        last_promise = promise;
        if run.report(Progress::new(round, steps, value, None), observer).is_break() {
            return run.ending(StopReason::Interrupted);
        }
    }
    run
}

/// What the loss's rounding errors are in proportion to.
fn scale(f: &Penalized) -> f64 {
    match f.loss.link() {
        Link::Log => f.loss.size_at(f.mean(|row| f.target(row))),
        Link::Logit => f.mean(|row| f.target(row)),
        Link::Identity => f.mean(|row| f.target(row).powi(2)),
        _ => 1.0,
    }
}

/// H⁻¹g.
fn newton_step(f: &Penalized, theta: &[f64], g: &[f64]) -> Option<Vec<f64>> {
    let outputs = f.loss.outputs(f.scores());
    let predictions = f.predictions(theta);
    if f.scores() > 2 && f.dimension() > MOST_FACTORED {
        return conjugate::newton_step(f, &predictions, g);
    }
    let curvature = |row, k, l| f.loss.hessian(f.target(row), &predictions[row * outputs..], k, l);
    let mut step = hessian(f, &curvature)?.solve(g);
    if f.scores() > 1 {
        conjugate::centre(f, &mut step);
    }
    Some(step)
}

/// Takes the first of the halved steps that keeps enough of the `promise`, and returns its loss.
fn backtrack(
    f: &Penalized,
    theta: &mut Vec<f64>,
    step: &[f64],
    ceiling: f64,
    promise: f64,
) -> Option<f64> {
    for alpha in (0..60).map(|halvings| 0.5_f64.powi(halvings)) {
        let mut trial = theta.clone();
        add_scaled(&mut trial, -alpha, step);
        let value = f.value(aview1(&trial));
        if value <= ceiling - 1e-4 * alpha * promise {
            *theta = trial;
            return Some(value);
        }
    }
    None
}
