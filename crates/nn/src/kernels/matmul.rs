//! The three matrix products of backpropagation, for sixteen examples at once.
//!
//! A block of a vector holds one value for each example. W has a row of `pitch` blocks for each
//! tap, which is an input picked by `indices`. Every product multiplies a few scalars by one vector
//! into sums that stay in registers, and adds its terms in a fixed order.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::tiles::{for_each_tile, widest};
use super::vector::{Block, LANES, Vector, floats};

/// The sums that fit the registers beside a vector and a scalar.
const fn widest_tile<S: Simd>() -> usize {
    widest::<S>(12, 6, 2)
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
    let rows = indices.iter().zip(floats(weights).chunks_exact(biases.len()));
    for_each_tile!(z.len(), widest_tile::<S>(), |first, UNITS| {
        let mut sums = [Vector::splat(simd, 0.0); UNITS];
        for (sum, &bias) in sums.iter_mut().zip(&biases[first..first + UNITS]) {
            *sum = Vector::splat(simd, bias);
        }
        for (&index, row) in rows.clone() {
            let input = inputs[index as usize].load(simd);
            let weights = &row[first..first + UNITS];
            for unit in 0..UNITS {
                sums[unit] = input.mul_add_precise(weights[unit], sums[unit]);
            }
        }
        for (z, sum) in z[first..first + UNITS].iter_mut().zip(sums) {
            z.store(sum);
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
    for_each_tile!(indices.len(), widest_tile::<S>(), |first, TAPS| {
        let mut sums = [Vector::splat(simd, 0.0); TAPS];
        let mut rows = [&[][..]; TAPS];
        let indices = &indices[first..][..TAPS];
        let weights = floats(&weights[first * pitch..][..TAPS * pitch]);
        for tap in 0..TAPS {
            sums[tap] = gradient[indices[tap] as usize].load(simd);
            rows[tap] = &weights[tap * pitch * LANES..][..pitch * LANES][..deltas.len()];
        }
        for (unit, delta) in deltas.iter().enumerate() {
            let delta = delta.load(simd);
            for tap in 0..TAPS {
                sums[tap] = delta.mul_add_precise(rows[tap][unit], sums[tap]);
            }
        }
        for tap in 0..TAPS {
            gradient[indices[tap] as usize].store(sums[tap]);
        }
    });
}

/// The terms of Σ a·δᵀ. Each holds a and δ for sixteen examples.
pub(crate) trait Terms {
    fn count(&self) -> usize;
    /// a, at `TAPS` taps from `first` on.
    fn inputs<const TAPS: usize>(&self, term: usize, first: usize) -> [&Block; TAPS];
    /// δ, with a row per example.
    fn deltas(&self, term: usize) -> &[Block];
}

/// `gradient` += Σ a·δᵀ, for a δ of `units` values. `gradient` lies as W does.
#[simd]
pub(crate) fn add_outer_products<S: Simd>(
    simd: S,
    terms: &impl Terms,
    units: usize,
    (gradient, pitch): (&mut [Block], usize),
) {
    let taps = gradient.len() / pitch;
    for block in 0..units.div_ceil(LANES) {
        if units - block * LANES > 8 {
            for_each_tile!(taps, widest_tile::<S>(), |first, TAPS| {
                add_tile::<S, Vector<S>, TAPS>(simd, terms, first, block, (gradient, pitch))
            });
        } else {
            for_each_tile!(taps, widest::<S>(9, 9, 3), |first, TAPS| {
                add_tile::<S, f32x8<S>, TAPS>(simd, terms, first, block, (gradient, pitch))
            });
        }
    }
}

#[inline(always)]
fn add_tile<S: Simd, V: SimdFloat<S, Element = f32>, const TAPS: usize>(
    simd: S,
    terms: &impl Terms,
    first: usize,
    block: usize,
    (gradient, pitch): (&mut [Block], usize),
) {
    let mut sums = [V::splat(simd, 0.0); TAPS];
    for (tap, sum) in sums.iter_mut().enumerate() {
        *sum = V::from_slice(simd, &gradient[(first + tap) * pitch + block].0[..V::LEN]);
    }
    for term in 0..terms.count() {
        let inputs = terms.inputs::<TAPS>(term, first);
        let deltas = terms.deltas(term);
        for example in 0..LANES {
            let delta = V::from_slice(simd, &deltas[example * pitch + block].0[..V::LEN]);
            for tap in 0..TAPS {
                sums[tap] = delta.mul_add_precise(inputs[tap].0[example], sums[tap]);
            }
        }
    }
    for (tap, sum) in sums.iter().enumerate() {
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
