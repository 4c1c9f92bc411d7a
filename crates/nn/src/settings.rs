use derive_setters::Setters;
use sgd_core::Schedule;

use crate::{Activation, Layer};

/// A network's layers and how to train it.
#[derive(Clone, Debug, PartialEq, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Settings {
    /// The hidden layers. The data fixes the input and the output.
    pub layers: Vec<Layer>,
    /// The step sizes.
    pub schedule: Schedule,
    /// Passes over the data.
    pub epochs: usize,
    /// Fixes the first weights and the order of the examples.
    pub seed: u64,
}

impl Settings {
    /// The thesis's method with these hidden widths: sigmoids, squared error, one sample a step,
    /// step size 0.1, 20 epochs. Architecture I is `[32, 32]`, and II is `[196, 49]`.
    pub fn thesis(hidden: &[usize]) -> Self {
        let layers = hidden.iter().map(|&units| Layer::Dense(units, Activation::Sigmoid)).collect();
        Self { layers, schedule: Schedule::fixed(0.1), epochs: 20, seed: 0 }
    }
}
