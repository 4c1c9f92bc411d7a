//! Each entrant's best step size, and the loss against the step.

use ndarray::ArrayView1;
use sgd_core::{Decay, Descent, Error, FiniteSum, Result, Sampling, Seed, Sweep};
use sgd_plot::{Chart, Series, Sheet, row};

use super::{Function, Race, Run};
use crate::mean_over_runs;

/// Three decades to each side of the usual step, refined to three digits.
pub(super) const SWEEP: Sweep = Sweep { per_decade: 10, reach: 30, halvings: 6 };
/// The runs behind each trial, where terms are drawn.
const RUNS: u64 = 20;

pub(super) fn runs(function: &Function, descent: &Descent) -> u64 {
    if function.terms() == 1 || descent.sampling == Sampling::Full { 1 } else { RUNS }
}

/// The best step size of `descent`, and the late value at each that was tried. The trials see other
/// draws than its own.
pub(super) fn sweep(
    function: &Function,
    descent: &Descent,
    decay: Decay,
) -> Result<(f64, Vec<(f64, f64)>)> {
    let trial = descent.clone().with_seed(Seed::new(descent.seed).named("sweep").value());
    let least = function.least().unwrap_or(0.0);
    let rounding = f64::max(1e-24, 8.0 * f64::EPSILON * least.abs());
    let trials = SWEEP.run(descent.schedule.peak(), |alpha| {
        let trial = trial.clone().with_schedule(decay.schedule(alpha, trial.steps));
        late_gap(function, &trial, (least, rounding))
    })?;
    let value = |gap: f64| least + if gap.abs() < rounding { rounding } else { gap };
    Ok((trials.best(), trials.losses.iter().map(|&(step, gap)| (step, value(gap))).collect()))
}

/// The mean over runs of the highest gap in the last tenth, so that a lucky swing does not win. Of runs
/// whose gap is lost in `rounding`, the one that got there sooner counts as lower.
fn late_gap(function: &Function, descent: &Descent, (least, rounding): (f64, f64)) -> Result<f64> {
    let first_late = descent.steps - descent.steps / 10;
    let (mut steps, mut steps_above, mut highest) = (0, 0.0, f64::NEG_INFINITY);
    let so_far = move |point: ArrayView1<f64>| {
        let gap = function.value(point) - least;
        steps_above += f64::from(gap >= rounding);
        if steps >= first_late {
            highest = highest.max(if gap.is_nan() { f64::INFINITY } else { gap });
        }
        steps += 1;
        if highest.abs() < rounding { rounding * steps_above / steps as f64 } else { highest }
    };
    let plan = (runs(function, descent), &[descent.steps as usize][..]);
    match mean_over_runs(function, descent, &function.start, plan, so_far) {
        Err(Error::Diverged { .. }) => Ok(f64::INFINITY),
        other => Ok(other?[0].mean),
    }
}

impl Race {
    /// If best steps were sought, every trial's `loss`, which is its late value, and its `gap`.
    pub fn sweep_sheet(&self) -> Option<Sheet> {
        let mut sheet =
            Sheet::new(["optimizer", "learning_rate", "schedule", "loss", "gap", "sampling"]);
        for run in &self.runs {
            let Descent { schedule, sampling, .. } = run.descent;
            sheet.extend(run.sweep.iter().map(|&(step, loss)| {
                let loss = Some(loss).filter(|loss| loss.is_finite());
                let gap = loss.and_then(|loss| self.function.gap(loss));
                row![run.descent.optimizer(), step, schedule.name(), loss, gap, sampling.name()]
            }));
        }
        self.runs.iter().any(|run| !run.sweep.is_empty()).then_some(sheet)
    }

    /// The same as a chart, up to a little above the start.
    pub fn sweep_chart(&self) -> Option<Chart> {
        let function = &self.function;
        let height = |value: f64| function.gap(value).unwrap_or(value);
        let swept = self.runs.iter().enumerate().filter(|(_, run)| !run.sweep.is_empty());
        let lowest = |run: &Run| {
            run.sweep.iter().map(|&(_, loss)| height(loss)).fold(f64::INFINITY, f64::min)
        };
        let first = height(function.value((&function.start).into()));
        let low = swept.clone().map(|(_, run)| lowest(run)).reduce(f64::min)?.min(first);
        let mut chart = match function.least() {
            Some(_) if low > 0.0 => {
                Chart::new("Step size", "Late gap f − f*").log_y().y_range(low / 3.0, 30.0 * first)
            }
            _ if low < first => Chart::new("Step size", "Late value f")
                .y_range(1.05 * low - 0.05 * first, 2.0 * first - low),
            _ => Chart::new("Step size", "Late value f"),
        };
        for (index, run) in swept {
            // A run that diverged is drawn as leaving at the top.
            let above = first + 1e3 * (first.abs() + low.abs());
            let points = run.sweep.iter().map(|&(step, loss)| (step, height(loss).min(above)));
            let best = (run.step_size(), lowest(run));
            chart = chart
                .with(Series::line(run.label(), points).color(index))
                .with(Series::markers("", [best]).color(index));
        }
        Some(chart.log_x())
    }
}
