//! Scores, beside those of a trivial model.

use ndarray::{Array1, Array2, ArrayRef2, Axis, aview1};
use serde::Serialize;
use sgd_core::{Loss, Predict, metrics};

use crate::{Data, Error, Layout, Model, Result};

/// Those of classification, or those of regression.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// The share predicted rightly, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
    /// The mean of −ln(the true class's probability).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_loss: Option<f64>,
    /// The root of the mean squared error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// The mean absolute error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mae: Option<f64>,
    /// R², which is NaN if the targets do not vary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r2: Option<f64>,
    /// The mean quantile loss, for a model of a quantile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinball: Option<f64>,
    /// The share of the targets that are at most their prediction, for a model of a quantile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<f64>,
}

impl Scores {
    /// The scores there are, under their fields' names.
    pub fn named(&self) -> Vec<(&'static str, f64)> {
        let all = [
            ("accuracy", self.accuracy),
            ("log_loss", self.log_loss),
            ("rmse", self.rmse),
            ("mae", self.mae),
            ("r2", self.r2),
            ("pinball", self.pinball),
            ("coverage", self.coverage),
        ];
        all.into_iter().filter_map(|(name, score)| Some((name, score?))).collect()
    }

    /// Those that suit `model`.
    pub(crate) fn of(model: &Model, predicted: &ArrayRef2<f64>, y: &Array1<f64>) -> Result<Self> {
        let mut scores = Self::new(&model.layout, predicted, y)?;
        if let Some(loss @ Loss::Quantile(_)) = model.method.chosen_loss() {
            scores.add_quantile(loss, predicted.iter().copied(), y);
        }
        Ok(scores)
    }

    /// Adds the scores of `predicted` by a quantile `loss`.
    fn add_quantile(&mut self, loss: Loss, predicted: impl Iterator<Item = f64>, y: &Array1<f64>) {
        let (losses, covered): (Vec<f64>, Vec<f64>) = predicted
            .zip(y)
            .map(|(p, &y)| (loss.differentiate(y, &mut [p]), f64::from(y <= p)))
            .unzip();
        self.pinball = aview1(&losses).mean();
        self.coverage = aview1(&covered).mean();
    }

    fn new(layout: &Layout, predicted: &ArrayRef2<f64>, y: &Array1<f64>) -> Result<Self> {
        if layout.classes().is_none() {
            let [rmse, mae, r2] =
                [metrics::rmse, metrics::mae, metrics::r2].map(|metric| metric(predicted, y));
            return Ok(Self {
                rmse: Some(rmse?),
                mae: Some(mae?),
                r2: Some(r2?),
                ..Self::default()
            });
        }
        let [accuracy, log_loss] = [metrics::accuracy, metrics::log_loss]
            .map(|metric| metric(predicted, &y.mapv(|label| label as u32)));
        Ok(Self { accuracy: Some(accuracy?), log_loss: Some(log_loss?), ..Self::default() })
    }
}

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
    /// The rows' places in their data.
    #[serde(skip)]
    pub(crate) places: Vec<usize>,
    #[serde(skip)]
    pub(crate) predicted: Array2<f64>,
    #[serde(skip)]
    pub(crate) y: Array1<f64>,
}

impl Evaluation {
    /// Of the rows at `places`, given the predictions for all of `data`.
    pub(crate) fn new(
        model: &Model,
        data: &Data,
        predicted: &Array2<f64>,
        places: Vec<usize>,
    ) -> Result<Self> {
        let predicted = predicted.select(Axis(0), &places);
        let targets = data.targets();
        let y = places.iter().map(|&row| targets.value(row)).collect();
        let constant = aview1(&model.baseline);
        let mut baseline = Scores::new(
            &model.layout,
            &constant.broadcast(predicted.dim()).expect("a baseline for each output"),
            &y,
        )?;
        let scores = Scores::of(model, &predicted, &y)?;
        if let Some(loss @ Loss::Quantile(_)) = model.method.chosen_loss() {
            baseline.add_quantile(loss, std::iter::repeat(loss.best_constant(&mut y.to_vec())), &y);
        }
        Ok(Self { rows: places.len(), scores, baseline, places, predicted, y })
    }

    /// Counts with a row per true class and a column per predicted class; `None` for regression.
    /// Labels not seen in training have no row.
    pub fn confusion(&self) -> Option<Array2<usize>> {
        self.scores.accuracy?;
        metrics::confusion(&self.predicted, &self.y.mapv(|label| label as u32)).ok()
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
        Evaluation::new(self, data, &self.predict(data.features())?, (0..data.rows()).collect())
    }
}
