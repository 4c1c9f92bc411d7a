//! A run of gradient descent or of stochastic descent.

use std::ops::ControlFlow;

use sgd_core::{Descent, Error, FiniteSum, Result, Sampling, StopReason};
use sgd_learn::{History, Observer, Progress};
use sgd_support::cancel;

use crate::objective::{Minimized, Penalized};
use crate::{Settings, Solver, one_sample, steps};

/// Minimises `objective` from `start`, by the descent that `settings` ask for.
pub(crate) fn minimize(
    settings: &Settings,
    solver: Solver,
    objective: &Penalized,
    start: &[f64],
    observer: Observer,
) -> Result<Minimized> {
    let descent = steps::descent(settings, solver, objective);
    descent.rule.validate(&descent.schedule)?;
    let fused = match descent.sampling {
        Sampling::Shuffled(1) if descent.rule.is_plain() => {
            one_sample::minimize(objective, &descent, start, observer)
        }
        _ => None,
    };
    let run = match fused {
        Some(run) => run,
        // This also finds the very step at which a fused run diverged.
        None => descend(objective, &descent, start, observer)?,
    };
    // The steps that we choose are stable, and need no more passes over the rows to prove it.
    let is_chosen =
        settings.step_size.is_some() || settings.rule.is_some() || settings.decay.is_some();
    if is_chosen && ends_too_high(objective, &descent, start, &run.theta) {
        let step_size = descent.schedule.peak();
        let at =
            run.history.curve.len() as u64 * descent.sampling.steps_per_epoch(objective.terms());
        return Err(Error::Diverged { unit: "iteration", at, step_size });
    }
    Ok(run)
}

/// The loss is convex and never negative, so its ratio to the first judges a run in any unit.
fn ends_too_high(f: &Penalized, descent: &Descent, start: &[f64], end: &[f64]) -> bool {
    let allowed = match (descent.sampling, f.loss.largest_hessian()) {
        // A stable step never goes uphill, but for rounding or a zigzag across a corner.
        (Sampling::Full, Some(_)) => 1.0 + 1e-9,
        (Sampling::Full, None) => 1.01,
        // A few noisy steps may do some harm.
        _ => 10.0,
    };
    f.value(end.into()) > allowed * f.value(start.into())
}

/// Runs `descent`, and shows `observer` the loss of its result so far after each epoch.
fn descend(
    f: &Penalized,
    descent: &Descent,
    start: &[f64],
    observer: Observer,
) -> Result<Minimized> {
    let per_epoch = descent.sampling.steps_per_epoch(f.terms());
    let epochs = (descent.steps / per_epoch) as usize;
    let mut run = Minimized::new(start.to_vec(), History::new(f.terms()));
    let mut outcome = descent.minimize_observed(f, start.to_vec().into(), |step| {
        cancel::check();
        let epoch = (step.k / per_epoch) as usize;
        if descent.sampling == Sampling::Full {
            // Each step finds the loss after the one before, which then costs nothing.
            if epoch > 1 {
                run.report(Progress::new(epoch - 1, epochs, step.loss, None), observer)?;
            }
            run.theta = step.point.to_vec();
        } else if step.k % per_epoch == 0 {
            run.theta = step.point.to_vec();
            run.report(Progress::new(epoch, epochs, f.value(step.point), None), observer)?;
        }
        ControlFlow::Continue(())
    })?;
    if descent.line_search.is_none() {
        outcome.step_size = descent.schedule.peak();
    }
    let outcome = outcome.or_diverged()?;
    let done = (outcome.steps / per_epoch) as usize;
    if outcome.stop != StopReason::Interrupted && run.history.curve.len() < done {
        _ = run.report(Progress::new(done, epochs, f.value(outcome.point.view()), None), observer);
    }
    run.step_size = Some(outcome.step_size);
    Ok(run.ending(outcome.stop))
}
