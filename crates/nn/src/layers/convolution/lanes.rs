//! The gradient of W and b, where there are many positions to sum it over.

use crate::kernels::prelude::*;
use crate::kernels::tiles::{for_each_tile, widest};
use crate::layers::kind::Backward;
use crate::layers::layout::Layout;

/// Saves Σ a′δᵀ and Σ δ. Each example's sum over the positions stays in its own lane, and the
/// lanes are added once at the end. So δ is never transposed, and few maps waste no lanes.
#[simd]
pub(super) fn save_gradient<S: Simd>(simd: S, layout: &Layout, pass: &mut Backward) {
    let Backward { inputs, output_gradient: deltas, saved: gradient, .. } = pass;
    let factors = (*inputs, &**deltas);
    gradient.fill(Block::default());
    let pitch = layout.pitch * LANES;
    let (weights, biases) = floats_mut(gradient).split_at_mut(layout.taps * pitch);
    for_each_tile!(layout.units, widest::<S>(6, 3), |map, maps, MAPS| {
        for_each_tile!(layout.taps, 4, |tap, taps, TAPS| {
            let tile = lane_sums::<S, TAPS, MAPS>(simd, layout, (tap, taps), (map, maps), factors);
            for (sums, row) in tile[..taps].iter().zip(weights[tap * pitch..].chunks_mut(pitch)) {
                for (sum, weight) in sums[..maps].iter().zip(&mut row[map..]) {
                    *weight = sum.total(simd);
                }
            }
        });
        let mut sums = [Block::default().load(simd); MAPS];
        for deltas in deltas.chunks_exact(layout.units) {
            for (sum, delta) in sums.iter_mut().zip(&deltas[map..map + maps]) {
                *sum += delta.load(simd);
            }
        }
        for (sum, bias) in sums.into_iter().zip(&mut biases[map..map + maps]) {
            *bias = Block(sum.into()).total(simd);
        }
    });
}

#[inline(always)]
fn lane_sums<S: Simd, const TAPS: usize, const MAPS: usize>(
    simd: S,
    layout: &Layout,
    (first_tap, taps): (usize, usize),
    (first_map, maps): (usize, usize),
    (inputs, deltas): (&[Block], &[Block]),
) -> [[Block; MAPS]; TAPS] {
    let width = S::f32s::LEN;
    let mut tile = [[Block::default(); MAPS]; TAPS];
    for lane in (0..LANES).step_by(width) {
        let mut sums = [[S::f32s::splat(simd, 0.0); MAPS]; TAPS];
        let patches = layout.indices.chunks_exact(layout.taps);
        for (indices, deltas) in patches.zip(deltas.chunks_exact(layout.units)) {
            let indices = &indices[first_tap..][..taps];
            let deltas = &deltas[first_map..][..maps];
            for tap in 0..taps {
                let input = &inputs[indices[tap] as usize].0[lane..lane + width];
                let input = S::f32s::from_slice(simd, input);
                for map in 0..maps {
                    let delta = S::f32s::from_slice(simd, &deltas[map].0[lane..lane + width]);
                    sums[tap][map] = input.mul_add_precise(delta, sums[tap][map]);
                }
            }
        }
        for tap in 0..taps {
            for map in 0..maps {
                sums[tap][map].store_slice(&mut tile[tap][map].0[lane..lane + width]);
            }
        }
    }
    tile
}
