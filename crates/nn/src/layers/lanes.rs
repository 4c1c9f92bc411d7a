//! The gradient of W and b, where there are few maps or many positions to sum it over.
//!
//! Each example's sum over the positions stays in its own lane, and the lanes are added once at the
//! end. So δ is never transposed, and few maps waste no lanes.

use std::ops::Range;

use super::kind::Backward;
use super::layout::Layout;
use crate::kernels::prelude::*;
use crate::kernels::tiles::{for_each_tile, widest};

/// Whether adding the lanes costs less than transposing δ.
pub(super) fn pays(layout: &Layout) -> bool {
    layout.units <= 4 || layout.positions / layout.weight_sets >= 64
}

/// Saves Σ a′δᵀ and Σ δ.
#[simd]
#[inline(never)]
pub(super) fn save_gradient<S: Simd>(simd: S, layout: &Layout, pass: &mut Backward) {
    let Backward { inputs, output_gradient: deltas, saved: gradient, .. } = pass;
    let factors = (*inputs, &**deltas);
    gradient.fill(Block::default());
    let pitch = layout.pitch * LANES;
    for positions in sharing(layout, layout.weight_sets) {
        let weights = floats_mut(&mut gradient[layout.weights_of(positions.start)]);
        for_each_tile!(layout.units, widest::<S>(6, 3), |map, maps, MAPS| {
            for_each_tile!(layout.taps, 4, |tap, taps, TAPS| {
                let part = (positions.clone(), (tap, taps), (map, maps));
                let tile = lane_sums::<S, TAPS, MAPS>(simd, layout, part, factors);
                for (tap, sums) in (tap..).zip(&tile[..taps]) {
                    for (sum, weight) in sums[..maps].iter().zip(&mut weights[tap * pitch + map..])
                    {
                        *weight = sum.total(simd);
                    }
                }
            });
        });
    }
    for positions in sharing(layout, layout.bias_sets) {
        let biases = floats_mut(&mut gradient[layout.biases_of(positions.start)]);
        for (map, bias) in biases[..layout.units].iter_mut().enumerate() {
            let mut sum = Vector::splat(simd, 0.0);
            for position in positions.clone() {
                sum += deltas[position * layout.units + map].load(simd);
            }
            *bias = Block(sum.into()).total(simd);
        }
    }
}

/// The positions that share each of so many `sets` of parameters.
fn sharing(layout: &Layout, sets: usize) -> impl Iterator<Item = Range<usize>> {
    let each = layout.positions / sets;
    (0..sets).map(move |set| set * each..(set + 1) * each)
}

/// Some positions, and the first and the number of some taps and of some maps.
type Part = (Range<usize>, (usize, usize), (usize, usize));

#[inline(always)]
fn lane_sums<S: Simd, const TAPS: usize, const MAPS: usize>(
    simd: S,
    layout: &Layout,
    (positions, (first_tap, taps), (first_map, maps)): Part,
    (inputs, deltas): (&[Block], &[Block]),
) -> [[Block; MAPS]; TAPS] {
    let width = S::f32s::LEN;
    let mut tile = [[Block::default(); MAPS]; TAPS];
    for lane in (0..LANES).step_by(width) {
        let mut sums = [[S::f32s::splat(simd, 0.0); MAPS]; TAPS];
        for position in positions.clone() {
            let indices = &layout.indices[position * layout.taps + first_tap..][..taps];
            let deltas = &deltas[position * layout.units + first_map..][..maps];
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
