//! From a user's choices to a function and the descents to run on it.

use clap::Args;
use serde::Deserialize;
use sgd_core::{Decay, Descent, Error, FiniteSum, Name, Rule, Sampling};

use super::{Function, Race};

/// About ten minutes' work for one core.
const MOST_DRAWS: f64 = 2e9;
const MOST_ENTRANTS: usize = 100;
const MOST_COUNTED: u64 = 1_000_000;

/// Choices that do not go together. A name in backticks is a setting.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PlanError(String);

fn require(is_valid: bool, why: std::fmt::Arguments) -> Result<(), PlanError> {
    if is_valid { Ok(()) } else { Err(PlanError(why.to_string())) }
}

/// What to race. There is an entrant for each combination of the lists, and whatever is left empty
/// is chosen to suit the function.
#[derive(Clone, Debug, Default, Args, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default)]
#[non_exhaustive]
pub struct Plan {
    /// bowl, valley, rosenbrock, saddle, double-well, rippled, or a formula in x and y [default: bowl]
    #[arg(long, value_name = "NAME|FORMULA", allow_hyphen_values = true)]
    pub function: Option<String>,
    /// Take the exact gradient plus normal noise of this size, in place of a drawn term's
    #[arg(long, value_name = "SD", conflicts_with = "shuffle")]
    pub noise: Option<f64>,
    /// Update rules
    #[arg(long = "optimizer", value_name = "A,B", value_delimiter = ',', help = Rule::help("Update rules [default: sgd; with --function and no --lr or --schedule, sgd,momentum,adam]"))]
    #[serde(rename = "optimizer")]
    pub optimizers: Vec<Rule>,
    /// Learning rates, each the first of its schedule [default: 0.05 on the bowl, or 0.5 if decreasing; otherwise one that suits]
    #[arg(long = "lr", value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    #[serde(rename = "lr")]
    pub step_sizes: Vec<f64>,
    /// How the step size changes [default: fixed]
    #[arg(long = "schedule", value_name = "A,B", value_delimiter = ',', ignore_case = true)]
    #[serde(rename = "schedule")]
    pub schedules: Vec<Decay>,
    /// Dimension: 1 or 2 [default: 1, or 2 in a race]
    #[arg(long = "dim", value_name = "N")]
    #[serde(rename = "dim")]
    pub dimension: Option<usize>,
    /// The starting point: X, or X,Y [default: 1, or a built-in function's own]
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    pub start: Vec<f64>,
    /// Steps to take, up to a million [default: 100, or a built-in function's own]
    #[arg(long)]
    pub steps: Option<u64>,
    /// Draw the mean of this many runs; outside a race, beside the exact expectation and the theorem's bound
    #[arg(long, value_name = "N")]
    pub runs: Option<u64>,
    /// Terms drawn for each step [default: 1]
    #[arg(long, value_name = "N")]
    pub batch_size: Option<u64>,
    /// Draw in shuffled epochs, which the theorems do not cover
    #[arg(long)]
    pub shuffle: bool,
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
        Race::new(function, &entrants, self.runs).map_err(|error| match error {
            Error::Setting { name: Name { option: Some("start"), .. }, .. } => {
                PlanError(format!("{error}; give another with `start`"))
            }
            _ => PlanError(error.to_string()),
        })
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
        Ok(function)
    }

    /// A descent for each combination of the lists. Fails if they would take over `most_draws`.
    pub fn entrants(
        &self,
        function: &Function,
        most_draws: f64,
    ) -> Result<Vec<Descent>, PlanError> {
        let rules = self.rules();
        let decays = if self.schedules.is_empty() { &[Decay::Fixed] } else { &self.schedules[..] };
        let steps = self.steps.unwrap_or(function.steps);
        let count = rules.len() * decays.len() * self.step_sizes.len().max(1);
        self.require_little_work(function, count, steps, most_draws)?;
        let batch = self.batch_size.unwrap_or(1) as usize;
        let sampling =
            if self.shuffle { Sampling::Shuffled(batch) } else { Sampling::WithReplacement(batch) };
        let mut entrants = Vec::new();
        for &rule in rules {
            for &decay in decays {
                for alpha in self.step_sizes(function, rule, decay) {
                    let is_positive = (f64::MIN_POSITIVE..f64::INFINITY).contains(&alpha);
                    require(is_positive, format_args!("`lr` is {alpha:?}, but must be positive"))?;
                    let descent = Descent::new(decay.schedule(alpha, steps), steps);
                    entrants
                        .push(descent.with_rule(rule).with_sampling(sampling).with_seed(self.seed));
                }
            }
        }
        Ok(entrants)
    }

    fn rules(&self) -> &[Rule] {
        let is_open =
            self.function.is_some() && self.step_sizes.is_empty() && self.schedules.is_empty();
        match self.optimizers.as_slice() {
            [] if is_open => &[Rule::SGD, Rule::MOMENTUM, Rule::ADAM],
            [] => &[Rule::SGD],
            given => given,
        }
    }

    fn step_sizes(&self, function: &Function, rule: Rule, decay: Decay) -> Vec<f64> {
        let is_thesis = self.function.is_none() && rule == Rule::SGD;
        if let Some(own) = rule.step_size() {
            return vec![own];
        }
        match decay {
            _ if !self.step_sizes.is_empty() => self.step_sizes.clone(),
            Decay::Decreasing if is_thesis => vec![0.5],
            _ => vec![function.step_size(rule)],
        }
    }

    fn require_little_work(
        &self,
        function: &Function,
        entrants: usize,
        steps: u64,
        most: f64,
    ) -> Result<(), PlanError> {
        let counts =
            [("steps", self.steps, 1), ("runs", self.runs, 2), ("batch_size", self.batch_size, 1)];
        for (name, count, least) in counts {
            let is_valid = count.is_none_or(|count| (least..=MOST_COUNTED).contains(&count));
            require(is_valid, format_args!("`{name}` must be from {least} to {MOST_COUNTED}"))?;
        }
        require(
            entrants <= MOST_ENTRANTS,
            format_args!(
                "that is {entrants} runs, and the limit is {MOST_ENTRANTS}; shorten the lists"
            ),
        )?;
        // Shuffling touches every term, however few steps follow.
        let shuffled = if self.shuffle { function.terms() } else { 0 };
        let each_run = steps as f64 * self.batch_size.unwrap_or(1) as f64 + shuffled as f64;
        let draws = each_run * self.runs.unwrap_or(1) as f64 * entrants as f64;
        require(
            draws <= most,
            format_args!(
                "that is {draws:.1e} draws, and the limit is {most:e}; lower `runs`, `steps` or `batch_size`"
            ),
        )
    }
}
