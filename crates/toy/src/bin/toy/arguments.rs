//! From flags to a plan.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, ValueEnum};
use sgd_core::{Descent, Rule};
use toy::race::{Decay, Plan};

/// SGD beside gradient descent on the thesis's bowl; or a race of any optimizers on any function
#[derive(Parser)]
#[command(version, allow_negative_numbers = true)]
#[command(after_help = "Examples:
  cargo run -p toy -- --dim 2 --schedule decreasing --steps 500 --out plots
  cargo run -p toy -- --function rosenbrock --optimizer sgd,momentum,adam --animate --out plots
  cargo run -p toy -- --function 'x^2 + 10y^2' --lr 0.02,0.09,0.11 --noise 0.5 --out plots")]
pub struct Arguments {
    /// bowl, valley, rosenbrock, saddle, double-well, rippled, or a formula in x and y [default: bowl]
    #[arg(long, value_name = "NAME|FORMULA", allow_hyphen_values = true)]
    function: Option<String>,
    /// Take the exact gradient plus normal noise of this size, in place of a drawn term's
    #[arg(long, value_name = "SD", conflicts_with = "shuffle")]
    noise: Option<f64>,
    /// Update rules [default: sgd; with --function and no --lr or --schedule, sgd,momentum,adam]
    #[arg(long, value_name = "A,B", value_delimiter = ',', ignore_case = true, value_parser = rule())]
    optimizer: Vec<Rule>,
    /// Step sizes, each the first of its schedule [default: 0.05 on the bowl, or 0.5 if decreasing; otherwise one that suits]
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    lr: Vec<f64>,
    /// How the step size changes [default: fixed]
    #[arg(long, value_name = "A,B", value_delimiter = ',', ignore_case = true)]
    schedule: Vec<Decay>,
    /// Dimension: 1 or 2 [default: 1, or 2 in a race]
    #[arg(long)]
    dim: Option<usize>,
    /// The starting point: X, or X,Y [default: 1, or a built-in function's own]
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    start: Vec<f64>,
    /// Steps to take, up to a million [default: 100, or a built-in function's own]
    #[arg(long)]
    steps: Option<u64>,
    /// Draw the mean of this many runs; outside a race, beside the exact expectation and the theorem's bound
    #[arg(long, value_name = "N")]
    pub runs: Option<u64>,
    /// Terms drawn for each step
    #[arg(long, value_name = "N", default_value_t = 1)]
    batch_size: u64,
    /// Draw in shuffled epochs, which the theorems do not cover
    #[arg(long)]
    shuffle: bool,
    /// Fixes the draws, which are the same for all the runs of a race
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write toy.csv and toy.png, or race.csv and race.png, to this folder [default with --format or --animate: this one]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The picture's format [default: png]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// Write race.gif too
    #[arg(long)]
    pub animate: bool,
    /// Replace files of those names that toy did not write
    #[arg(long)]
    pub force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Png,
    Svg,
}

fn rule() -> impl TypedValueParser<Value = Rule> {
    PossibleValuesParser::new(Rule::ALL.iter().map(Rule::name)).try_map(|name| Rule::named(&name))
}

impl Arguments {
    pub fn is_race(&self) -> bool {
        let has_list = self.lr.len() > 1 || self.schedule.len() > 1 || !self.optimizer.is_empty();
        has_list || self.function.is_some() || self.noise.is_some() || self.animate
    }

    pub fn folder(&self) -> Option<&Path> {
        let wants_files = self.animate || self.format.is_some();
        self.out.as_deref().or(wants_files.then_some(Path::new(".")))
    }

    pub fn plan(&self) -> Plan {
        let mut plan = Plan::default();
        plan.function = self.function.clone();
        plan.noise = self.noise;
        plan.optimizers = self.optimizer.clone();
        plan.step_sizes = self.lr.clone();
        plan.schedules = self.schedule.clone();
        plan.dimension = self.dim.or((!self.is_race()).then_some(1));
        plan.start = self.start.clone();
        plan.steps = self.steps;
        plan.runs = self.runs;
        plan.batch_size = Some(self.batch_size);
        plan.shuffle = self.shuffle;
        plan.seed = self.seed;
        plan
    }

    pub fn steps_in_words(&self, descent: &Descent) -> String {
        let first = descent.schedule.peak();
        match self.schedule.first() {
            None | Some(Decay::Fixed) => format!("step {first:?}"),
            Some(Decay::Decreasing) => format!("steps 1/({} + k)", (1.0 / first - 1.0) as f32),
            Some(_) => format!("{} schedule from {first:?}", descent.schedule.name()),
        }
    }
}
