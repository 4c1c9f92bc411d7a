//! A narrow first layer, whose weights stay near in the cache, is read and updated at every step.

use sgd_support::cancel;

use super::step::Stepper;
use crate::kernels::prelude::*;
use crate::kernels::sparse_row::SparseRow;
use crate::layers::Layout;
use crate::training::epoch::Epoch;

/// The widest row of weights.
pub(super) const MOST_BLOCKS: usize = 3;
const STEPS_BETWEEN_CHECKS: usize = 256;

pub(super) fn train(
    layout: &Layout,
    weights: &mut [Block],
    stepper: &mut Stepper,
    epoch: &Epoch,
    losses: &mut [f32],
) {
    // A width that is known when compiling keeps a row in registers.
    match layout.pitch {
        1 => vectorized!(steps(weights.as_chunks_mut::<1>().0, stepper, epoch, losses)),
        2 => vectorized!(steps(weights.as_chunks_mut::<2>().0, stepper, epoch, losses)),
        _ => vectorized!(steps(weights.as_chunks_mut::<MOST_BLOCKS>().0, stepper, epoch, losses)),
    }
}

/// `weights` has a row for each input.
#[simd]
fn steps<S: Simd, const BLOCKS: usize>(
    simd: S,
    weights: &mut [[Block; BLOCKS]],
    stepper: &mut Stepper,
    epoch: &Epoch,
    losses: &mut [f32],
) {
    let mut x = SparseRow::default();
    for (step, loss) in losses.iter_mut().enumerate() {
        if step.is_multiple_of(STEPS_BETWEEN_CHECKS) {
            cancel::check();
        }
        prefetch(epoch, step);
        x.read(simd, &epoch.x, epoch.order[step]);
        multiply(simd, weights, x.entries(), stepper.sums());
        *loss = stepper.step(simd, epoch, step);
        update(simd, weights, x.entries(), stepper.change());
    }
}

#[inline(always)]
fn prefetch(epoch: &Epoch, step: usize) {
    const PAGES: usize = 8;
    // The CPU looks up several pages at once in the time that it takes for one.
    if step.is_multiple_of(PAGES) {
        epoch.order.iter().skip(step + 2).take(PAGES).for_each(|&row| epoch.x.prefetch_start(row));
    }
    if let Some(&next) = epoch.order.get(step + 1) {
        epoch.x.prefetch(next);
    }
}

/// z = Wx. Alternate inputs go to two sums, so that neither waits for the other's last addition.
#[inline(always)]
fn multiply<S: Simd, const BLOCKS: usize>(
    simd: S,
    weights: &[[Block; BLOCKS]],
    (inputs, values): (&[u32], &[f32]),
    z: &mut [Block],
) {
    let mut sums = [[Vector::splat(simd, 0.0); BLOCKS]; 2];
    let (input_pairs, odd_input) = inputs.as_chunks::<2>();
    let (value_pairs, odd_value) = values.as_chunks::<2>();
    for (inputs, values) in input_pairs.iter().zip(value_pairs) {
        add_row(simd, &mut sums[0], values[0], &weights[inputs[0] as usize]);
        add_row(simd, &mut sums[1], values[1], &weights[inputs[1] as usize]);
    }
    if let ([input], [value]) = (odd_input, odd_value) {
        add_row(simd, &mut sums[0], *value, &weights[*input as usize]);
    }
    for (block, z) in z[..BLOCKS].iter_mut().enumerate() {
        z.store(sums[0][block] + sums[1][block]);
    }
}

#[inline(always)]
fn add_row<S: Simd>(simd: S, sums: &mut [Vector<S>], value: f32, row: &[Block]) {
    for (sum, weights) in sums.iter_mut().zip(row) {
        *sum = weights.load(simd).mul_add_precise(value, *sum);
    }
}

/// W += `change`·xᵀ.
#[inline(always)]
fn update<S: Simd, const BLOCKS: usize>(
    simd: S,
    weights: &mut [[Block; BLOCKS]],
    (inputs, values): (&[u32], &[f32]),
    change: &[Block],
) {
    let change: [Block; BLOCKS] = std::array::from_fn(|block| change[block]);
    for (&input, &value) in inputs.iter().zip(values).rev() {
        for (weights, change) in weights[input as usize].iter_mut().zip(&change) {
            weights.store(change.load(simd).mul_add_precise(value, weights.load(simd)));
        }
    }
}
