//! Any measure of the iterates, averaged over runs.

use std::ops::ControlFlow;

use ndarray::ArrayView1;
use sgd_core::methods::Need;
use sgd_core::{
    Descent, Estimate, FiniteSum, Outcome, Result, Rule, Sampling, Schedule, Step, StopReason,
};

/// Steps enough for all but the slowest growth to show.
const TRIAL_STEPS: u64 = 5000;

/// Whether a run would blow up if it went on from its end, with its last step size and exact
/// gradients. Noise may throw a stable run far, so a run's own path cannot tell.
pub(crate) fn keeps_growing(
    objective: &impl FiniteSum,
    descent: &Descent,
    end: &Outcome<f64>,
) -> bool {
    // With exact gradients, the methods that reduce the variance take plain steps.
    let reduces_variance = descent.rule.about().needs == Need::Terms;
    let mut trial = descent
        .clone()
        .with_rule(if reduces_variance { Rule::SGD } else { descent.rule })
        .with_schedule(Schedule::fixed(end.step_size))
        .with_steps(TRIAL_STEPS)
        .with_sampling(Sampling::Full);
    trial.average_from = None;
    let stop = trial.minimize(objective, end.point.clone()).map(|outcome| outcome.stop);
    matches!(stop, Ok(StopReason::Diverged | StopReason::NotFiniteAtStart))
}

/// [`Outcome::or_diverged`], except for a whole run that noise alone has thrown far.
pub(crate) fn or_diverged(
    objective: &impl FiniteSum,
    descent: &Descent,
    end: Outcome<f64>,
) -> Result<Outcome<f64>> {
    let is_far = end.stop == StopReason::Diverged && end.steps == descent.steps;
    if is_far && !keeps_growing(objective, descent, &end) { Ok(end) } else { end.or_diverged() }
}

/// The mean of `measure` over `runs` runs of `descent`, after each of the rising numbers of steps
/// in `kept`. Each run shows every iterate, from the start on, to its own clone of `measure`.
///
/// The result does not depend on the number of threads.
pub fn mean_over_runs(
    objective: &(impl FiniteSum + Sync),
    descent: &Descent,
    start: &[f64],
    (runs, kept): (u64, &[usize]),
    measure: impl FnMut(ArrayView1<f64>) -> f64 + Clone + Sync,
) -> Result<Vec<Estimate>> {
    let one_run = |descent: &Descent| -> Result<Vec<f64>> {
        let mut measure = measure.clone();
        let mut values = Vec::with_capacity(kept.len());
        let mut record = |steps: u64, point: ArrayView1<f64>| {
            let value = measure(point);
            if kept.get(values.len()) == Some(&(steps as usize)) {
                values.push(value);
            }
            ControlFlow::Continue(())
        };
        let _ = record(0, start.into());
        let observer = |step: &Step<f64>| record(step.k, step.point);
        let outcome = descent.minimize_observed(objective, start.to_vec().into(), observer)?;
        let outcome = or_diverged(objective, descent, outcome)?;
        // A run that ends early stays where it is.
        (outcome.steps + 1..=descent.steps)
            .for_each(|steps| _ = record(steps, outcome.point.view()));
        Ok(values)
    };

    let reached = kept.partition_point(|&steps| steps as u64 <= descent.steps);
    Estimate::of_runs(descent, runs, &kept[..reached], &one_run)
}
