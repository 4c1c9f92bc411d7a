use ndarray::{ArrayView1, Axis};
use sgd_core::Result;
use sgd_learn::{Examples, Link, Loss, Targets};

use super::settings::Settings;
use crate::network::architecture::Output;

/// The loss of each example.
#[derive(Clone)]
pub(super) struct Cost<'a> {
    pub y: Targets<'a>,
    examples: Examples<'a>,
    /// Makes the training rows' mean weight 1, and a count's loss that of a mean of 1.
    scale: f64,
    pub output: Output,
    pub loss: Loss,
    smoothing: f64,
}

impl<'a> Cost<'a> {
    /// Values are standardised by the training rows.
    pub(super) fn new(settings: &Settings, examples: &Examples<'a>) -> Result<Self> {
        let y = examples.y();
        let train = &examples.split().train;
        let loss = match (settings.loss, y) {
            (Some(Loss::Squared), Targets::Classes { .. }) => {
                examples.loss(None).map(|_| Loss::Squared)?
            }
            (chosen, _) => examples.loss(chosen)?,
        };
        let mut scale = train.len() as f64 / examples.total_weight(train);
        let output = match y {
            _ if loss.link() == Link::Log => {
                y.require_one_column()?;
                let counts = train.iter().map(|&row| examples.weight(row) * y.value(row));
                scale /=
                    loss.size_at(counts.sum::<f64>().max(1e-30) / examples.total_weight(train));
                Output::Rate(examples.best_scores(loss)[0])
            }
            Targets::Values(values) => {
                let weights = examples.weights_of(train);
                let columns = values.select(Axis(0), train);
                let scales = columns
                    .columns()
                    .into_iter()
                    .map(|column| standardizing(column, weights.as_deref()));
                Output::Values(scales.collect())
            }
            _ if loss == Loss::Squared => Output::Sigmoids,
            _ => Output::Softmax,
        };
        Ok(Self {
            y,
            examples: examples.clone(),
            scale,
            output,
            loss,
            smoothing: settings.label_smoothing,
        })
    }

    /// The weighted loss of `row`. Replaces the last layer's values `a` by its gradient.
    #[inline(always)]
    pub(super) fn differentiate(&self, row: usize, a: &mut [f64]) -> f64 {
        let loss = self.differentiate_unweighted(row, a);
        let weight = self.scale * self.examples.weight(row);
        a.iter_mut().for_each(|gradient| *gradient *= weight);
        weight * loss
    }

    #[inline(always)]
    fn differentiate_unweighted(&self, row: usize, a: &mut [f64]) -> f64 {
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
                let label = self.y.value(row);
                let each = self.smoothing / a.len() as f64;
                total = self.smoothing * a[label as usize] - each * a.iter().sum::<f64>();
                total += Loss::Multinomial.differentiate(label, a);
                a.iter_mut().for_each(|gradient| *gradient -= each);
                a[label as usize] += self.smoothing;
            }
            Output::Rate(centre) => {
                a[0] += centre + self.examples.offset(row);
                total = self.loss.differentiate(self.y.value(row), a);
            }
            Output::Values(scales) => {
                for (column, (a, (centre, spread))) in a.iter_mut().zip(scales).enumerate() {
                    let loss = match self.loss {
                        Loss::Huber(delta) => Loss::Huber(delta / spread),
                        scale_free => scale_free,
                    };
                    let target = (self.y.wanted(row, column) - centre) / spread;
                    total += loss.differentiate(target, std::slice::from_mut(a));
                }
            }
        }
        total
    }
}

/// The mean and the standard deviation, or 1 if that is 0.
fn standardizing(values: ArrayView1<f64>, weights: Option<&[f64]>) -> (f64, f64) {
    let (mean, spread) = match weights.map(ArrayView1::from) {
        None => (values.mean().unwrap_or(0.0), values.std(0.0)),
        Some(weights) => {
            let mean = values.dot(&weights) / weights.sum();
            (mean, ((&values - mean).pow2().dot(&weights) / weights.sum()).sqrt())
        }
    };
    (mean, if spread > 0.0 { spread } else { 1.0 })
}
