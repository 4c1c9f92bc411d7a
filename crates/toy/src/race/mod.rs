//! Any update rules, step sizes and schedules, side by side on one function.
//!
//! ```
//! use sgd_core::{Descent, Rule, Schedule};
//! use toy::race::{Function, Race};
//!
//! let plain = Descent::new(Schedule::fixed(0.01), 100);
//! let entrants = [plain.clone(), plain.with_rule(Rule::NESTEROV)];
//! let race = Race::new(Function::new("x^2 + 10y^2", 2)?, &entrants, None)?;
//! assert!(race.runs[1].last().value < race.runs[0].last().value);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod entrants;
mod formula;
mod frame;
mod function;
mod least;
mod picture;
mod plan;
mod promise;
mod run;
mod tuning;

use rayon::prelude::*;
use sgd_core::{Axis, Descent, Error, Name, Result};
use sgd_plot::{Sheet, row};

pub use entrants::Entrant;
pub use formula::SyntaxError;
pub use function::Function;
pub use picture::Picture;
pub use plan::{Plan, PlanError};
use promise::Known;
pub use promise::Promise;
pub use run::{Ending, Iterate, Run};

/// Runs from one start. One that diverges is a result, and no error.
#[derive(Clone)]
#[non_exhaustive]
pub struct Race {
    /// What was minimised.
    pub function: Function,
    /// One for each entrant, in order.
    pub runs: Vec<Run>,
    /// How many more runs of each were averaged.
    pub averaged: Option<u64>,
    /// What its picture counts.
    pub axis: Axis,
}

impl Race {
    /// Runs each of `entrants` once, and as many times more as are to be `averaged`.
    pub fn new(
        mut function: Function,
        entrants: &[Descent],
        averaged: Option<u64>,
    ) -> Result<Self> {
        Error::require_non_negative(
            Name::option("the noise", "noise"),
            function.noise.unwrap_or(0.0),
        )?;
        let dimension = sgd_core::FiniteSum::dimension(&function);
        Error::require_size("coordinates in the start", dimension, function.start.len())?;
        let known = averaged.and_then(|_| Known::of(&function));
        let run = |descent| Run::new(&function, descent, averaged, known.as_ref());
        let runs = Vec::from_par_iter(entrants.par_iter().map(run));
        let runs: Vec<Run> = runs.into_iter().collect::<Result<_>>()?;
        let lowest = runs.iter().map(|run| run.lowest().point());
        function.seek_least(&Vec::from_iter(lowest.chain([function.start.clone()])));
        Ok(Self { function, runs, averaged, axis: Axis::Steps })
    }

    /// Whether Theorem 3.8 is being checked, whose measure is the mean of ‖∇F‖².
    pub fn measures_slopes(&self) -> bool {
        let mut promises = self.runs.iter().filter_map(|run| run.promise.as_ref());
        promises.any(|promise| !promise.mean_square_slopes.is_empty())
    }

    /// A row for each iterate of each run. The columns about means and bounds are there only if runs
    /// were averaged.
    pub fn sheet(&self) -> Sheet {
        let mut header = vec!["optimizer", "learning_rate", "schedule", "step", "x", "y", "value"];
        header.extend(
            self.averaged
                .iter()
                .flat_map(|_| ["mean_value", "standard_error", "mean_gap", "exact_gap", "bound"]),
        );
        let has_slopes = self.measures_slopes();
        header.extend(has_slopes.then_some("mean_square_gradient"));
        let mut sheet = Sheet::new(header.into_iter().chain(["gap", "gradients", "sampling"]));
        for run in &self.runs {
            let Descent { schedule, sampling, .. } = run.descent;
            let promise = run.promise.as_ref();
            for (index, at) in run.path.iter().enumerate() {
                let mut cells = row![
                    run.descent.optimizer(),
                    run.step_size(),
                    schedule.name(),
                    at.step,
                    at.x,
                    at.y,
                    at.value
                ];
                if self.averaged.is_some() {
                    let mean = run.means.get(index);
                    cells.extend(row![
                        mean.map(|mean| mean.mean),
                        mean.map(|mean| mean.standard_error),
                        mean.and_then(|mean| self.function.gap(mean.mean)),
                        promise.and_then(|promise| promise.exact_gaps.get(index).copied()),
                        promise.and_then(|promise| promise.bounds[index])
                    ]);
                }
                if has_slopes {
                    cells
                        .extend(row![promise.and_then(|promise| Some(
                            promise.mean_square_slopes.get(index)?.mean
                        ))]);
                }
                cells.extend(row![self.function.gap(at.value), at.gradients, sampling.name()]);
                sheet.push(cells);
            }
        }
        sheet
    }
}
