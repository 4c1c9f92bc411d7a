//! [`Descent`]'s shuffled one-row steps, fused so that no gradient is stored.

use std::ops::ControlFlow;

use sgd_core::{Descent, FiniteSum, Sampling, StopReason};

use crate::objective::Penalized;
use crate::vector::{add_scaled, dot, vectorized};

/// Looking up a page stalls the CPU, but the lookups of a burst overlap.
const BURST: usize = 32;

/// Runs `descent` from `theta`, and shows `observer` each epoch's mean loss. Returns the average
/// iterate, or `None` if the run blows up.
pub(crate) fn minimize(
    objective: &Penalized,
    descent: &Descent,
    mut theta: Vec<f64>,
    mut observer: impl FnMut(f64) -> ControlFlow<()>,
) -> Option<(Vec<f64>, StopReason)> {
    let Penalized { rows, y, offset, loss, l2 } = *objective;
    let (width, free, x) = (rows.width(), usize::from(rows.design.intercept), rows.design.x);
    let (mut z, mut scores, mut sum) =
        (vec![0.0; width], vec![0.0; objective.scores()], vec![0.0; theta.len()]);
    let (mut k, average_from, mut stop) =
        (0, descent.average_from.unwrap_or(u64::MAX), StopReason::Budget);
    // Far above what stable steps reach, from a sample of the losses at the start.
    let sample = (0..y.rows()).step_by(y.rows().div_ceil(1000));
    let ceiling = 1e6
        * sample.fold(1.0, |sum, row| {
            sum + loss.differentiate(y.value(row) - offset, &mut vec![0.0; scores.len()])
        });

    for epoch in 0..descent.steps / objective.terms() as u64 {
        let (order, mut total) =
            (Sampling::epoch_order(descent.seed, epoch, objective.terms()), 0.0);
        vectorized!(for (place, &row) in order.iter().enumerate() {
            if place % BURST == 0 {
                for &later in order.iter().skip(place + BURST).take(BURST) {
                    x.prefetch_start(later);
                    y.prefetch(later);
                }
            }
            x.prefetch(order[(place + 4).min(order.len() - 1)]);
            k += 1;
            let alpha = descent.schedule.step_size(k, descent.steps);
            rows.fill(row, &mut z);
            for (class, score) in scores.iter_mut().enumerate() {
                *score = dot(&z, &theta[class * width..]);
            }
            total += loss.differentiate(y.value(row) - offset, &mut scores);
            for (class, slope) in scores.iter().enumerate() {
                let theta = &mut theta[class * width..][..width];
                if l2 > 0.0 {
                    total += 0.5 * l2 * dot(&theta[free..], &theta[free..]);
                    theta[free..].iter_mut().for_each(|theta| *theta *= 1.0 - alpha * l2);
                }
                add_scaled(theta, -alpha * slope, &z);
            }
            if k >= average_from {
                add_scaled(&mut sum, 1.0, &theta);
            }
        });
        let mean = total / order.len() as f64;
        if mean.is_nan() || mean > ceiling {
            return None;
        }
        if observer(mean).is_break() {
            stop = StopReason::Interrupted;
            break;
        }
    }
    if k >= average_from {
        theta = sum.iter().map(|sum| sum / (k - average_from + 1) as f64).collect();
    }
    theta.iter().all(|theta| theta.is_finite()).then_some((theta, stop))
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2};
    use sgd_core::{Loss, Schedule, Seed};

    use super::*;
    use crate::design::Design;
    use crate::objective::Standardized;

    #[test]
    fn it_takes_the_steps_of_the_plain_loop() {
        let x =
            Array2::from_shape_vec((70, 11), Seed::new(1).normals().take(770).collect()).unwrap();
        let (values, labels) =
            (x.column(0).mapv(f64::sin), Array1::from_shape_fn(70, |row| row as u32 % 3));
        let design = Design::new((&x).into(), 1, true).unwrap();
        let rows = Standardized::new(&design, &[]);
        for (y, loss, l2) in
            [((&values).into(), Loss::Squared, 0.0), ((&labels).into(), Loss::Multinomial, 0.3)]
        {
            let objective = Penalized { rows: &rows, y, offset: 0.0, loss, l2 };
            let descent = Descent::new(Schedule::cosine(0.02), 210)
                .with_sampling(Sampling::Shuffled(1))
                .with_average_from(100);
            let plain =
                descent.minimize(&objective, Array1::zeros(objective.dimension())).unwrap().point;
            let (fused, _) = minimize(&objective, &descent, vec![0.0; plain.len()], |_| {
                ControlFlow::Continue(())
            })
            .unwrap();
            assert!(
                plain.iter().zip(fused).all(|(plain, fused)| (plain - fused).abs() < 1e-13),
                "{loss:?}"
            );
        }
    }
}
