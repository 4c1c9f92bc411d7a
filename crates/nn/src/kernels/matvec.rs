//! Products of a matrix with a vector given as (index, value) entries.
//!
//! Lanes never mix here, so these kernels can use the machine's own vector width.

use fearless_simd::prelude::*;

use super::tiles::{for_each_tile, widest};
use super::vector::Block;

/// With an input and a weight beside them, 13 sums fit AVX2's 16 registers.
const fn widest_tile<S: Simd>() -> usize {
    widest::<S>(13, 13, 4)
}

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
/// rows are `pitch` apart.
#[inline(always)]
pub(crate) fn add_rows<S: Simd>(
    simd: S,
    entries: impl Iterator<Item = (usize, f32)> + Clone,
    (matrix, pitch): (&[f32], usize),
    columns: usize,
    sums: &mut [f32],
) {
    let lanes = S::f32s::LEN;
    for_each_tile!(columns.div_ceil(lanes), widest_tile::<S>(), |first, WIDTH| {
        let tile = &mut sums[first * lanes..][..WIDTH * lanes];
        let mut registers = load_tile::<S, WIDTH>(simd, tile);
        for_each_row!(entries, pitch, first * lanes, WIDTH * lanes, |row, value| {
            let row = load_tile::<S, WIDTH>(simd, &matrix[row]);
            for j in 0..WIDTH {
                registers[j] = row[j].mul_add_precise(value, registers[j]);
            }
        });
        store_tile::<S, WIDTH>(registers, tile);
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
    for_each_tile!(columns.div_ceil(lanes), widest_tile::<S>(), |first, WIDTH| {
        let registers = load_tile::<S, WIDTH>(simd, &change[first * lanes..][..WIDTH * lanes]);
        for_each_row!(entries, pitch, first * lanes, WIDTH * lanes, |row, value| {
            let row = &mut matrix[row];
            for (j, change) in registers.iter().enumerate() {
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
    for (j, register) in registers.iter_mut().enumerate() {
        *register = S::f32s::from_slice(simd, &values[j * S::f32s::LEN..][..S::f32s::LEN]);
    }
    registers
}

#[inline(always)]
fn store_tile<S: Simd, const WIDTH: usize>(registers: [S::f32s; WIDTH], values: &mut [f32]) {
    for (j, register) in registers.iter().enumerate() {
        register.store_slice(&mut values[j * S::f32s::LEN..][..S::f32s::LEN]);
    }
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
