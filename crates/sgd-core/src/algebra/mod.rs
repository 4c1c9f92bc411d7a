//! The little linear algebra that the methods need. Its sums have a fixed order, so every CPU gives
//! the same bits, which ndarray's own matrix product does not.

mod cholesky;
mod product;

use fearless_simd::dispatch;
use sgd_support::simd;

use crate::Real;
pub use cholesky::{Cholesky, Lower};
pub use product::product;

const LANES: usize = 8;
/// On shorter vectors, choosing the widest instructions costs more than they save.
const LEAST_VECTORISED: usize = 32;

/// Runs `work`, a loop over `len` numbers, with the widest instructions that this CPU has. Mark the
/// closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(len: usize, work: impl FnOnce() -> R) -> R {
    if len < LEAST_VECTORISED { work() } else { dispatch!(simd::level(), _ => work()) }
}

/// a·b, over the length of `a`.
#[inline(always)]
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    let (b, b_rest) = b[..a.len()].as_chunks::<LANES>();
    let (a, a_rest) = a.as_chunks::<LANES>();
    let mut sums = [T::zero(); LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let rest = a_rest.iter().zip(b_rest).fold(T::zero(), |sum, (&a, &b)| sum + a * b);
    (((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7])))
        + rest
}

/// y ← y + factor·x.
#[inline(always)]
pub fn add_scaled<T: Real>(y: &mut [T], factor: T, x: &[T]) {
    y.iter_mut().zip(x).for_each(|(y, &x)| *y += factor * x);
}

/// ‖a − b‖².
pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// sign(v)·max(|v| − t, 0): the proximal map of t|·|.
#[inline(always)]
pub fn soft_threshold<T: Real>(v: T, t: T) -> T {
    if v.abs() <= t { T::zero() } else { v - t.copysign(v) }
}
