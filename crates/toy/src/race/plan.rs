//! From a user's choices to a function and the descents to run on it.

use clap::Args;
use serde::Deserialize;
use sgd_core::methods::Closure;
use sgd_core::{Axis, Decay, Draws, Error, FiniteSum, Name, Rule, StepSize};

use super::{Entrant, Function, Race, tuning};

/// About ten minutes' work for one core.
const MOST_DRAWS: f64 = 2e9;

/// Choices that do not go together. A name in backticks is a setting.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PlanError(String);

pub(super) fn require(is_valid: bool, why: std::fmt::Arguments) -> Result<(), PlanError> {
    if is_valid { Ok(()) } else { Err(PlanError(why.to_string())) }
}

/// What to race. There is an entrant for each combination of the lists, and whatever is left empty
/// is chosen to suit the function.
#[derive(Clone, Debug, Default, Args, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default)]
#[non_exhaustive]
pub struct Plan {
    /// bowl, line, valley, rosenbrock, saddle, double-well, rippled, or a formula in x and y [default: bowl]
    #[arg(long, value_name = "NAME|FORMULA", allow_hyphen_values = true)]
    pub function: Option<String>,
    /// Take the exact gradient plus normal noise of this size, in place of a drawn term's
    #[arg(long, value_name = "SD")]
    pub noise: Option<f64>,
    /// Update rules
    #[arg(long = "optimizer", value_name = "A,B", value_delimiter = ',', help = Rule::help("Update rules [default: sgd; with --function and no --lr or --schedule, sgd,momentum,adam]"))]
    #[serde(rename = "optimizer")]
    pub optimizers: Vec<Rule>,
    /// More rules, each with its place among all of them.
    #[arg(skip)]
    #[serde(skip)]
    pub closures: Vec<(usize, Closure)>,
    /// Learning rates, each the first of its schedule; best seeks each optimizer's own [default: 0.05 on the bowl, or 0.5 if decreasing; otherwise one that suits]
    #[arg(long = "lr", value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    #[serde(rename = "lr")]
    pub step_sizes: Vec<StepSize>,
    /// How the step size changes [default: fixed]
    #[arg(long = "schedule", value_name = "A,B", value_delimiter = ',', ignore_case = true)]
    #[serde(rename = "schedule")]
    pub schedules: Vec<Decay>,
    /// Dimension: 1 or 2 [default: 1; 2 with --function, --optimizer, --noise, --animate or a --start of two numbers]
    #[arg(long = "dim", value_name = "N")]
    #[serde(rename = "dim")]
    pub dimension: Option<usize>,
    /// The starting point: X, or X,Y [default: 1, or a built-in function's own]
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    pub start: Vec<f64>,
    /// Steps to take, up to a million [default: 100, or a built-in function's own]
    #[arg(long)]
    pub steps: Option<u64>,
    /// Draw the mean of this many runs, beside the theorem's bound and the exact expectation where they are known
    #[arg(long, value_name = "N")]
    pub runs: Option<u64>,
    /// Terms drawn for each step [default: 1]
    #[arg(long, value_name = "N")]
    pub batch_size: Option<u64>,
    /// How terms are drawn [default: replacement; fista, lbfgs and newton always take them all]
    #[arg(long = "sampling", value_name = "A,B", value_delimiter = ',', ignore_case = true)]
    #[serde(rename = "sampling")]
    pub samplings: Vec<Draws>,
    /// Follow Polyak's average of all the iterates so far
    #[arg(long)]
    pub average: bool,
    /// What the chart of the gap counts [default: steps]
    #[arg(long, ignore_case = true)]
    pub axis: Option<Axis>,
    /// Fixes the draws, which are the same for all the runs of a race
    #[arg(long, default_value_t = 0)]
    #[serde(rename = "random_state")]
    pub seed: u64,
}

impl Plan {
    /// Runs the race.
    pub fn run(&self) -> Result<Race, PlanError> {
        let function = self.function()?;
        let entrants = self.entrants(&function, MOST_DRAWS)?;
        self.race(function, entrants).map_err(|error| match error {
            Error::Setting { name: Name { option: Some("start"), .. }, .. } => {
                PlanError(format!("{error}; give another with `start`"))
            }
            _ => PlanError(error.to_string()),
        })
    }

    fn race(&self, function: Function, entrants: Vec<Entrant>) -> sgd_core::Result<Race> {
        let mut descents = Vec::new();
        let mut sweeps = Vec::new();
        for Entrant { mut descent, decay, seeks_best_step } in entrants {
            let sweep =
                seeks_best_step.then(|| tuning::sweep(&function, &descent, decay)).transpose()?;
            if let Some((best, _)) = sweep {
                descent.schedule = decay.schedule(best, descent.steps);
            }
            descents.push(descent);
            sweeps.push(sweep.map_or(Vec::new(), |(_, trials)| trials));
        }
        let mut race = Race::new(function, &descents, self.runs)?;
        race.runs.iter_mut().zip(sweeps).for_each(|(run, sweep)| run.sweep = sweep);
        race.axis = self.axis.unwrap_or_default();
        Ok(race)
    }

    /// The function, with its noise and its start.
    pub fn function(&self) -> Result<Function, PlanError> {
        let text = self.function.as_deref().unwrap_or("bowl");
        let dimension = self.dimension.unwrap_or(2);
        require(
            (1..=2).contains(&dimension),
            format_args!("`dim` is {dimension}, but must be 1 or 2"),
        )?;
        let mut function = Function::new(text, dimension).map_err(|error| {
            let names = Function::NAMES.join(", ");
            PlanError(format!("`function`: {error}\nThe built-in functions are {names}."))
        })?;
        require(
            function.dimension() == dimension,
            format_args!("{text} has two dimensions; leave `dim` out"),
        )?;
        let noise = self.noise.unwrap_or(0.0);
        require(
            noise >= 0.0 && noise.is_finite(),
            format_args!("`noise` is {noise:?}, but must be 0 or more"),
        )?;
        function.noise = self.noise;
        if noise > 0.0 {
            function.title += &format!(", with noise {noise}");
        }
        let is_near = self.start.iter().all(|x| x.abs() <= 1e12);
        require(is_near, format_args!("`start` must hold numbers within ±1e12"))?;
        let given = self.start.len();
        require(
            given <= dimension,
            format_args!(
                "`start` has {given} coordinates, but `dim` is {dimension}; a comma parts coordinates, and a point decimals"
            ),
        )?;
        function.start.iter_mut().zip(self.start.iter().cycle()).for_each(|(x, given)| *x = *given);
        function.seek_least(&[function.start.clone()]);
        Ok(function)
    }
}
