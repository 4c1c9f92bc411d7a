//! Products of a matrix with a vector given as (index, value) entries.
//!
//! Lanes never mix here, so these kernels can use the machine's own vector width.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::tiles::for_each_tile;
use super::vector::Block;

/// With an input and a weight beside them, this many sums fit AVX2's 16 registers.
const WIDEST_TILE: usize = 13;

/// Runs `$body` with each entry's value and its row's part of a tile. A tile of whole rows gets a
/// loop of its own, whose constant pitch saves a third of the instructions on narrow layers.
macro_rules! for_each_row {
    ($entries:expr, $pitch:expr, $first:expr, $width:expr, |$row:ident, $value:ident| $body:block) => {
        if $pitch == $width {
            for (index, $value) in $entries.clone() {
                let $row = index * $width..(index + 1) * $width;
                $body
            }
        } else {
            for (index, $value) in $entries.clone() {
                let $row = index * $pitch + $first..index * $pitch + $first + $width;
                $body
            }
        }
    };
}

/// `sums` += Σ value × `matrix`'s row `index`, over the first `columns` columns of a matrix whose
/// rows are `pitch` apart. Inlined, its loops would run short of registers.
#[simd]
#[inline(never)]
pub(crate) fn add_rows<S: Simd>(
    simd: S,
    entries: impl Iterator<Item = (usize, f32)> + Clone,
    (matrix, pitch): (&[f32], usize),
    columns: usize,
    sums: &mut [f32],
) {
    let lanes = S::f32s::LEN;
    for_each_tile!(columns.div_ceil(lanes), WIDEST_TILE, |first, width, WIDTH| {
        let tile = &mut sums[first * lanes..][..width * lanes];
        let mut registers = load_tile::<S, WIDTH>(simd, tile);
        for_each_row!(entries, pitch, first * lanes, width * lanes, |row, value| {
            let row = &matrix[row];
            for (j, sum) in registers[..width].iter_mut().enumerate() {
                let weights = S::f32s::from_slice(simd, &row[j * lanes..][..lanes]);
                *sum = weights.mul_add_precise(value, *sum);
            }
        });
        for (register, sums) in registers.iter().zip(tile.chunks_exact_mut(lanes)) {
            register.store_slice(sums);
        }
    });
}

/// `matrix`'s row `index` += value × `change`, over the first `columns` columns of a matrix as wide
/// as `change`.
#[inline(always)]
pub(crate) fn update_rows<S: Simd>(
    simd: S,
    entries: impl Iterator<Item = (usize, f32)> + Clone,
    matrix: &mut [f32],
    columns: usize,
    change: &[f32],
) {
    let pitch = change.len();
    let lanes = S::f32s::LEN;
    for_each_tile!(columns.div_ceil(lanes), WIDEST_TILE, |first, width, WIDTH| {
        let registers = load_tile::<S, WIDTH>(simd, &change[first * lanes..][..width * lanes]);
        for_each_row!(entries, pitch, first * lanes, width * lanes, |row, value| {
            let row = &mut matrix[row];
            for (j, change) in registers[..width].iter().enumerate() {
                let weights = &mut row[j * lanes..][..lanes];
                let before = S::f32s::from_slice(simd, weights);
                change.mul_add_precise(value, before).store_slice(weights);
            }
        });
    });
}

#[inline(always)]
fn load_tile<S: Simd, const WIDTH: usize>(simd: S, values: &[f32]) -> [S::f32s; WIDTH] {
    let mut registers = [S::f32s::splat(simd, 0.0); WIDTH];
    for (register, values) in registers.iter_mut().zip(values.chunks_exact(S::f32s::LEN)) {
        *register = S::f32s::from_slice(simd, values);
    }
    registers
}

/// `to` += `value` × `from`.
#[inline(always)]
pub(crate) fn add_scaled<S: Simd>(simd: S, to: &mut [Block], value: f32, from: &[Block]) {
    // Runs of a constant length unroll, which halves the instructions.
    let (to_runs, to) = to.as_chunks_mut::<8>();
    let (from_runs, from) = from.as_chunks::<8>();
    for (to, from) in to_runs.iter_mut().zip(from_runs) {
        add_scaled_run(simd, to, value, from);
    }
    add_scaled_run(simd, to, value, from);
}

#[inline(always)]
fn add_scaled_run<S: Simd>(simd: S, to: &mut [Block], value: f32, from: &[Block]) {
    for (to, from) in to.iter_mut().zip(from) {
        to.store(from.load(simd).mul_add_precise(value, to.load(simd)));
    }
}
