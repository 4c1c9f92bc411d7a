//! Fitting by iteration: the choice of method and basis, the run, and the verdict on it.

use std::ops::ControlFlow;

use ndarray::{Array2, aview_mut1, aview1};
use sgd_core::{Error, FiniteSum, Name, Result, StopReason};
use sgd_learn::{Examples, Loss, Observer};

use crate::basis::Basis;
use crate::design::Design;
use crate::objective::{Minimized, Penalized, curvature};
use crate::sandwich::Units;
use crate::separation::Separation;
use crate::vector::dot;
use crate::{GlmInference, Model, Settings, Solver, descent, interior, newton};

/// The most [`Basis::inflation`] that descent overcomes, and that Newton's method keeps its digits at.
const DESCENT_INFLATION: f64 = 100.0;
const NEWTON_INFLATION: f64 = 1e5;
/// Descent has converged if its loss is within this share of the least.
const TOLERANCE: f64 = 1e-3;

pub(crate) fn fit(
    settings: &Settings,
    design: &Design,
    examples: &Examples,
    loss: Loss,
    units: Option<Units>,
    observer: Observer,
) -> Result<Model> {
    let solver = solver(settings, loss, design.terms.len())?;
    let (centre, spread) = centre_and_spread(examples, loss, design.intercept);
    let ridge = settings.l2 / curvature(loss, spread);
    let is_prescribed = settings.step_size.is_some() || settings.epochs.is_some();
    let basis = match solver {
        Solver::Newton => Basis::conditioned(design, ridge, NEWTON_INFLATION),
        _ if is_prescribed => Basis::standardized(design, settings.l2 > 0.0),
        _ => Basis::conditioned(design, ridge, DESCENT_INFLATION),
    };
    let mut f = Penalized { rows: &basis, examples, centre, spread, loss, l2: settings.l2 };
    let start = match loss {
        Loss::AdaptiveHuber(_) => resolve_delta(settings, solver, &mut f)?,
        _ => f.start(),
    };
    let mut run = minimize(settings, solver, &f, &start, observer)?;
    let mut separation = Separation::of(&f, &run);

    // Descent's own test is of the gradient, which means little on correlated terms.
    let is_precise = run.history.stop == StopReason::Converged;
    match run.history.stop {
        StopReason::Interrupted => {}
        StopReason::Budget if settings.epochs.is_some() => {}
        StopReason::Budget if solver == Solver::Newton => run = run.ending(StopReason::Unconverged),
        _ if solver == Solver::Newton => {}
        _ => {
            let other = is_prescribed.then(|| Basis::conditioned(design, ridge, NEWTON_INFLATION));
            let conditioned = Penalized { rows: other.as_ref().unwrap_or(&basis), ..f };
            run.history.stop = verdict(&f, &run.theta, &conditioned, &mut separation);
        }
    }

    let mut model = model(&f, run, separation);
    let is_likelihood = loss.has_link() && settings.l2 == 0.0 && f.scores() == 1;
    if is_likelihood && is_precise && model.history.stop == StopReason::Converged {
        GlmInference::add_to(&mut model, design, examples, settings.frequency_weights, units);
    }
    // Some separated rows are no excuse for missing the others' optimum.
    let is_settled = model.history.stop != StopReason::Unconverged || model.separation.is_complete;
    if is_settled && !model.separation.terms.is_empty() {
        model.history.stop = StopReason::Separable;
    }
    Ok(model)
}

fn solver(settings: &Settings, loss: Loss, terms: usize) -> Result<Solver> {
    let suits = suits_newton(loss, terms) && settings.step_size.is_none();
    let expected = "a different one: Newton's takes no step size, and for a smooth loss at most \
                    1,024 terms";
    let is_possible = suits || settings.implied_solver() != Some(Solver::Newton);
    Error::require(is_possible, Name::option("the solver", "solver"), "Newton's method", expected)?;
    let usual = if suits { Solver::Newton } else { Solver::Batch };
    Ok(settings.implied_solver().unwrap_or(usual))
}

/// Descent is no rival on a loss with a corner, at any size.
fn suits_newton(loss: Loss, coefficients: usize) -> bool {
    !loss.has_positive_hessian() || coefficients <= newton::MOST_COEFFICIENTS
}

fn minimize(
    settings: &Settings,
    solver: Solver,
    f: &Penalized,
    start: &[f64],
    observer: Observer,
) -> Result<Minimized> {
    match solver {
        Solver::Newton => Ok(by_newton(f, settings.epochs, observer)),
        _ => descent::minimize(settings, solver, f, start, observer),
    }
}

fn by_newton(f: &Penalized, steps: Option<usize>, observer: Observer) -> Minimized {
    if f.loss.has_positive_hessian() {
        newton::minimize(f, steps, observer)
    } else {
        interior::minimize(f, steps, observer)
    }
}

