//! Maps of units that each see a patch, and share their map's weights.

use super::affine;
use super::kind::{Backward, Forward, Kind};
use super::layout::{Layout, Shape};
use super::window::Window;
use crate::kernels::prelude::*;
use crate::kernels::tiles::{for_each_tile, widest};

/// With fewer positions, adding the lanes costs more than transposing δ.
const LEAST_POSITIONS: usize = 64;

pub(super) struct Convolution(pub Window);

impl Kind for Convolution {
    fn layout(&self, input: Shape) -> Result<Layout, String> {
        let layout = self.0.layout(input, input.maps)?;
        let bias_sets = if self.0.bias_per_unit { layout.positions } else { 1 };
        Ok(Layout { weight_sets: 1, bias_sets, ..layout })
    }

    /// a′ (height′, width′, maps′) → a = h(W ∗ a′ + b) (height, width, maps), with
    /// W (maps, size, size, maps′), and b (maps) or (height, width, maps).
    fn forward(&self, layout: &Layout, pass: Forward) {
        vectorized!(affine::forward(layout, pass));
    }

    /// ∂loss/∂a (height, width, maps) → ∂loss/∂a′ (height′, width′, maps′), and the gradients of W
    /// and b, summed over the positions.
    fn backward(&self, layout: &Layout, pass: Backward) {
        affine::backward(layout, pass, |layout, pass| {
            if layout.bias_sets == 1 && layout.positions >= LEAST_POSITIONS {
                vectorized!(save_gradient_by_lanes(layout, pass));
            } else {
                vectorized!(affine::save_gradient(layout, pass));
            }
        });
    }
}

/// Saves Σ a′δᵀ and Σ δ. Each example's sum over the positions stays in its own lane, and the
/// lanes are added once at the end. So δ is never transposed, and few maps waste no lanes.
#[simd]
fn save_gradient_by_lanes<S: Simd>(simd: S, layout: &Layout, pass: &mut Backward) {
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
