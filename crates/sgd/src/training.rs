//! From data to a model: split, encode, fit, score.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use ndarray::Array2;
use sgd_core::{Dependence, Examples, Fit, Observer, Predict, Progress, Split, StopReason};

use crate::checkpoint::Checkpointing;
use crate::encoder::Encoder;
use crate::{
    Candidate, Checkpoint, CrossValidation, Data, Error, Estimator, Evaluation, Method, Model,
    Result, cross_validation, defaults, notes, refusals, warnings,
};

/// A run that is about to start.
pub struct Training<'a> {
    data: &'a Data,
    method: Method,
    /// The other methods to choose from.
    rivals: Vec<Method>,
    folds: Option<usize>,
    treatment: Treatment<'a>,
    test: Option<&'a Data>,
    observer: Option<Observer<'a>>,
    checkpointing: Checkpointing,
}

/// What is done to the rows, whatever the method.
#[derive(Clone, Copy, Default)]
pub(crate) struct Treatment<'a> {
    class_weights: Option<ClassWeights<'a>>,
    refits: bool,
}

#[derive(Clone, Copy)]
enum ClassWeights<'a> {
    Balanced,
    Given(&'a [f64]),
}

/// A model, with what scoring it needs.
pub(crate) struct Fitted {
    pub model: Model,
    split: Split,
    /// An ensemble's predictions for the rows that each member held out.
    out_of_fold: Option<Array2<f64>>,
    /// Of a refit: the fit that held rows out.
    first: Option<Box<Fitted>>,
}

impl Fitted {
    /// Its scores on the rows held out, if there were any, given its predictions for all of `data`.
    fn validation(&self, data: &Data, predicted: &Array2<f64>) -> Result<Option<Evaluation>> {
        if let Some(first) = &self.first {
            return first.validation(data, &first.model.predict_data(data)?);
        }
        let (predicted, rows) = match &self.out_of_fold {
            _ if !self.split.validation.is_empty() => (predicted, self.split.validation.clone()),
            Some(each) => {
                (each, (0..data.rows()).filter(|&row| !each[[row, 0]].is_nan()).collect())
            }
            None => return Ok(None),
        };
        Evaluation::new(&self.model, data, predicted, rows).map(Some)
    }
}

/// A finished run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// The time from data in memory to fitted model, without any scoring.
    pub seconds: f64,
    /// Its scores on the rows it was fitted to.
    pub training: Evaluation,
    /// Its scores on the rows held out, if there are any. For an ensemble of trees they are those
    /// of each member on its own held-out rows, and the ensemble does a little better.
    pub validation: Option<Evaluation>,
    /// The scores of its method on each fold, if those were asked for.
    pub cross_validation: Option<CrossValidation>,
    /// All the methods that it was chosen from, if there were several.
    pub candidates: Vec<Candidate>,
    /// Its scores on the test data, if there is any.
    pub test: Option<Evaluation>,
    /// How to read the results.
    pub notes: Vec<String>,
    /// What a user should know about the fit.
    pub warnings: Vec<String>,
}

impl<'a> Training<'a> {
    /// A run of `method`, which is told the data's image size and categorical columns.
    pub fn new(data: &'a Data, method: impl Into<Method>) -> Self {
        let method = method.into().for_layout(data.layout());
        Self {
            data,
            method,
            rivals: Vec::new(),
            folds: None,
            treatment: Treatment::default(),
            test: data.test(),
            observer: None,
            checkpointing: Checkpointing::default(),
        }
    }

    /// Cross-validates these methods too, on the same folds, and fits whichever has the least loss.
    /// Rows in order of time are then [refitted](Training::with_refit).
    pub fn with_rivals(self, methods: impl IntoIterator<Item = Method>) -> Self {
        let rivals =
            methods.into_iter().map(|method| method.for_layout(self.data.layout())).collect();
        let refits =
            self.treatment.refits || matches!(self.data.dependence(), Dependence::Times(_));
        Self { rivals, ..self }.with_refit(refits)
    }

    /// Also cross-validates, on folds that respect the data's classes, groups or times.
    pub fn with_folds(self, folds: usize) -> Self {
        Self { folds: Some(folds), ..self }
    }

