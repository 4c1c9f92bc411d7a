//! Products of a matrix with one vector.
//!
//! W lies in bands of four rows, and a band lies block by block, so both passes read it in order.

use fearless_simd::f32x4;
use fearless_simd::prelude::*;

use super::tiles::{for_each_tile, widest};
use super::vector::{Block, LANES, Vector, floats_mut};

/// Rows in a band.
pub(crate) const BAND: usize = 4;

/// Where W's entry lies among its floats, for rows of so many `blocks`.
pub(crate) fn place(row: usize, column: usize, blocks: usize) -> usize {
    ((row / BAND * blocks + column / LANES) * BAND + row % BAND) * LANES + column % LANES
}

/// z = Wa.
#[inline(always)]
pub(crate) fn multiply<S: Simd>(simd: S, weights: &[Block], a: &[Block], z: &mut [Block]) {
    let mut weights = weights.as_chunks::<BAND>().0;
    for z in floats_mut(z).as_chunks_mut::<BAND>().0 {
        let Some(band) = weights.split_off(..a.len()) else { break };
        let mut sums = [Vector::splat(simd, 0.0); BAND];
        for (rows, a) in band.iter().zip(a) {
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = a.load(simd).mul_add_precise(row.load(simd), *sum);
            }
        }
        let upper = add_neighbours(add_quarters(sums[0]), add_quarters(sums[1]));
        let lower = add_neighbours(add_quarters(sums[2]), add_quarters(sums[3]));
        add_neighbours(upper, lower).store_array(z);
    }
}

#[inline(always)]
fn add_quarters<S: Simd>(vector: Vector<S>) -> f32x4<S> {
    let (low, high) = vector.split();
    let (low, high) = (low + high).split();
    low + high
}

#[inline(always)]
fn add_neighbours<S: Simd>(a: f32x4<S>, b: f32x4<S>) -> f32x4<S> {
    a.unzip_low(b) + a.unzip_high(b)
}

/// `below` = Wᵀ·`change` with the weights from before the step, and W += `change`·aᵀ, in one pass.
#[inline(always)]
pub(crate) fn propagate_and_update<S: Simd>(
    simd: S,
    weights: &mut [Block],
    change: &[f32],
    a: &[Block],
    below: &mut [Block],
) {
    let bands = weights.as_chunks_mut::<BAND>().0;
    let changes = change.as_chunks::<BAND>().0;
    for_each_tile!(a.len(), widest::<S>(7, 3), |first, width, WIDTH| {
        let mut sums = [Vector::splat(simd, 0.0); WIDTH];
        let mut inputs = sums;
        for (input, a) in inputs.iter_mut().zip(&a[first..first + width]) {
            *input = a.load(simd);
        }
        // Last band first: the forward pass has just left those in the nearest cache.
        for (band, &changes) in changes.iter().enumerate().rev() {
            let band = &mut bands[band * a.len() + first..][..width];
            for block in 0..width {
                for (row, change) in band[block].iter_mut().zip(changes) {
                    let before = row.load(simd);
                    sums[block] = before.mul_add_precise(change, sums[block]);
                    row.store(inputs[block].mul_add_precise(change, before));
                }
            }
        }
        for (below, sum) in below[first..first + width].iter_mut().zip(sums) {
            below.store(sum);
        }
    });
}

/// `sums` += Σ factor × row, for `rows` as long as `sums`.
#[inline(always)]
pub(crate) fn add_combination<S: Simd>(
    simd: S,
    factors: &[f32],
    rows: &[Block],
    sums: &mut [Block],
) {
    let pitch = sums.len();
    for_each_tile!(pitch, 7, |first, width, WIDTH| {
        let mut registers = [Vector::splat(simd, 0.0); WIDTH];
        for (index, &factor) in factors.iter().enumerate() {
            for (register, block) in
                registers.iter_mut().zip(&rows[index * pitch + first..][..width])
            {
                *register = block.load(simd).mul_add_precise(factor, *register);
            }
        }
        for (sum, register) in sums[first..first + width].iter_mut().zip(registers) {
            sum.store(sum.load(simd) + register);
        }
    });
}
