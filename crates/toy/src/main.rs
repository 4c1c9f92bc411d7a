//! Watches SGD on a sum of quadratics.

mod view;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::error::ErrorKind;
use clap::{Parser, ValueEnum, value_parser};
use sgd_core::{Descent, FiniteSum, Sampling, Schedule};
use sgd_plot::{Figure, save};
use toy::Quadratic;
use view::View;

/// About ten minutes' work for one core.
const MOST_DRAWS: f64 = 2e10;

/// Stochastic gradient descent beside gradient descent, on the mean of ‖x − a‖² over centres a in [−1, 1]
#[derive(Parser)]
#[command(version, allow_negative_numbers = true)]
#[command(after_help = "Example:\n  cargo run -p toy -- --dim 2 --schedule decreasing --steps \
                        500 --out plots")]
struct Arguments {
    /// Dimension: 1 or 2
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u8).range(1..=2))]
    dim: u8,
    /// The step size, or the first of the decreasing ones [default: 0.05, or 0.5 if decreasing]
    #[arg(long)]
    lr: Option<f64>,
    /// How the step size changes
    #[arg(long, value_enum, default_value_t = Steps::Fixed)]
    schedule: Steps,
    /// The starting point: X, or X,Y
    #[arg(long, default_value = "1", value_delimiter = ',', allow_hyphen_values = true)]
    start: Vec<f64>,
    /// Steps to take, up to a million
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u64).range(1..=1_000_000))]
    steps: u64,
    /// Draw the mean of this many runs, beside the exact expectation and the theorem's bound
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(2..=1_000_000))]
    runs: Option<u64>,
    /// Terms drawn for each step
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=1_000_000))]
    batch_size: u32,
    /// Draw in shuffled epochs, which the theorems do not cover
    #[arg(long)]
    shuffle: bool,
    /// Fixes the draws
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write toy.csv and toy.png to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Steps {
    /// Always LR
    Fixed,
    /// β/(γ + k) with β = 1 and γ = 1/LR − 1: by default 1/2, 1/3, 1/4, …
    Decreasing,
}

impl Arguments {
    /// The schedule and its description.
    fn schedule(&self) -> Result<(Schedule, String)> {
        Ok(match self.schedule {
            Steps::Fixed => {
                let alpha = self.lr.unwrap_or(0.05);
                ensure!(
                    alpha > 0.0 && alpha.is_finite(),
                    "--lr is {alpha:?}, but must be positive"
                );
                (Schedule::fixed(alpha), format!("step {alpha:?}"))
            }
            Steps::Decreasing => {
                let first = self.lr.unwrap_or(0.5);
                ensure!(
                    (f64::MIN_POSITIVE..=1.0).contains(&first),
                    "--lr is {first:?}, but decreasing steps must start above 0 and at 1 or less"
                );
                let gamma = 1.0 / first - 1.0;
                (Schedule::decreasing(1.0, gamma), format!("steps 1/({} + k)", gamma as f32))
            }
        })
    }

    fn start(&self) -> Result<Vec<f64>> {
        ensure!(
            self.start.iter().all(|x| x.abs() <= 1e12),
            "--start must hold numbers within ±1e12"
        );
        match (self.start.as_slice(), usize::from(self.dim)) {
            (&[x], dim) => Ok(vec![x; dim]),
            (start, dim) if start.len() == dim => Ok(start.to_vec()),
            (start, dim) => bail!(
                "--start has {} coordinates, but --dim is {dim}; write decimals with a point",
                start.len()
            ),
        }
    }

    fn problem(&self) -> Quadratic {
        if self.dim == 1 { Quadratic::LINE } else { Quadratic::PLANE }
    }

    /// The descent, and the description of its steps.
    fn descent(&self) -> Result<(Descent, String)> {
        let (schedule, steps) = self.schedule()?;
        let batch = self.batch_size as usize;
        let sampling =
            if self.shuffle { Sampling::Shuffled(batch) } else { Sampling::WithReplacement(batch) };
        // Shuffling touches every term, however few steps follow.
        let shuffled = if self.shuffle { self.problem().terms() } else { 0 };
        let each_run = self.steps as f64 * batch as f64 + shuffled as f64;
        let draws = each_run * self.runs.unwrap_or(1) as f64;
        ensure!(
            draws <= MOST_DRAWS,
            "that is {draws:.1e} draws, and the limit is {MOST_DRAWS:e}; lower --runs, --steps or \
             --batch-size"
        );
        let descent = Descent::new(schedule, self.steps).with_sampling(sampling);
        Ok((descent.with_seed(self.seed), steps))
    }
}

fn main() -> ExitCode {
    let Err(error) = run(&Arguments::parse()) else { return ExitCode::SUCCESS };
    if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    anstream::eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

/// Ends the program as clap does on wrong usage, with status 2.
fn refuse<T>(error: anyhow::Error) -> T {
    clap::Error::raw(ErrorKind::ValueValidation, format!("{error}\n")).exit()
}

fn run(arguments: &Arguments) -> Result<()> {
    let problem = arguments.problem();
    let (descent, steps) = arguments.descent().unwrap_or_else(refuse);
    let start = arguments.start().unwrap_or_else(refuse);
    let title = format!("A sum of {} quadratics in {}D, {steps}", problem.terms(), arguments.dim);
    let view = match arguments.runs {
        None => View::one_run(problem, &descent, &start)?,
        Some(runs) => View::many_runs(problem, &descent, &start, runs)?,
    };
    if let Some(folder) = &arguments.out {
        save(&folder.join("toy.csv"), &view.sheet.to_csv())?;
        save(&folder.join("toy.png"), &Figure::charts(&title, view.charts).to_png()?)?;
        anstream::eprintln!("Wrote toy.csv and toy.png to {}", folder.display());
    }
    let chart = view.terminal.to_terminal(78, 20);
    Ok(write!(anstream::stdout(), "{title}\n\n{chart}\n{}", view.summary)?)
}
