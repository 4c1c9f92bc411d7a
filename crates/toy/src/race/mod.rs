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

mod formula;
mod function;
mod picture;
mod plan;
mod run;

use rayon::prelude::*;
use sgd_core::{Descent, Error, Name, Result};
use sgd_plot::{Sheet, row};

pub use formula::SyntaxError;
pub use function::Function;
pub use picture::Picture;
pub use plan::{Plan, PlanError};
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
}

impl Race {
    /// Runs each of `entrants` once, and as many times more as are to be `averaged`.
    pub fn new(function: Function, entrants: &[Descent], averaged: Option<u64>) -> Result<Self> {
        Error::require_non_negative(
            Name::option("the noise", "noise"),
            function.noise.unwrap_or(0.0),
        )?;
        let dimension = sgd_core::FiniteSum::dimension(&function);
        Error::require_size("coordinates in the start", dimension, function.start.len())?;
        let runs = entrants.par_iter().map(|descent| Run::new(&function, descent, averaged));
        let runs = Vec::from_par_iter(runs).into_iter().collect::<Result<_>>()?;
        Ok(Self { function, runs, averaged })
    }

    /// Every run's path: `optimizer`, `learning_rate`, `schedule`, `step`, `x`, `y` and `value`, and
    /// if runs were averaged, their `mean_value` and its `standard_error`.
    pub fn sheet(&self) -> Sheet {
        let once = ["optimizer", "learning_rate", "schedule", "step", "x", "y", "value"];
        let many = self.averaged.iter().flat_map(|_| ["mean_value", "standard_error"]);
        let mut sheet = Sheet::new(once.into_iter().chain(many));
        for run in &self.runs {
            let rule = &*run.descent.rule.to_string();
            let schedule = run.descent.schedule.name();
            for (index, at) in run.path.iter().enumerate() {
                let mut cells =
                    row![rule, run.step_size(), schedule, at.step, at.x, at.y, at.value];
                if self.averaged.is_some() {
                    let mean = run.means.get(index);
                    cells.extend(row![mean.map(|m| m.mean), mean.map(|m| m.standard_error)]);
                }
                sheet.push(cells);
            }
        }
        sheet
    }
}
