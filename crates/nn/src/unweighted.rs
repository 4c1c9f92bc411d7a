//! Pooling and dropout, for sixteen examples at once.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use fearless_simd_macros::simd;

use crate::lanes::{Block, LANES, Vector};
use crate::plan::Stage;

#[simd]
pub(crate) fn pool<S: Simd>(simd: S, stage: &Stage, inputs: &[Block], outputs: &mut [Block]) {
    for (outputs, sources) in
        outputs.chunks_exact_mut(stage.units).zip(stage.sources.chunks_exact(stage.taps))
    {
        for (map, output) in outputs.iter_mut().enumerate() {
            let mut largest = inputs[sources[0] as usize + map].load(simd);
            for &source in &sources[1..] {
                let input = inputs[source as usize + map].load(simd);
                largest = input.simd_gt(largest).select(input, largest);
            }
            output.store(largest);
        }
    }
}

/// Sends each δ to the first input that equals its output.
#[simd]
pub(crate) fn unpool<S: Simd>(
    simd: S,
    stage: &Stage,
    (inputs, outputs): (&[Block], &[Block]),
    deltas: &[Block],
    below: &mut [Block],
) {
    if stage.outputs() * stage.taps < stage.inputs {
        below.fill(Block::default());
    }
    let zero = Vector::splat(simd, 0.0);
    for (position, sources) in stage.sources.chunks_exact(stage.taps).enumerate() {
        for map in 0..stage.units {
            let unit = position * stage.units + map;
            let (largest, mut unsent) = (outputs[unit].load(simd), deltas[unit].load(simd));
            for &source in sources {
                let is_largest = inputs[source as usize + map].load(simd).simd_eq(largest);
                below[source as usize + map].store(is_largest.select(unsent, zero));
                unsent = is_largest.select(zero, unsent);
            }
        }
    }
}

/// Zeroes a `share` of `from` into `to`. The mask is a hash of each example's key, the layer and
/// the unit, so the backward pass finds it again.
#[simd]
pub(crate) fn drop_out<S: Simd>(
    simd: S,
    share: f32,
    (keys, layer): (&[u32; LANES], usize),
    from: &[Block],
    to: &mut [Block],
) {
    let threshold = (f64::from(share) * 4_294_967_296.0) as u32;
    let keys = scramble(u32x16::load_array_ref(simd, keys) + layer as u32);
    for (unit, (from, to)) in (0_u32..).zip(from.iter().zip(to)) {
        let dropped = scramble(keys + unit.wrapping_mul(0x9e37_79b9)).simd_lt(threshold);
        to.store(dropped.select(Vector::splat(simd, 0.0), from.load(simd) * (1.0 / (1.0 - share))));
    }
}

/// MurmurHash3's finaliser.
#[inline(always)]
fn scramble<S: Simd>(x: u32x16<S>) -> u32x16<S> {
    let x = (x ^ (x >> 16)) * 0x85eb_ca6b;
    let x = (x ^ (x >> 13)) * 0xc2b2_ae35;
    x ^ (x >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lanes::{floats, zeros};

    #[test]
    fn dropout_drops_its_share_independently_and_keeps_the_mean() {
        let mask = |layer| {
            let (keys, mut to) = (std::array::from_fn(|lane| 77 * lane as u32), zeros(4000));
            let ones = vec![Block([1.0; LANES]); 4000];
            fearless_simd::dispatch!(fearless_simd::Level::new(), simd => {
                drop_out(simd, 0.25, (&keys, layer), &ones, &mut to)
            });
            floats(&to).to_vec()
        };
        let (first, second) = (mask(0), mask(1));
        let mean_product = |a: &[f32], b: &[f32]| {
            a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>() / b.len() as f64
        };
        assert!(
            (first.iter().filter(|&&kept| kept == 0.0).count() as f64 / 64_000.0 - 0.25).abs()
                < 0.01
        );
        for other in [&second[..], &first[1..], &first[LANES..]] {
            assert!((mean_product(&first, other) - 1.0).abs() < 0.02);
        }
    }
}
