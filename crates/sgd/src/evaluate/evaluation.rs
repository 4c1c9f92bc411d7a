//! Scores on some rows, beside those of a trivial model.

use ndarray::{Array1, Array2, ArrayRef2};
use serde::Serialize;
use sgd_core::Name;
use sgd_core::metrics::{self, Weighted};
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
    threshold: Option<f64>,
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
        let mut evaluation = Self {
            rows: places.len(),
            scores,
            baseline,
            per_class: Vec::new(),
            places,
            predicted,
            y,
            weights,
            threshold: None,
        };
        evaluation.judge_classes();
        Ok(evaluation)
    }

    /// Of rows that are no longer there.
    pub(crate) fn of_scores(rows: usize, scores: Scores, baseline: Scores) -> Self {
        let (predicted, y) = Default::default();
        Self {
            rows,
            scores,
            baseline,
            per_class: Vec::new(),
            places: Vec::new(),
            predicted,
            y,
            weights: None,
            threshold: None,
        }
    }

    /// The same, where the second of two classes is predicted from this probability on. The
    /// baseline still predicts the commoner.
    pub fn at_threshold(mut self, threshold: f64) -> Result<Self> {
        predicted_classes(&self.predicted, Some(threshold))?;
        self.threshold = Some(threshold);
        self.judge_classes();
        Ok(self)
    }

    /// Counts with a row per true class and a column per predicted class; `None` for regression.
    /// Labels not seen in training have no row.
    pub fn confusion(&self) -> Option<Array2<usize>> {
        let mut counts = Array2::zeros((self.per_class.len(), self.per_class.len()));
        for (&label, class) in self.y.iter().zip(self.predicted_classes()?) {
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

    fn predicted_classes(&self) -> Option<Array1<u32>> {
        self.scores.accuracy.and_then(|_| predicted_classes(&self.predicted, self.threshold).ok())
    }

    fn judge_classes(&mut self) {
        let Some(chosen) = self.predicted_classes() else { return };
        let count = self.predicted.ncols();
        let labels = self.labels();
        let weights = Weighted(self.weights.as_deref());
        self.scores.judge(&chosen, &labels, count, weights);
        self.per_class = ClassScores::all(&chosen, &labels, count, weights);
    }
}

/// Each row's predicted class: the most probable, or with a `threshold` the second of two from that
/// probability on.
pub fn predicted_classes(
    probabilities: &ArrayRef2<f64>,
    threshold: Option<f64>,
) -> Result<Array1<u32>> {
    let Some(threshold) = threshold else { return Ok(metrics::classes(probabilities)) };
    if probabilities.ncols() != 2 {
        return Err(Error::Usage("`threshold` needs a model of two classes".into()));
    }
    sgd_core::Error::require(
        (0.0..=1.0).contains(&threshold),
        Name::option("the threshold", "threshold"),
        threshold,
        "from 0 to 1",
    )?;
    Ok(probabilities.column(1).mapv(|second| u32::from(second >= threshold)))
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
