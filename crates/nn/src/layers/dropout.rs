//! In training, zeroes a share of the inputs and scales the others up to keep their mean.

use fearless_simd::u32x16;

use super::kind::{Backward, Forward, Keys, Kind};
use super::layout::{Layout, Shape};
use crate::kernels::prelude::*;

pub(super) struct Dropout {
    pub share: f32,
}

impl Kind for Dropout {
    fn layout(&self, input: Shape) -> Result<Layout, String> {
        if !(0.0..1.0).contains(&self.share) {
            return Err("the share must be at least 0 and below 1".into());
        }
        Ok(Layout::new(input, input))
    }

    /// a′ (inputs) → a = mask ⊙ a′ / (1 − share) (inputs). In prediction, a = a′.
    fn forward(&self, _: &Layout, pass: Forward) {
        vectorized!(mask(self.share, pass.keys, pass.inputs, pass.outputs));
    }

    /// ∂loss/∂a (inputs) → ∂loss/∂a′ = mask ⊙ ∂loss/∂a / (1 − share) (inputs).
    fn backward(&self, _: &Layout, pass: Backward) {
        vectorized!(mask(self.share, pass.keys, pass.output_gradient, pass.input_gradient));
    }
}

/// The mask is a hash of each example's key and the unit, so it need not be stored.
#[simd]
fn mask<S: Simd>(simd: S, share: f32, keys: Keys, from: &[Block], to: &mut [Block]) {
    let Some(keys) = keys else { return to.copy_from_slice(&from[..to.len()]) };
    let threshold = (f64::from(share) * 4_294_967_296.0) as u32;
    let keys = scramble(u32x16::load_array_ref(simd, &keys));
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
