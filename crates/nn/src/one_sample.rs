//! The tuned one-sample step: [`plain`](crate::plain)'s arithmetic, with the update fused into the
//! backward pass so that no gradient is ever stored.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use sgd_core::Features;

use crate::epoch::Epoch;
use crate::lanes::{Block, LANES, Vector, floats, floats_mut, zeros};
use crate::plan::Stage;
use crate::rows::{add_rows, update_rows};
use crate::sparse::SparseRow;

const PAGES_AHEAD: usize = 8;

/// The buffers of one sample's passes, allocated once.
struct OneSample {
    input: SparseRow,
    /// Each layer's a.
    activations: Vec<Vec<Block>>,
    /// Each layer's −α·δ, which is zero in the padding so that padded weights stay zero.
    changes: Vec<Vec<Block>>,
}

impl OneSample {
    fn new(stages: &[Stage]) -> Self {
        let rows = || stages.iter().map(|stage| zeros(stage.stride)).collect();
        Self { input: SparseRow::new(stages[0].inputs), activations: rows(), changes: rows() }
    }
}

/// Takes a step for each example, and records its loss from before the step.
#[simd]
pub(crate) fn train<S: Simd>(
    simd: S,
    stages: &[Stage],
    parameters: &mut [Block],
    epoch: &Epoch,
    losses: &mut [f32],
) {
    let mut pass = OneSample::new(stages);
    let last = stages.len() - 1;
    let mut outputs = vec![0.0; stages[last].units];
    for (place, &row) in epoch.order.iter().enumerate() {
        // The CPU looks up several pages at once in the time that it takes for one.
        if place % PAGES_AHEAD == 0 {
            for &later in epoch.order.iter().skip(place + 2).take(PAGES_AHEAD) {
                epoch.x.prefetch_start(later);
            }
        }
        if let Some(&next) = epoch.order.get(place + 1) {
            epoch.x.prefetch(next);
            epoch.cost.y.prefetch(next);
        }
        forward(simd, stages, parameters, &epoch.x, row, &mut pass);

        let alpha = epoch.step_size(place) as f32;
        outputs
            .iter_mut()
            .zip(floats(&pass.activations[last]))
            .for_each(|(output, &a)| *output = a.into());
        losses[place] = epoch.cost.differentiate(row, &mut outputs) as f32;
        floats_mut(&mut pass.changes[last])
            .iter_mut()
            .zip(&outputs)
            .for_each(|(change, &slope)| *change = -alpha * slope as f32);
        backward(simd, stages, parameters, &mut pass);
    }
}

/// a = h(Wa′ + b), layer by layer.
#[simd]
fn forward<S: Simd>(
    simd: S,
    stages: &[Stage],
    parameters: &[Block],
    x: &Features,
    row: usize,
    pass: &mut OneSample,
) {
    pass.input.read(simd, x, row);
    for (index, stage) in stages.iter().enumerate() {
        let (weights, biases) =
            parameters[stage.parameters.clone()].split_at(stage.inputs * stage.stride);
        let (earlier, later) = pass.activations.split_at_mut(index);
        let sums = &mut later[0];
        sums.copy_from_slice(biases);
        let (weights, totals) = ((floats(weights), stage.stride * LANES), floats_mut(sums));
        match earlier.last() {
            None => add_rows(simd, pass.input.entries(), weights, stage.units, totals),
            Some(below) => add_rows(
                simd,
                floats(below)[..stage.inputs].iter().copied().enumerate(),
                weights,
                stage.units,
                totals,
            ),
        }
        for block in sums {
            block.store(stage.activation.apply(simd, block.load(simd)));
        }
    }
}

/// From −α·∂loss/∂a in the last layer's `changes`, updates every layer.
#[simd]
fn backward<S: Simd>(simd: S, stages: &[Stage], parameters: &mut [Block], pass: &mut OneSample) {
    for (index, stage) in stages.iter().enumerate().rev() {
        let (weights, biases) =
            parameters[stage.parameters.clone()].split_at_mut(stage.inputs * stage.stride);
        let (earlier, later) = pass.changes.split_at_mut(index);
        let change = &mut later[0];
        for ((block, a), bias) in change.iter_mut().zip(&pass.activations[index]).zip(biases) {
            let scaled = block.load(simd) * stage.activation.slope(simd, a.load(simd));
            block.store(scaled);
            bias.store(bias.load(simd) + scaled);
        }
        let Some(below) = earlier.last_mut() else {
            return update_rows(
                simd,
                pass.input.entries().rev(),
                floats_mut(weights),
                stage.units,
                floats(change),
            );
        };
        let (inputs, below) = (floats(&pass.activations[index - 1]), floats_mut(below));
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
    for ((row, &input), below) in
        weights.chunks_exact_mut(change.len()).zip(inputs).zip(below).rev()
    {
        let mut sum = Vector::splat(simd, 0.0);
        for (weights, change) in row.iter_mut().zip(change) {
            let (weight, change) = (weights.load(simd), change.load(simd));
            sum = weight.mul_add_precise(change, sum);
            weights.store(change.mul_add_precise(input, weight));
        }
        *below = Block(sum.into()).total(simd);
    }
}
