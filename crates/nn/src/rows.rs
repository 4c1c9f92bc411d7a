//! Products of a matrix with a vector given as (index, value) entries.
//!
//! Lanes never mix here, so these kernels can use the machine's own vector width.

use fearless_simd::prelude::*;

/// With an input and a weight beside them, this many sums fit AVX2's 16 registers.
const WIDEST_TILE: usize = 13;

/// Cuts `$vectors` vectors into nearly equal tiles that fit the registers, and runs `$body` on each
/// with its first vector as `$first` and its width as the constant `$width`.
macro_rules! for_each_tile {
    ($vectors:expr, |$first:ident, $width:ident| $body:expr) => {{
        let mut $first = 0;
        for tiles_left in (1..=$vectors.div_ceil(WIDEST_TILE)).rev() {
            let width = ($vectors - $first).div_ceil(tiles_left);
            for_each_tile!(@widths width, $width, $body, 1 2 3 4 5 6 7 8 9 10 11 12 13);
            $first += width;
        }
    }};
    (@widths $value:ident, $width:ident, $body:expr, $($n:literal)*) => {
        match $value {
            $($n => {
                const $width: usize = $n;
                $body
            })*
            _ => unreachable!("no tile is wider than WIDEST_TILE"),
        }
    };
}

/// `sums` += Σ value × `matrix`'s row `index`, over the first `columns` columns of a matrix as wide
/// as `sums`.
#[inline(always)]
pub(crate) fn add_rows<S: Simd>(
    simd: S,
    entries: impl Iterator<Item = (usize, f32)> + Clone,
    matrix: &[f32],
    columns: usize,
    sums: &mut [f32],
) {
    let (stride, lanes) = (sums.len(), S::f32s::LEN);
    for_each_tile!(columns.div_ceil(lanes), |first, WIDTH| {
        let tile = &mut sums[first * lanes..][..WIDTH * lanes];
        let mut registers = load_tile::<S, WIDTH>(simd, tile);
        for (index, value) in entries.clone() {
            let start = index * stride + first * lanes;
            let row = load_tile::<S, WIDTH>(simd, &matrix[start..start + WIDTH * lanes]);
            for j in 0..WIDTH {
                registers[j] = row[j].mul_add_precise(value, registers[j]);
            }
        }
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
    let (stride, lanes) = (change.len(), S::f32s::LEN);
    for_each_tile!(columns.div_ceil(lanes), |first, WIDTH| {
        let registers = load_tile::<S, WIDTH>(simd, &change[first * lanes..][..WIDTH * lanes]);
        for (index, value) in entries.clone() {
            let start = index * stride + first * lanes;
            let row = &mut matrix[start..start + WIDTH * lanes];
            for (j, change) in registers.iter().enumerate() {
                let weights = &mut row[j * lanes..][..lanes];
                change
                    .mul_add_precise(value, S::f32s::from_slice(simd, weights))
                    .store_slice(weights);
            }
        }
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
