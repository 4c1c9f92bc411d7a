use serde::Serialize;
use sgd_core::Decay;
use sgd_core::bounds::Violation;

use super::plan::{Plan, Setup};
use super::problem::Problem;
use crate::error::Result;

/// The expected gap for one step size, schedule and batch size. Its lists are of one length.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Curve {
    /// The update rule, as it was given.
    pub optimizer: String,
    /// Whether that is the plain SGD that the theorems and the stable step are about.
    #[serde(skip)]
    pub is_plain: bool,
    /// The fixed step, or the first.
    pub learning_rate: f64,
    /// `fixed` or `decreasing`.
    pub schedule: &'static str,
    /// Of the decreasing steps β/(γ + k).
    pub beta: Option<f64>,
    /// The same.
    pub gamma: Option<f64>,
    /// Rows in a step.
    pub batch_size: usize,
    /// The largest step that the theorems allow at this batch size.
    pub guaranteed_step: f64,
    /// The largest fixed step that is stable at this batch size.
    pub largest_stable_step: Option<f64>,
    /// The hypothesis that fails, in words.
    pub violation: Option<String>,
    /// If the step is unstable, the share of the runs that end above their start.
    pub grown_share: Option<f64>,
    /// The iterates shown; 1 is the start.
    pub k: Vec<u64>,
    /// The mean over the runs, until one of them blows up.
    pub mean_gap: Vec<Option<f64>>,
    /// Of that mean.
    pub standard_error: Vec<Option<f64>>,
    /// The expectation, until it overflows, if it can be afforded.
    pub exact_gap: Vec<Option<f64>>,
    /// That of Theorem 3.6 or 3.7, if no hypothesis fails.
    pub bound: Vec<Option<f64>>,
}

impl Curve {
    pub(super) fn new(problem: &Problem, plan: &Plan, setup: &Setup) -> Result<Self> {
        let expectation = &problem.expectation;
        let descent = plan.descent(setup, problem);
        let kept = kept_steps(plan.steps as usize);
        let (means, exact) = rayon::join(
            || expectation.mean_gaps(&descent, plan.runs, &kept),
            || plan.is_exact.then(|| expectation.exact_gaps(&descent)).flatten(),
        );
        let means = means?;
        let bound = problem.constants.gap_bound(&descent, expectation.first_gap());
        let k = Vec::from_iter(kept.iter().map(|&steps| steps as u64 + 1));
        let decreasing = (setup.decay == Decay::Decreasing)
            .then(|| plan.beta_and_gamma(setup.step_size, problem));
        let (beta, gamma) = decreasing.unzip();
        let finite = |value: f64| value.is_finite().then_some(value);
        let mut curve = Self {
            optimizer: setup.rule.to_string(),
            is_plain: setup.rule.is_plain(),
            learning_rate: setup.step_size,
            schedule: descent.schedule.name(),
            beta,
            gamma,
            batch_size: setup.batch,
            guaranteed_step: problem.guaranteed_step(setup.batch),
            largest_stable_step: problem.largest_stable_step(setup.batch),
            violation: bound.as_ref().err().map(in_words),
            mean_gap: means.iter().map(|estimate| finite(estimate.mean)).collect(),
            standard_error: means.iter().map(|estimate| finite(estimate.standard_error)).collect(),
            exact_gap: kept.iter().map(|&steps| finite(exact.as_ref()?[steps])).collect(),
            bound: k.iter().map(|&k| finite(bound.as_ref().ok()?.at(k))).collect(),
            grown_share: None,
            k,
        };
        if curve.is_unstable() {
            curve.grown_share = Some(problem.grown_share(&descent, plan.runs)?);
        }
        Ok(curve)
    }

    /// Whether its steps stay above the largest stable one.
    pub(crate) fn is_unstable(&self) -> bool {
        self.is_plain
            && self.beta.is_none()
            && self.largest_stable_step.is_some_and(|most| self.learning_rate >= most)
    }

    /// Some words about it, after its rule's name unless that is plain SGD.
    pub(super) fn with_rule_name(&self, words: String) -> String {
        if self.is_plain { words } else { format!("{}, {}", self.optimizer, words.to_lowercase()) }
    }

    /// The exact gap if there is one, and otherwise the simulated one.
    pub(super) fn gaps(&self) -> &[Option<f64>] {
        if self.exact_gap[0].is_some() { &self.exact_gap } else { &self.mean_gap }
    }
}

/// The same words for every step size, so that curves can be grouped by them.
fn in_words(violation: &Violation) -> String {
    match violation {
        Violation::StepTooLarge { largest, .. } => {
            format!(
                "the first step is larger than 1/(L·M_G) = {}",
                sgd_support::wording::rounded(*largest, 3)
            )
        }
        Violation::NotPlainSgd => "the optimizer is not plain SGD".into(),
        other => other.to_string(),
    }
}

/// Every number of steps up to 100, then those of two digits and zeros, and the last.
fn kept_steps(steps: usize) -> Vec<usize> {
    let next = |&step: &usize| Some(step + 10_usize.pow(step.max(10).ilog10() - 1));
    let round = std::iter::successors(Some(0), next).take_while(|&step| step < steps);
    round.chain([steps]).collect()
}
