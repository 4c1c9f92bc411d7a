//! The forward and backward passes of sixteen examples, one in each lane of a vector.

use sgd_core::Features;

use crate::kernels::prelude::*;
use crate::kernels::sparse::SparseRow;
use crate::layers::{Backward, Forward, Keys, Kind, Layer, Layout};

pub(crate) struct MicroBatch {
    layers: Vec<Box<dyn Kind>>,
    pub keys: Keys,
    /// A row per example.
    features: Vec<Block>,
    /// Present if the first layer gains by skipping the features that are zero.
    non_zero: Option<SparseRow>,
    /// The input and each layer's output, and after each a block of zeros for padding to read.
    activations: Vec<Vec<Block>>,
    /// The loss's gradient in each of `activations`. Prediction leaves it empty.
    gradients: Vec<Vec<Block>>,
    scratch: Vec<Block>,
}

impl MicroBatch {
    pub(crate) fn new(layers: &[Layer], layouts: &[Layout], sparse: bool) -> Self {
        let sizes = std::iter::once(layouts[0].inputs).chain(layouts.iter().map(Layout::outputs));
        Self {
            layers: layers.iter().map(|layer| layer.kind()).collect(),
            keys: None,
            features: zeros(layouts[0].inputs.next_multiple_of(LANES)),
            non_zero: sparse.then(SparseRow::default),
            activations: sizes.map(|size| zeros(size + 1)).collect(),
            gradients: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// Takes the features of up to sixteen `rows`.
    pub(crate) fn read(&mut self, x: &Features, rows: &[usize]) {
        vectorized!(copy_rows(x, rows, self.features_mut()));
    }

    /// Each example's features.
    pub(crate) fn features_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        let pitch = self.features.len();
        floats_mut(&mut self.features).chunks_exact_mut(pitch)
    }

    /// Computes every activation: as in training, if the examples have `keys`.
    pub(crate) fn forward(&mut self, layouts: &[Layout], parameters: &[Block]) {
        vectorized!(by_feature(layouts[0].inputs, &self.features, &mut self.activations[0]));
        for (depth, (layer, layout)) in self.layers.iter().zip(layouts).enumerate() {
            let (below, above) = self.activations.split_at_mut(depth + 1);
            let pass = Forward {
                parameters: &parameters[layout.parameters.clone()],
                inputs: &below[depth],
                outputs: &mut above[0][..layout.outputs()],
                non_zero: if depth == 0 { self.non_zero.as_mut() } else { None },
                keys: keys_of_layer(self.keys, depth),
                scratch: &mut self.scratch,
            };
            layer.forward(layout, pass);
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

    /// Backpropagates, and writes into `saved` what each layer's update will need.
    pub(crate) fn backward(
        &mut self,
        layouts: &[Layout],
        parameters: &[Block],
        saved: &mut [Block],
    ) {
        let lowest = layouts.iter().position(|layout| !layout.parameters.is_empty()).unwrap_or(0);
        for (depth, layout) in layouts.iter().enumerate().skip(lowest).rev() {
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
    }
}

fn keys_of_layer(keys: Keys, depth: usize) -> Keys {
    keys.map(|keys| keys.map(|key| key.wrapping_add(depth as u32)))
}

#[simd]
fn copy_rows<S: Simd>(_: S, x: &Features, rows: &[usize], to: std::slice::ChunksExactMut<f32>) {
    for (lane, features) in to.enumerate() {
        match rows.get(lane) {
            Some(&row) => x.copy_row(row, features),
            None => features.fill(0.0),
        }
    }
}

#[simd]
fn by_feature<S: Simd>(simd: S, columns: usize, from: &[Block], to: &mut [Block]) {
    transpose(simd, (LANES, columns), (floats(from), from.len()), (floats_mut(to), LANES));
}
