//! Sums of the loss's derivatives, as fixed-point integers.
//!
//! Integer sums are exact, so neither the number of threads nor subtracting a sibling changes a bit.

use std::ops::{Add, AddAssign, Sub};

use bytemuck::{Pod, Zeroable};

/// Σg, and Σh with the count of rows in its low bits, so that a row costs one vector addition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub(crate) struct Sums([i64; 2]);

impl Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self([self.0[0].wrapping_add(other.0[0]), self.0[1].wrapping_add(other.0[1])])
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self([self.0[0].wrapping_sub(other.0[0]), self.0[1].wrapping_sub(other.0[1])])
    }
}

impl AddAssign for Sums {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// One row's g is a whole number up to this.
const PER_GRADIENT: f64 = (1 << 30) as f64;
const NARROW_COUNT_BITS: u32 = 16;
/// The most rows in a narrow sum.
pub(crate) const NARROW_ROWS: usize = (1 << NARROW_COUNT_BITS) - 1;

/// Every row's derivatives, for one tree.
pub(crate) enum Derivatives {
    /// Only g, where each row counts once and its h is 1.
    Narrow(Vec<i32>),
    Wide(Vec<Sums>),
}

/// The fixed point of one tree's [`Sums`].
#[derive(Clone, Copy)]
pub(crate) struct Units {
    count_bits: u32,
    /// The largest |g|. Gradients are in this unit, so that the targets' scale does not matter.
    pub gradient: f64,
    /// As fine as can be, without the sum of all the rows' h overflowing.
    per_hessian: f64,
}

impl Units {
    /// For [`Derivatives::Narrow`].
    pub(crate) fn narrow(rows: usize, gradient: f64) -> Self {
        let count_bits = usize::BITS - rows.leading_zeros();
        let per_hessian = (1_u64 << (63 - 2 * count_bits)) as f64;
        Self { count_bits, gradient: gradient.max(f64::MIN_POSITIVE), per_hessian }
    }

    /// For rows whose hessians add up to no more than `hessian`.
    pub(crate) fn wide(rows: usize, gradient: f64, hessian: f64) -> Self {
        let narrow = Self::narrow(rows, gradient);
        let per_hessian = (1_u64 << (62 - narrow.count_bits)) as f64 / hessian.max(1e-100);
        Self { per_hessian, ..narrow }
    }

    /// g in fixed point. Adding 1.5 × 2⁵² rounds it into the low bits, which vectorises as a cast would not.
    #[inline(always)]
    pub(crate) fn fixed(&self, g: f64) -> i32 {
        (g / self.gradient * PER_GRADIENT + 6_755_399_441_055_744.0).to_bits() as i32
    }

    /// One row, which counts as so many `copies`.
    #[inline(always)]
    pub(crate) fn row(&self, g: f64, h: f64, copies: usize) -> Sums {
        let h = ((h * self.per_hessian + 0.5) as i64).max(1);
        Sums([self.fixed(g).into(), h << self.count_bits | copies as i64])
    }

    /// A row whose h is 1, in half the room: g above the count.
    #[inline(always)]
    pub(crate) fn packed(gradient: i32) -> i64 {
        i64::from(gradient) << NARROW_COUNT_BITS | 1
    }

    #[inline(always)]
    pub(crate) fn widen(&self, narrow: i64) -> Sums {
        let count = narrow & NARROW_ROWS as i64;
        Sums([narrow >> NARROW_COUNT_BITS, count << (63 - self.count_bits) | count])
    }

    #[inline(always)]
    pub(crate) fn count(&self, sums: Sums) -> usize {
        (sums.0[1] & ((1 << self.count_bits) - 1)) as usize
    }

    /// Σg/`gradient` and Σh.
    #[inline(always)]
    pub(crate) fn totals(&self, sums: Sums) -> (f64, f64) {
        let g = to_float(sums.0[0]) / PER_GRADIENT;
        let h = to_float((sums.0[1] as u64 >> self.count_bits) as i64) * self.per_hessian.recip();
        (g, h)
    }
}

/// `value as f64`, in steps that AVX2 can vectorise: each half is planted in a float's low bits.
#[inline(always)]
fn to_float(value: i64) -> f64 {
    let high = 2_f64.powi(84) + 2_f64.powi(63);
    let low = 2_f64.powi(52);
    let planted = |base: f64, half: u64| f64::from_bits(base.to_bits() ^ half) - base;
    planted(high, value as u64 >> 32) + planted(low, value as u64 & 0xffff_ffff)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vector_conversion_is_the_cast() {
        for value in [0, 1, -1, 123_456_789_012_345_678, -(1 << 40) - 7, i64::MAX, i64::MIN] {
            assert_eq!(to_float(value), value as f64);
        }
    }
}
