//! Each entrant's best step size, and the loss against the step.

use ndarray::ArrayView1;
use sgd_core::{Decay, Descent, Error, FiniteSum, Result, Sampling, Seed, Sweep, Trials};
use sgd_plot::{Chart, Series, Sheet, row};

use super::{Function, Race};
use crate::mean_over_runs;

/// Three decades to each side of the usual step, refined to three digits.
pub(super) const SWEEP: Sweep = Sweep { per_decade: 10, reach: 30, halvings: 6 };
/// The runs behind each trial, where terms are drawn.
const RUNS: u64 = 20;

pub(super) fn runs(function: &Function, descent: &Descent) -> u64 {
    if function.terms() == 1 || descent.sampling == Sampling::Full { 1 } else { RUNS }
}

/// Tries `descent` at many step sizes, on other draws than its own.
pub(super) fn sweep(function: &Function, descent: &Descent, decay: Decay) -> Result<Trials> {
    let trial = descent.clone().with_seed(Seed::new(descent.seed).named("sweep").value());
    SWEEP.run(descent.schedule.peak(), |alpha| {
        late_value(function, &trial.clone().with_schedule(decay.schedule(alpha, trial.steps)))
    })
}

/// The mean over runs of the highest value in the last tenth, so that a lucky swing does not win.
fn late_value(function: &Function, descent: &Descent) -> Result<f64> {
    let first_late = descent.steps - descent.steps / 10;
    let (mut steps, mut highest) = (0, f64::NEG_INFINITY);
    let highest_so_far = move |point: ArrayView1<f64>| {
        if steps >= first_late {
            let value = function.value(point);
            highest = highest.max(if value.is_nan() { f64::INFINITY } else { value });
        }
        steps += 1;
        highest
    };
    let plan = (runs(function, descent), &[descent.steps as usize][..]);
    let value = match mean_over_runs(function, descent, &function.start, plan, highest_so_far) {
        Err(Error::Diverged { .. }) => f64::INFINITY,
        other => other?[0].mean,
    };
    // Values within rounding of the least count as equal.
    let Some(least) = function.least() else { return Ok(value) };
    let rounding = f64::max(1e-24, 8.0 * f64::EPSILON * least.abs());
    Ok(if (value - least).abs() < rounding { least + rounding } else { value })
}

impl Race {
    /// If best steps were sought, every trial's `loss`, which is its late value, and its `gap`.
    pub fn sweep_sheet(&self) -> Option<Sheet> {
        let mut sheet =
            Sheet::new(["optimizer", "learning_rate", "schedule", "loss", "gap", "sampling"]);
        for run in &self.runs {
            let Descent { schedule, sampling, .. } = run.descent;
            sheet.extend(run.sweep.iter().flat_map(|trials| &trials.losses).map(
                |&(step, loss)| {
                    let loss = Some(loss).filter(|loss| loss.is_finite());
                    let gap = loss.and_then(|loss| self.function.gap(loss));
                    row![run.descent.optimizer(), step, schedule.name(), loss, gap, sampling.name()]
                },
            ));
        }
        self.runs.iter().any(|run| run.sweep.is_some()).then_some(sheet)
    }

    /// The same as a chart, up to a little above the start.
    pub fn sweep_chart(&self) -> Option<Chart> {
        let function = &self.function;
        let height = |value: f64| function.gap(value).unwrap_or(value);
        let swept = self
            .runs
            .iter()
            .enumerate()
            .filter_map(|(index, run)| Some((index, run, run.sweep.as_ref()?)));
        let first = height(function.value((&function.start).into()));
        let low = swept
            .clone()
            .map(|(.., trials)| height(trials.least_loss()))
            .reduce(f64::min)?
            .min(first);
        let mut chart = match function.least() {
            Some(_) if low > 0.0 => {
                Chart::new("Step size", "Late gap f − f*").log_y().y_range(low / 3.0, 30.0 * first)
            }
            _ if low < first => Chart::new("Step size", "Late value f")
                .y_range(1.05 * low - 0.05 * first, 2.0 * first - low),
            _ => Chart::new("Step size", "Late value f"),
        };
        for (index, run, trials) in swept {
            // A run that diverged is drawn as leaving at the top.
            let above = first + 1e3 * (first.abs() + low.abs());
            let points = trials.losses.iter().map(|&(step, loss)| (step, height(loss).min(above)));
            let best = (trials.best(), height(trials.least_loss()));
            chart = chart
                .with(Series::line(run.label(), points).color(index))
                .with(Series::markers("", [best]).color(index));
        }
        Some(chart.log_x())
    }
}
