//! The sixteen-lane vector that the kernels are written in.
//!
//! Its width and the order of every sum are fixed, and every multiply-add rounds once, so each
//! instruction set gives the same bits.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

pub(crate) const LANES: usize = 16;

pub(crate) type Vector<S> = f32x16<S>;

/// A vector in memory: one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Block(pub [f32; LANES]);

impl Block {
    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S) -> Vector<S> {
        Vector::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub(crate) fn store<S: Simd>(&mut self, vector: Vector<S>) {
        vector.store_array(&mut self.0);
    }
}

pub(crate) fn zeros(blocks: usize) -> Vec<Block> {
    vec![Block::default(); blocks]
}

#[inline(always)]
pub(crate) fn floats(blocks: &[Block]) -> &[f32] {
    bytemuck::cast_slice(blocks)
}

#[inline(always)]
pub(crate) fn floats_mut(blocks: &mut [Block]) -> &mut [f32] {
    bytemuck::cast_slice_mut(blocks)
}

/// eˣ for x clamped to ±30, past which products of sigmoids become subnormal and slow.
/// NaN stays NaN.
#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    // Adding this rounds to an integer, which lands in the low bits of the sum.
    const ROUNDER: f32 = 12_582_912.0;
    const LN_2_HIGH: f32 = std::f32::consts::LN_2;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    let x = x.simd_gt(30.0).select(Vector::splat(simd, 30.0), x);
    let x = x.simd_lt(-30.0).select(Vector::splat(simd, -30.0), x);

    // eˣ = 2ⁿ·eʳ with |r| ≤ ln 2 / 2, where Taylor's series to r⁷ is exact in f32.
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let n = shifted - ROUNDER;
    let r = n.mul_add_precise(-LN_2_LOW, n.mul_add_precise(-LN_2_HIGH, x));
    let mut series = Vector::splat(simd, 1.0 / 5040.0);
    for factorial in [720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series.mul_add_precise(r, 1.0 / factorial);
    }
    let exponent: u32x16<S> = (shifted.bitcast::<u32x16<S>>() + 127) << 23;
    series * exponent.bitcast::<Vector<S>>()
}

/// Every instruction set that this machine has.
#[cfg(test)]
pub(crate) fn levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;
    let best = Level::new();
    let mut levels = vec![Level::baseline(), best];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)]
            .into_iter()
            .flatten(),
    );
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    fn our_exp(x: f32) -> f32 {
        fearless_simd::dispatch!(fearless_simd::Level::new(), simd => exp(simd, Vector::splat(simd, x))[0])
    }

    #[test]
    fn exp_is_within_two_roundings_of_the_standard_library() {
        for x in (-3000..=3000).map(|i| i as f32 / 100.0) {
            let error = f64::from(our_exp(x)) / f64::from(x).exp() - 1.0;
            assert!(error.abs() < 2.0 * f64::from(f32::EPSILON), "{x}: {error}");
        }
        assert!(our_exp(f32::NAN).is_nan());
        assert_eq!(our_exp(f32::INFINITY), our_exp(30.0));
    }
}
