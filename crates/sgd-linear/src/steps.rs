//! Steps for descent that are stable and quick, and the user's changes to them.

use sgd_core::methods::{Need, Unit};
use sgd_core::{
    Descent, Draws, FiniteSum, LineSearch, Rule, Sampling, Schedule, importance_weights,
};
use sgd_learn::Loss;

use crate::objective::Penalized;
use crate::{Settings, Solver};

/// Descent that has no noise floor stops when the gradient is this share of the targets' spread.
const TOLERANCE: f64 = 1e-10;
/// The number of epochs E at which 4√E is half of them.
const SHORT_RUN: usize = 64;

/// The descent that `settings` ask for.
pub(crate) fn descent(settings: &Settings, solver: Solver, f: &Penalized) -> Descent {
    let mut descent = match solver {
        Solver::Stochastic => stochastic_descent(settings, f),
        _ => batch_descent(settings, f),
    };
    match settings.rule {
        Some(rule) if rule.is_plain() => descent.rule = rule,
        Some(rule) => descent = with_rule(descent, rule, settings, f),
        None => {}
    }
    if let Some(decay) = settings.decay {
        descent.schedule = decay.schedule(descent.schedule.peak(), descent.steps);
        descent.line_search = None;
    }
    match settings.average {
        Some(true) => _ = descent.average_from.get_or_insert(descent.steps / 2 + 1),
        Some(false) => descent.average_from = None,
        None => {}
    }
    descent
}

/// The `plain` descent, changed to suit a `rule`.
fn with_rule(plain: Descent, rule: Rule, settings: &Settings, f: &Penalized) -> Descent {
    let about = rule.about();
    let alpha = settings.step_size.unwrap_or_else(|| usual_step(rule, &plain, f));
    let mut descent = plain.with_rule(rule);
    descent.line_search = None;
    let is_smooth = f.loss.has_positive_hessian();
    if about.needs == Need::Terms && is_smooth && descent.sampling != Sampling::Full {
        // With no noise floor there is nothing to anneal or to average away.
        descent.sampling =
            settings.draws.unwrap_or(Draws::Replacement).sampling(settings.batch_size);
        descent.average_from = None;
        return descent.with_schedule(Schedule::fixed(alpha)).with_tolerance(tolerance(f));
    }
    let is_scaled = matches!(about.default_step.unit, Unit::StableSteps(_));
    if about.answers_from_memory {
        descent.average_from = None;
    }
    descent.schedule = match settings.step_size {
        _ if !is_scaled && (about.needs == Need::FullGradient || about.answers_from_memory) => {
            Schedule::fixed(alpha)
        }
        Some(_) => descent.schedule,
        None if is_scaled => descent.schedule.with_peak(alpha),
        // Moves that ignore the gradient's size settle only if the steps shrink.
        None => Schedule::cosine(alpha),
    };
    descent
}

/// A step that suits a `rule`, given that of `plain` descent.
fn usual_step(rule: Rule, plain: &Descent, f: &Penalized) -> f64 {
    // Logarithms of odds and rates are of about the size 1.
    let distance = if f.loss.has_link() { 1.0 } else { f.spread };
    let default = rule.about().default_step;
    let Unit::StableSteps(share) = default.unit else {
        // A decay of 1/α would take the coefficients to 0 at every step.
        let most = 0.5 / rule.get("weight_decay").unwrap_or(0.0);
        return default.on_problem(0.0, distance).min(most);
    };
    // A momentum β adds up the noise of 1/(1 − β) batches.
    let calm = rule.get("beta").map_or(1.0, |beta| (2.0 * (1.0 - beta)).min(1.0));
    let share = if plain.sampling == Sampling::Full { share } else { share * calm };
    share * plain.schedule.peak()
}

/// 1/L. A constant target has no spread, and L overflows.
fn stable_step(smoothness: f64) -> f64 {
    (1.0 / smoothness).max(f64::MIN_POSITIVE)
}

/// The largest smoothness of a drawn term, with its weight.
fn drawn_smoothness(draws: Draws, f: &Penalized) -> f64 {
    if draws == Draws::Importance {
        let each = Vec::from_iter((0..f.terms()).filter_map(|row| f.term_smoothness(row)));
        let weighted = importance_weights(&each).into_iter().zip(&each).map(|(w, own)| w * own);
        return weighted.fold(0.0, f64::max);
    }
    let heaviest = (0..f.terms()).map(|row| f.weight(row)).fold(1.0, f64::max);
    f.smoothness(heaviest * f.rows.longest_row())
}

fn tolerance(f: &Penalized) -> f64 {
    TOLERANCE * if let Loss::Huber(delta) = f.loss { delta.min(f.spread) } else { f.spread }
}

fn stochastic_descent(settings: &Settings, objective: &Penalized) -> Descent {
    // At 1/max‖z‖² no step overshoots its own row, and the average removes the noise.
    let draws = settings.draws.unwrap_or(Draws::Reshuffle);
    let stable = || stable_step(drawn_smoothness(draws, objective));
    let alpha = settings.step_size.unwrap_or_else(stable);
    let sampling = draws.sampling(settings.batch_size);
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
    // The trace of the standardised ZᵀZ/n bounds its largest eigenvalue.
    let trace = objective.rows.width() as f64;
    let alpha = settings.step_size.unwrap_or(stable_step(objective.smoothness(trace)));
    let work = objective.terms() as u64 * objective.dimension() as u64;
    let passes =
        settings.epochs.unwrap_or((5_000_000_000 / work).clamp(200, 10_000) as usize) as u64;
    if objective.loss.largest_hessian().is_none() {
        // Near a corner the gradient does not shrink, so the steps must.
        let schedule = Schedule::step(alpha, 0.7, passes.div_ceil(40));
        return Descent::batch(schedule, passes).with_rule(Rule::MOMENTUM);
    }
    let fixed = Descent::batch(Schedule::fixed(alpha), passes).with_tolerance(tolerance(objective));
    if settings.step_size.is_some() { fixed } else { fixed.with_line_search(LineSearch::Spectral) }
}
