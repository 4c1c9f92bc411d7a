//! Convergence theorems, checked on a user's own regression.
//!
//! The problem is least squares or logistic regression, on the terms that a linear model would have,
//! with an intercept and any penalty. Every run starts from β = 0.
//!
//! ```
//! use sgd::theory::Study;
//! use sgd::{Data, Reading};
//!
//! let data = Data::open("tests/fixtures/penguins.csv", &Reading::for_target("body_mass_g"))?;
//! let theory = Study::default().with_step_sizes(vec![1e-5]).with_steps(100).with_runs(10).run(&data)?;
//! assert!(theory.curves[0].exact_gap.last() < theory.curves[0].bound.last());
//! # Ok::<(), sgd::Error>(())
//! ```

#[cfg(feature = "reports")]
mod charts;
mod curve;
mod findings;
mod plan;
mod problem;
mod setups;

use derive_setters::Setters;
use rayon::prelude::*;
use serde::{Deserialize, Serialize, Serializer};
use sgd_core::bounds::{Constants, Measure};
use sgd_core::{Axis, Decay, Draws, Rule};
use sgd_table::Task;

use crate::data::{Data, Reading};
use crate::error::Result;
pub use curve::Curve;
use plan::Plan;
use problem::Problem;

/// What to check. There is a curve for each combination of the lists, and whatever is left empty is
/// chosen from the data.
#[derive(Clone, Debug, Default, Setters, Deserialize)]
#[cfg_attr(feature = "command", derive(clap::Args), command(about = None, long_about = None))]
#[serde(default)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Study {
    /// [default: squared, or logistic for a target of two labels]
    #[cfg_attr(feature = "command", arg(long, ignore_case = true))]
    pub loss: Option<Objective>,
    /// Ridge: adds (X/2)·Σθ², with the intercept, to the mean loss
    #[cfg_attr(feature = "command", arg(long, value_name = "X", default_value_t = 0.0))]
    pub l2: f64,
    /// Lasso: adds X·Σ|θ|, without the intercept; for sgd, saga, svrg and fista
    #[cfg_attr(feature = "command", arg(long, value_name = "X", default_value_t = 0.0))]
    pub l1: f64,
    /// Whether the terms are centred and scaled, as they are by default
    #[cfg_attr(
        feature = "command",
        arg(
            long = "no-standardize",
            num_args = 0,
            default_missing_value = "false",
            help = "Leave the terms in their own units"
        )
    )]
    pub standardize: Option<bool>,
    /// Update rules; by default plain SGD
    #[cfg_attr(feature = "command", arg(long = "optimizer", value_name = "A,B", value_delimiter = ',', help = Rule::help("Update rules [default: sgd]")))]
    #[serde(rename = "optimizer")]
    pub optimizers: Vec<Rule>,
    /// Learning rates, each fixed or the first [default: the largest that the theorem allows; for SGD alone, several up to an unstable one]
    #[cfg_attr(feature = "command", arg(long = "lr", value_name = "A,B", value_delimiter = ','))]
    #[serde(rename = "lr")]
    pub step_sizes: Vec<f64>,
    /// How the learning rate changes; decreasing has β = 2/c [default: fixed; with no other list, decreasing too]
    #[cfg_attr(
        feature = "command",
        arg(long = "schedule", value_name = "A,B", value_delimiter = ',', ignore_case = true)
    )]
    #[serde(rename = "schedule")]
    pub schedules: Vec<Decay>,
    /// How rows are drawn [default: replacement; fista, lbfgs and newton always take them all]
    #[cfg_attr(
        feature = "command",
        arg(long = "sampling", value_name = "A,B", value_delimiter = ',', ignore_case = true)
    )]
    #[serde(rename = "sampling")]
    pub samplings: Vec<Draws>,
    /// Follow Polyak's average of all the iterates so far
    #[cfg_attr(feature = "command", arg(long))]
    pub average: bool,
    /// What the curves hold [default: gap, unless methods are compared and a theorem bounds the distance]
    #[cfg_attr(feature = "command", arg(long, ignore_case = true))]
    pub measure: Option<Measure>,
    /// What the charts count [default: steps, or gradients if only some runs take full ones]
    #[cfg_attr(feature = "command", arg(long, ignore_case = true))]
    pub axis: Option<Axis>,
    /// Rows drawn for each step [default: 1]
    #[cfg_attr(
        feature = "command",
        arg(long = "batch-size", value_name = "M,N", value_delimiter = ',')
    )]
    #[serde(rename = "batch_size")]
    pub batch_sizes: Vec<usize>,
    /// Steps in a run [default: as many as a few seconds allow]
    #[cfg_attr(feature = "command", arg(long, value_name = "K"))]
    pub steps: Option<u64>,
    /// Runs behind each mean [default: 20 to 1,000, by the data]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub runs: Option<u64>,
    /// Fixes the draws
    #[cfg_attr(feature = "command", arg(long, default_value_t = 0))]
    #[serde(rename = "random_state")]
    pub seed: u64,
}

/// The loss of a [`Study`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "command", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Objective {
    /// Least squares.
    Squared,
    /// Logistic regression, for two classes.
    Logistic,
}

