use std::hint::black_box;

use anyhow::Result;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;

use super::timing::best_time;

/// Enough independent sums to keep every multiply-add unit busy.
const CHAINS: usize = 12;
const ROUNDS: usize = 10_000_000;

/// The most `f32` multiply-adds a second that one core can do, from registers alone.
pub fn multiply_adds_per_second() -> Result<f64> {
    let (seconds, count) = best_time(|| anyhow::Ok(dispatch!(Level::new(), simd => spin(simd))))?;
    Ok(count as f64 / seconds)
}

#[simd]
fn spin<S: Simd>(simd: S) -> usize {
    let factor = S::f32s::splat(simd, black_box(0.5));
    let mut sums = black_box([factor; CHAINS]);
    for _ in 0..ROUNDS {
        for sum in &mut sums {
            *sum = sum.mul_add(factor, factor);
        }
    }
    black_box(sums);
    ROUNDS * CHAINS * S::f32s::LEN
}
