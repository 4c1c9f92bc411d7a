//! The three matrix products of backpropagation, for sixteen examples at once.
//!
//! A block of a vector holds one value for each example. W has a row of `pitch` blocks for each
//! tap, which is an input picked by `indices`. Every product multiplies a few scalars by one vector
//! into sums that stay in registers, and adds its terms in a fixed order.

use std::ops::Range;

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::tiles::{for_each_tile, widest};
use super::vector::{Block, LANES, Vector, floats};

/// The sums that fit the registers beside a vector and a scalar.
const fn widest_tile<S: Simd>() -> usize {
    widest::<S>(12, 6)
}

/// z = Wa + b, where a is `inputs` at `indices`, and b is as long as a row of W.
#[inline(always)]
pub(crate) fn multiply<S: Simd>(
    simd: S,
    weights: &[Block],
    biases: &[Block],
    indices: &[u32],
    inputs: &[Block],
    z: &mut [Block],
) {
    let biases = floats(biases);
    let weights = floats(weights);
    for_each_tile!(z.len(), widest_tile::<S>(), |first, units, UNITS| {
        let mut sums = [Vector::splat(simd, 0.0); UNITS];
        for (sum, &bias) in sums.iter_mut().zip(&biases[first..first + units]) {
            *sum = Vector::splat(simd, bias);
        }
        let mut rows = weights;
        for &index in indices {
            let Some(row) = rows.split_off(..biases.len()) else { break };
            let input = inputs[index as usize].load(simd);
            let weights = &row[first..first + units];
            for unit in 0..units {
                sums[unit] = input.mul_add_precise(weights[unit], sums[unit]);
            }
        }
        for (z, sum) in z[first..first + units].iter_mut().zip(&sums) {
            z.store(*sum);
        }
    });
}

/// `gradient` at `indices` += Wᵀδ.
#[inline(always)]
pub(crate) fn add_transposed<S: Simd>(
    simd: S,
    (weights, pitch): (&[Block], usize),
    indices: &[u32],
    deltas: &[Block],
    gradient: &mut [Block],
) {
    for_each_tile!(indices.len(), widest_tile::<S>(), |first, taps, TAPS| {
        let mut sums = [Vector::splat(simd, 0.0); TAPS];
        let mut rows = [&[][..]; TAPS];
        let indices = &indices[first..][..taps];
        let weights = floats(&weights[first * pitch..][..taps * pitch]);
        for tap in 0..taps {
            sums[tap] = gradient[indices[tap] as usize].load(simd);
            rows[tap] = &weights[tap * pitch * LANES..][..pitch * LANES][..deltas.len()];
        }
        for (unit, delta) in deltas.iter().enumerate() {
            let delta = delta.load(simd);
            for tap in 0..taps {
                sums[tap] = delta.mul_add_precise(rows[tap][unit], sums[tap]);
            }
        }
        for tap in 0..taps {
            gradient[indices[tap] as usize].store(sums[tap]);
        }
    });
}

/// The terms of Σ a·δᵀ. Each holds a and δ for sixteen examples.
pub(crate) struct Terms<'a, F> {
    pub count: usize,
    /// Gives a term's a, at a range of taps.
    pub inputs: F,
    /// Each term's δ, with a row per example, `pitch` apart.
    pub deltas: &'a [Block],
    pub pitch: usize,
}

/// `gradient` += Σ a·δᵀ, for a δ of `units` values. `gradient` lies as W does.
#[simd]
pub(crate) fn add_outer_products<'a, S: Simd, I: Iterator<Item = &'a Block>>(
    simd: S,
    terms: &Terms<impl Fn(usize, Range<usize>) -> I>,
    units: usize,
    (gradient, pitch): (&mut [Block], usize),
) {
    let rows = gradient.len() / pitch;
    for block in 0..units.div_ceil(LANES) {
        if units - block * LANES > 8 {
            for_each_tile!(rows, widest_tile::<S>(), |first, taps, TAPS| {
                add_tile::<S, Vector<S>, I, TAPS>(
                    simd,
                    terms,
                    (first, taps),
                    block,
                    gradient,
                    pitch,
                )
            });
        } else {
            for_each_tile!(rows, 9, |first, taps, TAPS| {
                add_tile::<S, f32x8<S>, I, TAPS>(simd, terms, (first, taps), block, gradient, pitch)
            });
        }
    }
}

#[inline(always)]
fn add_tile<'a, S: Simd, V: SimdFloat<S, Element = f32>, I, const TAPS: usize>(
    simd: S,
    terms: &Terms<impl Fn(usize, Range<usize>) -> I>,
    (first, taps): (usize, usize),
    block: usize,
    gradient: &mut [Block],
    pitch: usize,
) where
    I: Iterator<Item = &'a Block>,
{
    let mut sums = [V::splat(simd, 0.0); TAPS];
    for (tap, sum) in sums[..taps].iter_mut().enumerate() {
        *sum = V::from_slice(simd, &gradient[(first + tap) * pitch + block].0[..V::LEN]);
    }
    for term in 0..terms.count {
        let mut blocks = (terms.inputs)(term, first..first + taps);
        let mut inputs = [&Block([0.0; LANES]); TAPS];
        inputs[..taps].fill_with(|| blocks.next().expect("a block for each tap"));
        let deltas = &terms.deltas[term * terms.pitch..];
        for example in 0..LANES {
            let delta = V::from_slice(simd, &deltas[example * pitch + block].0[..V::LEN]);
            for tap in 0..taps {
                sums[tap] = delta.mul_add_precise(inputs[tap].0[example], sums[tap]);
            }
        }
    }
    for (tap, sum) in sums[..taps].iter().enumerate() {
        sum.store_slice(&mut gradient[(first + tap) * pitch + block].0[..V::LEN]);
    }
}

/// `totals` += Σ δ, for δ with a row per example.
#[inline(always)]
pub(crate) fn add_column_sums<S: Simd>(simd: S, deltas: &[Block], totals: &mut [Block]) {
    let pitch = totals.len();
    for (block, total) in totals.iter_mut().enumerate() {
        let mut sum = Vector::splat(simd, 0.0);
        for example in 0..LANES {
            sum += deltas[example * pitch + block].load(simd);
        }
        total.store(total.load(simd) + sum);
    }
}
