//! Stopping and continuing a run.

use sgd_core::{Average, Error, Parts, Persist, Result, StopReason};

use super::trainer::Trainer;
use crate::kernels::vector::{Block, LANES, floats};
use crate::network::Network;
use crate::network::persist::{restore_network, restore_weights, store_network, store_weights};
use crate::network::weights::{Weights, pack, unpack};

/// All that a [`Trainer`] needs, beside its settings and data, to continue bit for bit. No random
/// generator is in it, because every draw is a function of the seed, the epoch and the row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// The last iterate, with the history so far.
    pub network: Network,
    /// The update rule's m and v, where it has them.
    moments: Vec<Vec<Weights>>,
    /// Polyak's average, once it has begun.
    average: Option<Vec<Weights>>,
    /// The weights that did best on the validation rows, if there are any.
    best: Option<Vec<Weights>>,
}

/// For plain SGD, which remembers nothing but the weights.
impl From<Network> for State {
    fn from(network: Network) -> Self {
        Self { network, moments: Vec::new(), average: None, best: None }
    }
}

impl Trainer<'_> {
    /// The run as it stands.
    pub fn state(&self) -> State {
        let layouts = &self.network.layouts;
        let mut moments: Vec<Vec<f32>> = Vec::new();
        for range in self.batches.iter().flat_map(|batches| &batches.ranges) {
            let parts = range.optimizer.state().1.chunks(range.gradient.len() * LANES);
            moments.resize(parts.len(), Vec::new());
            moments.iter_mut().zip(parts).for_each(|(moment, part)| moment.extend(part));
        }
        State {
            network: self.network.clone(),
            moments: moments.iter().map(|moment| unpack(layouts, moment)).collect(),
            average: self.average.as_ref().map(|average| unpack(layouts, average.state().1)),
            best: self.best.as_ref().map(|best| unpack(layouts, floats(best))),
        }
    }

    /// Continues from the [`Trainer::state`] of a trainer with the same settings and data.
    pub fn resume(mut self, state: State) -> Result<Self> {
        let State { mut network, moments, average, best } = state;
        let same = network.architecture == self.network.architecture
            && network.history.rows == self.network.history.rows;
        let found = "of another network or other data";
        Error::require(same, "the saved state", found, "from the same settings and data")?;
        let epochs = network.history.curve.len();
        let packed = |weights: Vec<Weights>| pack(&network.layouts, &weights);
        let moments = moments.into_iter().map(packed).collect::<Result<Vec<_>>>()?;
        self.restore_optimizers(epochs, &moments)?;
        let averaged = (epochs + 1).saturating_sub(self.settings.average_from.unwrap_or(1).max(1));
        let mean = average.map(packed).transpose()?;
        self.average = mean.map(|mean| Average::restored(averaged as u64, floats(&mean).to_vec()));
        self.best = best.map(packed).transpose()?;
        network.history.stop = StopReason::Budget;
        self.network = network;
        Ok(self)
    }

    /// Gives each parameter range its part of the `moments`.
    fn restore_optimizers(&mut self, epochs: usize, moments: &[Vec<Block>]) -> Result<()> {
        let steps = self.steps_per_epoch() * epochs as u64;
        let mut first = 0;
        for range in self.batches.iter_mut().flat_map(|batches| &mut batches.ranges) {
            let blocks = first..first + range.gradient.len();
            let parts = moments.iter().map(|moment| floats(&moment[blocks.clone()]));
            range.optimizer.restore(steps, &Vec::from_iter(parts).concat())?;
            first = blocks.end;
        }
        Ok(())
    }
}

/// Its tensors are named apart from a network's, so that one set of parts can hold both.
impl Persist for State {
    fn store(&self, parts: &mut Parts) {
        store_network(&self.network, "state.last", parts);
        for (name, layers) in ["state.m", "state.v"].into_iter().zip(&self.moments) {
            store_weights(layers, name, parts);
        }
        if let Some(layers) = &self.average {
            store_weights(layers, "state.average", parts);
        }
        if let Some(layers) = &self.best {
            store_weights(layers, "state.best", parts);
        }
    }

    fn restore(parts: &Parts) -> Result<Self> {
        let optional = |name| {
            restore_weights(name, parts).map(|layers| (!layers.is_empty()).then_some(layers))
        };
        Ok(Self {
            network: restore_network("state.last", parts)?,
            moments: optional("state.m")?.into_iter().chain(optional("state.v")?).collect(),
            average: optional("state.average")?,
            best: optional("state.best")?,
        })
    }
}
