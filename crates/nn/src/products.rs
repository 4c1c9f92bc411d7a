//! The three products of a layer with weights, for sixteen examples at once.
//!
//! A block holds one unit's value for each example. Every product multiplies a few scalars by one
//! vector into sums that stay in registers, and adds its terms in a fixed order.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::lanes::{Block, LANES, Vector, floats, for_each_tile};
use crate::plan::Stage;

/// The sums that fit the registers beside a vector and a scalar.
const fn widest<S: Simd>() -> usize {
    if S::f32s::LEN == LANES { 12 } else { 6 }
}

/// a = h(Wa′ + b) at every position.
#[simd]
pub(crate) fn forward<S: Simd>(
    simd: S,
    stage: &Stage,
    parameters: &[Block],
    inputs: &[Block],
    outputs: &mut [Block],
) {
    for (position, outputs) in
        outputs.chunks_exact_mut(stage.units).take(stage.positions).enumerate()
    {
        let (weights, biases) = (
            floats(&parameters[stage.weights_of(position)]),
            floats(&parameters[stage.biases_of(position)]),
        );
        let rows =
            stage.sources_of(position).iter().zip(weights.chunks_exact(stage.stride * LANES));
        for_each_tile!(stage.units, widest::<S>(), |first, UNITS| {
            let mut sums = [Vector::splat(simd, 0.0); UNITS];
            for (sum, &bias) in sums.iter_mut().zip(&biases[first..first + UNITS]) {
                *sum = Vector::splat(simd, bias);
            }
            for (&source, row) in rows.clone() {
                let (input, weights) =
                    (inputs[source as usize].load(simd), &row[first..first + UNITS]);
                for unit in 0..UNITS {
                    sums[unit] = input.mul_add_precise(weights[unit], sums[unit]);
                }
            }
            for (output, sum) in outputs[first..first + UNITS].iter_mut().zip(sums) {
                output.store(sum);
            }
        });
        for output in outputs {
            output.store(stage.activation.apply(simd, output.load(simd)));
        }
    }
}

/// `below` += Wᵀδ, for one position's δ.
#[simd]
pub(crate) fn propagate<S: Simd>(
    simd: S,
    stage: &Stage,
    weights: &[Block],
    sources: &[u32],
    deltas: &[Block],
    below: &mut [Block],
) {
    // A convolution's rows are short; with a constant stride, one pointer reaches them all.
    match stage.stride {
        1 => propagate_rows(simd, (weights, 1), sources, deltas, below),
        2 => propagate_rows(simd, (weights, 2), sources, deltas, below),
        stride => propagate_rows(simd, (weights, stride), sources, deltas, below),
    }
}

#[inline(always)]
fn propagate_rows<S: Simd>(
    simd: S,
    (weights, stride): (&[Block], usize),
    sources: &[u32],
    deltas: &[Block],
    below: &mut [Block],
) {
    for_each_tile!(sources.len(), widest::<S>(), |first, TAPS| {
        let (mut sums, mut rows) = ([Vector::splat(simd, 0.0); TAPS], [&[][..]; TAPS]);
        let sources = &sources[first..][..TAPS];
        let weights = floats(&weights[first * stride..][..TAPS * stride]);
        for tap in 0..TAPS {
            sums[tap] = below[sources[tap] as usize].load(simd);
            rows[tap] = &weights[tap * stride * LANES..][..stride * LANES][..deltas.len()];
        }
        for (unit, delta) in deltas.iter().enumerate() {
            let delta = delta.load(simd);
            for tap in 0..TAPS {
                sums[tap] = delta.mul_add_precise(rows[tap][unit], sums[tap]);
            }
        }
        for tap in 0..TAPS {
            below[sources[tap] as usize].store(sums[tap]);
        }
    });
}

/// Sixteen examples each, of a and δ: a convolution's positions, or a dense layer's shards.
pub(crate) trait Terms {
    fn count(&self) -> usize;
    /// The inputs at `TAPS` taps from `first` on.
    fn inputs<const TAPS: usize>(&self, term: usize, first: usize) -> [&Block; TAPS];
    /// δ, with a row per example.
    fn deltas(&self, term: usize) -> &[Block];
}

/// `gradient` += Σ a·δᵀ, with a row of `gradient` for each tap.
#[simd]
pub(crate) fn add_gradient<S: Simd>(
    simd: S,
    stage: &Stage,
    terms: &impl Terms,
    gradient: &mut [Block],
) {
    let (stride, taps) = (stage.stride, gradient.len() / stage.stride);
    for block in 0..stage.units.div_ceil(LANES) {
        if stage.units - block * LANES > 8 {
            for_each_tile!(taps, widest::<S>(), |first, TAPS| add_tile::<S, Vector<S>, TAPS>(
                simd,
                terms,
                (first, block, stride),
                gradient
            ));
        } else {
            for_each_tile!(taps, 9, |first, TAPS| add_tile::<S, f32x8<S>, TAPS>(
                simd,
                terms,
                (first, block, stride),
                gradient
            ));
        }
    }
}

#[inline(always)]
fn add_tile<S: Simd, V: SimdFloat<S, Element = f32>, const TAPS: usize>(
    simd: S,
    terms: &impl Terms,
    (first, block, stride): (usize, usize, usize),
    gradient: &mut [Block],
) {
    let mut sums = [V::splat(simd, 0.0); TAPS];
    for (tap, sum) in sums.iter_mut().enumerate() {
        *sum = V::from_slice(simd, &gradient[(first + tap) * stride + block].0[..V::LEN]);
    }
    for term in 0..terms.count() {
        let (inputs, deltas) = (terms.inputs::<TAPS>(term, first), terms.deltas(term));
        for example in 0..LANES {
            let delta = V::from_slice(simd, &deltas[example * stride + block].0[..V::LEN]);
            for tap in 0..TAPS {
                sums[tap] = delta.mul_add_precise(inputs[tap].0[example], sums[tap]);
            }
        }
    }
    for (tap, sum) in sums.iter().enumerate() {
        sum.store_slice(&mut gradient[(first + tap) * stride + block].0[..V::LEN]);
    }
}

/// `biases` += Σ δ, for δ with a row per example.
#[inline(always)]
pub(crate) fn add_bias_gradient<S: Simd>(simd: S, deltas: &[Block], biases: &mut [Block]) {
    let stride = biases.len();
    for (block, bias) in biases.iter_mut().enumerate() {
        let mut sum = Vector::splat(simd, 0.0);
        for example in 0..LANES {
            sum += deltas[example * stride + block].load(simd);
        }
        bias.store(bias.load(simd) + sum);
    }
}
