//! What the last layer's values mean, and what they cost.

use ndarray::Axis;
use serde::{Deserialize, Serialize};
use sgd_core::{Loss, Result, Targets};

use crate::{Activation, Settings};

/// How the last layer's values become a prediction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Output {
    /// A sigmoid for each class, scaled to sum to 1.
    Sigmoids,
    /// A score for each class, through softmax.
    Softmax,
    /// Standardised values: each is multiplied by the second number of its pair, and added to the first.
    Values(Vec<(f64, f64)>),
}

impl Output {
    pub(crate) fn activation(&self) -> Activation {
        if *self == Self::Sigmoids { Activation::Sigmoid } else { Activation::Identity }
    }

    pub(crate) fn link(&self, row: &mut [f64]) {
        match self {
            Self::Sigmoids => {
                let total: f64 = row.iter().sum();
                row.iter_mut().for_each(|a| *a /= total);
            }
            Self::Softmax => Loss::Multinomial.link(row),
            Self::Values(scales) => row
                .iter_mut()
                .zip(scales)
                .for_each(|(a, (centre, spread))| *a = centre + spread * *a),
        }
    }
}

/// The loss of each example.
#[derive(Clone)]
pub(crate) struct Cost<'a> {
    pub y: Targets<'a>,
    pub output: Output,
    pub loss: Loss,
    smoothing: f64,
}

impl<'a> Cost<'a> {
    /// Values are standardised by the rows in `train`.
    pub(crate) fn new(settings: &Settings, y: Targets<'a>, train: &[usize]) -> Result<Self> {
        let loss = match (settings.loss, y) {
            (Some(Loss::Squared), Targets::Classes { .. }) => Loss::Squared,
            (chosen, _) => Loss::for_targets(chosen, &y)?,
        };
        let output = match y {
            Targets::Values(values) => {
                let columns = values.select(Axis(0), train);
                let scales = columns.columns().into_iter().map(|column| {
                    (
                        column.mean().unwrap_or(0.0),
                        Some(column.std(0.0)).filter(|&spread| spread > 0.0).unwrap_or(1.0),
                    )
                });
                Output::Values(scales.collect())
            }
            _ if loss == Loss::Squared => Output::Sigmoids,
            _ => Output::Softmax,
        };
        Ok(Self { y, output, loss, smoothing: settings.label_smoothing })
    }

    /// The loss of `row`. Replaces the last layer's values `a` by the loss's slope in each.
    #[inline(always)]
    pub(crate) fn differentiate(&self, row: usize, a: &mut [f64]) -> f64 {
        let mut total = 0.0;
        match &self.output {
            Output::Sigmoids => {
                for (class, a) in a.iter_mut().enumerate() {
                    let error = *a - self.y.wanted(row, class);
                    total += error * error;
                    *a = 2.0 * error;
                }
            }
            Output::Softmax => {
                // Smoothing moves a share of the label's weight evenly to all classes.
                let (label, each) = (self.y.value(row), self.smoothing / a.len() as f64);
                total = self.smoothing * a[label as usize] - each * a.iter().sum::<f64>();
                total += Loss::Multinomial.differentiate(label, a);
                a.iter_mut().for_each(|slope| *slope -= each);
                a[label as usize] += self.smoothing;
            }
            Output::Values(scales) => {
                for (column, (a, (centre, spread))) in a.iter_mut().zip(scales).enumerate() {
                    let loss = if let Loss::Huber(delta) = self.loss {
                        Loss::Huber(delta / spread)
                    } else {
                        self.loss
                    };
                    total += loss.differentiate(
                        (self.y.wanted(row, column) - centre) / spread,
                        std::slice::from_mut(a),
                    );
                }
            }
        }
        total
    }
}
