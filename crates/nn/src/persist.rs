//! Networks and training states as plain data.

use sgd_core::{Error, History, Parts, Persist, Result};

use crate::{Network, State, Weights};

impl Persist for Network {
    fn store(&self, parts: &mut Parts) {
        store_network(self, "layer", parts);
    }

    fn restore(parts: &Parts) -> Result<Self> {
        restore_network("layer", parts)
    }
}

/// Its tensors are named apart from a network's, so that one set of parts can hold both.
impl Persist for State {
    fn store(&self, parts: &mut Parts) {
        store_network(&self.network, "state.last", parts);
        for (name, layers) in ["state.m", "state.v"].into_iter().zip(&self.moments) {
            store_weights(layers, name, parts);
        }
        self.average.iter().for_each(|layers| store_weights(layers, "state.average", parts));
        self.best.iter().for_each(|layers| store_weights(layers, "state.best", parts));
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

fn store_network(network: &Network, name: &str, parts: &mut Parts) {
    parts.set_field("architecture", &network.architecture);
    store_weights(&network.weights(), name, parts);
    network.history.store(parts);
}

fn restore_network(name: &str, parts: &Parts) -> Result<Network> {
    let (weights, history) = (restore_weights(name, parts)?, History::restore(parts)?);
    Network::from_parts(parts.field("architecture")?, &weights, history)
        .map_err(|error| Error::Damaged(error.to_string()))
}

fn store_weights(layers: &[Weights], name: &str, parts: &mut Parts) {
    for (index, Weights { matrix, biases }) in layers.iter().enumerate() {
        parts.set_tensor(&format!("{name}.{index}.weight"), matrix.clone());
        parts.set_tensor(&format!("{name}.{index}.bias"), biases.clone());
    }
}

fn restore_weights(name: &str, parts: &Parts) -> Result<Vec<Weights>> {
    let names =
        (0_usize..).map(|index| (format!("{name}.{index}.weight"), format!("{name}.{index}.bias")));
    names
        .take_while(|(matrix, _)| parts.tensors.contains_key(matrix))
        .map(|(matrix, biases)| Ok(Weights::new(parts.tensor(&matrix)?, parts.tensor(&biases)?)))
        .collect()
}
