//! The gradient of weights that many positions share.
//!
//! Each example's sum over the positions stays in its own lane, and the lanes are added once at the
//! end. So δ is never transposed, and few maps waste no lanes.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::lanes::{Block, LANES, floats_mut, for_each_tile};
use crate::plan::Stage;

/// With fewer positions, adding the lanes costs more than transposing δ.
const LEAST_POSITIONS: usize = 64;
const MOST_TAPS: usize = 4;

/// The maps whose sums for [`MOST_TAPS`] taps fit the registers.
const fn most_maps<S: Simd>() -> usize {
    if S::f32s::LEN == LANES { 6 } else { 3 }
}

pub(crate) fn suits(stage: &Stage) -> bool {
    stage.weight_sets == 1 && stage.bias_sets == 1 && stage.positions >= LEAST_POSITIONS
}

/// Writes Σ a·δᵀ and Σ δ, over all positions and examples, into `gradient`.
#[simd]
pub(crate) fn write<S: Simd>(
    simd: S,
    stage: &Stage,
    inputs: &[Block],
    deltas: &[Block],
    gradient: &mut [Block],
) {
    let (pitch, gradient) = (stage.stride * LANES, floats_mut(gradient));
    for_each_tile!(stage.units, most_maps::<S>(), |map, MAPS| {
        for_each_tile!(stage.taps, MOST_TAPS, |tap, TAPS| {
            let tile = lane_sums::<S, TAPS, MAPS>(simd, stage, (tap, map), inputs, deltas);
            for (sums, row) in tile.iter().zip(gradient[tap * pitch..].chunks_mut(pitch)) {
                for (sum, slope) in sums.iter().zip(&mut row[map..]) {
                    *slope = sum.total(simd);
                }
            }
        });
        let mut sums = [Block::default().load(simd); MAPS];
        for deltas in deltas.chunks_exact(stage.units).take(stage.positions) {
            for (sum, delta) in sums.iter_mut().zip(&deltas[map..map + MAPS]) {
                *sum += delta.load(simd);
            }
        }
        for (sum, slope) in sums.into_iter().zip(&mut gradient[stage.taps * pitch + map..]) {
            *slope = Block(sum.into()).total(simd);
        }
    });
}

#[inline(always)]
fn lane_sums<S: Simd, const TAPS: usize, const MAPS: usize>(
    simd: S,
    stage: &Stage,
    (first_tap, first_map): (usize, usize),
    inputs: &[Block],
    deltas: &[Block],
) -> [[Block; MAPS]; TAPS] {
    let (width, mut tile) = (S::f32s::LEN, [[Block::default(); MAPS]; TAPS]);
    for lane in (0..LANES).step_by(width) {
        let mut sums = [[S::f32s::splat(simd, 0.0); MAPS]; TAPS];
        let positions =
            stage.sources.chunks_exact(stage.taps).zip(deltas.chunks_exact(stage.units));
        for (sources, deltas) in positions {
            let (sources, deltas) = (&sources[first_tap..][..TAPS], &deltas[first_map..][..MAPS]);
            for tap in 0..TAPS {
                let input = &inputs[sources[tap] as usize].0[lane..lane + width];
                let input = S::f32s::from_slice(simd, input);
                for map in 0..MAPS {
                    let delta = S::f32s::from_slice(simd, &deltas[map].0[lane..lane + width]);
                    sums[tap][map] = input.mul_add_precise(delta, sums[tap][map]);
                }
            }
        }
        for tap in 0..TAPS {
            for map in 0..MAPS {
                sums[tap][map].store_slice(&mut tile[tap][map].0[lane..lane + width]);
            }
        }
    }
    tile
}
