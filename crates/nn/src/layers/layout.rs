use std::ops::Range;

use super::activation::Activation;
use super::shape::Shape;
use crate::kernels::vector::LANES;

/// A layer's sizes, and where its parameters lie in the network's one flat buffer.
///
/// A set of weights is a row per tap, and a set of biases is one row. A layer has one set of each,
/// or one for each position, or none. An input that is zero leaves a whole row untouched.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layout {
    pub input: Shape,
    pub output: Shape,
    /// Values in the input.
    pub inputs: usize,
    /// Points in the output. A dense layer has one.
    pub positions: usize,
    /// Outputs at each position.
    pub units: usize,
    /// Inputs that a unit sees.
    pub taps: usize,
    /// Points of the input that a unit sees.
    pub area: usize,
    pub weight_sets: usize,
    pub bias_sets: usize,
    pub activation: Activation,
    /// Blocks in a row of parameters, which is padded with zeros.
    pub pitch: usize,

    // The network fills in the rest, once it knows that the sizes are within its limits.
    /// Layers before this one.
    pub depth: usize,
    /// The input at each tap of each position; `inputs` stands for the padding.
    pub indices: Vec<u32>,
    /// Its blocks among the network's parameters: the weights, and then the biases.
    pub parameters: Range<usize>,
    /// Its blocks among those that a micro-batch saves for the update.
    pub saved: Range<usize>,
}

impl Layout {
    /// A layer without taps or parameters.
    pub(super) fn new(input: Shape, output: Shape) -> Self {
        let blocks = output.maps.div_ceil(LANES);
        Self {
            input,
            output,
            inputs: input.size(),
            positions: output.positions(),
            units: output.maps,
            taps: 0,
            area: 1,
            weight_sets: 0,
            bias_sets: 0,
            activation: Activation::Identity,
            // Rows a multiple of 512 bytes apart would compete for a few of the cache's sets.
            pitch: blocks + usize::from(blocks.is_multiple_of(8)),
            depth: 0,
            indices: Vec::new(),
            parameters: 0..0,
            saved: 0..0,
        }
    }

    pub(crate) fn outputs(&self) -> usize {
        self.positions * self.units
    }

    /// Rows of weights and biases.
    pub(crate) fn rows(&self) -> usize {
        self.weight_sets * self.taps + self.bias_sets
    }

    #[inline(always)]
    pub(crate) fn indices_of(&self, position: usize) -> &[u32] {
        &self.indices[position * self.taps..][..self.taps]
    }

    /// The blocks of a position's weights, within the layer's parameters.
    #[inline(always)]
    pub(crate) fn weights_of(&self, position: usize) -> Range<usize> {
        let first = position.min(self.weight_sets - 1) * self.taps * self.pitch;
        first..first + self.taps * self.pitch
    }

    /// The blocks of a position's biases, within the layer's parameters.
    #[inline(always)]
    pub(crate) fn biases_of(&self, position: usize) -> Range<usize> {
        let first = (self.weight_sets * self.taps + position.min(self.bias_sets - 1)) * self.pitch;
        first..first + self.pitch
    }
}
