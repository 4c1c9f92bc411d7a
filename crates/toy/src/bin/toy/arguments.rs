//! From flags to a plan.

use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};
use sgd_core::{Decay, Descent, StepSize};
use toy::race::Plan;

/// SGD beside gradient descent on the thesis's bowl; or a race of any optimizers on any function
#[derive(Parser)]
#[command(version, allow_negative_numbers = true)]
#[command(after_help = "Examples:
  cargo run -p toy -- --dim 2 --schedule decreasing --steps 500 --out plots
  cargo run -p toy -- --function rosenbrock --optimizer sgd,momentum,adam --animate --out plots
  cargo run -p toy -- --function 'x^2 + 10y^2' --lr 0.02,0.09,0.11 --noise 0.5 --out plots
  cargo run -p toy -- --function line --optimizer sgd,saga,lbfgs --lr best --axis gradients --out plots
  cargo run -p toy -- --function rippled --lr 0.1,0.01 --runs 1000 --out plots")]
pub struct Arguments {
    #[command(flatten)]
    plan: Plan,
    /// Write toy.csv and toy.png, or race.csv and race.png, and for --lr best sweep.csv and sweep.png, to this folder [default with --format or --animate: this one]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The picture's format [default: png]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// The picture's title
    #[arg(long)]
    pub title: Option<String>,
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

impl Arguments {
    pub fn is_race(&self) -> bool {
        let Plan { step_sizes, schedules, samplings, axis, .. } = &self.plan;
        let has_list = step_sizes.len() > 1 || schedules.len() > 1 || samplings.len() > 1;
        has_list
            || step_sizes.contains(&StepSize::Best)
            || axis.is_some()
            || self.leaves_the_thesis()
    }

    fn leaves_the_thesis(&self) -> bool {
        let Plan { function, noise, optimizers, .. } = &self.plan;
        function.is_some() || noise.is_some() || !optimizers.is_empty() || self.animate
    }

    /// No list changes this, so a second step size races on the same problem as the first.
    fn wants_a_plane(&self) -> bool {
        self.leaves_the_thesis() || self.plan.start.len() > 1
    }

    pub fn folder(&self) -> Option<&Path> {
        let wants_files = self.animate || self.format.is_some();
        self.out.as_deref().or(wants_files.then_some(Path::new(".")))
    }

    pub fn plan(&self) -> Plan {
        let mut plan = self.plan.clone();
        plan.dimension = plan.dimension.or((!self.wants_a_plane()).then_some(1));
        plan
    }

    pub fn steps_in_words(&self, descent: &Descent) -> String {
        let first = descent.schedule.peak();
        match self.plan.schedules.first() {
            None | Some(Decay::Fixed) => format!("step {first:?}"),
            Some(Decay::Decreasing) => format!("steps 1/({} + k)", (1.0 / first - 1.0) as f32),
            Some(_) => format!("{} schedule from {first:?}", descent.schedule.name()),
        }
    }
}
