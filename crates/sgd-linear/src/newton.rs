//! Newton's method for logistic and multinomial regression, as in R's `glm`.

use nalgebra::{DMatrix, DVector};
use ndarray::{Array1, aview1};
use sgd_core::{FiniteSum, History, Loss, Observer, Progress, StopReason};

use crate::objective::Penalized;
use crate::vector::{add_scaled, dot, in_segments, vectorized};

/// A step costs rows × coefficients², so with more than these, gradient descent is quicker.
pub(crate) const MOST_COEFFICIENTS: usize = 1024;
/// Stop once a full step promises to lower the mean loss by less than this.
const TOLERANCE: f64 = 1e-13;
/// Softmax has one score too many, and separated classes have no curvature; this makes H invertible.
const DAMPING: f64 = 1e-11;

/// θ ← θ − αH⁻¹g, halving α from 1 until the loss falls enough.
pub(crate) fn minimize(
    objective: &Penalized,
    steps: usize,
    observer: Observer,
) -> (Vec<f64>, History) {
    let (mut theta, mut g) =
        (vec![0.0; objective.dimension()], Array1::zeros(objective.dimension()));
    let mut history = History::new(objective.terms());
    for round in 1..=steps {
        let loss = objective.gradient(aview1(&theta), g.view_mut());
        let g = DVector::from_vec(g.to_vec());
        let direction =
            hessian(objective, &theta).cholesky().map_or(g.clone(), |factor| factor.solve(&g));
        let promised = dot(g.as_slice(), direction.as_slice());
        if promised <= TOLERANCE {
            add_scaled(&mut theta, -1.0, direction.as_slice());
            history.stop = StopReason::Converged;
            break;
        }
        let mut trials = (0..40).map(|halvings| 0.5_f64.powi(halvings)).filter_map(|alpha| {
            let mut trial = theta.clone();
            add_scaled(&mut trial, -alpha, direction.as_slice());
            let value = objective.value(aview1(&trial));
            (value <= loss - 1e-4 * alpha * promised).then_some((trial, value))
        });
        let Some((better, value)) = trials.next() else {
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
    (theta, history)
}

/// The lower triangle of the mean of (diag(p) − ppᵀ) ⊗ zzᵀ, plus the penalty's.
fn hessian(objective: &Penalized, theta: &[f64]) -> DMatrix<f64> {
    let (width, scores, size) = (objective.rows.width(), objective.scores(), theta.len());
    let parts = in_segments(objective.terms(), 2048, |rows| {
        let (mut sums, mut z) = (vec![0.0; size * size], vec![0.0; width]);
        let mut all = vec![0.0; scores + usize::from(objective.loss == Loss::Logistic)];
        vectorized!(for row in rows {
            objective.rows.fill(row, &mut z);
            all.iter_mut()
                .zip(theta.chunks(width))
                .for_each(|(score, theta)| *score = dot(&z, theta));
            objective.loss.link(&mut all);
            let p = &all[all.len() - scores..];
            for (index, column) in sums.chunks_exact_mut(size).enumerate() {
                let (k, term) = (index / width, index % width);
                add_scaled(&mut column[index..], p[k] * (1.0 - p[k]) * z[term], &z[term..]);
                (k + 1..scores)
                    .for_each(|l| add_scaled(&mut column[l * width..], -p[k] * p[l] * z[term], &z));
            }
        });
        sums
    });
    let mut hessian = DMatrix::zeros(size, size);
    parts
        .iter()
        .for_each(|part| add_scaled(hessian.as_mut_slice(), 1.0 / objective.terms() as f64, part));
    for index in 0..size {
        let is_free = objective.rows.design.intercept && index % width == 0;
        hessian[(index, index)] += DAMPING + if is_free { 0.0 } else { objective.l2 };
    }
    hessian
}
