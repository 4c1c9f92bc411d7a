//! a = h(Wa′ + b) at each position, and its gradients. Dense, convolutional and local layers differ
//! only in which inputs a′ holds, and in which positions share W and b.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::kind::{Backward, Forward};
use super::layout::Layout;
use crate::kernels::matmul::{self, Terms};
use crate::kernels::vector::{Block, LANES, floats, floats_mut, transpose, vectorized};

/// Blocks of δ to transpose at a time, so that they stay in the nearest cache.
const TRANSPOSED_BLOCKS: usize = 192;

/// a = h(Wa′ + b).
#[simd]
#[inline(never)]
pub(super) fn forward<S: Simd>(simd: S, layout: &Layout, pass: Forward) {
    let Forward { parameters, inputs, outputs, .. } = pass;
    for (position, outputs) in outputs.chunks_exact_mut(layout.units).enumerate() {
        let weights = &parameters[layout.weights_of(position)];
        let biases = &parameters[layout.biases_of(position)];
        matmul::multiply(simd, weights, biases, layout.indices_of(position), inputs, outputs);
        layout.activation.forward(simd, outputs);
    }
}

/// Turns the output's gradient into δ = ∂loss/∂a ⊙ h′, lets `save` keep what the gradient of W and
/// b needs, and finds ∂loss/∂a′ = Wᵀδ.
pub(super) fn backward(layout: &Layout, mut pass: Backward, save: fn(&Layout, &mut Backward)) {
    vectorized!(multiply_by_derivative(layout, pass.outputs, pass.output_gradient));
    save(layout, &mut pass);
    if pass.needs_input_gradient {
        pass.input_gradient.fill(Block::default());
        vectorized!(propagate(layout, pass.parameters, pass.output_gradient, pass.input_gradient));
    }
}

#[simd]
fn multiply_by_derivative<S: Simd>(simd: S, layout: &Layout, a: &[Block], deltas: &mut [Block]) {
    for (delta, a) in deltas.iter_mut().zip(a) {
        delta.store(delta.load(simd) * layout.activation.derivative(simd, a.load(simd)));
    }
}

#[simd]
#[inline(never)]
fn propagate<S: Simd>(
    simd: S,
    layout: &Layout,
    parameters: &[Block],
    deltas: &[Block],
    gradient: &mut [Block],
) {
    for (position, deltas) in deltas.chunks_exact(layout.units).enumerate() {
        let weights = &parameters[layout.weights_of(position)];
        let indices = layout.indices_of(position);
        // A convolution's rows are short; with a constant pitch, one pointer reaches them all.
        match layout.pitch {
            1 => matmul::add_transposed(simd, (weights, 1), indices, deltas, gradient),
            2 => matmul::add_transposed(simd, (weights, 2), indices, deltas, gradient),
            pitch => matmul::add_transposed(simd, (weights, pitch), indices, deltas, gradient),
        }
    }
}

/// Saves ∂loss/∂W = Σ a′δᵀ and ∂loss/∂b = Σ δ, over the examples and the positions that share them.
pub(super) fn save_gradient(layout: &Layout, pass: &mut Backward) {
    let size = LANES * layout.pitch;
    let together = if layout.weight_sets == 1 { (TRANSPOSED_BLOCKS / size).max(1) } else { 1 };
    pass.saved.fill(Block::default());
    // What another layer left in the padding would move the padded weights off zero.
    pass.scratch.clear();
    pass.scratch.resize(together * size, Block::default());
    vectorized!(add_gradient(layout, pass.inputs, pass.output_gradient, pass.scratch, pass.saved));
}

/// Takes as many positions at a time as `transposed` has room for.
#[simd]
fn add_gradient<S: Simd>(
    simd: S,
    layout: &Layout,
    inputs: &[Block],
    deltas: &[Block],
    transposed: &mut [Block],
    gradient: &mut [Block],
) {
    let size = LANES * layout.pitch;
    let together = transposed.len() / size;
    for first in (0..layout.positions).step_by(together) {
        let positions = first..layout.positions.min(first + together);
        for (position, transposed) in positions.clone().zip(transposed.chunks_exact_mut(size)) {
            transpose_deltas(simd, layout, &deltas[position * layout.units..], transposed);
            matmul::add_column_sums(simd, transposed, &mut gradient[layout.biases_of(position)]);
        }
        let patches = Patches { layout, positions, inputs, transposed };
        let gradient = &mut gradient[layout.weights_of(first)];
        matmul::add_outer_products(simd, &patches, layout.units, (gradient, layout.pitch));
    }
}

/// Writes one position's δ with a row per example.
#[inline(always)]
pub(super) fn transpose_deltas<S: Simd>(
    simd: S,
    layout: &Layout,
    from: &[Block],
    to: &mut [Block],
) {
    let to = (floats_mut(to), layout.pitch * LANES);
    transpose(simd, (layout.units, LANES), (floats(from), LANES), to);
}

/// Positions that share their weights.
struct Patches<'a> {
    layout: &'a Layout,
    positions: Range<usize>,
    inputs: &'a [Block],
    transposed: &'a [Block],
}

impl Terms for Patches<'_> {
    #[inline(always)]
    fn count(&self) -> usize {
        self.positions.len()
    }

    #[inline(always)]
    fn inputs<const TAPS: usize>(&self, term: usize, first: usize) -> [&Block; TAPS] {
        let start = (self.positions.start + term) * self.layout.taps + first;
        let indices = &self.layout.indices[start..][..TAPS];
        std::array::from_fn(|tap| &self.inputs[indices[tap] as usize])
    }

    #[inline(always)]
    fn deltas(&self, term: usize) -> &[Block] {
        &self.transposed[term * LANES * self.layout.pitch..]
    }
}
