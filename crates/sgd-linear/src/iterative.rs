//! Fitting by batch and stochastic descent: the choice of steps, and the run.

use std::ops::ControlFlow;

use ndarray::Array1;
use sgd_core::{
    Descent, FiniteSum, History, LineSearch, Loss, Observer, Progress, Result, Rule, Sampling,
    Schedule,
};

use crate::design::Design;
use crate::objective::{Penalized, Standardized};
use crate::qr::Triangle;
use crate::vector::dot;
use crate::{Settings, Solver, newton, one_sample};

/// Batch descent stops when the gradient is this share of the targets' spread.
const TOLERANCE: f64 = 1e-10;

pub(crate) struct Fitted {
    /// A run of coefficients for each score.
    pub coefficients: Vec<f64>,
    pub loss: Loss,
    pub history: History,
    pub step_size: f64,
}

/// The dependent terms. A sample of full rank proves that there are none, at little cost.
pub(crate) fn dependent_terms(design: &Design) -> Vec<usize> {
    let stride = design.x.rows() / (4 * design.terms.len() + 1000);
    if stride > 1 && Triangle::of(design, stride).pivoted().dependent.is_empty() {
        return Vec::new();
    }
    Triangle::of(design, 1).pivoted().dependent
}

pub(crate) fn fit(
    settings: &Settings,
    rows: &Standardized,
    y: sgd_core::Targets,
    loss: Loss,
    observer: Observer,
) -> Result<Fitted> {
    let mut objective = Penalized { rows, y, offset: 0.0, loss, l2: settings.l2 };
    if settings.uses_newton(loss, objective.dimension())? {
        let (theta, history) =
            newton::minimize(&objective, settings.epochs.unwrap_or(100), observer);
        let coefficients =
            theta.chunks(rows.width()).flat_map(|theta| rows.in_data_units(theta, 0.0)).collect();
        return Ok(Fitted { coefficients, loss, history, step_size: 1.0 });
    }
    let mut spread = 1.0;
    if !loss.is_for_classes() {
        let mut values: Vec<f64> = (0..y.rows()).map(|row| y.value(row)).collect();
        if settings.intercept {
            objective.offset = loss.best_constant(&mut values);
        }
        // The median distance, which outliers cannot inflate.
        if let Loss::Huber(median) =
            Loss::AdaptiveHuber(0.5).resolved(values.iter().map(|y| y - objective.offset))
        {
            spread = median;
        }
    }
    let mut start = Array1::zeros(objective.dimension());
    if let Loss::AdaptiveHuber(_) = loss {
        // δ comes from the residuals of a first, robust fit.
        let robust = Penalized { loss: Loss::Absolute, l2: settings.l2 / spread, ..objective };
        let defaults = Settings { step_size: None, ..settings.clone() };
        start = descent(&defaults, &robust, spread).minimize(&robust, start)?.or_diverged()?.point;
        let (theta, mut z) = (start.to_vec(), vec![0.0; rows.width()]);
        objective.loss = loss.resolved((0..y.rows()).map(|row| {
            rows.fill(row, &mut z);
            y.value(row) - objective.offset - dot(&z, &theta)
        }));
    }

    let descent = descent(settings, &objective, spread);
    let per_epoch = descent.sampling.steps_per_epoch(y.rows());
    let (mut history, epochs) = (History::new(y.rows()), (descent.steps / per_epoch) as usize);
    let mut record = |history: &mut History, loss| {
        let progress = Progress::new(history.curve.len() + 1, epochs, loss, None);
        history.curve.push(progress);
        observer(&progress)
    };
    let fusable = descent.sampling == Sampling::Shuffled(1);
    let fused = fusable.then(|| {
        one_sample::minimize(&objective, &descent, start.to_vec(), |loss| {
            record(&mut history, loss)
        })
    });
    let theta;
    let mut step_size = descent.schedule.peak();
    if let Some(result) = fused.flatten() {
        (theta, history.stop) = result;
    } else {
        // This also finds the very step at which a fused run blew up.
        history.curve.clear();
        let mut total = 0.0;
        let outcome = descent.minimize_observed(&objective, start, |step| {
            total += step.loss;
            if step.k % per_epoch > 0 {
                return ControlFlow::Continue(());
            }
            record(&mut history, std::mem::take(&mut total) / per_epoch as f64)
        });
        let outcome = outcome?.or_diverged()?;
        if descent.line_search.is_some() {
            step_size = outcome.step_size;
        }
        (theta, history.stop) = (outcome.point.to_vec(), outcome.stop);
    }
    let coefficients = theta
        .chunks(rows.width())
        .flat_map(|theta| rows.in_data_units(theta, objective.offset))
        .collect();
    Ok(Fitted { coefficients, loss: objective.loss, history, step_size })
}

/// Steps that are stable and quick. `spread` is the targets' scale.
fn descent(settings: &Settings, objective: &Penalized, spread: f64) -> Descent {
    let (rows, loss) = (objective.terms() as u64, objective.loss);
    // The most that the loss bends; a loss with a corner is treated as bending over the spread.
    let (bend, smooth) = match loss {
        Loss::Absolute | Loss::Quantile(_) => (1.0 / spread, false),
        Loss::Logistic => (0.25, true),
        Loss::Multinomial => (0.5, true),
        _ => (1.0, true),
    };
    let step = |length: &dyn Fn() -> f64| {
        settings.step_size.unwrap_or_else(|| 1.0 / (bend * length() + settings.l2))
    };
    let epochs = |default: u64| settings.epochs.map_or(default, |epochs| epochs as u64);

    if settings.solver == Some(Solver::Stochastic) {
        // At 1/max‖z‖² no step overshoots its own row, and the average removes the noise.
        let alpha = step(&|| objective.rows.longest_row());
        let sampling = Sampling::Shuffled(settings.batch_size);
        let steps = epochs((2_000_000 / rows).clamp(10, 5000))
            .saturating_mul(sampling.steps_per_epoch(rows as usize));
        // Only for a quadratic is the average at a fixed step unbiased.
        let schedule =
            if loss == Loss::Squared { Schedule::fixed(alpha) } else { Schedule::cosine(alpha) };
        return Descent::new(schedule, steps)
            .with_sampling(sampling)
            .with_average_from(steps / 2 + 1)
            .with_seed(settings.seed);
    }
    let passes = epochs((5_000_000_000 / (rows * objective.dimension() as u64)).clamp(200, 10_000));
    // The trace of the standardised ZᵀZ/n bounds its largest eigenvalue.
    let alpha = step(&|| objective.rows.width() as f64);
    if !smooth {
        // Near a corner the gradient does not shrink, so the steps must.
        return Descent::batch(Schedule::step(alpha, 0.7, passes.div_ceil(40)), passes)
            .with_rule(Rule::MOMENTUM);
    }
    let scale = if let Loss::Huber(delta) = loss { delta.min(spread) } else { spread };
    let fixed = Descent::batch(Schedule::fixed(alpha), passes).with_tolerance(TOLERANCE * scale);
    if settings.step_size.is_some() { fixed } else { fixed.with_line_search(LineSearch::Spectral) }
}
