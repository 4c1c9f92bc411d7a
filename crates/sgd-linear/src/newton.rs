//! Newton's method for logistic, multinomial and Poisson regression, as in R's `glm`.

use nalgebra::{DMatrix, DVector};
use ndarray::{aview_mut1, aview1};
use sgd_core::{FiniteSum, History, Loss, Observer, Progress, StopReason};

use crate::objective::{Penalized, Run};
use crate::vector::{Rows, add_scaled, dot, in_segments, vectorized};

/// A step costs rows × coefficients², so with more than these, gradient descent is quicker.
pub(crate) const MOST_COEFFICIENTS: usize = 1024;
/// Stop once a full step promises to lower the mean loss by less than this.
const TOLERANCE: f64 = 1e-13;
/// Softmax has one score too many, and separated classes have no curvature; this makes H invertible.
const DAMPING: f64 = 1e-11;

/// θ ← θ − αH⁻¹g, halving α from 1 until the loss falls enough.
pub(crate) fn minimize(objective: &Penalized, steps: usize, observer: Observer) -> Run {
    let mut theta = objective.start();
    let mut next_step = None;
    // The loss of large counts has rounding errors in proportion to them.
    let scale = if objective.loss == Loss::Poisson { mean_target(objective) } else { 1.0 };
    let mut g = DVector::zeros(theta.len());
    let mut history = History::new(objective.terms());
    for round in 1..=steps {
        let loss = objective.gradient(aview1(&theta), aview_mut1(g.as_mut_slice()));
        let direction = match hessian(objective, &theta).cholesky() {
            Some(factor) => factor.solve(&g),
            None => g.clone(),
        };
        let direction = direction.as_slice();
        let promised = dot(g.as_slice(), direction);
        if promised <= TOLERANCE * scale.max(1.0) {
            add_scaled(&mut theta, -1.0, direction);
            next_step = Some(direction.to_vec());
            history.stop = StopReason::Converged;
            break;
        }
        let Some((better, value)) = backtrack(objective, &theta, direction, loss, promised) else {
            history.stop = StopReason::Stalled;
            break;
        };
        theta = better;
        history.curve.push(Progress::new(round, steps, value, None));
        if observer(&history.curve[round - 1]).is_break() {
            history.stop = StopReason::Interrupted;
            break;
        }
    }
    Run { theta, history, step_size: 1.0, next_step }
}

fn mean_target(f: &Penalized) -> f64 {
    (0..f.terms()).map(|row| f.weight(row) * f.target(row)).sum::<f64>() / f.terms() as f64
}

/// The first of the halved steps that keeps enough of the `promised` fall, and its loss.
fn backtrack(
    f: &Penalized,
    theta: &[f64],
    step: &[f64],
    loss: f64,
    promised: f64,
) -> Option<(Vec<f64>, f64)> {
    (0..40).map(|halvings| 0.5_f64.powi(halvings)).find_map(|alpha| {
        let mut trial = theta.to_vec();
        add_scaled(&mut trial, -alpha, step);
        let value = f.value(aview1(&trial));
        (value <= loss - 1e-4 * alpha * promised).then_some((trial, value))
    })
}

/// The lower triangle of the sum over `rows` of (the loss's hessian in the scores) ⊗ zzᵀ.
fn sum_hessians(objective: &Penalized, theta: &[f64], rows: Rows) -> Vec<f64> {
    let loss = objective.loss;
    let width = objective.rows.width();
    let scores = objective.scores();
    let mut sums = vec![0.0; theta.len() * theta.len()];
    let mut z = vec![0.0; width];
    let mut prediction = vec![0.0; loss.outputs(scores)];
    vectorized!(for row in rows {
        objective.score(row, theta, &mut z, &mut prediction[..scores]);
        loss.link(&mut prediction);
        let y = objective.target(row);
        let weight = objective.weight(row);
        for (index, column) in sums.chunks_exact_mut(theta.len()).enumerate() {
            let k = index / width;
            let term = index % width;
            let hessian = |l| weight * loss.hessian(y, &prediction, k, l);
            add_scaled(&mut column[index..], hessian(k) * z[term], &z[term..]);
            for l in k + 1..scores {
                add_scaled(&mut column[l * width..], hessian(l) * z[term], &z);
            }
        }
    });
    sums
}

/// The lower triangle of the objective's hessian, with damping.
fn hessian(objective: &Penalized, theta: &[f64]) -> DMatrix<f64> {
    let mut hessian = DMatrix::zeros(theta.len(), theta.len());
    for part in in_segments(objective.terms(), 2048, |rows| sum_hessians(objective, theta, rows)) {
        add_scaled(hessian.as_mut_slice(), 1.0 / objective.terms() as f64, &part);
    }
    for index in 0..theta.len() {
        let is_free = objective.rows.design.intercept && index % objective.rows.width() == 0;
        hessian[(index, index)] += DAMPING + if is_free { 0.0 } else { objective.l2 };
    }
    hessian
}
