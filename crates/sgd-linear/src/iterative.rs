//! Fitting by iteration: the choice of method and steps, and the run.

use std::ops::ControlFlow;

use sgd_core::{
    Descent, Error, FiniteSum, History, LineSearch, Loss, Observer, Progress, Result, Rule,
    Sampling, Schedule,
};

use crate::objective::{Penalized, Run};
use crate::vector::dot;
use crate::{Settings, Solver, newton, one_sample};

/// Batch descent stops when the gradient is this share of the targets' spread.
const TOLERANCE: f64 = 1e-10;
/// The number of epochs E at which 4√E is half of them.
const SHORT_RUN: usize = 64;

/// Sets the centre of `objective`, and any adaptive δ, and then minimises it.
pub(crate) fn fit(
    settings: &Settings,
    objective: &mut Penalized,
    observer: Observer,
) -> Result<Run> {
    if uses_newton(settings, objective)? {
        return Ok(newton::minimize(objective, settings.epochs.unwrap_or(100), observer));
    }
    let spread = centre_targets(objective);
    let start = match objective.loss {
        Loss::AdaptiveHuber(_) => resolve_delta(settings, objective, spread)?,
        _ => objective.start(),
    };
    let descent = descent(settings, objective, spread);

    let fused = match descent.sampling {
        Sampling::Shuffled(1) => one_sample::minimize(objective, &descent, &start, observer),
        _ => None,
    };
    let run = match fused {
        Some(run) => run,
        // This also finds the very step at which a fused run diverged.
        None => descend(objective, &descent, &start, observer)?,
    };
    // The steps that we choose are stable, and need no more passes over the rows to prove it.
    if settings.step_size.is_some() && ends_too_high(objective, &descent, &start, &run.theta) {
        let at =
            run.history.curve.len() as u64 * descent.sampling.steps_per_epoch(objective.terms());
        return Err(Error::Diverged { unit: "iteration", at, step_size: run.step_size });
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

fn uses_newton(settings: &Settings, objective: &Penalized) -> Result<bool> {
    let suits = (objective.loss.is_for_classes() || objective.loss == Loss::Poisson)
        && objective.dimension() <= newton::MOST_COEFFICIENTS
        && settings.step_size.is_none();
    if settings.solver == Some(Solver::Newton) && !suits {
        let expected = "a different one: Newton's takes only classes or counts, no step size and \
                        at most 1,024 coefficients";
        return Err(Error::setting("the solver", "Newton's method", expected));
    }
    Ok(suits && matches!(settings.solver, None | Some(Solver::Newton)))
}

/// Makes the best constant the centre, if there is an intercept. Returns the targets' spread: their
/// median distance from it, which outliers cannot inflate. That of counts is the largest.
fn centre_targets(objective: &mut Penalized) -> f64 {
    if objective.loss.is_for_classes() {
        return 1.0;
    }
    let values = Vec::from_iter((0..objective.terms()).map(|row| objective.target(row)));
    if objective.loss == Loss::Poisson {
        return values.into_iter().fold(1.0, f64::max);
    }
    if objective.rows.design.intercept {
        objective.centre = objective.examples.best_scores(objective.loss)[0];
    }
    let distances = values.iter().map(|y| y - objective.centre);
    match Loss::AdaptiveHuber(0.5).resolved_weighted(distances, objective.examples.weights()) {
        Loss::Huber(median) => median,
        _ => unreachable!("an adaptive δ resolves to a fixed one"),
    }
}

/// Takes δ from the residuals of a first, robust fit, and returns that fit's θ.
fn resolve_delta(settings: &Settings, objective: &mut Penalized, spread: f64) -> Result<Vec<f64>> {
    let robust = Penalized { loss: Loss::Absolute, l2: settings.l2 / spread, ..*objective };
    let defaults = Settings { step_size: None, ..settings.clone() };
    let zeros = vec![0.0; robust.dimension()];
    let descent = descent(&defaults, &robust, spread);
    let theta = descend(&robust, &descent, &zeros, &mut |_| ControlFlow::Continue(()))?.theta;
    let mut z = vec![0.0; theta.len()];
    let residuals = (0..robust.terms()).map(|row| {
        robust.rows.fill(row, &mut z);
        robust.target(row) - dot(&z, &theta)
    });
    objective.loss = objective.loss.resolved_weighted(residuals, robust.examples.weights());
    Ok(theta)
}

/// Runs `descent`, and shows `observer` a loss for each epoch: gradient descent's from before its
/// step, which costs nothing, and otherwise that of the result so far.
fn descend(f: &Penalized, descent: &Descent, start: &[f64], observer: Observer) -> Result<Run> {
    let per_epoch = descent.sampling.steps_per_epoch(f.terms());
    let epochs = (descent.steps / per_epoch) as usize;
    let mut history = History::new(f.terms());
    let mut outcome = descent.minimize_observed(f, start.to_vec().into(), |step| {
        if step.k % per_epoch > 0 {
            return ControlFlow::Continue(());
        }
        let loss = if descent.sampling == Sampling::Full { step.loss } else { f.value(step.point) };
        let progress = Progress::new(history.curve.len() + 1, epochs, loss, None);
        history.curve.push(progress);
        observer(&progress)
    })?;
    if descent.line_search.is_none() {
        outcome.step_size = descent.schedule.peak();
    }
    history.stop = outcome.stop;
    let outcome = outcome.or_diverged()?;
    Ok(Run {
        theta: outcome.point.to_vec(),
        history,
        step_size: outcome.step_size,
        next_step: None,
    })
}

/// Steps that are stable and quick. `spread` is the targets' scale.
fn descent(settings: &Settings, objective: &Penalized, spread: f64) -> Descent {
    match settings.solver {
        Some(Solver::Stochastic) => stochastic_descent(settings, objective, spread),
        _ => batch_descent(settings, objective, spread),
    }
}

/// 1/L, for rows z with this ‖z‖². A loss's corner is treated as rounded over the spread, and no
/// predicted count as above it.
fn stable_step(loss: Loss, l2: f64, spread: f64, square_length: f64) -> f64 {
    let hessian = match loss {
        Loss::Poisson => spread,
        _ => loss.largest_hessian().unwrap_or(1.0 / spread),
    };
    // A constant target has no spread, and L overflows.
    (1.0 / (hessian * square_length + l2)).max(f64::MIN_POSITIVE)
}

fn stochastic_descent(settings: &Settings, objective: &Penalized, spread: f64) -> Descent {
    // At 1/max‖z‖² no step overshoots its own row, and the average removes the noise.
    let heaviest = (0..objective.terms()).map(|row| objective.weight(row)).fold(1.0, f64::max);
    let longest = || heaviest * objective.rows.longest_row();
    let stable = || stable_step(objective.loss, settings.l2, spread, longest());
    let alpha = settings.step_size.unwrap_or_else(stable);
    let sampling = Sampling::Shuffled(settings.batch_size);
    let epochs = settings.epochs.unwrap_or((2_000_000 / objective.terms()).clamp(10, 5000));
    let steps = (epochs as u64).saturating_mul(sampling.steps_per_epoch(objective.terms()));
    // Shuffled rows are not independent, which biases the average in proportion to the step. Only
    // the noise of a short run hides that, so a long one averages just its last, smallest steps.
    // Without a penalty, a default or a given step stays fixed, as Theorem 3.6 has it.
    let seeks_minimum =
        settings.l2 > 0.0 || (settings.epochs.is_some() && settings.step_size.is_none());
    let anneals = epochs > SHORT_RUN && seeks_minimum;
    let averaged =
        if anneals { steps / epochs as u64 * 4 * epochs.isqrt() as u64 } else { steps.div_ceil(2) };
    // A loss that is not quadratic adds a bias of its own.
    let is_fixed = !anneals && objective.loss == Loss::Squared;
    let schedule = if is_fixed { Schedule::fixed(alpha) } else { Schedule::cosine(alpha) };
    Descent::new(schedule, steps)
        .with_sampling(sampling)
        .with_average_from(steps - averaged + 1)
        .with_seed(settings.seed)
}

fn batch_descent(settings: &Settings, objective: &Penalized, spread: f64) -> Descent {
    // The trace of the standardised ZᵀZ/n bounds its largest eigenvalue.
    let trace = objective.rows.width() as f64;
    let alpha =
        settings.step_size.unwrap_or(stable_step(objective.loss, settings.l2, spread, trace));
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