    /// Whether to weigh the training rows so that every class counts alike. Scores do not use these weights.
    pub fn with_balanced_classes(self, is_balanced: bool) -> Self {
        let class_weights = is_balanced.then_some(ClassWeights::Balanced);
        Self { treatment: Treatment { class_weights, ..self.treatment }, ..self }
    }

    /// Multiplies each training row's weight by its class's factor, in the order of
    /// [`Layout::classes`](crate::Layout::classes). Scores do not use these factors.
    pub fn with_class_weights(self, factors: &'a [f64]) -> Self {
        let class_weights = Some(ClassWeights::Given(factors));
        Self { treatment: Treatment { class_weights, ..self.treatment }, ..self }
    }

    /// Whether to fit again without holding rows out, for as many rounds as did best on them.
    pub fn with_refit(self, refits: bool) -> Self {
        Self { treatment: Treatment { refits, ..self.treatment }, ..self }
    }

    pub(crate) fn with_treatment(self, treatment: Treatment<'a>) -> Self {
        Self { treatment, ..self }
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
        let Self { data, method, rivals, folds, treatment, test, checkpointing, .. } = self;
        Training {
            data,
            method,
            rivals,
            folds,
            treatment,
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
        let Self { data, test, treatment, .. } = self;
        let (candidates, cross_validation) = self.cross_validate()?;
        let start = Instant::now();
        let fitted = self.fit()?;
        let seconds = start.elapsed().as_secs_f64();
        let predicted = fitted.model.predict_data(data)?;
        let validation = fitted.validation(data, &predicted)?;
        let Fitted { model, split, .. } = fitted;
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
        let weighs_classes = treatment.class_weights.is_some();
        trained.warnings.extend(warnings::of_training(&trained, data, test, weighs_classes));
        Ok(trained)
    }

    /// Makes the best of any rivals the method.
    fn cross_validate(&mut self) -> Result<(Vec<Candidate>, Option<CrossValidation>)> {
        if self.folds.is_none() && self.rivals.is_empty() {
            return Ok(Default::default());
        }
        refusals::require_trainable(self.data, &self.method)?;
        let examples = self.data.examples(None, None)?;
        let count = self.folds.unwrap_or(defaults::folds(self.data));
        sgd_core::Error::require(count <= 1000, "the number of folds", count, "at most 1000")?;
        let folds = examples.folds(count, self.method.split().1)?;
        let mut methods = [std::slice::from_ref(&self.method), &self.rivals].concat();
        let (mut candidates, best) =
            cross_validation::compete(self.data, &folds, &methods, self.treatment)?;
        self.method = methods.swap_remove(best);
        let scores = candidates[best].cross_validation.clone();
        candidates.retain(|_| !self.rivals.is_empty());
        Ok((candidates, scores))
    }

    pub(crate) fn fit(mut self) -> Result<Fitted> {
        self.checkpointing.require_replaceable()?;
        if self.treatment.refits && self.checkpointing.is_wanted() {
            return Err(Error::Usage("`refit` does not go with checkpoints".into()));
        }
        let first = self.fit_by(self.method.clone())?;
        let history = first.model.history();
        let is_done = first.split.validation.is_empty() || history.stop == StopReason::Interrupted;
        if is_done || !self.treatment.refits {
            return Ok(first);
        }
        let rounds = history.best().map_or(1, |best| best.round);
        let whole = self.fit_by(self.method.clone().on_every_row(rounds))?;
        Ok(Fitted { first: Some(Box::new(first)), ..whole })
    }

    fn fit_by(&mut self, method: Method) -> Result<Fitted> {
        let Self { data, treatment: Treatment { class_weights, .. }, .. } = *self;
        let checkpointing = std::mem::take(&mut self.checkpointing);
        let observer = &mut self.observer;
        refusals::require_trainable(data, &method)?;
        let response = data.design().and_then(|design| design.response);
        let responses = response.map(|function| data.responses(function)).transpose()?;
        let offsets = data.layout().offsets(data.features());
        let (share, seed) = method.split();
        let examples = data
            .examples(responses.as_ref(), offsets.as_deref())?
            .holding_out_share(share, seed)?;
        let baseline = examples.mean_targets();
        let weights = class_weights.map(|by| by.of_rows(data, &examples)).transpose()?;
        let examples = weights.as_deref().into_iter().try_fold(examples, Examples::with_weights)?;

        let encoder = match &checkpointing.resumed {
            Some(checkpoint) => checkpoint.encoder_for(data)?,
            None => Encoder::learn(data, &examples, &method)?,
        };
        encoder
            .iter()
            .try_for_each(|encoder| encoder.require_defined(data.layout(), data.features()))
            .map_err(|error| data.located(error))?;
        let model = |estimator| Model {
            layout: data.layout().clone(),
            encoder: encoder.clone(),
            response,
            method: method.clone(),
            estimator,
            baseline: baseline.clone(),
        };
        let observer = &mut |progress: &Progress| {
            observer.as_mut().map_or(ControlFlow::Continue(()), |o| o(progress))
        };
        let fit = |examples: Examples| match (&method, checkpointing.is_wanted()) {
            (Method::Net(settings), true) => {
                Ok((checkpointing.fit(settings, data, &examples, model, observer)?, None))
            }
            (_, true) => Err(Error::Unsupported("only networks have checkpoints".into())),
            (Method::Boost(settings), _) => {
                let (trees, out_of_fold) = settings.fit_out_of_fold(&examples, observer)?;
                Ok((Estimator::Boost(trees), out_of_fold))
            }
            _ => Ok((method.fit_examples(&examples, observer)?, None)),
        };
        let fitted = method.with_inputs(data.layout(), encoder.as_ref(), examples.x(), |x| {
            fit(examples.with_features(x)?)
        });
        let (mut estimator, out_of_fold) = fitted.map_err(|error| true_cause(error, &method))?;
        // Tests would count class weights and imputed numbers as observations.
        if let Estimator::Linear(linear) = &mut estimator
            && (class_weights.is_some() || data.missing_numbers(&examples.split().train).1 > 0)
        {
            linear.withhold_tests();
        }
        Ok(Fitted {
            model: model(estimator),
            split: examples.split().clone(),
            out_of_fold,
            first: None,
        })
    }
}

impl ClassWeights<'_> {
    /// Each row's weight, times its class's factor.
    fn of_rows(self, data: &Data, examples: &Examples) -> Result<Vec<f64>> {
        let Some(classes) = data.layout().classes() else {
            return Err(Error::Usage(
                "`class_weight` is for classes, but the target holds numbers".into(),
            ));
        };
        let factors = match self {
            Self::Balanced => &balancing_factors(&examples.mean_targets()),
            Self::Given(factors) => factors,
        };
        sgd_core::Error::require_size("class weights", classes.len(), factors.len())?;
        let weight = |row| examples.weight(row) * factors[examples.y().value(row) as usize];
        Ok((0..data.rows()).map(weight).collect())
    }
}

