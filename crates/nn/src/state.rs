//! Stopping and continuing a run.

use sgd_core::{Average, Error, Result, StopReason};

use crate::lanes::{LANES, floats};
use crate::weights::{pack, unpack};
use crate::{Network, Trainer, Weights};

/// All that a [`Trainer`] needs, beside its settings and data, to continue bit for bit. No random
/// generator is in it, because every draw is a function of the seed, the epoch and the row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// The last iterate, with the history so far.
    pub network: Network,
    /// The update rule's m and v, where it has them.
    pub(crate) moments: Vec<Vec<Weights>>,
    /// Polyak's average, once it has begun.
    pub(crate) average: Option<Vec<Weights>>,
    /// The weights that did best on the validation rows, if there are any.
    pub(crate) best: Option<Vec<Weights>>,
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
        let stages = &self.network.stages;
        let mut moments: Vec<Vec<f32>> = Vec::new();
        for piece in self.batches.iter().flat_map(|batches| &batches.pieces) {
            let slots = piece.optimizer.state().1.chunks(piece.gradient.len() * LANES);
            moments.resize(slots.len(), Vec::new());
            moments.iter_mut().zip(slots).for_each(|(moment, part)| moment.extend(part));
        }
        State {
            network: self.network.clone(),
            moments: moments.iter().map(|moment| unpack(stages, moment)).collect(),
            average: self.average.as_ref().map(|average| unpack(stages, average.state().1)),
            best: self.best.as_ref().map(|best| unpack(stages, floats(best))),
        }
    }

    /// Continues from the [`Trainer::state`] of a trainer with the same settings and data.
    pub fn resume(mut self, state: State) -> Result<Self> {
        let State { mut network, moments, average, best } = state;
        let same = network.architecture == self.network.architecture
            && network.history.rows == self.network.history.rows;
        Error::require(
            same,
            "the saved state",
            "of another network or other data",
            "from the same settings and data",
        )?;
        let (stages, epochs) = (&network.stages, network.history.curve.len());
        let moments =
            moments.iter().map(|moment| pack(stages, moment)).collect::<Result<Vec<_>>>()?;
        let (steps, mut first) = (self.steps_per_epoch() * epochs as u64, 0);
        for piece in self.batches.iter_mut().flat_map(|batches| &mut batches.pieces) {
            let blocks = first..first + piece.gradient.len();
            let memory: Vec<f32> = moments
                .iter()
                .flat_map(|moment| floats(&moment[blocks.clone()]))
                .copied()
                .collect();
            piece.optimizer.restore(steps, &memory)?;
            first = blocks.end;
        }
        let averaged =
            (epochs + 1).saturating_sub(self.settings.average_from.unwrap_or(1).max(1)) as u64;
        self.average = average
            .map(|mean| pack(stages, &mean))
            .transpose()?
            .map(|mean| Average::restored(averaged, floats(&mean).to_vec()));
        self.best = best.map(|best| pack(stages, &best)).transpose()?;
        network.history.stop = StopReason::Budget;
        self.network = network;
        Ok(self)
    }
}
