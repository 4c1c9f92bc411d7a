//! The forward and backward passes of sixteen examples, one in each lane of a vector.

use crate::kernels::prelude::*;
use crate::layers::{Backward, Forward, Keys, Kind, Layer, Layout, affine};

pub(crate) struct MicroBatch {
    layers: Vec<Box<dyn Kind>>,
    pub keys: Keys,
    /// The input and each layer's output, and after each a block of zeros for padding to read.
    activations: Vec<Vec<Block>>,
    /// The loss's gradient in each of `activations`. Prediction leaves it empty.
    gradients: Vec<Vec<Block>>,
    scratch: Vec<Block>,
}

/// What the passes begin with, as sixteen rows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Start {
    Features,
    /// The first layer's z, from a [`SparseLayer`](super::sparse_layer::SparseLayer).
    Sums,
}

impl Start {
    /// The first layer that is left to do.
    fn depth(self) -> usize {
        usize::from(self == Self::Sums)
    }
}

impl MicroBatch {
    pub(crate) fn new(layers: &[Layer], layouts: &[Layout]) -> Self {
        let sizes = std::iter::once(layouts[0].inputs).chain(layouts.iter().map(Layout::outputs));
        Self {
            layers: layers.iter().map(|layer| layer.kind()).collect(),
            keys: None,
            activations: sizes.map(|size| zeros(size + 1)).collect(),
            gradients: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// Computes every activation: as in training, if the examples have `keys`.
    pub(crate) fn forward(
        &mut self,
        layouts: &[Layout],
        parameters: &[Block],
        start: Start,
        rows: &[Block],
    ) {
        let (_padding, first) =
            self.activations[start.depth()].split_last_mut().expect("it has one");
        vectorized!(by_feature(rows, first));
        if start == Start::Sums {
            let activation = layouts[0].activation;
            vectorized!(activation => forward(first));
        }
        for (depth, layout) in layouts.iter().enumerate().skip(start.depth()) {
            let (below, above) = self.activations.split_at_mut(depth + 1);
            let pass = Forward {
                parameters: &parameters[layout.parameters.clone()],
                inputs: &below[depth],
                outputs: &mut above[0][..layout.outputs()],
                keys: keys_of_layer(self.keys, depth),
            };
            self.layers[depth].forward(layout, pass);
        }
    }

    pub(crate) fn copy_output(&self, lane: usize, out: &mut [f64]) {
        for (out, block) in out.iter_mut().zip(&self.activations[self.layers.len()]) {
            *out = block.0[lane].into();
        }
    }

    /// Where [`Self::backward`] starts from: the loss's gradient in the last layer's outputs.
    pub(crate) fn output_gradient(&mut self) -> &mut [Block] {
        if self.gradients.is_empty() {
            self.gradients = self.activations.iter().map(|values| zeros(values.len())).collect();
        }
        &mut self.gradients[self.layers.len()]
    }

    /// Backpropagates, and writes into `saved` what each layer's update will need. Any `rows` of sums
    /// become the first layer's δ.
    pub(crate) fn backward(
        &mut self,
        layouts: &[Layout],
        parameters: &[Block],
        start: Start,
        rows: &mut [Block],
        saved: &mut [Block],
    ) {
        let lowest = layouts.iter().position(|layout| !layout.parameters.is_empty()).unwrap_or(0);
        for (depth, layout) in layouts.iter().enumerate().skip(lowest.max(start.depth())).rev() {
            let (below, above) = self.gradients.split_at_mut(depth + 1);
            let pass = Backward {
                parameters: &parameters[layout.parameters.clone()],
                inputs: &self.activations[depth],
                outputs: &self.activations[depth + 1][..layout.outputs()],
                output_gradient: &mut above[0][..layout.outputs()],
                input_gradient: &mut below[depth],
                needs_input_gradient: depth > lowest,
                saved: &mut saved[layout.saved.clone()],
                keys: keys_of_layer(self.keys, depth),
                scratch: &mut self.scratch,
            };
            self.layers[depth].backward(layout, pass);
        }
        if start == Start::Sums {
            let deltas = &mut self.gradients[1][..layouts[0].units];
            vectorized!(affine::times_derivative(&layouts[0], &self.activations[1], deltas));
            vectorized!(affine::by_example(&layouts[0], deltas, rows));
        }
    }
}

fn keys_of_layer(keys: Keys, depth: usize) -> Keys {
    keys.map(|keys| keys.map(|key| key.wrapping_add(depth as u32)))
}

#[simd]
fn by_feature<S: Simd>(simd: S, rows: &[Block], to: &mut [Block]) {
    transpose(simd, (LANES, to.len()), (floats(rows), rows.len()), (floats_mut(to), LANES));
}
