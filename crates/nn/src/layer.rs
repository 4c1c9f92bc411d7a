use std::fmt;

use crate::Activation;

/// A layer of a network.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Layer {
    /// This many units, each connected to every input.
    Dense(usize, Activation),
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Dense(units, _) = self;
        write!(f, "{units}")
    }
}
