use clap::{Args, ValueEnum};
use sgd::choices::{Linear, Run};
use sgd::linear::Solver;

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
    pub fn choices(&self, run: Run) -> Linear {
        let mut choices = Linear::default().with_run(run).with_intercept(!self.no_intercept);
        choices.solver = self.solver.map(|name| match name {
            SolverName::Qr => Solver::Qr,
            SolverName::Gd => Solver::Batch,
            SolverName::Newton => Solver::Newton,
            SolverName::Sgd => Solver::Stochastic,
        });
        choices.l2 = self.l2;
        choices.degree = self.degree;
        choices.step_size = self.lr;
        choices.epochs = self.epochs;
        choices.batch_size = self.batch_size;
        choices
    }
}
