//! Gradient descent and stochastic descent: steps that are stable and quick, and the run.

use std::ops::ControlFlow;

use sgd_core::methods::DefaultStep;
use sgd_core::{
    Descent, Error, FiniteSum, LineSearch, Result, Rule, Sampling, Schedule, StopReason,
};
use sgd_learn::{History, Link, Loss, Observer, Progress};
use sgd_support::cancel;

use crate::objective::{Minimized, Penalized};
use crate::{Settings, Solver, one_sample};

/// Batch descent stops when the gradient is this share of the targets' spread.
const TOLERANCE: f64 = 1e-10;
/// The number of epochs E at which 4√E is half of them.
const SHORT_RUN: usize = 64;

/// Minimises `objective` from `start`, by the descent that `settings` ask for.
pub(crate) fn minimize(
    settings: &Settings,
    solver: Solver,
    objective: &Penalized,
    start: &[f64],
    observer: Observer,
) -> Result<Minimized> {
    let descent = match solver {
        Solver::Stochastic => stochastic_descent(settings, objective),
        _ => batch_descent(settings, objective),
    };
    let descent = with_rule(descent, settings, objective);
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
    let is_chosen = settings.step_size.is_some() || settings.rule.is_some();
    if is_chosen && ends_too_high(objective, &descent, start, &run.theta) {
        let step_size = descent.schedule.peak();
        let at =
            run.history.curve.len() as u64 * descent.sampling.steps_per_epoch(objective.terms());
        return Err(Error::Diverged { unit: "iteration", at, step_size });
    }
    Ok(run)
}

/// The default `descent`, changed to take the steps of the settings' rule.
fn with_rule(mut descent: Descent, settings: &Settings, f: &Penalized) -> Descent {
    let Some(rule) = settings.rule else { return descent };
    if !rule.is_plain() {
        descent.line_search = None;
        if settings.step_size.is_none() {
            descent.schedule = usual_schedule(rule, &descent, f);
        }
    }
    descent.with_rule(rule)
}

/// Steps that suit a `rule`, given those of `plain` descent.
fn usual_schedule(rule: Rule, plain: &Descent, f: &Penalized) -> Schedule {
    let DefaultStep { function, share_of_stable, .. } = rule.about().default_step;
    let Some(share) = share_of_stable else {
        // Logarithms of odds and rates are of about the size 1.
        let distance = if f.loss.has_link() { 1.0 } else { f.spread };
        // A decay of 1/α would take the coefficients to 0 at every step.
        let most = 0.5 / rule.get("weight_decay").unwrap_or(0.0);
        // Moves that ignore the gradient's size settle only if the steps shrink.
        return Schedule::cosine((function * distance).min(most));
    };
    // A momentum β adds up the noise of 1/(1 − β) batches.
    let calm = rule.get("beta").map_or(1.0, |beta| (2.0 * (1.0 - beta)).min(1.0));
    let share = if plain.sampling == Sampling::Full { share } else { share * calm };
    plain.schedule.with_peak(share * plain.schedule.peak())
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

/// The loss's second derivative, for targets of this `spread`. A corner is treated as rounded over
/// the spread, and no predicted count as above it.
pub(crate) fn curvature(loss: Loss, spread: f64) -> f64 {
    match loss.link() {
        Link::Log => spread,
        _ => loss.largest_hessian().unwrap_or(1.0 / spread),
    }
}

/// 1/L, for rows z with this ‖z‖².
fn stable_step(f: &Penalized, square_length: f64) -> f64 {
    let penalty = f.l2 * f.rows.shrinkage.iter().copied().fold(1.0, f64::max);
    // A constant target has no spread, and L overflows.
    (1.0 / (curvature(f.loss, f.spread) * square_length + penalty)).max(f64::MIN_POSITIVE)
}

fn stochastic_descent(settings: &Settings, objective: &Penalized) -> Descent {
    // At 1/max‖z‖² no step overshoots its own row, and the average removes the noise.
    let heaviest = (0..objective.terms()).map(|row| objective.weight(row)).fold(1.0, f64::max);
    let longest = || heaviest * objective.rows.longest_row();
    let stable = || stable_step(objective, longest());
    let alpha = settings.step_size.unwrap_or_else(stable);
    let sampling = Sampling::Shuffled(settings.batch_size);
    let epochs = settings.epochs.unwrap_or((2_000_000 / objective.terms()).clamp(10, 5000));
    let steps = (epochs as u64).saturating_mul(sampling.steps_per_epoch(objective.terms()));
    // Shuffled rows are not independent, which biases the average in proportion to the step. Only
    // the noise of a short run hides that, so a long one averages just its last, smallest steps.
    // Without a penalty, a given step stays fixed, as Theorem 3.6 has it.
    let seeks_minimum = settings.l2 > 0.0 || settings.step_size.is_none();
    let anneals = epochs > SHORT_RUN && seeks_minimum;
    let averaged =
        if anneals { steps / epochs as u64 * 4 * epochs.isqrt() as u64 } else { steps.div_ceil(2) };
    // A loss that is not quadratic adds a bias of its own, and a corner the largest.
    let schedule = match objective.loss {
        Loss::Squared if !anneals => Schedule::fixed(alpha),
        Loss::Absolute | Loss::Quantile(_) if anneals => Schedule::step(alpha, 0.7, steps / 24),
        _ => Schedule::cosine(alpha),
    };
    Descent::new(schedule, steps)
        .with_sampling(sampling)
        .with_average_from(steps - averaged + 1)
        .with_seed(settings.seed)
}

fn batch_descent(settings: &Settings, objective: &Penalized) -> Descent {
    let spread = objective.spread;
    // The trace of the standardised ZᵀZ/n bounds its largest eigenvalue.
    let trace = objective.rows.width() as f64;
    let alpha = settings.step_size.unwrap_or(stable_step(objective, trace));
    let work = objective.terms() as u64 * objective.dimension() as u64;
    let passes =
        settings.epochs.unwrap_or((5_000_000_000 / work).clamp(200, 10_000) as usize) as u64;
    if objective.loss.largest_hessian().is_none() {
        // Near a corner the gradient does not shrink, so the steps must.
        let schedule = Schedule::step(alpha, 0.7, passes.div_ceil(40));
        return Descent::batch(schedule, passes).with_rule(Rule::MOMENTUM);
    }
    let scale = if let Loss::Huber(delta) = objective.loss { delta.min(spread) } else { spread };
    let fixed = Descent::batch(Schedule::fixed(alpha), passes).with_tolerance(TOLERANCE * scale);
    if settings.step_size.is_some() { fixed } else { fixed.with_line_search(LineSearch::Spectral) }
}
