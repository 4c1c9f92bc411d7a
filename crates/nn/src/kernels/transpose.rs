//! The transpose of a matrix, a square of vectors at a time.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::vector::{LANES, Vector};

/// Writes the transpose of a `rows` × `columns` matrix; each matrix comes with its pitch, the
/// distance between its rows. Rows are read, and written with zeros, up to a multiple of 8.
#[simd]
#[inline(never)]
pub(crate) fn transpose<S: Simd>(
    simd: S,
    (rows, columns): (usize, usize),
    (from, from_pitch): (&[f32], usize),
    (to, to_pitch): (&mut [f32], usize),
) {
    // Squares of 16 need a third of the shuffles, if a register holds a row of one.
    let wide = |length: usize| if S::f32s::LEN == LANES { length - length % LANES } else { 0 };
    for top in (0..wide(rows)).step_by(LANES) {
        for left in (0..wide(columns)).step_by(LANES) {
            let from = (&from[top * from_pitch + left..], from_pitch);
            let to = (&mut to[left * to_pitch + top..], to_pitch);
            square::<S, Vector<S>, LANES>(simd, (LANES, LANES), from, to);
        }
    }
    for top in (0..rows).step_by(8) {
        let done = if top < wide(rows) { wide(columns) } else { 0 };
        for left in (done..columns).step_by(8) {
            let from = (&from[top * from_pitch + left..], from_pitch);
            let to = (&mut to[left * to_pitch + top..], to_pitch);
            square::<S, f32x8<S>, 8>(simd, (rows - top, columns - left), from, to);
        }
    }
}

/// The same for the first `N` of the `rows` and `columns`.
#[inline(always)]
fn square<S: Simd, V: SimdFloat<S, Element = f32>, const N: usize>(
    simd: S,
    (rows, columns): (usize, usize),
    (from, from_pitch): (&[f32], usize),
    (to, to_pitch): (&mut [f32], usize),
) {
    let mut lines = [V::splat(simd, 0.0); N];
    for (i, line) in lines.iter_mut().enumerate() {
        if i < rows {
            *line = V::from_slice(simd, &from[i * from_pitch..][..N]);
        }
    }
    for _ in 0..N.ilog2() {
        let before = lines;
        for i in 0..N / 2 {
            (lines[2 * i], lines[2 * i + 1]) = before[i].interleave(before[i + N / 2]);
        }
    }
    for (j, line) in lines.iter().enumerate() {
        if j < columns {
            line.store_slice(&mut to[j * to_pitch..][..N]);
        }
    }
}
