use anyhow::Result;
use clap::{Args, ValueEnum};
use sgd::linear::{Settings, Solver};
use sgd::{Data, defaults};

use super::{RunFlags, set};

#[derive(Args)]
#[command(next_help_heading = "The linear model")]
pub struct LinearFlags {
    /// Pivoted QR, gradient descent, stochastic descent or Newton's method [default: qr for squared
    /// loss, newton for classes, sgd for images, otherwise gd]
    #[arg(long, ignore_case = true)]
    solver: Option<SolverName>,
    /// Ridge: adds (X/2)·Σθ² over the standardised terms to the mean loss [default: 0; 0.001 for images]
    #[arg(long, value_name = "X")]
    l2: Option<f64>,
    /// Add each feature's powers up to this one [default: 1]
    #[arg(long, value_name = "N")]
    degree: Option<u32>,
    /// Fit through the origin
    #[arg(long)]
    pub no_intercept: bool,
    /// Descent's step size on the standardised terms [default: chosen from the data]
    #[arg(long, value_name = "X")]
    lr: Option<f64>,
    /// Descent's most passes over the data [default: more for smaller data]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Rows in a step of stochastic descent [default: 1; 32 for images]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum SolverName {
    Qr,
    Gd,
    Sgd,
    Newton,
}

impl LinearFlags {
    pub fn settings(&self, run: &RunFlags, data: &Data) -> Result<Settings> {
        let solver = self.solver.map(|name| match name {
            SolverName::Qr => Solver::Qr,
            SolverName::Gd => Solver::Batch,
            SolverName::Newton => Solver::Newton,
            SolverName::Sgd => Solver::Stochastic,
        });
        let mut settings = defaults::linear(data).with_intercept(!self.no_intercept);
        if solver.is_some_and(|solver| solver != Solver::Stochastic) {
            settings.step_size = None;
            settings.epochs = settings.epochs.map(|epochs| 10 * epochs);
        }
        run.override_split(&mut settings.validation, &mut settings.seed);
        set(&mut settings.loss, run.loss.loss(data, false)?);
        set(&mut settings.solver, solver);
        set(&mut settings.l2, self.l2);
        set(&mut settings.degree, self.degree);
        set(&mut settings.step_size, self.lr);
        set(&mut settings.epochs, self.epochs);
        set(&mut settings.batch_size, self.batch_size);
        // Settings of descent would be lost on the direct solver.
        if settings.solver.is_none()
            && (self.lr.is_some() || self.epochs.is_some() || self.batch_size.is_some())
        {
            settings.solver =
                Some(if self.batch_size.is_some() { Solver::Stochastic } else { Solver::Batch });
        }
        Ok(settings)
    }
}
