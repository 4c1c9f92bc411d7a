//! The sixteen-lane vector that the kernels are written in.
//!
//! Its width and the order of every sum are fixed, and every multiply-add rounds once, so each
//! instruction set gives the same bits.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

pub(crate) const LANES: usize = 16;

pub(crate) type Vector<S> = f32x16<S>;

/// Calls a `#[simd]` function, or a method as in `matrix => push(row)`,
/// with this CPU's instruction set as its first argument. A large one
/// with several callers should be `#[inline(never)]`, or each of them compiles it again.
macro_rules! vectorized {
    ($receiver:ident $(.$field:ident)* => $method:ident($($argument:expr),* $(,)?)) => {{
        let level = sgd_support::simd::level();
        fearless_simd::dispatch!(level, simd => $receiver$(.$field)*.$method(simd, $($argument),*))
    }};
    ($($function:ident)::+($($argument:expr),* $(,)?)) => {{
        let level = sgd_support::simd::level();
        fearless_simd::dispatch!(level, simd => $($function)::+(simd, $($argument),*))
    }};
}
pub(crate) use vectorized;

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

    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        prefetch_index::prefetch_index(self.0.as_slice(), 0);
    }

    /// The sum of the lanes.
    #[inline(always)]
    pub(crate) fn total<S: Simd>(&self, simd: S) -> f32 {
        let (low, high) = self.load(simd).split();
        (low + high).reduce_sum()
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
