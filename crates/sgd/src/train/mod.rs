//! From data to a model: choose a method, fit it, and score it.

mod checkpoint;
#[cfg(feature = "reports")]
mod comparison;
mod cross_validation;
mod fit;
pub(crate) mod guarantee;
mod incremental;
mod notes;
mod parts;
pub(crate) mod refusals;
mod stopwatch;
#[cfg(feature = "streams")]
mod stream;
mod trained;
mod warnings;

use std::ops::ControlFlow;
use std::path::PathBuf;

use sgd_core::Name;
use sgd_learn::Observer;

use crate::choices::Decision;
use crate::data::Data;
use crate::defaults;
use crate::error::Result;
use crate::evaluate::Evaluation;
use crate::families::Method;
use crate::model::Model;
use checkpoint::Checkpointing;
use fit::{ClassWeights, FitOptions, Fitted};
use stopwatch::Stopwatch;

pub use checkpoint::Checkpoint;
#[cfg(feature = "reports")]
pub use comparison::Comparison;
pub use cross_validation::{Candidate, CrossValidation};
pub use guarantee::Guarantee;
pub use incremental::Incremental;
#[cfg(feature = "streams")]
pub use stream::{Stage, Stream, Streamed};
pub use trained::Trained;

/// A run that is about to start.
pub struct Training<'a> {
    data: &'a Data,
    method: Method,
    /// The other methods to choose from.
    rivals: Vec<Method>,
    folds: Option<usize>,
    options: FitOptions<'a>,
    test: Option<&'a Data>,
    observer: Option<Observer<'a>>,
    checkpointing: Checkpointing,
}

impl<'a> Training<'a> {
    /// A run of `method`, which is told the data's image size and categorical columns.
    pub fn new(data: &'a Data, method: impl Into<Method>) -> Self {
        let method = method.into().settings().for_data(data);
        Self {
            data,
            method,
            rivals: Vec::new(),
            folds: None,
            options: FitOptions::default(),
            test: data.test(),
            observer: None,
            checkpointing: Checkpointing::default(),
        }
    }

    /// Cross-validates these methods too, on the same folds, and fits whichever has the least loss.
    /// Rows in order of time are then [refitted](Training::with_refit).
    pub fn with_rivals(self, methods: impl IntoIterator<Item = Method>) -> Self {
        let rivals =
            methods.into_iter().map(|method| method.settings().for_data(self.data)).collect();
        let refits = self.options.refits || self.data.dependence().times().is_some();
        Self { rivals, ..self }.with_refit(refits)
    }

    /// Also cross-validates, on folds that respect the data's classes, groups or times.
    pub fn with_folds(self, folds: usize) -> Self {
        Self { folds: Some(folds), ..self }
    }

    /// Whether to weigh the training rows so that every class counts alike. Scores do not use these weights.
    pub fn with_balanced_classes(self, is_balanced: bool) -> Self {
        let class_weights = is_balanced.then_some(ClassWeights::Balanced);
        Self { options: FitOptions { class_weights, ..self.options }, ..self }
    }

    /// Multiplies each training row's weight by its class's factor, in the order of
    /// [`Layout::classes`](crate::Layout::classes). Scores do not use these factors.
    pub fn with_class_weights(self, factors: &'a [f64]) -> Self {
        let class_weights = Some(ClassWeights::Given(factors));
        Self { options: FitOptions { class_weights, ..self.options }, ..self }
    }

    /// Gives the model and its scores a class of interest, or a threshold.
    pub fn with_decision(self, decision: &'a Decision) -> Self {
        Self { options: FitOptions { decision: Some(decision), ..self.options }, ..self }
    }

    /// Whether to fit again without holding rows out, for as many rounds as did best on them.
    pub fn with_refit(self, refits: bool) -> Self {
        Self { options: FitOptions { refits, ..self.options }, ..self }
    }

    /// Scores the model on data from [`Data::open_like`], in place of an IDX folder's test files.
    pub fn with_test(self, test: &'a Data) -> Self {
        Self { test: Some(test), ..self }
    }

