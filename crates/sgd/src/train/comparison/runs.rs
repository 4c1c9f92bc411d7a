//! The runs of one choice of settings, at a given step size or at the best.

use std::sync::Mutex;

use rayon::prelude::*;
use sgd_core::Trials;
use sgd_learn::{Predict, Progress};

use super::Comparison;
use crate::choices::Net;
use crate::data::Data;
use crate::defaults;
use crate::error::{Error, Result};
use crate::evaluate::{Evaluation, Scores};
use crate::model::Model;
use crate::train::Training;

#[derive(Clone, Debug)]
pub(super) struct Configuration {
    /// The rule as it was chosen, without its recipe's constants.
    pub optimizer: String,
    pub settings: nn::Settings,
    /// That of the hidden layers, if it was chosen.
    pub activation: Option<nn::Activation>,
    /// The validation loss at each step size, if the best was sought.
    pub sweep: Option<Trials>,
    /// Those that did not diverge.
    pub runs: Vec<SeedRun>,
    pub diverged: usize,
}

#[derive(Clone, Debug)]
pub(super) struct SeedRun {
    pub curve: Vec<Progress>,
    /// On the training, validation and test rows.
    pub scores: [Option<f64>; 3],
}

/// What all the runs of a comparison share.
pub(super) struct Trainer<'a> {
    pub data: &'a Data,
    pub test: Option<&'a Data>,
    pub seeds: usize,
    /// Whether there must be validation rows.
    pub holds_out: bool,
    pub finished: &'a (dyn Fn() + Sync),
}

impl Trainer<'_> {
    pub(super) fn configuration(&self, choice: &Net) -> Result<Configuration> {
        let mut settings = choice.settings(self.data)?;
        settings.patience = choice.patience.unwrap_or(settings.epochs.max(1));
        if self.holds_out && settings.validation == 0.0 {
            if choice.shared.validation.is_some() {
                let why =
                    "the best learning rate is chosen on validation rows; leave `validation` out";
                return Err(Error::Usage(why.into()));
            }
            settings.validation = defaults::VALIDATION;
        }
        let runs = (0..self.seeds).into_par_iter().map(|index| self.run(&settings, index));
        let runs = Vec::from_iter(runs.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        Ok(Configuration {
            optimizer: choice
                .optimizer
                .map_or(settings.rule.name().into(), |rule| rule.to_string()),
            settings,
            activation: choice.activation,
            sweep: None,
            diverged: self.seeds - runs.len(),
            runs,
        })
    }

    pub(super) fn at_best_step(&self, choice: &Net) -> Result<Configuration> {
        let tried = Mutex::new(Vec::new());
        let loss = |step_size: f64| {
            let configuration = self.configuration(&choice.clone().with_step_size(step_size))?;
            let loss = configuration.validation_loss();
            tried.lock().expect("no trial panics").push((step_size, configuration));
            Ok::<_, Error>(loss)
        };
        let trials = Comparison::SWEEP.run(choice.settings(self.data)?.schedule.peak(), loss)?;
        let mut tried = tried.into_inner().expect("no trial panics").into_iter();
        let (_, best) = tried.find(|(step, _)| *step == trials.best()).expect("it was tried");
        Ok(Configuration { sweep: Some(trials), ..best })
    }

    /// `None` if it diverges.
    fn run(&self, settings: &nn::Settings, index: usize) -> Result<Option<SeedRun>> {
        let seed = settings.seed.wrapping_add(index as u64);
        let mut training = Training::new(self.data, settings.clone().with_seed(seed));
        if let Some(test) = self.test {
            training = training.with_test(test);
        }
        let trained = training.run();
        (self.finished)();
        match trained {
            Ok(trained) => Ok(Some(SeedRun::new(
                &trained.model,
                [Some(&trained.training), trained.validation.as_ref(), trained.test.as_ref()],
            ))),
            Err(Error::Fit(sgd_core::Error::Diverged { .. })) => Ok(None),
            Err(other) => Err(other),
        }
    }
}

impl Configuration {
    /// The mean over the seeds, at the epoch that each run keeps. Infinite if any run diverged.
    fn validation_loss(&self) -> f64 {
        let least = |run: &SeedRun| {
            run.curve.iter().filter_map(|at| at.validation_loss).fold(f64::INFINITY, f64::min)
        };
        if self.diverged > 0 {
            return f64::INFINITY;
        }
        self.runs.iter().map(least).sum::<f64>() / self.runs.len() as f64
    }
}

impl SeedRun {
    fn new(model: &Model, evaluations: [Option<&Evaluation>; 3]) -> Self {
        let score = |Scores { accuracy, rmse, .. }| accuracy.or(rmse);
        Self {
            curve: model.history().curve.clone(),
            scores: evaluations.map(|evaluation| score(evaluation?.scores)),
        }
    }
}
