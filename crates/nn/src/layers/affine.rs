//! a = h(Wa′ + b) at each position, and its gradients. Dense, convolutional and local layers differ
//! only in which inputs a′ holds, and in which positions share W and b.

use std::ops::Range;

use super::kind::{Backward, Forward};
use super::lanes;
use super::layout::Layout;
use crate::kernels::matmul::{self, Terms};
use crate::kernels::prelude::*;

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
    }
    layout.activation.forward(simd, outputs);
}

/// Turns the output's gradient into δ = ∂loss/∂a ⊙ h′, lets `save` keep what the gradient of W and
/// b needs, and finds ∂loss/∂a′ = Wᵀδ.
pub(super) fn backward(layout: &Layout, mut pass: Backward, save: fn(&Layout, &mut Backward)) {
    vectorized!(times_derivative(layout, pass.outputs, pass.output_gradient));
    save(layout, &mut pass);
    if pass.needs_input_gradient {
        vectorized!(propagate(layout, pass));
    }
}

#[simd]
pub(crate) fn times_derivative<S: Simd>(
    simd: S,
    layout: &Layout,
    a: &[Block],
    deltas: &mut [Block],
) {
    for (delta, a) in deltas.iter_mut().zip(a) {
        delta.store(delta.load(simd) * layout.activation.derivative(simd, a.load(simd)));
    }
}

#[simd]
#[inline(never)]
fn propagate<S: Simd>(simd: S, layout: &Layout, pass: Backward) {
    let Backward { parameters, output_gradient: deltas, input_gradient: gradient, .. } = pass;
    gradient.fill(Block::default());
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
    if lanes::pays(layout) {
        vectorized!(lanes::save_gradient(layout, pass));
    } else {
        vectorized!(save_outer_products(layout, pass));
    }
}

#[simd]
#[inline(never)]
fn save_outer_products<S: Simd>(simd: S, layout: &Layout, pass: &mut Backward) {
    let Backward { inputs, output_gradient, saved: gradient, scratch, .. } = pass;
    let size = LANES * layout.pitch;
    let together = if layout.weight_sets == 1 { (TRANSPOSED_BLOCKS / size).max(1) } else { 1 };
    gradient.fill(Block::default());
    // What another layer left in the padding would move the padded weights off zero.
    scratch.clear();
    scratch.resize(together * size, Block::default());
    for first in (0..layout.positions).step_by(together) {
        let count = together.min(layout.positions - first);
        for (position, deltas) in (first..first + count).zip(scratch.chunks_exact_mut(size)) {
            by_example(simd, layout, &output_gradient[position * layout.units..], deltas);
            matmul::add_column_sums(simd, deltas, &mut gradient[layout.biases_of(position)]);
        }
        let inputs = |term, taps: Range<usize>| {
            layout.indices_of(first + term)[taps].iter().map(|&index| &inputs[index as usize])
        };
        let terms = Terms { count, inputs, deltas: scratch, pitch: size };
        let gradient = &mut gradient[layout.weights_of(first)];
        matmul::add_outer_products(simd, &terms, layout.units, (gradient, layout.pitch));
    }
}

/// Writes one position's δ with a row per example.
#[inline(always)]
pub(crate) fn by_example<S: Simd>(simd: S, layout: &Layout, from: &[Block], to: &mut [Block]) {
    let to = (floats_mut(to), layout.pitch * LANES);
    transpose(simd, (layout.units, LANES), (floats(from), LANES), to);
}
