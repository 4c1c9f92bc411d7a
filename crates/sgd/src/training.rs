//! From data to a model: split, code, fit, score.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use nn::Trainer;
use sgd_core::{Features, Fit, Observer, Predict, Progress, Split};

use crate::checkpoint::fingerprint;
use crate::coder::{Coder, MOST_LEVELS};
use crate::{Checkpoint, Data, Error, Estimator, Evaluation, Layout, Method, Model, Result, file};

/// A run that is about to start.
pub struct Training<'a> {
    data: &'a Data,
    method: Method,
    test: Option<&'a Data>,
    observer: Option<Observer<'a>>,
    checkpoint: Option<PathBuf>,
    resumed: Option<Checkpoint>,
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
        let (mut method, layout) = (method.into(), data.layout());
        match (&mut method, layout) {
            (Method::Net(settings), Layout::Images(images)) => settings.image = Some(images.size),
            (Method::Boost(settings), _) => {
                settings.categorical = (0..layout.width())
                    .filter(|&feature| layout.levels(feature).is_some())
                    .collect()
            }
            _ => {}
        }
        Self { data, method, test: data.test(), observer: None, checkpoint: None, resumed: None }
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
    pub fn with_checkpoint(self, path: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(path.into()), ..self }
    }

    /// Continues a network's run. The data and settings must be its own, but for the epochs.
    pub fn resuming(self, checkpoint: Checkpoint) -> Self {
        Self { resumed: Some(checkpoint), ..self }
    }

    /// Fits the model and scores it.
    pub fn run(self) -> Result<Trained> {
        let (data, test, start) = (self.data, self.test, Instant::now());
        let (model, Split { train, validation, .. }) = self.fit()?;
        let (seconds, predicted) = (start.elapsed().as_secs_f64(), model.predict(data.features())?);
        let score = |rows| Evaluation::new(&model, data, &predicted, rows);
        Ok(Trained {
            seconds,
            training: score(train)?,
            validation: (!validation.is_empty()).then(|| score(validation)).transpose()?,
            test: test.map(|test| model.evaluate(test)).transpose()?,
            warnings: warnings(&model),
            model,
        })
    }

    pub(crate) fn fit(self) -> Result<(Model, Split)> {
        let Self { data, method, mut observer, checkpoint, resumed, .. } = self;
        data.require_trainable()?;
        let (x, y, layout) = (data.features(), data.targets(), data.layout());
        let split = method.split(&y)?;
        let coder = Coder::learn(layout, x, &split.train, &method)?;
        let mean = |output| {
            split.train.iter().map(|&row| y.wanted(row, output)).sum::<f64>()
                / split.train.len() as f64
        };
        let baseline: Vec<f64> = (0..y.outputs()).map(mean).collect();
        let model = |estimator| Model {
            layout: layout.clone(),
            coder: coder.clone(),
            method: method.clone(),
            estimator,
            baseline: baseline.clone(),
        };
        let mut observe = |progress: &Progress| {
            observer.as_mut().map_or(ControlFlow::Continue(()), |observer| observer(progress))
        };

        let fit = |x: Features| -> Result<Estimator> {
            if let (Method::Net(settings), Layout::Table(_)) = (&method, layout) {
                let needs_images = settings.distortion.is_some()
                    || settings.layers.iter().any(nn::Layer::needs_images);
                sgd_core::Error::require(
                    !needs_images || settings.image.is_some(),
                    "the network",
                    "one for images",
                    "of dense layers for a table; try --recipe mlp",
                )?;
            }
            if checkpoint.is_none() && resumed.is_none() {
                return Ok(method.fit_observed(x, y, &mut observe)?);
            }
            let Method::Net(settings) = &method else {
                return Err(Error::Unsupported("only networks have checkpoints".into()));
            };
            let (mut trainer, data) = (Trainer::new(settings, x, y)?, fingerprint(data));
            if let Some(resumed) = resumed {
                resumed.require_same_run(settings, &data)?;
                trainer = trainer.resume(resumed.state)?;
            }
            while let Some(progress) = trainer.next_epoch()? {
                if let Some(path) = &checkpoint {
                    file::save(
                        &Checkpoint {
                            model: model(Estimator::Net(trainer.network())),
                            state: trainer.state(),
                            data: data.clone(),
                        },
                        path,
                    )?;
                }
                if observe(&progress).is_break() {
                    break;
                }
            }
            Ok(Estimator::Net(trainer.network()))
        };
        Ok((model(method.with_inputs(coder.as_ref(), x, fit)?), split))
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

fn warnings(model: &Model) -> Vec<String> {
    let (layout, mut warnings) = (&model.layout, Vec::new());
    let crowded = (0..layout.width()).filter(|&feature| {
        model.coder.is_some()
            && layout.levels(feature).is_some_and(|levels| levels.len() > MOST_LEVELS)
    });
    warnings.extend(crowded.map(|feature| {
        format!(
            "only the {MOST_LEVELS} commonest categories of {:?} are told apart",
            layout.feature_name(feature)
        )
    }));
    if let (Estimator::Linear(linear), Layout::Table(_)) = (&model.estimator, layout) {
        let names: Vec<String> = linear
            .dependent_terms()
            .into_iter()
            .map(|term| format!("{:?}", model.term_name(term)))
            .collect();
        warnings.extend((!names.is_empty()).then(|| {
            format!("linearly dependent on the other columns, so left at 0: {}", names.join(", "))
        }));
    }
    warnings
}
