//! The thesis's chapter 3, checked on a user's own regression.
//!
//! The problem is the one that a linear model fits: F(β) = ‖Xβ − y‖²/(2n), on standardised terms
//! with an intercept. Plain SGD starts from β = 0, and draws its rows independently.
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

use derive_setters::Setters;
use rayon::prelude::*;
use serde::{Deserialize, Serialize, Serializer};
use sgd_core::bounds::Constants;
use sgd_core::{Decay, Rule};

use crate::data::Data;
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
    /// Update rules; the theorems cover only plain SGD, which is the default
    #[cfg_attr(feature = "command", arg(long = "optimizer", value_name = "A,B", value_delimiter = ',', help = Rule::help("Update rules; only plain SGD has a bound and an exact gap [default: sgd]")))]
    #[serde(rename = "optimizer")]
    pub optimizers: Vec<Rule>,
    /// Learning rates on the standardised terms, each fixed or the first [default: from the guaranteed one to an unstable one]
    #[cfg_attr(feature = "command", arg(long = "lr", value_name = "A,B", value_delimiter = ','))]
    #[serde(rename = "lr")]
    pub step_sizes: Vec<f64>,
    /// fixed, or decreasing as β/(γ + k) with β = 2/c [default: both, or fixed if learning rates or optimizers are given]
    #[cfg_attr(
        feature = "command",
        arg(
            long = "schedule",
            value_name = "A,B",
            value_delimiter = ',',
            ignore_case = true,
            value_parser = crate::choices::one_of::<Decay>(&["fixed", "decreasing"])
        )
    )]
    #[serde(rename = "schedule")]
    pub schedules: Vec<Decay>,
    /// Rows drawn for each step [default: 1]
    #[cfg_attr(
        feature = "command",
        arg(long = "batch-size", value_name = "M,N", value_delimiter = ',')
    )]
    #[serde(rename = "batch_size")]
    pub batch_sizes: Vec<usize>,
    /// Steps in a run [default: 1,000 to 20,000, by the data]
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

/// What the theorems promise on some data, and what SGD does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Theory {
    /// n.
    pub rows: usize,
    /// The columns of X.
    pub terms: usize,
    /// L, c, M and M_G, for one row a step.
    #[serde(serialize_with = "by_symbol")]
    pub constants: Constants,
    /// 1/(L·M_G), the largest step that the theorems allow.
    pub guaranteed_step: f64,
    /// The fixed step below which the expected gap stays bounded, if that can be afforded.
    pub largest_stable_step: Option<f64>,
    /// Steps in a run.
    pub steps: u64,
    /// Runs behind each mean.
    pub runs: u64,
    /// By batch size, then schedule, then step size.
    pub curves: Vec<Curve>,
    /// What the curves show, in sentences.
    pub findings: Vec<String>,
    /// What a user should know about the data, or about what was left out.
    pub warnings: Vec<String>,
}

impl Study {
    /// Fails unless the data is a table whose target holds numbers.
    pub fn run(&self, data: &Data) -> Result<Theory> {
        plan::validate(self)?;
        let problem = Problem::new(data, &self.batch_sizes)?;
        let plan = Plan::new(self, &problem)?;
        let curves = plan.setups.par_iter().with_max_len(1);
        let curves = curves.map(|setup| Curve::new(&problem, &plan, setup));
        let mut theory = Theory {
            rows: problem.rows,
            terms: problem.terms,
            constants: problem.constants,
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

fn by_symbol<S: Serializer>(constants: &Constants, serializer: S) -> Result<S::Ok, S::Error> {
    let Constants { smoothness, convexity, noise, growth, .. } = *constants;
    serializer.collect_map([("L", smoothness), ("c", convexity), ("M", noise), ("M_G", growth)])
}
