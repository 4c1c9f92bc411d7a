//! The tuned one-sample step: [`plain`](crate::plain)'s arithmetic, with the update fused into the
//! backward pass so that no gradient is ever stored. A block here holds sixteen units of one example.

use super::epoch::Epoch;
use crate::kernels::matvec::{add_rows, update_rows};
use crate::kernels::prelude::*;
use crate::kernels::sparse::SparseRow;
use crate::layers::Layout;
use crate::network::Network;

const PAGES_AHEAD: usize = 8;

/// The buffers of one sample's passes, allocated once.
struct OneSample {
    input: SparseRow,
    /// Each layer's a.
    activations: Vec<Vec<Block>>,
    /// Each layer's −α·δ, which is zero in the padding so that padded weights stay zero.
    changes: Vec<Vec<Block>>,
}

/// Takes a step for each example, and records its loss from before the step.
#[simd]
pub(super) fn train<S: Simd>(simd: S, network: &mut Network, epoch: &Epoch, losses: &mut [f32]) {
    let Network { layouts, parameters, .. } = network;
    let rows = || layouts.iter().map(|layout| zeros(layout.pitch)).collect();
    let mut pass = OneSample { input: SparseRow::default(), activations: rows(), changes: rows() };
    let last = layouts.len() - 1;
    let mut outputs = vec![0.0; layouts[last].units];
    for (step, &row) in epoch.order.iter().enumerate() {
        prefetch(epoch, step);
        pass.input.read(simd, &epoch.x, row);
        forward(simd, layouts, parameters, &mut pass);

        let alpha = epoch.step_size(step) as f32;
        for (output, &a) in outputs.iter_mut().zip(floats(&pass.activations[last])) {
            *output = a.into();
        }
        losses[step] = epoch.cost.differentiate(row, &mut outputs) as f32;
        for (change, &gradient) in floats_mut(&mut pass.changes[last]).iter_mut().zip(&outputs) {
            *change = -alpha * gradient as f32;
        }
        backward(simd, layouts, parameters, &mut pass);
    }
}

#[inline(always)]
fn prefetch(epoch: &Epoch, step: usize) {
    // The CPU looks up several pages at once in the time that it takes for one.
    if step.is_multiple_of(PAGES_AHEAD) {
        for &later in epoch.order.iter().skip(step + 2).take(PAGES_AHEAD) {
            epoch.x.prefetch_start(later);
        }
    }
    if let Some(&next) = epoch.order.get(step + 1) {
        epoch.x.prefetch(next);
        epoch.cost.y.prefetch(next);
    }
}

/// a = h(Wa′ + b), layer by layer.
#[simd]
fn forward<S: Simd>(simd: S, layouts: &[Layout], parameters: &[Block], pass: &mut OneSample) {
    for (depth, layout) in layouts.iter().enumerate() {
        let (weights, biases) =
            parameters[layout.parameters.clone()].split_at(layout.inputs * layout.pitch);
        let weights = (floats(weights), layout.pitch * LANES);
        let (earlier, later) = pass.activations.split_at_mut(depth);
        let sums = &mut later[0];
        sums.copy_from_slice(biases);
        if let Some(below) = earlier.last() {
            let inputs = floats(below)[..layout.inputs].iter().copied().enumerate();
            add_rows(simd, inputs, weights, layout.units, floats_mut(sums));
        } else {
            add_rows(simd, pass.input.entries(), weights, layout.units, floats_mut(sums));
        }
        layout.activation.forward(simd, sums);
    }
}

/// From −α·∂loss/∂a in the last layer's `changes`, updates every layer.
#[simd]
#[inline(never)]
fn backward<S: Simd>(simd: S, layouts: &[Layout], parameters: &mut [Block], pass: &mut OneSample) {
    for (depth, layout) in layouts.iter().enumerate().rev() {
        let (weights, biases) =
            parameters[layout.parameters.clone()].split_at_mut(layout.inputs * layout.pitch);
        let (earlier, later) = pass.changes.split_at_mut(depth);
        let change = &mut later[0];
        for ((block, a), bias) in change.iter_mut().zip(&pass.activations[depth]).zip(biases) {
            let scaled = block.load(simd) * layout.activation.derivative(simd, a.load(simd));
            block.store(scaled);
            bias.store(bias.load(simd) + scaled);
        }
        let Some(below) = earlier.last_mut() else {
            let inputs = pass.input.entries().rev();
            return update_rows(simd, inputs, floats_mut(weights), layout.units, floats(change));
        };
        let inputs = floats(&pass.activations[depth - 1]);
        let below = floats_mut(below);
        // A length known when compiling keeps `change` in registers.
        match change.len() {
            1 => propagate_and_update(simd, inputs, weights, &change[..1], below),
            2 => propagate_and_update(simd, inputs, weights, &change[..2], below),
            3 => propagate_and_update(simd, inputs, weights, &change[..3], below),
            4 => propagate_and_update(simd, inputs, weights, &change[..4], below),
            _ => propagate_and_update(simd, inputs, weights, change, below),
        }
    }
}

/// `below` = Wᵀ·`change` with the weights from before the step, and W += `change`·`inputs`ᵀ, in
/// one pass over W.
#[inline(always)]
fn propagate_and_update<S: Simd>(
    simd: S,
    inputs: &[f32],
    weights: &mut [Block],
    change: &[Block],
    below: &mut [f32],
) {
    // Last row first: the forward pass has just left those in the nearest cache.
    let rows = weights.chunks_exact_mut(change.len());
    for ((row, &input), below) in rows.zip(inputs).zip(below).rev() {
        let mut sum = Vector::splat(simd, 0.0);
        for (weights, change) in row.iter_mut().zip(change) {
            let weight = weights.load(simd);
            let change = change.load(simd);
            sum = weight.mul_add_precise(change, sum);
            weights.store(change.mul_add_precise(input, weight));
        }
        *below = Block(sum.into()).total(simd);
    }
}
