//! Filling in a network's [`Trace`](crate::Trace), at a cost that no run notices.

use super::mini_batch::MiniBatches;
use super::trainer::Trainer;

/// After so many epochs, losses are kept no more, and gradients only every tenth epoch.
const DETAILED_EPOCHS: usize = 20;
/// An epoch is cut into at most so many parts, of at least so many examples.
const MOST_PARTS: usize = 50;
const LEAST_PART: usize = 32;
/// The rows whose gradient is measured.
const PROBED_ROWS: usize = 64;

impl Trainer<'_> {
    /// Records the state after so many `epochs`, which may be none.
    pub(super) fn trace(&mut self, epochs: usize) {
        if (1..=DETAILED_EPOCHS).contains(&epochs) {
            let rows = self.sample_losses().len();
            let parts = (rows / LEAST_PART).clamp(1, MOST_PARTS);
            let losses = Vec::from_iter((0..parts).map(|part| {
                let losses = &self.sample_losses()[rows * part / parts..rows * (part + 1) / parts];
                let mean = losses.iter().copied().map(f64::from).sum::<f64>() / losses.len() as f64;
                ((epochs - 1) as f64 + (part + 1) as f64 / parts as f64, mean)
            }));
            self.network.trace.losses.extend(losses);
        }
        if epochs <= DETAILED_EPOCHS || epochs.is_multiple_of(10) {
            let norms = self.gradient_norms();
            self.network.trace.gradient_norms.push((epochs as f64, norms));
        }
    }

    fn gradient_norms(&mut self) -> Vec<f64> {
        let train = &self.examples.split().train;
        let rows = train.iter().step_by(train.len().div_ceil(PROBED_ROWS)).copied().collect();
        let probe = self.epoch_of(rows, self.resolved_cost());
        let batches = self.probe.get_or_insert_with(|| {
            MiniBatches::new(&self.network, PROBED_ROWS, sgd_core::Rule::SGD, false)
        });
        batches.gradient_norms(&mut self.network, &probe)
    }
}