    /// Shows `observer` each epoch or round.
    pub fn with_observer<'b>(self, observer: Observer<'b>) -> Training<'b>
    where
        'a: 'b,
    {
        let Self { data, method, rivals, folds, options, test, checkpointing, .. } = self;
        Training {
            data,
            method,
            rivals,
            folds,
            options,
            test,
            checkpointing,
            observer: Some(observer),
        }
    }

    /// Saves a network's run after each epoch.
    pub fn with_checkpoint(mut self, path: impl Into<PathBuf>) -> Self {
        self.checkpointing.path = Some(path.into());
        self
    }

    /// Lets the checkpoint replace any file. Otherwise it replaces only one of the run that is resumed.
    pub fn with_force(mut self, force: bool) -> Self {
        self.checkpointing.force = force;
        self
    }

    /// Continues a network's run. The data and settings must be its own, but for the epochs.
    pub fn resuming(mut self, checkpoint: Checkpoint) -> Self {
        self.checkpointing.resumed = Some(checkpoint);
        self
    }

    /// Fits the model and scores it.
    pub fn run(mut self) -> Result<Trained> {
        let Self { data, test, options, .. } = self;
        let (candidates, cross_validation) = self.cross_validate()?;
        let stopwatch = Stopwatch::start();
        let mut fitted = self.fit()?;
        let seconds = stopwatch.seconds();
        let (predicted, validation) = fitted.judge(data)?;
        let Fitted { mut model, split, .. } = fitted;
        if let Some(folds) =
            cross_validation.as_ref().filter(|_| data.given_validation().is_empty())
        {
            model.residuals.clone_from(&folds.residuals);
        }
        let mut trained = Trained {
            seconds,
            training: Evaluation::new(&model, data, &predicted, split.train)?,
            validation,
            test: test.map(|test| model.evaluate(test)).transpose()?,
            cross_validation,
            candidates,
            notes: notes::of_training(&model, data),
            warnings: [data].into_iter().chain(test).flat_map(Data::warnings).cloned().collect(),
            model,
        };
        let weighs_classes = options.class_weights.is_some();
        trained.warnings.extend(warnings::of_training(&trained, data, test, weighs_classes));
        Ok(trained)
    }

    /// Makes the best of any rivals the method.
    fn cross_validate(&mut self) -> Result<(Vec<Candidate>, Option<CrossValidation>)> {
        if self.folds.is_none() && self.rivals.is_empty() {
            return Ok(Default::default());
        }
        refusals::require_trainable(self.data, &self.method)?;
        let given = Vec::from_iter(self.data.given_validation());
        let examples = self.data.examples(None, None)?.holding_out(&given)?;
        let count = self.folds.unwrap_or(defaults::folds(self.data));
        sgd_core::Error::require(
            count <= 1000,
            Name::option("the number of folds", "folds"),
            count,
            "at most 1000",
        )?;
        let folds = examples.folds(count, self.method.settings().hold_out().1)?;
        let mut methods = [std::slice::from_ref(&self.method), &self.rivals].concat();
        let (mut candidates, best) =
            cross_validation::compete(self.data, &folds, &methods, self.options)?;
        self.method = methods.swap_remove(best);
        let scores = candidates[best].cross_validation.clone();
        candidates.retain(|_| !self.rivals.is_empty());
        Ok((candidates, scores))
    }

    fn fit(&mut self) -> Result<Fitted> {
        let checkpointing = std::mem::take(&mut self.checkpointing);
        match &mut self.observer {
            Some(observer) => self.options.fit(self.data, &self.method, checkpointing, observer),
            None => self
                .options
                .fit(self.data, &self.method, checkpointing, &mut |_| ControlFlow::Continue(())),
        }
    }
}

impl Model {
    /// Trains a model. [`Training`] adds progress, checkpoints and scores.
    pub fn train(data: &Data, method: impl Into<Method>) -> Result<Self> {
        let mut fitted = Training::new(data, method).fit()?;
        if data.layout().classes().is_none() && fitted.held_rows_out() {
            fitted.judge(data)?;
        }
        Ok(fitted.model)
    }
}
