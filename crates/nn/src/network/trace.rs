//! What happened within training, beside the loss of each epoch.

use ndarray::Array2;
use sgd_core::Result;
use sgd_learn::Parts;

/// The losses within the first epochs, and the size of each layer's gradient.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// The epochs done, as a fraction, and the mean loss of the examples since the entry before.
    pub losses: Vec<(f64, f64)>,
    /// The epochs done, and the norm of the gradient in each layer that has weights. It is the mean
    /// gradient of the same few training rows each time.
    pub gradient_norms: Vec<(f64, Vec<f64>)>,
}

const LOSSES: &str = "trace.losses";
const NORMS: &str = "trace.gradient_norms";

impl Trace {
    pub(super) fn store(&self, parts: &mut Parts) {
        let losses = Vec::from_iter(self.losses.iter().map(|&(epoch, loss)| [epoch, loss]));
        parts.set_tensor(LOSSES, Array2::from(losses));
        let layers = self.gradient_norms.first().map_or(0, |(_, norms)| norms.len());
        let entry = |(row, column): (usize, usize)| match (&self.gradient_norms[row], column) {
            ((epoch, _), 0) => *epoch,
            ((_, norms), _) => norms.get(column - 1).copied().unwrap_or(0.0),
        };
        parts.set_tensor(
            NORMS,
            Array2::from_shape_fn((self.gradient_norms.len(), 1 + layers), entry),
        );
    }

    /// A file of an earlier format has none.
    pub(super) fn restore(parts: &Parts) -> Result<Self> {
        if !parts.tensors.contains_key(LOSSES) {
            return Ok(Self::default());
        }
        let [losses, norms]: [Array2<f64>; 2] = [parts.tensor(LOSSES)?, parts.tensor(NORMS)?];
        Parts::require(losses.ncols() == 2 && norms.ncols() > 0, "the trace's columns")?;
        let norms =
            norms.rows().into_iter().map(|row| (row[0], row.iter().skip(1).copied().collect()));
        Ok(Self {
            losses: losses.rows().into_iter().map(|row| (row[0], row[1])).collect(),
            gradient_norms: norms.collect(),
        })
    }
}
