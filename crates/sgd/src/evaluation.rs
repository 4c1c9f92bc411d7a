//! Scores, beside those of a trivial model.

use ndarray::{Array1, Array2, ArrayRef2, Axis, aview1};
use serde::Serialize;
use sgd_core::{Predict, metrics};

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
        ];
        all.into_iter().filter_map(|(name, score)| Some((name, score?))).collect()
    }

    pub(crate) fn new(
        layout: &Layout,
        predicted: &ArrayRef2<f64>,
        y: &Array1<f64>,
    ) -> Result<Self> {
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
    /// The scores of always predicting the training rows' mean, or their classes' shares.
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
        let baseline = Scores::new(
            &model.layout,
            &constant.broadcast(predicted.dim()).expect("a baseline for each output"),
            &y,
        )?;
        Ok(Self {
            rows: places.len(),
            scores: Scores::new(&model.layout, &predicted, &y)?,
            baseline,
            places,
            predicted,
            y,
        })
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
