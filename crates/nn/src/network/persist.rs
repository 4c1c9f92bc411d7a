//! Networks as plain data.

use sgd_core::{Error, Result};
use sgd_learn::{History, Parts, Persist};

use super::Network;
use super::trace::Trace;
use super::weights::Weights;

impl Persist for Network {
    fn store(&self, parts: &mut Parts) {
        store_network(self, "layer", parts);
    }

    fn restore(parts: &Parts) -> Result<Self> {
        restore_network("layer", parts)
    }
}

pub(crate) fn store_network(network: &Network, name: &str, parts: &mut Parts) {
    parts.set_field("architecture", &network.architecture);
    store_weights(&network.weights(), name, parts);
    network.history.store(parts);
    network.trace.store(parts);
}

pub(crate) fn restore_network(name: &str, parts: &Parts) -> Result<Network> {
    let weights = restore_weights(name, parts)?;
    let history = History::restore(parts)?;
    let network = Network::from_parts(parts.field("architecture")?, &weights, history)
        .map_err(|error| Error::Damaged(error.to_string()))?;
    Ok(Network { trace: Trace::restore(parts)?, ..network })
}

pub(crate) fn store_weights(layers: &[Weights], name: &str, parts: &mut Parts) {
    for (index, Weights { matrix, biases }) in layers.iter().enumerate() {
        parts.set_tensor(&format!("{name}.{index}.weight"), matrix.clone());
        parts.set_tensor(&format!("{name}.{index}.bias"), biases.clone());
    }
}

pub(crate) fn restore_weights(name: &str, parts: &Parts) -> Result<Vec<Weights>> {
    let names =
        (0_usize..).map(|index| (format!("{name}.{index}.weight"), format!("{name}.{index}.bias")));
    names
        .take_while(|(matrix, _)| parts.tensors.contains_key(matrix))
        .map(|(matrix, biases)| Ok(Weights::new(parts.tensor(&matrix)?, parts.tensor(&biases)?)))
        .collect()
}
