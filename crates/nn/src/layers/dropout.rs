//! In training, zeroes a share of the inputs and scales the others up to keep their mean.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use fearless_simd_macros::simd;

use super::kind::{Backward, Forward, Kind};
use super::layout::Layout;
use super::shape::Shape;
use crate::kernels::vector::{Block, LANES, Vector, vectorized};

pub(super) struct Dropout {
    pub share: f32,
}

impl Kind for Dropout {
    fn needs_images(&self) -> bool {
        false
    }

    fn layout(&self, input: Shape) -> Result<Layout, String> {
        if !(0.0..1.0).contains(&self.share) {
            return Err("the share must be at least 0 and below 1".into());
        }
        Ok(Layout::new(input, input))
    }

    fn indices(&self, _: &Layout) -> Vec<u32> {
        Vec::new()
    }

    /// a′ (inputs) → a = mask ⊙ a′ / (1 − share) (inputs). In prediction, a = a′.
    fn forward(&self, layout: &Layout, pass: Forward) {
        let Forward { inputs, outputs, keys, .. } = pass;
        match keys {
            Some(keys) => vectorized!(mask(self.share, keys, layout.depth, inputs, outputs)),
            None => outputs.copy_from_slice(&inputs[..layout.inputs]),
        }
    }

    /// ∂loss/∂a (inputs) → ∂loss/∂a′ = mask ⊙ ∂loss/∂a / (1 − share) (inputs).
    fn backward(&self, layout: &Layout, pass: Backward) {
        let Backward { output_gradient, input_gradient, keys, .. } = pass;
        vectorized!(mask(self.share, keys, layout.depth, output_gradient, input_gradient));
    }
}

/// The mask is a hash of each example's key, the layer and the unit, so it need not be stored.
#[simd]
fn mask<S: Simd>(
    simd: S,
    share: f32,
    keys: &[u32; LANES],
    layer: usize,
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
