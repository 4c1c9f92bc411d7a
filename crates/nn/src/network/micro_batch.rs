//! The forward and backward passes of sixteen examples, one in each lane of a vector.

use crate::kernels::prelude::*;
use crate::layers::{Backward, Forward, Keys, Kind, Layer, Layout, affine};

pub(crate) struct MicroBatch {
    stages: Vec<Stage>,
    pub keys: Keys,
    /// The input and each stage's output, and after each a block of zeros for padding to read.
    activations: Vec<Vec<Block>>,
    /// The loss's gradient in each of `activations`. Prediction leaves it empty.
    gradients: Vec<Vec<Block>>,
    scratch: Vec<Block>,
}

/// A layer, or two that one pass does together.
struct Stage {
    kind: Box<dyn Kind>,
    /// Its first layer's.
    depth: usize,
    outputs: usize,
    notes: Vec<Block>,
}

impl Stage {
    fn all(layers: &[Layer], layouts: &[Layout]) -> Vec<Self> {
        let mut stages = Vec::new();
        let mut depth = 0;
        while let Some(layer) = layers.get(depth) {
            let fused = layers.get(depth + 1).and_then(|&above| layer.fused_with(above));
            let last = depth + usize::from(fused.is_some());
            let kind = fused.unwrap_or_else(|| layer.kind());
            stages.push(Self { kind, depth, outputs: layouts[last].outputs(), notes: Vec::new() });
            depth = last + 1;
        }
        stages
    }
}

/// What the passes begin with, as sixteen rows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Start {
    Features,
    /// The first layer's z, from a [`SparseLayer`](super::sparse_layer::SparseLayer).
    Sums,
}

impl Start {
    /// The first stage that is left to do.
    fn stage(self) -> usize {
        usize::from(self == Self::Sums)
    }
}

impl MicroBatch {
    pub(crate) fn new(layers: &[Layer], layouts: &[Layout]) -> Self {
        let stages = Stage::all(layers, layouts);
        let outputs = stages.iter().map(|stage| stage.outputs);
        let sizes = std::iter::once(layouts[0].inputs).chain(outputs);
        Self {
            activations: sizes.map(|size| zeros(size + 1)).collect(),
            stages,
            keys: None,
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
            self.activations[start.stage()].split_last_mut().expect("it has one");
        vectorized!(by_feature(rows, first));
        if start == Start::Sums {
            let activation = layouts[0].activation;
            vectorized!(activation => forward(first));
        }
        for (place, stage) in self.stages.iter_mut().enumerate().skip(start.stage()) {
            let layout = &layouts[stage.depth];
            let (below, above) = self.activations.split_at_mut(place + 1);
            let pass = Forward {
                parameters: &parameters[layout.parameters.clone()],
                inputs: &below[place],
                outputs: &mut above[0][..stage.outputs],
                keys: keys_of_layer(self.keys, stage.depth),
                notes: &mut stage.notes,
                scratch: &mut self.scratch,
            };
            stage.kind.forward(layout, pass);
        }
    }

    pub(crate) fn copy_output(&self, lane: usize, out: &mut [f64]) {
        for (out, block) in out.iter_mut().zip(&self.activations[self.stages.len()]) {
            *out = block.0[lane].into();
        }
    }

    /// Where [`Self::backward`] starts from: the loss's gradient in the last layer's outputs.
    pub(crate) fn output_gradient(&mut self) -> &mut [Block] {
        if self.gradients.is_empty() {
            self.gradients = self.activations.iter().map(|values| zeros(values.len())).collect();
        }
        &mut self.gradients[self.stages.len()]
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
        let has_parameters = |stage: &Stage| !layouts[stage.depth].parameters.is_empty();
        let lowest = self.stages.iter().position(has_parameters).unwrap_or(0);
        for (place, stage) in self.stages.iter().enumerate().skip(lowest.max(start.stage())).rev() {
            let layout = &layouts[stage.depth];
            let (below, above) = self.gradients.split_at_mut(place + 1);
            let pass = Backward {
                parameters: &parameters[layout.parameters.clone()],
                inputs: &self.activations[place],
                outputs: &self.activations[place + 1][..stage.outputs],
                notes: &stage.notes,
                output_gradient: &mut above[0][..stage.outputs],
                input_gradient: &mut below[place],
                needs_input_gradient: place > lowest,
                saved: &mut saved[layout.saved.clone()],
                keys: keys_of_layer(self.keys, stage.depth),
                scratch: &mut self.scratch,
            };
            stage.kind.backward(layout, pass);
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
