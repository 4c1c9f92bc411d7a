//! Shuffled rows of features, copied side by side.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use sgd_learn::Features;

use super::vector::{Block, floats_mut};

/// Shuffled rows always miss the cache, so each is fetched this many rows early.
const AHEAD: usize = 3;

/// Changes a row's features before they are used.
pub(crate) type Alter<'a> = Option<&'a mut dyn FnMut(usize, &mut [f32])>;

/// Copies these `rows` of `x` into `to`, `pitch` apart.
#[simd]
#[inline(never)]
pub(crate) fn copy_rows<S: Simd>(
    _: S,
    x: &Features,
    rows: &[usize],
    alter: &mut Alter,
    (to, pitch): (&mut [Block], usize),
) {
    // The CPU looks up several pages at once in the time that it takes for one.
    rows.iter().for_each(|&row| x.prefetch_start(row));
    rows.iter().take(AHEAD).for_each(|&row| x.prefetch(row));
    for (place, (&row, to)) in rows.iter().zip(to.chunks_exact_mut(pitch)).enumerate() {
        if let Some(&soon) = rows.get(place + AHEAD) {
            x.prefetch(soon);
        }
        x.copy_row(row, floats_mut(to));
        if let Some(alter) = alter {
            alter(row, floats_mut(to));
        }
    }
}

#[simd]
#[inline(never)]
pub(crate) fn all_finite<S: Simd>(_: S, values: &[f32]) -> bool {
    // The greatest of integers vectorises better than a fold of truths.
    let largest = values.iter().map(|value| value.abs().to_bits()).fold(0, u32::max);
    largest < f32::INFINITY.to_bits()
}
