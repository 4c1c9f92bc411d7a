use serde::Serialize;
use sgd_core::Sampling;
use sgd_core::bounds::Measure;
use sgd_core::methods::Need;

use super::plan::Plan;
use super::problem::Problem;
use super::setups::Setup;
use crate::error::Result;

/// The expected gap or squared distance of one method at one step size. Its lists are of one length.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Curve {
    /// The update rule, as it was given.
    pub optimizer: String,
    /// Whether it is the thesis's SGD on uniform draws, which the two largest steps are about.
    #[serde(skip)]
    pub is_plain: bool,
    /// Whether the method reduces the variance.
    #[serde(skip)]
    pub(super) has_no_floor: bool,
    /// The fixed step, or the first.
    pub learning_rate: f64,
    /// Such as `fixed` or `decreasing`.
    pub schedule: &'static str,
    /// Of the decreasing steps β/(γ + k).
    pub beta: Option<f64>,
    /// The same.
    pub gamma: Option<f64>,
    /// `replacement`, `reshuffle`, `importance` or `full`.
    pub sampling: &'static str,
    /// Whether it is of Polyak's average.
    pub average: bool,
    /// Rows in a step.
    pub batch_size: usize,
    /// The largest step that the thesis's theorems allow at this batch size.
    pub guaranteed_step: f64,
    /// The largest fixed step that is stable at this batch size.
    pub largest_stable_step: Option<f64>,
    /// What `mean_gap`, `exact_gap` and `bound` hold.
    pub measure: Measure,
    /// The source of the bound.
    pub theorem: Option<String>,
    /// The hypothesis that fails, in words.
    pub violation: Option<String>,
    /// If the step is unstable, the share of the runs that end above their start.
    pub grown_share: Option<f64>,
    /// Under an L1 penalty, the mean number of coefficients that end at exactly 0.
    pub zeros: Option<f64>,
    /// The iterates shown; 1 is the start.
    pub k: Vec<u64>,
    /// The mean number of single rows' gradients that each has cost.
    pub gradients: Vec<f64>,
    /// The mean over the runs, until one of them blows up.
    pub mean_gap: Vec<Option<f64>>,
    /// Of that mean.
    pub standard_error: Vec<Option<f64>>,
    /// The expectation, until it overflows, if it can be afforded.
    pub exact_gap: Vec<Option<f64>>,
    /// The theorem's, at the iterates that it speaks of.
    pub bound: Vec<Option<f64>>,
}

impl Curve {
    pub(super) fn new(problem: &Problem, plan: &Plan, setup: &Setup) -> Result<Self> {
        let descent = plan.descent(setup, problem);
        let Problem { facts, regression, .. } = problem;
        let kept = kept_steps(descent.steps as usize, descent.sampling, facts.terms);
        let runs = if setup.is_full() { 1 } else { plan.runs };
        let expectation = problem.expectation(descent.sampling).filter(|_| plan.is_exact);
        let (simulation, exact) = rayon::join(
            || regression.simulate(&descent, plan.measure, runs, &kept),
            || expectation?.exact(&descent, plan.measure),
        );
        let simulation = simulation?;
        let guarantee = facts.guarantee(&descent, plan.measure);
        let guarantee = guarantee.and_then(|found| found.in_measure(plan.measure, facts));
        let (beta, gamma) = setup.beta_and_gamma(descent.steps, problem).unzip();
        let batch_size = descent.sampling.batch_size().unwrap_or(facts.terms);
        let is_uniform = matches!(descent.sampling, Sampling::WithReplacement(_));
        let finite = |value: f64| value.is_finite().then_some(value);
        let mut curve = Self {
            optimizer: descent.optimizer(),
            is_plain: descent.is_plain() && is_uniform && !facts.has_l1,
            has_no_floor: descent.rule.about().needs == Need::Terms,
            learning_rate: sgd_support::wording::significant(setup.step_size(), 15),
            schedule: descent.schedule.name(),
            beta,
            gamma,
            sampling: descent.sampling.name(),
            average: descent.average_from.is_some(),
            batch_size,
            guaranteed_step: problem.guaranteed_step(batch_size),
            largest_stable_step: problem.largest_stable_step(batch_size).filter(|_| is_uniform),
            measure: plan.measure,
            theorem: guarantee.as_ref().ok().map(|guarantee| guarantee.theorem.clone()),
            violation: guarantee.as_ref().err().map(ToString::to_string),
            grown_share: None,
            zeros: facts.has_l1.then_some(simulation.zeros),
            k: kept.iter().map(|&steps| steps as u64 + 1).collect(),
            gradients: simulation.gradients,
            mean_gap: simulation.means.iter().map(|estimate| finite(estimate.mean)).collect(),
            standard_error: simulation
                .means
                .iter()
                .map(|estimate| finite(estimate.standard_error))
                .collect(),
            exact_gap: kept.iter().map(|&steps| finite(exact.as_ref()?[steps])).collect(),
            bound: kept.iter().map(|&steps| guarantee.as_ref().ok()?.after(steps as u64)).collect(),
        };
        if setup.is_full() {
            // Nothing is drawn, so the one run is the expectation.
            curve.exact_gap.clone_from(&curve.mean_gap);
            curve.standard_error.fill(Some(0.0));
        }
        curve.grown_share = curve.is_unstable().then_some(simulation.grown_share);
        Ok(curve)
    }

    /// The number of steps in its runs.
    pub fn steps(&self) -> u64 {
        self.k[self.k.len() - 1] - 1
    }

    pub(super) fn is_full(&self) -> bool {
        self.sampling == "full"
    }

    /// Its rule, and whatever else sets its method apart from the last iterate of uniform draws.
    pub fn method(&self) -> String {
        let has_choice = self
            .optimizer
            .parse()
            .is_ok_and(|rule: sgd_core::Rule| rule.about().needs != Need::FullGradient);
        let sampling = match self.sampling {
            "reshuffle" => ", reshuffled",
            "importance" => ", importance sampling",
            "full" if has_choice => ", full gradients",
            _ => "",
        };
        format!("{}{sampling}{}", self.optimizer, if self.average { ", averaged" } else { "" })
    }

    /// Whether its steps stay above the largest stable one.
    pub(crate) fn is_unstable(&self) -> bool {
        self.is_plain
            && self.schedule == "fixed"
            && self.largest_stable_step.is_some_and(|most| self.learning_rate >= most)
    }

    /// The exact gap if there is one, and otherwise the simulated one.
    pub(super) fn gaps(&self) -> &[Option<f64>] {
        if self.exact_gap[0].is_some() { &self.exact_gap } else { &self.mean_gap }
    }
}

/// Every number of steps up to 100, then those of two digits and zeros, and the last. Reshuffling's
/// theorem speaks of the ends of epochs, so after its first epoch they are rounded down to those.
fn kept_steps(steps: usize, sampling: Sampling, rows: usize) -> Vec<usize> {
    // Momentum's ripples would be lost between those.
    if sampling == Sampling::Full && steps <= 1000 {
        return (0..=steps).collect();
    }
    let next = |&step: &usize| Some(step + 10_usize.pow(step.max(10).ilog10() - 1));
    let round = std::iter::successors(Some(0), next).take_while(|&step| step < steps);
    let epoch = if let Sampling::Shuffled(_) = sampling {
        sampling.steps_per_epoch(rows) as usize
    } else {
        1
    };
    let at_end = |step: usize| if step < epoch { step } else { step - step % epoch };
    let mut kept = Vec::from_iter(round.chain([steps]).map(at_end).chain([steps]));
    kept.dedup();
    kept
}