/// What the theorems promise on some data, and what the methods do.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Theory {
    /// n.
    pub rows: usize,
    /// The columns of X.
    pub terms: usize,
    /// The loss of a row.
    pub loss: Objective,
    /// The ridge penalty.
    pub l2: f64,
    /// The L1 penalty.
    pub l1: f64,
    /// Whether the terms were centred and scaled.
    pub standardized: bool,
    /// β*, intercept first.
    pub solution: Vec<f64>,
    /// The largest smoothness of a row's loss.
    #[serde(rename = "L_max")]
    pub largest_smoothness: f64,
    /// σ², the variance of a row's gradient at the solution.
    pub variance: f64,
    /// L, c, M and M_G, for one row a step.
    #[serde(serialize_with = "by_symbol")]
    pub constants: Constants,
    /// 1/(L·M_G), the largest step that the thesis's theorems allow.
    pub guaranteed_step: f64,
    /// The fixed step below which the expected gap stays bounded, if that can be afforded.
    pub largest_stable_step: Option<f64>,
    /// Steps in a run. Unless that was given, runs on full gradients may have fewer.
    pub steps: u64,
    /// Runs behind each mean.
    pub runs: u64,
    /// What the curves hold.
    pub measure: Measure,
    /// What the charts count.
    #[serde(skip)]
    pub axis: Axis,
    /// By batch size, then rule, then sampling, then schedule, then step size.
    pub curves: Vec<Curve>,
    /// What the curves show, in sentences.
    pub findings: Vec<String>,
    /// What a user should know about the data, or about what was left out.
    pub warnings: Vec<String>,
}

impl Study {
    /// Reads the target as numbers, even if it has only two values, unless the loss is logistic.
    pub fn reading(&self, mut reading: Reading) -> Reading {
        reading.roles.leave_text_out = true;
        if reading.roles.target.is_some() && self.loss != Some(Objective::Logistic) {
            reading.roles.task.get_or_insert(Task::Regression);
        }
        reading
    }

    /// Fails unless the data is a table whose target holds numbers, or two classes.
    pub fn run(&self, data: &Data) -> Result<Theory> {
        plan::validate(self)?;
        let problem = Problem::new(self, data)?;
        let plan = Plan::new(self, &problem)?;
        let curves = plan.setups.par_iter().with_max_len(1);
        let curves = curves.map(|setup| Curve::new(&problem, &plan, setup));
        let is_mixed = plan.setups.iter().any(|setup| setup.is_full() != plan.setups[0].is_full());
        let mut theory = Theory {
            rows: problem.facts.terms,
            terms: problem.terms(),
            loss: problem.objective,
            l2: self.l2,
            l1: self.l1,
            standardized: self.standardize != Some(false),
            solution: problem.regression.solution().to_vec(),
            largest_smoothness: problem.facts.uniform.smoothness,
            variance: problem.facts.uniform.variance,
            constants: problem.facts.thesis,
            measure: plan.measure,
            axis: self.axis.unwrap_or(if is_mixed { Axis::Gradients } else { Axis::Steps }),
            guaranteed_step: problem.guaranteed_step(1),
            largest_stable_step: problem.largest_stable_step(1),
            steps: plan.steps,
            runs: plan.runs,
            curves: curves.collect::<Result<_>>()?,
            findings: Vec::new(),
            warnings: problem.warnings.iter().cloned().chain(plan.omission(&problem)).collect(),
        };
        theory.findings = findings::of(&theory);
        Ok(theory)
    }
}

impl Theory {
    /// The objective, in a sentence.
    pub fn objective(&self) -> String {
        let mut formula = String::from(match self.loss {
            Objective::Squared => "‖Xβ − y‖²/(2n)",
            Objective::Logistic => "the mean logistic loss",
        });
        if self.l2 > 0.0 {
            formula += &format!(" + {:?}·‖β‖²/2", self.l2);
        }
        if self.l1 > 0.0 {
            formula += &format!(" + {:?}·‖β‖₁", self.l1);
        }
        let kind = if self.standardized { "a standardised" } else { "an unscaled" };
        format!("Runs from β = 0 on {formula}, for {kind} X of {} × {}.", self.rows, self.terms)
    }

    /// The constants and the two largest steps, by name.
    pub fn named_constants(&self) -> [(&'static str, Option<f64>); 8] {
        [
            ("L", Some(self.constants.smoothness)),
            ("c", Some(self.constants.convexity)),
            ("L_max", Some(self.largest_smoothness)),
            ("σ²", Some(self.variance)),
            ("M", Some(self.constants.noise)),
            ("M_G", Some(self.constants.growth)),
            ("guaranteed step", Some(self.guaranteed_step)),
            ("largest stable step", self.largest_stable_step),
        ]
    }

    /// Whether every curve is of the thesis's own method.
    pub fn is_of_plain_sgd(&self) -> bool {
        self.curves.iter().all(|curve| curve.is_plain)
    }

    fn has_batches(&self) -> bool {
        self.curves.iter().any(|curve| curve.batch_size > 1 && !curve.is_full())
    }

    /// `gap` or `squared distance`.
    pub fn measure_in_words(&self) -> &'static str {
        if self.measure == Measure::Gap { "gap" } else { "squared distance" }
    }
}

fn by_symbol<S: Serializer>(constants: &Constants, serializer: S) -> Result<S::Ok, S::Error> {
    let Constants { smoothness, convexity, noise, growth, .. } = *constants;
    serializer.collect_map([("L", smoothness), ("c", convexity), ("M", noise), ("M_G", growth)])
}
