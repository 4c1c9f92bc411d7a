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
use serde::{Serialize, Serializer};
use sgd_core::bounds::Constants;

use crate::{Data, Result};
pub use curve::Curve;
use plan::Plan;
use problem::Problem;

/// What to check. There is a curve for each combination of the lists, and whatever is left empty is
/// chosen from the data.
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Study {
    /// Each is fixed, or the first of decreasing ones.
    pub step_sizes: Vec<f64>,
    /// By default both, or fixed if the step sizes are given.
    pub schedules: Vec<Decay>,
    /// Rows in a step; by default one.
    pub batch_sizes: Vec<usize>,
    /// Steps in a run.
    pub steps: Option<u64>,
    /// Runs behind each mean.
    pub runs: Option<u64>,
    /// Fixes the draws.
    pub seed: u64,
}

/// The schedules that the theorems are about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "command", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Decay {
    /// Theorem 3.6's fixed step.
    #[cfg_attr(feature = "command", value(alias = "constant"))]
    Fixed,
    /// Theorem 3.7's β/(γ + k), with γ to give the first step size. β is 2/c, or that step if it is larger.
    Decreasing,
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
        let curves = plan.courses.par_iter().with_max_len(1);
        let curves = curves.map(|course| Curve::new(&problem, &plan, course));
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
