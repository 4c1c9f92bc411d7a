//! A table's regression, its constants, and the steps that it can bear.

use sgd_core::bounds::{Facts, Measure};
use sgd_core::{Draws, FiniteSum, Sampling, StopReason};
use sgd_learn::{Loss, Predict};
use sgd_linear::{Expectation, Regression, Settings};

use super::{Objective, Study};
use crate::data::{Data, Layout};
use crate::error::{Error, Result};
use crate::families::Method;
use crate::train::guarantee::constants_work;
use crate::train::{Training, refusals};

/// Multiply-adds: for the constants, and for each search for the largest stable step.
const MOST_CONSTANTS_WORK: f64 = 5e10;
const MOST_SEARCH_WORK: f64 = 2e10;
/// A search that can afford fewer rounds than this seldom ends.
const LEAST_ROUNDS: u64 = 20;
const MOST_ROUNDS: u64 = 100_000;

pub(super) struct Problem {
    pub objective: Objective,
    pub regression: Regression,
    pub facts: Facts,
    /// For uniform draws and for importance sampling, where they are known.
    expectations: [Option<Expectation>; 2],
    /// The largest stable step for each batch size.
    stable_steps: Vec<(usize, Option<f64>)>,
    pub warnings: Vec<String>,
}

impl Problem {
    pub(super) fn new(study: &Study, data: &Data) -> Result<Self> {
        let objective = objective(study, data)?;
        let settings = Settings::default().with_l2(study.l2);
        require_affordable(data, &settings.clone().into())?;
        let trained = Training::new(data, settings.clone()).run()?;
        let is_separable = trained.model.history().stop == StopReason::Separable;
        if is_separable && study.l1 == 0.0 {
            let why = "the classes are separable, so the loss has no minimum; give `l2 = 0.01`";
            return Err(Error::Usage(why.into()));
        }
        let loss = if objective == Objective::Logistic { Loss::Logistic } else { Loss::Squared };
        let settings = settings.with_loss(loss);
        let (y, is_standardized) = (trained.training.y.view(), study.standardize != Some(false));
        let regression = (trained.model).with_inputs(data.features(), |x| {
            settings.regression(x, y, study.l1, is_standardized)
        })?;
        let facts = regression.facts();
        if facts.first_gap.max(facts.uniform.variance) < 1e-100 {
            let cause = "the target is 0 or nearly so, which leaves no gap to watch; rescale it";
            return Err(Error::file(&data.path, cause));
        }

        let uniform = Expectation::of(&regression, false);
        let weighted = study
            .samplings
            .contains(&Draws::Importance)
            .then(|| Expectation::of(&regression, true));
        let batches = study.batch_sizes.iter().copied().filter(|&batch| batch != 1).chain([1]);
        let search = |batch| (batch, uniform.as_ref().and_then(|known| stable_step(known, batch)));
        Ok(Self {
            objective,
            stable_steps: batches.map(search).collect(),
            expectations: [uniform, weighted.flatten()],
            regression,
            facts,
            // A classifier's are about its predictions, which the study does not use.
            warnings: if objective == Objective::Logistic {
                data.warnings().to_vec()
            } else {
                trained.warnings
            },
        })
    }

    /// The columns of X.
    pub(super) fn terms(&self) -> usize {
        self.regression.dimension()
    }

    pub(super) fn expectation(&self, sampling: Sampling) -> Option<&Expectation> {
        match sampling {
            Sampling::WithReplacement(_) => self.expectations[0].as_ref(),
            Sampling::Importance(_) => self.expectations[1].as_ref(),
            _ => None,
        }
    }

    /// The multiply-adds in one step of a run, in which a draw costs as much as 60 more terms.
    pub(super) fn step_work(&self, sampling: Sampling) -> f64 {
        let draws = sampling.batch_size().unwrap_or(self.facts.terms);
        let draw = if self.objective == Objective::Logistic { 120.0 } else { 60.0 };
        draws as f64 * (self.terms() as f64 + draw)
    }

    /// The same for measuring a run at all the iterates that a curve keeps.
    pub(super) fn measuring_work(&self, measure: Measure) -> f64 {
        300.0 * self.regression.measuring_work(measure)
    }

    /// The largest that the thesis's theorems allow.
    pub(super) fn guaranteed_step(&self, batch: usize) -> f64 {
        self.facts.thesis.for_batch(batch).largest_step()
    }

    pub(super) fn largest_stable_step(&self, batch: usize) -> Option<f64> {
        self.stable_steps.iter().find(|(size, _)| *size == batch)?.1
    }
}

fn stable_step(expectation: &Expectation, batch: usize) -> Option<f64> {
    let rounds = ((MOST_SEARCH_WORK / expectation.exact_work()) as u64).min(MOST_ROUNDS);
    expectation.largest_stable_step(batch, if rounds < LEAST_ROUNDS { 0 } else { rounds })
}

/// The study's, if the data suits it.
fn objective(study: &Study, data: &Data) -> Result<Objective> {
    let usage = |message: &str| Err(Error::Usage(message.into()));
    if let Layout::Images(_) = data.layout() {
        return usage("the theorems are checked on a table, not on images");
    }
    if data.weights().is_some() {
        return usage("the theorems are checked on rows without `weights`");
    }
    let classes = Vec::from_iter(data.layout().classes().into_iter().flatten());
    let are_numbers = classes.iter().all(|class| class.parse::<f64>().is_ok());
    match (study.loss, classes.len()) {
        (None | Some(Objective::Squared), 0) => Ok(Objective::Squared),
        (None | Some(Objective::Logistic), 2) => Ok(Objective::Logistic),
        (Some(Objective::Logistic), _) => {
            usage("logistic regression needs a `target` of two classes")
        }
        _ if are_numbers => usage(
            "least squares needs numbers, but the target holds classes; give `task = regression`",
        ),
        _ => usage(
            "the target holds classes; choose a `target` of numbers, or one of two classes for logistic regression",
        ),
    }
}

fn require_affordable(data: &Data, method: &Method) -> Result<()> {
    refusals::require_trainable(data, method)?;
    let encoder = method.settings().encoder(data, &data.examples(None, None)?)?;
    let terms = 1 + encoder.map_or(data.layout().width(), |learnt| learnt.encoder.width());
    let work = constants_work(data.rows(), terms);
    if work <= MOST_CONSTANTS_WORK {
        return Ok(());
    }
    Err(Error::file(
        &data.path,
        format!(
            "(rows + 10 × terms) × terms² is {work:.1e}, for {terms} terms, and the limit is \
             {MOST_CONSTANTS_WORK:e}; use fewer columns; `features` or `ignore` chooses them"
        ),
    ))
}
