//! [`Descent`]'s shuffled one-row steps, fused so that no gradient is stored.

use ndarray::{aview_mut1, aview1};
use sgd_core::{Average, Descent, Divergence, FiniteSum, Sampling, StopReason};
use sgd_learn::{History, Observer, Progress};
use sgd_support::cancel;

use crate::objective::{Minimized, Penalized};
use crate::vector::{add_scaled, vectorized, weighted_squares};

/// Looking up a page stalls the CPU, but the lookups of a burst overlap.
const BURST: usize = 32;

/// Runs `descent` from `start`, and shows `observer` the loss of its result so far after each epoch.
/// Returns the average iterate, or `None` if the run is hopeless.
pub(crate) fn minimize(
    objective: &Penalized,
    descent: &Descent,
    start: &[f64],
    observer: Observer,
) -> Option<Minimized> {
    let rows = objective.terms();
    let epochs = (descent.steps / rows as u64) as usize;
    let mut unused = start.to_vec();
    let sample = (0..rows).step_by(rows.div_ceil(1000));
    let first_losses =
        sample.map(|row| objective.add_term(row, start.into(), aview_mut1(&mut unused)));
    let divergence = Divergence::from_start(first_losses.sum());
    let mut iterates = Iterates { theta: start.to_vec(), sum: vec![0.0; start.len()], summed: 0 };
    let mut history = History::new(rows);
    for epoch in 0..epochs {
        let total = iterates.run_epoch(objective, descent, epoch as u64);
        // The total, since a mean would hide one hopeless step among many rows.
        if divergence.is_hopeless(total) {
            return None;
        }
        let loss = objective.value(aview1(&iterates.result()));
        history.curve.push(Progress::new(epoch + 1, epochs, loss, None));
        if observer(&history.curve[epoch]).is_break() {
            history.stop = StopReason::Interrupted;
            break;
        }
    }
    let theta = iterates.result();
    let is_finite = theta.iter().all(|theta| theta.is_finite());
    is_finite.then(|| Minimized {
        step_size: Some(descent.schedule.peak()),
        ..Minimized::new(theta, history)
    })
}

struct Iterates {
    theta: Vec<f64>,
    /// Of the iterates to be averaged, of which there are `summed`.
    sum: Vec<f64>,
    summed: u64,
}

impl Iterates {
    /// The average, or until that begins the last iterate.
    fn result(&self) -> Vec<f64> {
        let mut average = Average::new(self.theta.len());
        average.add_sum(self.summed, &self.sum);
        average.or(&self.theta).to_vec()
    }

    /// Takes a step for each row, and returns the total of their losses.
    fn run_epoch(&mut self, objective: &Penalized, descent: &Descent, epoch: u64) -> f64 {
        let Penalized { rows, l2, .. } = *objective;
        let width = rows.width();
        let order = Sampling::epoch_order(descent.seed, epoch, objective.terms());
        let mut z = vec![0.0; width];
        let mut scores = vec![0.0; objective.scores()];
        let mut total = 0.0;
        vectorized!(for (place, &row) in order.iter().enumerate() {
            if place % 1024 == 0 {
                cancel::check();
            }
            prefetch(objective, &order[place..], place % BURST == 0);
            let k = epoch * order.len() as u64 + place as u64 + 1;
            let alpha = descent.schedule.step_size(k, descent.steps);
            objective.score(row, &self.theta, &mut z, &mut scores);
            total += objective.differentiate(row, &mut scores);
            for (class, gradient) in scores.iter().enumerate() {
                let theta = &mut self.theta[class * width..][..width];
                if l2 > 0.0 {
                    total += 0.5 * l2 * weighted_squares(&rows.shrinkage, theta);
                    for (theta, shrinkage) in theta.iter_mut().zip(&rows.shrinkage) {
                        *theta *= 1.0 - alpha * l2 * shrinkage;
                    }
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
            objective.examples.y().prefetch(later);
        }
    }
    x.prefetch(coming[4.min(coming.len() - 1)]);
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow::Continue;

    use ndarray::{Array1, Array2};
    use sgd_core::{Schedule, Seed};
    use sgd_learn::{Examples, Loss};

    use super::*;
    use crate::basis::Basis;
    use crate::design::Design;

    #[test]
    fn it_takes_the_steps_of_the_plain_loop() {
        let x =
            Array2::from_shape_vec((70, 11), Seed::new(1).normals().take(770).collect()).unwrap();
        let values = x.column(0).mapv(f64::sin);
        let labels = Array1::from_shape_fn(70, |row| row as u32 % 3);
        let weights = Vec::from_iter((0..70).map(|row| f64::from(1 + row % 4)));
        for (examples, loss, l2) in [
            (Examples::new(&x, &values).unwrap(), Loss::Squared, 0.0),
            (
                Examples::new(&x, &labels).unwrap().with_weights(&weights).unwrap(),
                Loss::Multinomial,
                0.3,
            ),
        ] {
            let design = Design::new(&examples, 1, true).unwrap();
            let rows = Basis::standardized(&design, l2 > 0.0);
            let objective =
                Penalized { rows: &rows, examples: &examples, centre: 0.0, spread: 1.0, loss, l2 };
            let descent = Descent::new(Schedule::cosine(0.02), 210)
                .with_sampling(Sampling::Shuffled(1))
                .with_average_from(100);
            let start = vec![0.0; objective.dimension()];
            let fused = minimize(&objective, &descent, &start, &mut |_| Continue(())).unwrap();
            let plain = descent.minimize(&objective, start.into()).unwrap();
            let errors = plain.point - Array1::from(fused.theta);
            assert!(errors.iter().all(|error| error.abs() < 1e-13), "{loss:?}");
        }
    }
}