/// The best constant, if there is an intercept and the score is the prediction, and the targets'
/// median distance from it, which outliers cannot inflate. For counts and amounts it is the loss's
/// largest curvature.
fn centre_and_spread(examples: &Examples, loss: Loss, intercept: bool) -> (f64, f64) {
    let values = (0..examples.y().rows()).map(|row| examples.y().value(row));
    if loss.has_link() {
        let least = if loss == Loss::Poisson { 1.0 } else { f64::MIN_POSITIVE };
        let size = loss.size_at(values.fold(least, f64::max));
        return (0.0, size.max(first_curvature(examples, loss)));
    }
    let centre = if intercept { examples.best_scores(loss)[0] } else { 0.0 };
    let distances = values.map(|y| y - centre);
    match Loss::AdaptiveHuber(0.5).with_fixed_delta(distances, examples.weights()) {
        Loss::Huber(median) => (centre, median),
        _ => unreachable!("an adaptive δ resolves to a fixed one"),
    }
}

/// An amount's loss curves most where its target is far above its mean, as some are at the start.
fn first_curvature(examples: &Examples, loss: Loss) -> f64 {
    if !matches!(loss, Loss::Gamma | Loss::Tweedie(_)) {
        return 0.0;
    }
    let start = examples.best_scores(loss)[0];
    let at_start = |row| {
        loss.hessian(examples.y().value(row), &[libm::exp(start + examples.offset(row))], 0, 0)
    };
    (0..examples.y().rows()).map(at_start).fold(0.0, f64::max)
}

/// Takes δ from the residuals of a first, robust fit, and returns that fit's θ.
fn resolve_delta(settings: &Settings, solver: Solver, f: &mut Penalized) -> Result<Vec<f64>> {
    let l2 = (settings.l2 / f.spread).min(f64::MAX);
    let robust = Penalized { loss: Loss::Absolute, l2, ..*f };
    let defaults = Settings { step_size: None, rule: None, decay: None, ..settings.clone() };
    let unobserved = &mut |_: &_| ControlFlow::Continue(());
    let theta = minimize(&defaults, solver, &robust, &robust.start(), unobserved)?.theta;
    let fitted = robust.predictions(&theta);
    let residuals = fitted.iter().enumerate().map(|(row, fitted)| f.target(row) - fitted);
    f.loss = f.loss.with_fixed_delta(residuals, f.examples.weights());
    Ok(theta)
}

/// Whether descent's `theta` minimises `f`. Newton's method finds the least loss, and any
/// `separation`, in the `conditioned` basis.
fn verdict(
    f: &Penalized,
    theta: &[f64],
    conditioned: &Penalized,
    separation: &mut Separation,
) -> StopReason {
    let mut g = vec![0.0; theta.len()];
    let loss = f.gradient(aview1(theta), aview_mut1(&mut g));
    let gap = if suits_newton(f.loss, f.dimension()) {
        let best = by_newton(conditioned, None, &mut |_| ControlFlow::Continue(()));
        *separation = Separation::of(conditioned, &best);
        if best.history.stop != StopReason::Converged {
            return StopReason::Unconverged;
        }
        loss - conditioned.value(aview1(&best.theta))
    } else {
        // At most what Newton's step would promise, if every row had the same curvature.
        let inflation = if f.rows.is_orthogonal() { 1.0 } else { conditioned.rows.inflation };
        0.5 * dot(&g, &g) * inflation / curvature(f.loss, f.spread)
    };
    if gap <= allowed_gap(f, loss) { StopReason::Converged } else { StopReason::Unconverged }
}

/// A small share of the `loss`, and never more than would move the coefficients by about their
/// standard errors. A perfect fit is allowed its rounding.
fn allowed_gap(f: &Penalized, loss: f64) -> f64 {
    let share = TOLERANCE.min(f.dimension() as f64 / f.terms() as f64);
    // Outliers may make up nearly all of a robust loss.
    let of_residual = |r: f64| f.loss.differentiate(r, &mut [0.0]);
    let typical = match f.loss.has_positive_hessian() {
        true => loss,
        false => loss.min(of_residual(f.spread) + of_residual(-f.spread)),
    };
    share * typical + 1e-12 * f.value(aview1(&f.start()))
}

fn model(f: &Penalized, run: Minimized, separation: Separation) -> Model {
    let basis = f.rows;
    let by_score = run.theta.chunks(basis.width());
    let beta = by_score.flat_map(|theta| basis.in_data_units(theta, f.centre)).collect();
    let beta = Array2::from_shape_vec((f.scores(), basis.width()), beta).expect("a row a score");
    let mut model = Model::new(basis.design.terms.clone(), beta, f.loss, f.l2, run.history);
    model.dependent.clone_from(&basis.dependent);
    model.step_size = run.step_size.filter(|_| !basis.is_orthogonal());
    model.separation = separation;
    model
}
