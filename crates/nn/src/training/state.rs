//! Stopping and continuing a run.

use std::collections::BTreeMap;

use sgd_core::{Average, Divergence, Error, Result, Saved, Schedule, StopReason};
use sgd_learn::{Examples, Parts, Persist};

use super::settings::Settings;
use super::trainer::Trainer;
use crate::kernels::vector::floats;
use crate::network::Network;
use crate::network::persist::{restore_network, restore_weights, store_network, store_weights};
use crate::network::weights::{Weights, pack, unpack};

/// How the names of the update rule's tensors start.
const MEMORY: &str = "state.memory.";
const NUMBERS: &str = "optimizer_numbers";

/// All that a [`Trainer`] needs, beside its settings and data, to continue bit for bit. No random
/// generator is in it, because every draw is a function of the seed, the epoch and the row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// The last iterate, with the history so far.
    pub network: Network,
    /// The vectors that the update rule keeps, by their names.
    memory: BTreeMap<String, Vec<Weights>>,
    /// Its numbers, likewise.
    numbers: BTreeMap<String, f64>,
    /// Polyak's average, once it has begun.
    average: Option<Vec<Weights>>,
    /// The weights that did best on the validation rows, if there are any.
    best: Option<Vec<Weights>>,
}

impl State {
    /// That of a `network` whose optimizer starts anew.
    pub fn of(network: Network) -> Self {
        Self {
            network,
            memory: BTreeMap::new(),
            numbers: BTreeMap::new(),
            average: None,
            best: None,
        }
    }

    /// The state after one epoch on `examples`, from any `earlier` one on other rows. The learning
    /// rate stays at its schedule's peak, since the number of epochs is not known.
    pub fn after_epoch(
        earlier: Option<&Self>,
        settings: &Settings,
        examples: &Examples,
    ) -> Result<Self> {
        let network = earlier.map(|state| &state.network);
        let done = network.map_or(0, |network| network.history.curve.len());
        let fixed = Schedule::fixed(settings.schedule.peak());
        let settings =
            settings.clone().with_schedule(fixed).with_epochs(done + 1).with_patience(usize::MAX);
        let mut trainer = Trainer::starting_at(&settings, examples, network)?;
        // A few rows' first loss may be 0, and says nothing of how large it can be.
        trainer.divergence = Divergence::from_start(f64::MAX.sqrt());
        if let Some(state) = earlier {
            trainer.network.history.rows += examples.y().rows();
            if !state.memory.is_empty() {
                trainer.restore_optimizer(done, &state.memory, &state.numbers)?;
            }
        }
        trainer.next_epoch()?;
        Ok(trainer.state())
    }
}

impl Trainer<'_> {
    /// The run as it stands.
    pub fn state(&self) -> State {
        let layouts = &self.network.layouts;
        let saved = self.batches.as_ref().map(|batches| batches.optimizer.saved());
        let vectors = saved.iter().flat_map(|saved| &saved.vectors);
        let numbers = saved.iter().flat_map(|saved| saved.numbers);
        let about = self.settings.rule.about();
        let owned = |names: &'static [&str]| names.iter().map(|&name| name.to_owned());
        State {
            network: self.network.clone(),
            memory: owned(about.memory)
                .zip(vectors.map(|vector| unpack(layouts, vector)))
                .collect(),
            numbers: owned(about.numbers).zip(numbers).collect(),
            average: self.average.as_ref().map(|average| unpack(layouts, average.state().1)),
            best: self.best.as_ref().map(|best| unpack(layouts, floats(best))),
        }
    }

    /// Continues from the [`Trainer::state`] of a trainer with the same settings and data.
    pub fn resume(mut self, state: State) -> Result<Self> {
        let State { mut network, memory, numbers, average, best } = state;
        let same = network.architecture == self.network.architecture
            && network.history.rows == self.network.history.rows;
        let found = "of another network or other data";
        Error::require(same, "the saved state", found, "from the same settings and data")?;
        let epochs = network.history.curve.len();
        let packed = |weights: Vec<Weights>| pack(&network.layouts, &weights);
        self.restore_optimizer(epochs, &memory, &numbers)?;
        let averaged = (epochs + 1).saturating_sub(self.settings.average_from.unwrap_or(1).max(1));
        let mean = average.map(packed).transpose()?;
        self.average = mean.map(|mean| Average::restored(averaged as u64, floats(&mean).to_vec()));
        self.best = best.map(packed).transpose()?;
        network.history.stop = StopReason::Budget;
        self.network = network;
        Ok(self)
    }

    fn restore_optimizer(
        &mut self,
        epochs: usize,
        memory: &BTreeMap<String, Vec<Weights>>,
        numbers: &BTreeMap<String, f64>,
    ) -> Result<()> {
        let steps = self.steps_per_epoch() * epochs as u64;
        let mut saved = Saved { steps, vectors: Vec::new(), numbers: Default::default() };
        let lacks = |name| Error::Damaged(format!("it lacks the optimizer's {name}"));
        let about = self.settings.rule.about();
        for &name in about.memory {
            let layers = memory.get(name).ok_or_else(|| lacks(name))?;
            saved.vectors.push(floats(&pack(&self.network.layouts, layers)?).to_vec());
        }
        for (number, &name) in saved.numbers.iter_mut().zip(about.numbers) {
            *number = *numbers.get(name).ok_or_else(|| lacks(name))?;
        }
        self.batches.as_mut().map_or(Ok(()), |batches| batches.optimizer.restore(saved))
    }
}

/// Its tensors are named apart from a network's, so that one set of parts can hold both.
impl Persist for State {
    fn store(&self, parts: &mut Parts) {
        store_network(&self.network, "state.last", parts);
        for (name, layers) in &self.memory {
            store_weights(layers, &format!("{MEMORY}{name}"), parts);
        }
        if !self.numbers.is_empty() {
            parts.set_field(NUMBERS, &self.numbers);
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
        let names = parts
            .tensors
            .keys()
            .filter_map(|key| key.strip_prefix(MEMORY)?.strip_suffix(".0.weight"));
        let vector =
            |name: &str| Ok((name.into(), restore_weights(&format!("{MEMORY}{name}"), parts)?));
        Ok(Self {
            network: restore_network("state.last", parts)?,
            memory: names.map(vector).collect::<Result<_>>()?,
            numbers: parts.field(NUMBERS).unwrap_or_default(),
            average: optional("state.average")?,
            best: optional("state.best")?,
        })
    }
}
