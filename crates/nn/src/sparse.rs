//! Products with a vector whose zeros are skipped. Four fifths of an MNIST image are zeros, and a
//! zero adds nothing to a sum or an update, so the result is that of the dense product.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use sgd_core::Features;

use crate::lanes::{Block, LANES, Vector};

/// A non-zero element of a vector.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    pub index: u32,
    pub value: f32,
}

static PIXEL_VALUES: [f32; 256] = {
    let mut values = [0.0; 256];
    let mut byte = 0;
    while byte < 256 {
        values[byte] = byte as f32 / 255.0;
        byte += 1;
    }
    values
};

/// Room for the non-zero features of one example.
pub(crate) struct SparseRow {
    entries: Vec<Entry>,
    count: usize,
    dense: Vec<f32>,
}

impl SparseRow {
    pub(crate) fn new(columns: usize) -> Self {
        Self { entries: vec![Entry::default(); columns], count: 0, dense: vec![0.0; columns] }
    }

    #[inline(always)]
    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries[..self.count]
    }

    #[inline(always)]
    pub(crate) fn read<S: Simd>(&mut self, simd: S, features: &Features, row: usize) {
        self.count = match pixel_row(features, row) {
            Some(pixels) => non_zero_pixels(simd, pixels, &mut self.entries),
            None => {
                features.copy_row(row, &mut self.dense);
                non_zero(self.dense.iter().copied(), 0, &mut self.entries)
            }
        };
    }
}

#[inline(always)]
fn pixel_row<'a>(features: &Features<'a>, row: usize) -> Option<&'a [u8]> {
    match *features {
        Features::Pixels(pixels) => pixels.index_axis_move(ndarray::Axis(0), row).to_slice(),
        _ => None,
    }
}

/// Starts fetching an example that will be needed soon; shuffled rows always miss the cache.
#[inline(always)]
pub(crate) fn prefetch(features: &Features, row: usize) {
    for line in pixel_row(features, row).unwrap_or_default().chunks(64) {
        prefetch_index::prefetch_index(line, 0);
    }
}

#[inline(always)]
fn non_zero(values: impl Iterator<Item = f32>, first: usize, entries: &mut [Entry]) -> usize {
    let mut count = 0;
    for (index, value) in values.enumerate() {
        entries[count] = Entry { index: (first + index) as u32, value };
        count += usize::from(value != 0.0);
    }
    count
}

#[inline(always)]
fn non_zero_pixels<S: Simd>(simd: S, pixels: &[u8], entries: &mut [Entry]) -> usize {
    let (lines, rest) = pixels.as_chunks::<64>();
    let mut count = 0;
    for (number, line) in lines.iter().enumerate() {
        let mut lit = u8x64::load_array_ref(simd, line).simd_ne(0).to_bitmask();
        let found = lit.count_ones() as usize;
        for entry in &mut entries[count..count + found] {
            let place = lit.trailing_zeros() as usize % 64;
            *entry = Entry {
                index: (64 * number + place) as u32,
                value: PIXEL_VALUES[usize::from(line[place])],
            };
            lit &= lit - 1;
        }
        count += found;
    }
    let rest_values = rest.iter().map(|&byte| PIXEL_VALUES[usize::from(byte)]);
    count + non_zero(rest_values, 64 * lines.len(), &mut entries[count..])
}

/// Seven blocks of sums fill 14 of AVX2's 16 registers, and 28 of NEON's 32.
const WIDEST_TILE: usize = 7;

/// Cuts a row of `$stride` blocks into nearly equal tiles that fit the registers, and runs `$body`
/// on each with its first block as `$first` and its width as the constant `$width`.
macro_rules! for_each_tile {
    ($stride:expr, |$first:ident, $width:ident| $body:expr) => {{
        let mut $first = 0;
        for tiles_left in (1..=$stride.div_ceil(WIDEST_TILE)).rev() {
            let width = ($stride - $first).div_ceil(tiles_left);
            for_each_tile!(@widths width, $width, $body, 1 2 3 4 5 6 7);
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

/// `sums` += Σ value × `matrix`'s row `index`, for a matrix as wide as `sums`.
#[inline(always)]
pub(crate) fn add_rows<S: Simd>(
    simd: S,
    entries: impl Iterator<Item = Entry> + Clone,
    matrix: &[Block],
    sums: &mut [Block],
) {
    let stride = sums.len();
    for_each_tile!(stride, |first, WIDTH| {
        let tile = &mut sums[first..][..WIDTH];
        let mut registers = load_tile::<S, WIDTH>(simd, tile);
        for Entry { index, value } in entries.clone() {
            let start = index as usize * stride + first;
            let (row, value) = (&matrix[start..start + WIDTH], Vector::splat(simd, value));
            for j in 0..WIDTH {
                registers[j] = row[j].load(simd).mul_add_precise(value, registers[j]);
            }
        }
        for j in 0..WIDTH {
            tile[j].store(registers[j]);
        }
    });
}

/// `matrix`'s row `index` += value × `change`, for a matrix as wide as `change`.
#[inline(always)]
pub(crate) fn update_rows<S: Simd>(
    simd: S,
    entries: &[Entry],
    matrix: &mut [Block],
    change: &[Block],
) {
    let stride = change.len();
    for_each_tile!(stride, |first, WIDTH| {
        let registers = load_tile::<S, WIDTH>(simd, &change[first..][..WIDTH]);
        for &Entry { index, value } in entries {
            let start = index as usize * stride + first;
            let (row, value) = (&mut matrix[start..start + WIDTH], Vector::splat(simd, value));
            for j in 0..WIDTH {
                let updated = registers[j].mul_add_precise(value, row[j].load(simd));
                row[j].store(updated);
            }
        }
    });
}

#[inline(always)]
fn load_tile<S: Simd, const WIDTH: usize>(simd: S, blocks: &[Block]) -> [Vector<S>; WIDTH] {
    let mut registers = [Vector::load_array(simd, [0.0; LANES]); WIDTH];
    for j in 0..WIDTH {
        registers[j] = blocks[j].load(simd);
    }
    registers
}
