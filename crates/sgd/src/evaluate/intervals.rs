//! Intervals that hold a new observation.
//!
//! A new row's residual is as likely to fall between any two neighbours among n held-out residuals as
//! between any others. So it lies between the k-th from either end with probability 1 − 2k/(n + 1),
//! whatever the model and the law of its errors. That is split conformal prediction (Lei et al., 2018).

use ndarray::{Array1, Array2};
use sgd_core::Name;
use sgd_core::metrics::Weighted;
use sgd_learn::{Features, Link, Loss, Predict};

use crate::data::Layout;
use crate::error::{Error, Result};
use crate::model::Model;

/// More are thinned, which still allows a level of 0.999.
const MOST_RESIDUALS: usize = 1999;

/// What a model keeps of its errors on held-out rows: quantiles of their residuals, each over its [`spread`].
pub(crate) fn residuals(
    loss: Loss,
    predicted: &Array2<f64>,
    y: &Array1<f64>,
    weights: Weighted,
) -> Vec<f64> {
    if loss.is_for_classes() {
        return Vec::new();
    }
    let scaled = |(row, (&mean, &y)): (usize, (&f64, &f64))| {
        ((y - mean) / spread(loss, mean), weights.of(row))
    };
    let mut all = Vec::from_iter(predicted.iter().zip(y).enumerate().map(scaled));
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut total = 0.0;
    let running = Vec::from_iter(all.iter().map(|(_, weight)| {
        total += weight;
        total
    }));
    let count = all.len().min(MOST_RESIDUALS);
    let step = (total + total / all.len() as f64) / (count + 1) as f64;
    let quantile = |k: usize| running.partition_point(|&sum| sum < k as f64 * step * (1.0 - 1e-12));
    (1..=count).map(|k| all[quantile(k).min(all.len() - 1)].0).collect()
}

/// The standard deviation that a `loss` assumes about this `mean`, up to a constant factor.
fn spread(loss: Loss, mean: f64) -> f64 {
    let variance = match (loss.power(), loss.link()) {
        (Some(power), _) => libm::pow(mean, power),
        (_, Link::Logit) => mean * (1.0 - mean),
        _ => 1.0,
    };
    variance.sqrt().max(1e-100)
}

impl Model {
    /// For each row of `x`, the lower and upper end of an interval that holds a new observation with
    /// this probability, such as 0.95. It comes from the residuals of the rows that were held out in
    /// training. Least squares needs none, if its errors are normal.
    pub fn prediction_intervals(&self, x: Features, level: f64) -> Result<Array2<f64>> {
        let name = Name::option("the interval", "interval");
        sgd_core::Error::require(level > 0.0 && level < 1.0, name, level, "between 0 and 1")?;
        let ends = match self.residual_bounds(level) {
            Some(bounds) => self.conformal_intervals(x, bounds)?,
            None => self.normal_intervals(x, level)?,
        };
        Ok(Array2::from(ends))
    }

    /// What its [intervals](Model::prediction_intervals) at this level assume, if that may surprise.
    pub fn interval_warning(&self, level: f64) -> Option<&'static str> {
        let has_weights = matches!(&self.layout, Layout::Table(schema) if schema.weights.is_some());
        (has_weights && self.residual_bounds(level).is_none()).then_some(
            "the model was fitted with weights, and its intervals are for a new row of weight 1",
        )
    }

    /// `None` if it has too few residuals.
    fn residual_bounds(&self, level: f64) -> Option<[f64; 2]> {
        let count = self.residuals.len();
        let k = ((count + 1) as f64 * (1.0 - level) / 2.0 + 1e-9) as usize;
        (k > 0).then(|| [self.residuals[k - 1], self.residuals[count - k]])
    }

    fn conformal_intervals(&self, x: Features, bounds: [f64; 2]) -> Result<Vec<[f64; 2]>> {
        let loss = self.scoring_loss();
        let least = if loss.has_link() { 0.0 } else { f64::NEG_INFINITY };
        let most = if loss.link() == Link::Logit { 1.0 } else { f64::INFINITY };
        let ends =
            |mean: f64| bounds.map(|bound| (mean + bound * spread(loss, mean)).clamp(least, most));
        Ok(self.predict(x)?.into_iter().map(ends).collect())
    }

    fn normal_intervals(&self, x: Features, level: f64) -> Result<Vec<[f64; 2]>> {
        let inferred = self.linear().and_then(|fit| Some((fit, fit.observation_margin(level)?)));
        let Some((linear, unit)) = inferred else { return Err(self.lack_of_intervals(level)) };
        let predicted = self.predict(x)?;
        let variances = self.with_inputs(x, |inputs| linear.prediction_variances(inputs))?;
        let ends = predicted.iter().zip(variances).map(|(centre, variance)| {
            let margin = unit * (1.0 + variance).sqrt();
            [centre - margin, centre + margin]
        });
        Ok(ends.collect())
    }

    fn lack_of_intervals(&self, level: f64) -> Error {
        let count = self.residuals.len();
        let highest =
            sgd_support::wording::rounded_down((1.0 - 2.0 / (count + 1) as f64).max(1e-3), 3);
        Error::Usage(match count {
            _ if self.layout.classes().is_some() => "`interval` is for numbers, but this model predicts classes".into(),
            0 | 1 => "`interval` needs a model that was scored on held-out rows; train it again with `folds = 5`".into(),
            _ => format!(
                "the model's {count} held-out residuals give an `interval` of up to {highest}, not {level}; \
                 ask for less, or train it again on more rows or with `folds = 5`"
            ),
        })
    }
}
