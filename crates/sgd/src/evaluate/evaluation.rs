//! Scores on some rows, beside those of a trivial model.

use ndarray::{Array1, Array2};
use serde::Serialize;
use sgd_core::metrics::Weighted;
use sgd_learn::Loss;

use crate::data::Data;
use crate::error::{Error, Result};
use crate::evaluate::predictions::Predictions;
use crate::evaluate::{ClassScores, Scores};
use crate::model::Model;

/// How a model did on some rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The number of rows.
    pub rows: usize,
    /// The model's scores.
    #[serde(flatten)]
    pub scores: Scores,
    /// The scores of always predicting the training rows' mean, or their classes' shares. Its
    /// `pinball` and `coverage` are those of the best constant for the rows that are scored.
    pub baseline: Scores,
    /// Each class's precision and recall, in the model's order; none for regression.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub per_class: Vec<ClassScores>,
    /// The rows' places in their data.
    #[serde(skip)]
    pub(crate) places: Vec<usize>,
    #[serde(skip)]
    pub(crate) predicted: Array2<f64>,
    #[serde(skip)]
    pub(crate) y: Array1<f64>,
    #[serde(skip)]
    pub(crate) weights: Option<Vec<f64>>,
    #[serde(skip)]
    /// Each row's predicted class; none for regression.
    pub(crate) chosen: Array1<u32>,
}

impl Evaluation {
    /// Of the rows at `places`, given the predictions for all of `data`.
    pub(crate) fn new(
        model: &Model,
        data: &Data,
        predicted: &Array2<f64>,
        places: Vec<usize>,
    ) -> Result<Self> {
        let predictions = Predictions::new(model, data, predicted, &places)?;
        let scores = predictions.scores(model.scoring_loss());
        let baseline = predictions.baseline(model.scoring_loss());
        let Predictions { predicted, y, weights, .. } = predictions;
        let (chosen, per_class) = match model.layout.classes() {
            Some(classes) => {
                let chosen = model.classes_of(&predicted);
                let labels = y.mapv(|label| label as u32);
                let each =
                    ClassScores::all(&chosen, &labels, classes.len(), Weighted(weights.as_deref()));
                (chosen, each)
            }
            None => Default::default(),
        };
        Ok(Self {
            rows: places.len(),
            scores,
            baseline,
            per_class,
            places,
            predicted,
            y,
            weights,
            chosen,
        })
    }

    /// Of rows that are no longer there.
    pub(crate) fn of_scores(rows: usize, scores: Scores, baseline: Scores) -> Self {
        let (per_class, places, predicted, y, weights, chosen) = Default::default();
        Self { rows, scores, baseline, per_class, places, predicted, y, weights, chosen }
    }

    /// Counts with a row per true class and a column per predicted class; `None` for regression.
    /// Labels not seen in training have no row.
    pub fn confusion(&self) -> Option<Array2<usize>> {
        self.scores.accuracy?;
        let mut counts = Array2::zeros((self.per_class.len(), self.per_class.len()));
        for (&label, &class) in self.y.iter().zip(&self.chosen) {
            counts
                .get_mut((label as usize, class as usize))
                .into_iter()
                .for_each(|count| *count += 1);
        }
        Some(counts)
    }

    pub(crate) fn labels(&self) -> Array1<u32> {
        self.y.mapv(|label| label as u32)
    }

    pub(crate) fn weighted(&self) -> Weighted<'_> {
        Weighted(self.weights.as_deref())
    }
}

impl Model {
    /// Scores its training data, or data that [`Data::open_like`] read by its layout.
    pub fn evaluate(&self, data: &Data) -> Result<Evaluation> {
        if *data.layout() != self.layout {
            return Err(Error::file(
                &data.path,
                "its columns or classes are not the model's; read it with Data::open_like",
            ));
        }
        Evaluation::new(self, data, &self.predict_data(data)?, (0..data.rows()).collect())
    }

    /// The name of the score that measures its own loss; lower is better.
    pub fn criterion(&self) -> &'static str {
        criterion(self.scoring_loss())
    }

    pub(crate) fn scoring_loss(&self) -> Loss {
        self.method.scoring_loss(&self.layout)
    }
}

pub(crate) fn criterion(loss: Loss) -> &'static str {
    match loss {
        _ if loss.is_for_classes() => "log_loss",
        Loss::Squared => "rmse",
        Loss::Quantile(_) => "pinball",
        _ if loss.has_link() => "deviance",
        _ => "mae",
    }
}
