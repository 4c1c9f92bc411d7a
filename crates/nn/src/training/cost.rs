use ndarray::Axis;
use sgd_core::{Examples, Loss, Result, Targets};

use super::settings::Settings;
use crate::network::architecture::Output;

/// The loss of each example.
#[derive(Clone)]
pub(super) struct Cost<'a> {
    pub y: Targets<'a>,
    pub output: Output,
    pub loss: Loss,
    smoothing: f64,
}

impl<'a> Cost<'a> {
    /// Values are standardised by the training rows.
    pub(super) fn new(settings: &Settings, examples: &Examples<'a>) -> Result<Self> {
        let y = examples.y();
        let loss = match (settings.loss, y) {
            (Some(Loss::Squared), Targets::Classes { .. }) => Loss::Squared,
            (chosen, _) => Loss::for_targets(chosen, &y)?,
        };
        let output = match y {
            Targets::Values(values) => {
                let columns = values.select(Axis(0), &examples.split().train);
                let scales = columns.columns().into_iter().map(|column| {
                    let spread = column.std(0.0);
                    (column.mean().unwrap_or(0.0), if spread > 0.0 { spread } else { 1.0 })
                });
                Output::Values(scales.collect())
            }
            _ if loss == Loss::Squared => Output::Sigmoids,
            _ => Output::Softmax,
        };
        Ok(Self { y, output, loss, smoothing: settings.label_smoothing })
    }

    /// The loss of `row`. Replaces the last layer's values `a` by the loss's gradient.
    #[inline(always)]
    pub(super) fn differentiate(&self, row: usize, a: &mut [f64]) -> f64 {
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
