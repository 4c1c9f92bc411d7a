//! From flags to a function and the descents to run on it.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, ValueEnum, value_parser};
use sgd_core::{Descent, FiniteSum, Rule, Sampling, Schedule};
use toy::race::Function;

/// About ten minutes' work for one core on the bowl. A race's draws cost ten times as much.
const MOST_DRAWS: f64 = 2e10;
const MOST_ENTRANTS: usize = 100;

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
    #[arg(long, value_parser = value_parser!(u8).range(1..=2))]
    dim: Option<u8>,
    /// The starting point: X, or X,Y [default: 1, or a built-in function's own]
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    start: Vec<f64>,
    /// Steps to take, up to a million [default: 100, or a built-in function's own]
    #[arg(long, value_parser = value_parser!(u64).range(1..=1_000_000))]
    steps: Option<u64>,
    /// Draw the mean of this many runs; outside a race, beside the exact expectation and the theorem's bound
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(2..=1_000_000))]
    pub runs: Option<u64>,
    /// Terms drawn for each step
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=1_000_000))]
    batch_size: u32,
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
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Png,
    Svg,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Decay {
    /// Always LR
    Fixed,
    /// β/(γ + k) with β = 1 and γ = 1/LR − 1: by default 1/2, 1/3, 1/4, … From above 1, LR/k
    Decreasing,
    /// Divided by 10 after each third of the run
    Step,
    /// Half a cosine wave down to 0
    Cosine,
}

fn rule() -> impl TypedValueParser<Value = Rule> {
    let named = |name: String| Rule::ALL.iter().find(|rule| name.eq_ignore_ascii_case(rule.name()));
    PossibleValuesParser::new(Rule::ALL.iter().map(Rule::name))
        .map(move |name| *named(name).expect("clap checked the name"))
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

    pub fn function(&self) -> Result<Function> {
        let text = self.function.as_deref().unwrap_or("bowl");
        let dimension = self.dim.map_or(if self.is_race() { 2 } else { 1 }, usize::from);
        let mut function = Function::new(text, dimension).map_err(|typo| {
            anyhow!(
                "--function: {typo}\nThe built-in functions are {}.",
                Function::NAMES.join(", ")
            )
        })?;
        ensure!(function.dimension() == dimension, "{text} has two dimensions; leave --dim out");
        let noise = self.noise.unwrap_or(0.0);
        ensure!(noise >= 0.0 && noise.is_finite(), "--noise is {noise:?}, but must be 0 or more");
        function.noise = self.noise;
        ensure!(
            self.start.iter().all(|x| x.abs() <= 1e12),
            "--start must hold numbers within ±1e12"
        );
        match self.start.as_slice() {
            [] => {}
            &[x] => function.start.fill(x),
            start if start.len() == dimension => function.start = start.to_vec(),
            start => bail!(
                "--start has {} coordinates, but --dim is {dimension}; write decimals with a point",
                start.len()
            ),
        }
        Ok(function)
    }

    /// A descent for each combination of the lists.
    pub fn entrants(&self, function: &Function) -> Result<Vec<Descent>> {
        let rules = self.rules();
        let decays = if self.schedule.is_empty() { &[Decay::Fixed] } else { &self.schedule[..] };
        let steps = self.steps.unwrap_or(function.steps);
        self.require_little_work(
            function,
            rules.len() * decays.len() * self.lr.len().max(1),
            steps,
        )?;
        let batch = self.batch_size as usize;
        let sampling =
            if self.shuffle { Sampling::Shuffled(batch) } else { Sampling::WithReplacement(batch) };
        let mut entrants = Vec::new();
        for &rule in rules {
            for &decay in decays {
                for alpha in self.step_sizes(function, rule, decay) {
                    let descent = Descent::new(self.schedule(decay, alpha, steps)?, steps);
                    entrants
                        .push(descent.with_rule(rule).with_sampling(sampling).with_seed(self.seed));
                }
            }
        }
        Ok(entrants)
    }

    fn rules(&self) -> &[Rule] {
        let is_open = self.function.is_some() && self.lr.is_empty() && self.schedule.is_empty();
        match self.optimizer.as_slice() {
            [] if is_open => &[Rule::SGD, Rule::MOMENTUM, Rule::ADAM],
            [] => &[Rule::SGD],
            given => given,
        }
    }

    fn step_sizes(&self, function: &Function, rule: Rule, decay: Decay) -> Vec<f64> {
        let is_thesis = self.function.is_none() && rule == Rule::SGD;
        match decay {
            _ if !self.lr.is_empty() => self.lr.clone(),
            Decay::Decreasing if is_thesis => vec![0.5],
            _ => vec![function.step_size(rule)],
        }
    }

    fn schedule(&self, decay: Decay, alpha: f64, steps: u64) -> Result<Schedule> {
        let is_positive = (f64::MIN_POSITIVE..f64::INFINITY).contains(&alpha);
        ensure!(is_positive, "--lr is {alpha:?}, but must be positive");
        Ok(match decay {
            Decay::Fixed => Schedule::fixed(alpha),
            Decay::Decreasing if alpha <= 1.0 => Schedule::decreasing(1.0, 1.0 / alpha - 1.0),
            Decay::Decreasing if self.is_race() => Schedule::decreasing(alpha, 0.0),
            Decay::Decreasing => {
                bail!("--lr is {alpha:?}, but the thesis's decreasing steps start at 1 or less")
            }
            Decay::Step => Schedule::step(alpha, 0.1, steps.div_ceil(3)),
            Decay::Cosine => Schedule::cosine(alpha),
        })
    }

    fn require_little_work(&self, function: &Function, entrants: usize, steps: u64) -> Result<()> {
        ensure!(
            entrants <= MOST_ENTRANTS,
            "that is {entrants} runs, and the limit is {MOST_ENTRANTS}; shorten the lists"
        );
        // Shuffling touches every term, however few steps follow.
        let shuffled = if self.shuffle { function.terms() } else { 0 };
        let each_run = steps as f64 * f64::from(self.batch_size) + shuffled as f64;
        let draws = each_run * self.runs.unwrap_or(1) as f64 * entrants as f64;
        let most = if self.is_race() { MOST_DRAWS / 10.0 } else { MOST_DRAWS };
        ensure!(
            draws <= most,
            "that is {draws:.1e} draws, and the limit is {most:e}; lower --runs, --steps or \
             --batch-size"
        );
        Ok(())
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
