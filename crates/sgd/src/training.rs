//! From data to a model: split, encode, fit, score.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use sgd_core::{Examples, Fit, Observer, Predict, Progress, Split};

use crate::checkpoint::Checkpointing;
use crate::encoder::{Encoder, MOST_LEVELS};
use crate::{
    Checkpoint, Data, Error, Estimator, Evaluation, Layout, Method, Model, Result, refusals,
};

/// The most names in a warning.
const MOST_NAMED: usize = 10;

/// A run that is about to start.
pub struct Training<'a> {
    data: &'a Data,
    method: Method,
    test: Option<&'a Data>,
    observer: Option<Observer<'a>>,
    checkpointing: Checkpointing,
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
    /// Its scores on the rows held out, if there are any.
    pub validation: Option<Evaluation>,
    /// Its scores on the test data, if there is any.
    pub test: Option<Evaluation>,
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
            test: data.test(),
            observer: None,
            checkpointing: Checkpointing::default(),
        }
    }

    /// Scores the model on data from [`Data::open_like`], in place of an IDX folder's test files.
    pub fn with_test(self, test: &'a Data) -> Self {
        Self { test: Some(test), ..self }
    }

    /// Shows `observer` each epoch or round.
    pub fn with_observer(self, observer: Observer<'a>) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Saves a network's run after each epoch.
    pub fn with_checkpoint(mut self, path: impl Into<PathBuf>) -> Self {
        self.checkpointing.path = Some(path.into());
        self
    }

    /// Continues a network's run. The data and settings must be its own, but for the epochs.
    pub fn resuming(mut self, checkpoint: Checkpoint) -> Self {
        self.checkpointing.resumed = Some(checkpoint);
        self
    }

    /// Fits the model and scores it.
    pub fn run(self) -> Result<Trained> {
        let Self { data, test, .. } = self;
        let start = Instant::now();
        let (model, Split { train, validation, .. }) = self.fit()?;
        let seconds = start.elapsed().as_secs_f64();
        let predicted = model.predict(data.features())?;
        let score = |rows| Evaluation::new(&model, data, &predicted, rows);
        let doubts = [data].into_iter().chain(test).flat_map(Data::warnings).cloned();
        let training = score(train)?;
        Ok(Trained {
            seconds,
            validation: (!validation.is_empty()).then(|| score(validation)).transpose()?,
            test: test.map(|test| model.evaluate(test)).transpose()?,
            warnings: doubts
                .chain(crowded_categories(&model))
                .chain(dependent_terms(&model))
                .chain(worse_than_constant(&model, &training))
                .collect(),
            training,
            model,
        })
    }

    pub(crate) fn fit(self) -> Result<(Model, Split)> {
        let Self { data, method, mut observer, checkpointing, .. } = self;
        refusals::require_trainable(data, &method)?;
        let examples = method.examples(data)?;
        let encoder = Encoder::learn(data.layout(), &examples, &method)?;
        let baseline = examples.mean_targets();
        let model = |estimator| Model {
            layout: data.layout().clone(),
            encoder: encoder.clone(),
            method: method.clone(),
            estimator,
            baseline: baseline.clone(),
        };
        let observer = &mut |progress: &Progress| {
            observer.as_mut().map_or(ControlFlow::Continue(()), |o| o(progress))
        };
        let fit = |examples: Examples| match (&method, checkpointing.is_wanted()) {
            (_, false) => Ok(method.fit_examples(&examples, observer)?),
            (Method::Net(settings), true) => {
                checkpointing.fit(settings, data, &examples, model, observer)
            }
            (_, true) => Err(Error::Unsupported("only networks have checkpoints".into())),
        };
        let estimator =
            method.with_inputs(encoder.as_ref(), examples.x(), |x| fit(examples.with_features(x)?));
        Ok((
            model(estimator.map_err(|error| true_cause(error, &method))?),
            examples.split().clone(),
        ))
    }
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

fn crowded_categories(model: &Model) -> Vec<String> {
    let layout = &model.layout;
    let most = match &model.method {
        Method::Boost(settings) => settings.bins,
        _ => MOST_LEVELS,
    };
    let is_crowded = |&feature: &usize| {
        layout.is_categorical(feature)
            && layout.levels(feature).is_some_and(|levels| levels.len() > most)
    };
    let warning = |feature| {
        format!(
            "only the {most} commonest categories of {:?} are told apart",
            layout.feature_name(feature)
        )
    };
    (0..layout.width()).filter(is_crowded).map(warning).collect()
}

/// Trees start from the best constant, so on their own rows they should never lose to it.
fn worse_than_constant(model: &Model, training: &Evaluation) -> Option<String> {
    let Estimator::Boost(_) = model.estimator else { return None };
    (training.scores.log_loss? > 1.001 * training.baseline.log_loss?).then(|| {
        "the trees fit their training rows worse than a constant does; lower `lr`, or raise `l2`".into()
    })
}

fn dependent_terms(model: &Model) -> Option<String> {
    let (Estimator::Linear(linear), Layout::Table(_)) = (&model.estimator, &model.layout) else {
        return None;
    };
    let terms = linear.dependent_terms();
    let mut names = Vec::from_iter(
        terms.iter().take(MOST_NAMED).map(|&term| format!("{:?}", model.term_name(term))),
    );
    names.extend(
        (terms.len() > MOST_NAMED).then(|| format!("and {} more", terms.len() - MOST_NAMED)),
    );
    (!terms.is_empty()).then(|| {
        format!("linearly dependent on the other columns, so left at 0: {}", names.join(", "))
    })
}
