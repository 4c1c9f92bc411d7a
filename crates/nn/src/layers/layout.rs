//! The sizes of a layer's values and parameters.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::activation::Activation;
use crate::kernels::vector::LANES;

/// The size of a layer's values, which lie row by row with each position's maps together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Rows.
    pub height: usize,
    /// Columns.
    pub width: usize,
    /// Values at each position: colours, maps or a dense layer's units.
    pub maps: usize,
}

impl Shape {
    pub(crate) fn flat(maps: usize) -> Self {
        Self { height: 1, width: 1, maps }
    }

    pub(crate) fn positions(&self) -> usize {
        self.height.saturating_mul(self.width)
    }

    /// The number of values.
    pub fn size(&self) -> usize {
        self.positions().saturating_mul(self.maps)
    }
}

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
    /// The side of a unit's patch, which `stride` and `padding` place on the input.
    pub size: usize,
    pub stride: usize,
    pub padding: usize,
    pub weight_sets: usize,
    pub bias_sets: usize,
    pub activation: Activation,
    /// Blocks in a row of parameters, which is padded with zeros.
    pub pitch: usize,

    // The network fills in the rest, once it knows that the sizes are within its limits.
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
            size: 1,
            stride: 1,
            padding: 0,
            weight_sets: 0,
            bias_sets: 0,
            activation: Activation::Identity,
            // Rows a multiple of 512 bytes apart would compete for a few of the cache's sets.
            pitch: blocks + usize::from(blocks.is_multiple_of(8)),
            indices: Vec::new(),
            parameters: 0..0,
            saved: 0..0,
        }
    }

    /// What `indices` should hold: im2col, without the copying.
    pub(crate) fn patches(&self) -> Vec<u32> {
        let Self { input, output, size, .. } = *self;
        let along = |step: usize, offset: usize, side: usize| {
            (step * self.stride + offset).checked_sub(self.padding).filter(|&at| at < side)
        };
        let mut indices = Vec::new();
        for position in 0..self.positions {
            for point in 0..size * size {
                let y = along(position / output.width, point / size, input.height);
                let x = along(position % output.width, point % size, input.width);
                indices.extend((0..self.taps / (size * size)).map(|map| match (y, x) {
                    (Some(y), Some(x)) => ((y * input.width + x) * input.maps + map) as u32,
                    _ => self.inputs as u32,
                }));
            }
        }
        indices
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