/// Those that make the classes' `shares` equal.
fn balancing_factors(shares: &[f64]) -> Vec<f64> {
    let present = shares.iter().filter(|&&share| share > 0.0).count() as f64;
    shares.iter().map(|&share| if share > 0.0 { 1.0 / (present * share) } else { 1.0 }).collect()
}

/// Each step multiplies the weights by 1 − step × decay, so a huge decay diverges by itself.
fn true_cause(error: Error, method: &Method) -> Error {
    let (Error::Fit(sgd_core::Error::Diverged { .. }), Method::Net(settings)) = (&error, method)
    else {
        return error;
    };
    let most = 1.0 / settings.schedule.peak();
    match settings.rule.weight_decay() {
        decay if decay > most.max(1.0) => {
            let expected =
                format!("below 1 over the step size, which is {}", crate::rounded(most, 3));
            sgd_core::Error::setting("the weight decay", decay, expected).into()
        }
        _ => error,
    }
}

impl Trained {
    /// The scores there are, named `training`, `validation` and `test`. The last is the most honest.
    pub fn evaluations(&self) -> Vec<(&'static str, &Evaluation)> {
        let all = [
            ("training", Some(&self.training)),
            ("validation", self.validation.as_ref()),
            ("test", self.test.as_ref()),
        ];
        all.into_iter().filter_map(|(name, evaluation)| Some((name, evaluation?))).collect()
    }
}
