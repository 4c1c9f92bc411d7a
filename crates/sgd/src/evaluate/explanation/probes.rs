//! What any model does when one feature is changed.

use ndarray::{Array1, Array2, Axis};
use sgd_core::Seed;
use sgd_core::metrics::Weighted;
use sgd_learn::{Features, Predict};
use sgd_plot::thin;
use sgd_support::cancel;

use crate::error::Result;
use crate::evaluate::Scores;
use crate::model::Model;

const MOST_ROWS: usize = 2000;
/// Shuffling costs rows × features², so wide tables give fewer rows.
const MOST_WORK: usize = 100_000_000;

/// A copy of some rows, whose cells can be changed.
#[derive(Clone)]
pub(crate) struct Sample<'a> {
    pub cells: Array2<f64>,
    texts: &'a [String],
}

impl Sample<'_> {
    pub(crate) fn features(&self) -> Features<'_> {
        Features::of_table(self.cells.view(), self.texts)
    }
}

/// Some evenly spaced places among `rows`, and the features of those rows.
pub(crate) fn sample<'a>(x: Features<'a>, rows: &[usize]) -> (Vec<usize>, Sample<'a>) {
    let width = x.columns();
    let places =
        thin::evenly(rows.len(), (MOST_WORK / (width * width).max(1)).clamp(16, MOST_ROWS));
    let sample = Array2::from_shape_fn((places.len(), width), |(i, j)| x.value(rows[places[i]], j));
    (places, Sample { cells: sample, texts: x.texts() })
}

/// The score that [`rises_when_shuffled`] judges by.
pub(crate) fn error_name(model: &Model) -> &'static str {
    match model.criterion() {
        "log_loss" => "log loss",
        "pinball" => "pinball loss",
        "rmse" => "RMSE",
        "mae" => "mean absolute error",
        other => other,
    }
}

/// How much the error on `y` rises when each feature is shuffled.
pub(crate) fn rises_when_shuffled(model: &Model, x: &Sample, y: &Array1<f64>) -> Result<Vec<f64>> {
    let error = |predicted: &Array2<f64>| {
        let scores = Scores::new(model.scoring_loss(), predicted, y, Weighted(None), model.verdict);
        scores.get(model.criterion()).unwrap_or(f64::NAN)
    };
    let before = error(&model.predict(x.features())?);
    when_shuffled(model, x, |predicted| error(predicted) - before)
}

/// The root mean square change in the predictions when each feature is shuffled.
pub(crate) fn changes_when_shuffled(model: &Model, x: &Sample) -> Result<Vec<f64>> {
    let before = model.predict(x.features())?;
    when_shuffled(model, x, |after| (after - &before).pow2().mean().unwrap_or(0.0).sqrt())
}

fn when_shuffled(
    model: &Model,
    x: &Sample,
    measure: impl Fn(&Array2<f64>) -> f64,
) -> Result<Vec<f64>> {
    let order = Seed::new(0).named("importance").permutation(x.cells.nrows());
    let mut changed = x.clone();
    let shuffle = |feature| {
        cancel::check();
        changed.cells.column_mut(feature).assign(&x.cells.column(feature).select(Axis(0), &order));
        let predicted = model.predict(changed.features())?;
        changed.cells.column_mut(feature).assign(&x.cells.column(feature));
        Ok(measure(&predicted))
    };
    (0..x.cells.ncols()).map(shuffle).collect()
}

/// Partial dependence: the mean predictions when every row's `feature` is set to `value`.
pub(crate) fn dependence(
    model: &Model,
    x: &Sample,
    feature: usize,
    value: f64,
) -> Result<Array1<f64>> {
    cancel::check();
    let mut changed = x.clone();
    changed.cells.column_mut(feature).fill(value);
    mean_predictions(model, &changed)
}

pub(crate) fn mean_predictions(model: &Model, x: &Sample) -> Result<Array1<f64>> {
    Ok(model.predict(x.features())?.sum_axis(Axis(0)) / x.cells.nrows() as f64)
}
