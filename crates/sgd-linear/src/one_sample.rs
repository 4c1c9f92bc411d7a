//! [`Descent`]'s shuffled one-row steps, fused so that no gradient is stored.

use ndarray::aview1;
use sgd_core::{
    Average, Descent, Divergence, FiniteSum, History, Observer, Progress, Sampling, StopReason,
};

use crate::objective::{Penalized, Run};
use crate::vector::{add_scaled, dot, vectorized};

/// Looking up a page stalls the CPU, but the lookups of a burst overlap.
const BURST: usize = 32;

/// Runs `descent` from `start`, and shows `observer` each epoch's mean loss. Returns the average
/// iterate, or `None` if the run diverges.
pub(crate) fn minimize(
    objective: &Penalized,
    descent: &Descent,
    start: &[f64],
    observer: Observer,
) -> Option<Run> {
    let rows = objective.terms();
    let epochs = (descent.steps / rows as u64) as usize;
    let first_loss = first_loss(objective, start);
    let divergence = Divergence::from_start(first_loss);
    let mut iterates = Iterates { theta: start.to_vec(), sum: vec![0.0; start.len()], summed: 0 };
    let mut history = History::new(rows);
    for epoch in 0..epochs {
        let total = iterates.run_epoch(objective, descent, epoch as u64);
        // The total, since a mean would hide one hopeless step among many rows.
        if divergence.is_hopeless(total) {
            return None;
        }
        history.curve.push(Progress::new(epoch + 1, epochs, total / rows as f64, None));
        if observer(&history.curve[epoch]).is_break() {
            history.stop = StopReason::Interrupted;
            break;
        }
    }
    let mut average = Average::new(start.len());
    average.add_sum(iterates.summed, &iterates.sum);
    let theta = average.or(&iterates.theta);
    // The bound spares a sound run a pass over the rows.
    let diverged = history.stop != StopReason::Interrupted
        && divergence.has_diverged(loss_bound(objective, start, first_loss, theta))
        && divergence.has_diverged(objective.value(aview1(theta)));
    let run = Run { theta: theta.to_vec(), history, step_size: descent.schedule.peak() };
    (!diverged && theta.iter().all(|theta| theta.is_finite())).then_some(run)
}

/// F(`start`). Most runs start at 0, where no feature need be read.
fn first_loss(objective: &Penalized, start: &[f64]) -> f64 {
    if start.iter().any(|&theta| theta != 0.0) {
        return objective.value(aview1(start));
    }
    let mut scores = vec![0.0; objective.scores()];
    let losses = (0..objective.terms()).map(|row| {
        scores.fill(0.0);
        objective.loss.differentiate(objective.target(row), &mut scores)
    });
    losses.sum::<f64>() / objective.terms() as f64
}

/// At least F(`theta`), for losses that grow no faster than a square. The terms are standardised,
/// so the root mean square of the scores' change is at most ‖θ − `start`‖₁.
fn loss_bound(objective: &Penalized, start: &[f64], first_loss: f64, theta: &[f64]) -> f64 {
    let distance: f64 = theta.iter().zip(start).map(|(theta, start)| (theta - start).abs()).sum();
    2.0 * first_loss + 1.0 + (1.0 + objective.l2) * distance * distance
}

struct Iterates {
    theta: Vec<f64>,
    /// Of the iterates to be averaged, of which there are `summed`.
    sum: Vec<f64>,
    summed: u64,
}

impl Iterates {
    /// Takes a step for each row, and returns the total of their losses.
    fn run_epoch(&mut self, objective: &Penalized, descent: &Descent, epoch: u64) -> f64 {
        let Penalized { rows, loss, l2, .. } = *objective;
        let width = rows.width();
        let free = usize::from(rows.design.intercept);
        let order = Sampling::epoch_order(descent.seed, epoch, objective.terms());
        let mut z = vec![0.0; width];
        let mut scores = vec![0.0; objective.scores()];
        let mut total = 0.0;
        vectorized!(for (place, &row) in order.iter().enumerate() {
            prefetch(objective, &order[place..], place % BURST == 0);
            let k = epoch * order.len() as u64 + place as u64 + 1;
            let alpha = descent.schedule.step_size(k, descent.steps);
            rows.score(row, &self.theta, &mut z, &mut scores);
            total += loss.differentiate(objective.target(row), &mut scores);
            for (class, gradient) in scores.iter().enumerate() {
                let theta = &mut self.theta[class * width..][..width];
                if l2 > 0.0 {
                    total += 0.5 * l2 * dot(&theta[free..], &theta[free..]);
                    theta[free..].iter_mut().for_each(|theta| *theta *= 1.0 - alpha * l2);
                }
                add_scaled(theta, -alpha * gradient, &z);
            }
            if descent.average_from.is_some_and(|first| k >= first) {
                add_scaled(&mut self.sum, 1.0, &self.theta);
                self.summed += 1;
            }
        });
        total
    }
}

/// Fetches a row that is a few steps off, and in a `burst` looks up the pages of many later ones.
#[inline(always)]
fn prefetch(objective: &Penalized, coming: &[usize], burst: bool) {
    let x = &objective.rows.design.x;
    if burst {
        for &later in coming.iter().skip(BURST).take(BURST) {
            x.prefetch_start(later);
            objective.y.prefetch(later);
        }
    }
    x.prefetch(coming[4.min(coming.len() - 1)]);
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow::Continue;

    use ndarray::{Array1, Array2};
    use sgd_core::{Loss, Schedule, Seed};

    use super::*;
    use crate::design::Design;
    use crate::objective::Standardized;

    #[test]
    fn it_takes_the_steps_of_the_plain_loop_and_rejects_what_that_rejects() {
        let x =
            Array2::from_shape_vec((70, 11), Seed::new(1).normals().take(770).collect()).unwrap();
        let values = x.column(0).mapv(f64::sin);
        let labels = Array1::from_shape_fn(70, |row| row as u32 % 3);
        let design = Design::new((&x).into(), 1, true).unwrap();
        let rows = Standardized::new(&design, &[]);
        // The third run ends far up, though it is never hopeless.
        for (y, loss, l2, alpha, diverges) in [
            ((&values).into(), Loss::Squared, 0.0, 0.02, false),
            ((&labels).into(), Loss::Multinomial, 0.3, 0.02, false),
            ((&values).into(), Loss::Absolute, 0.0, 1e5, true),
            ((&values).into(), Loss::Squared, 0.0, 1.0, true),
        ] {
            let objective = Penalized { rows: &rows, y, offset: 0.0, loss, l2 };
            let descent = Descent::new(Schedule::cosine(alpha), 210)
                .with_sampling(Sampling::Shuffled(1))
                .with_average_from(100);
            let start = vec![0.0; objective.dimension()];
            let fused = minimize(&objective, &descent, &start, &mut |_| Continue(()));
            let plain = descent.minimize(&objective, start.into()).unwrap();
            assert_eq!([fused.is_none(), plain.stop == StopReason::Diverged], [diverges; 2]);
            if let Some(Run { theta, .. }) = fused {
                assert!((plain.point - aview1(&theta)).iter().all(|error| error.abs() < 1e-13));
            }
        }
    }
}
