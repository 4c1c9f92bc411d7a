use clap::{Args, ValueEnum};
use sgd::Reading;
use sgd::choices::{Linear, Run};
use sgd::linear::Solver;

#[derive(Args)]
#[command(next_help_heading = "The linear model")]
pub struct LinearFlags {
    /// The target and terms in R's notation, such as 'y ~ a * b + log(c)'
    #[arg(long, conflicts_with_all = ["target", "features", "degree", "no_intercept"])]
    formula: Option<String>,
    /// Leave out the rows in which a feature is missing, as a formula always does
    #[arg(long)]
    complete_rows: bool,
    /// For tests and intervals, the weights are counts of observations, and not precisions
    #[arg(long, requires = "weights")]
    frequency_weights: bool,
    /// QR, gradient descent, stochastic descent or Newton's method [default: qr for squared
    /// loss, sgd for images, otherwise newton, or gd past 1,024 coefficients]
    #[arg(long, ignore_case = true)]
    solver: Option<SolverName>,
    /// Ridge: adds (X/2)·Σθ² over the standardised terms to the mean loss; auto cross-validates X
    ///
    /// [default: 0, or auto if the classes are wholly separable; 0.001 for images]
    #[arg(long, value_name = "X|auto", value_parser = penalty)]
    l2: Option<Penalty>,
    /// Add each feature's powers up to this one [default: 1]
    #[arg(long, value_name = "N")]
    degree: Option<u32>,
    /// Fit through the origin
    #[arg(long)]
    no_intercept: bool,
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

#[derive(Clone, Copy)]
enum Penalty {
    Given(f64),
    Auto,
}

fn penalty(text: &str) -> Result<Penalty, &'static str> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(Penalty::Auto);
    }
    text.parse().map(Penalty::Given).map_err(|_| "give a number, or auto")
}

impl LinearFlags {
    pub fn reading(&self, mut reading: Reading) -> sgd::Result<Reading> {
        reading.roles.keep_constants = self.no_intercept;
        let formula = self.formula.as_deref().map(str::parse).transpose()?;
        Ok(reading.with_formula(formula).with_complete_rows(self.complete_rows))
    }

    pub fn choices(&self, run: Run) -> Linear {
        let mut choices = Linear::default().with_run(run);
        choices.intercept = self.no_intercept.then_some(false);
        choices.solver = self.solver.map(|name| match name {
            SolverName::Qr => Solver::Qr,
            SolverName::Gd => Solver::Batch,
            SolverName::Newton => Solver::Newton,
            SolverName::Sgd => Solver::Stochastic,
        });
        match self.l2 {
            Some(Penalty::Given(l2)) => choices.l2 = Some(l2),
            Some(Penalty::Auto) => choices.auto_l2 = true,
            None => {}
        }
        choices.degree = self.degree;
        choices.frequency_weights = self.frequency_weights;
        choices.step_size = self.lr;
        choices.epochs = self.epochs;
        choices.batch_size = self.batch_size;
        choices
    }
}
