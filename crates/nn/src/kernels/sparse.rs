//! A matrix that knows where its zeros are. Four fifths of an MNIST image are zeros, and a zero adds
//! nothing to a sum, so skipping them gives the bits of the dense product.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use sgd_learn::Features;

use super::rows::{Alter, copy_rows};
use super::tiles::{for_each_tile, widest};
use super::transpose::transpose;
use super::vector::{Block, LANES, floats, floats_mut};

/// The columns that one mask covers. A tile of so many rows of the other factor stays near in the cache.
const WORD: usize = u64::BITS as usize;

#[derive(Default)]
pub(crate) struct SparseMatrix {
    rows: usize,
    columns: usize,
    /// With its zeros, and a word of them after the last row.
    values: Vec<Block>,
    /// For each row, a bit for each column that is not zero.
    masks: Vec<u64>,
}

impl SparseMatrix {
    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// Its values, and the blocks in a row of them.
    pub(crate) fn dense(&self) -> (&[Block], usize) {
        (&self.values, self.pitch())
    }

    fn pitch(&self) -> usize {
        self.columns.div_ceil(LANES)
    }

    /// Becomes these `rows` of `x`, each changed by any `alter`.
    #[simd]
    #[inline(never)]
    pub(crate) fn read<S: Simd>(
        &mut self,
        simd: S,
        x: &Features,
        rows: &[usize],
        alter: &mut Alter,
    ) {
        self.reshape((rows.len(), x.columns()));
        let pitch = self.pitch();
        copy_rows(simd, x, rows, alter, (&mut self.values, pitch));
        self.mark(simd);
    }

    /// Becomes the transpose of `other`.
    #[simd]
    #[inline(never)]
    pub(crate) fn transpose<S: Simd>(&mut self, simd: S, other: &Self) {
        self.reshape((other.columns, other.rows));
        let from = (floats(&other.values), other.pitch() * LANES);
        let pitch = self.pitch() * LANES;
        transpose(simd, (other.rows, other.columns), from, (floats_mut(&mut self.values), pitch));
        self.mark(simd);
    }

    fn reshape(&mut self, shape: (usize, usize)) {
        if (self.rows, self.columns) != shape {
            (self.rows, self.columns) = shape;
            self.values.clear();
            self.values.resize(self.rows * self.pitch() + WORD / LANES, Block::default());
            self.masks.resize(self.rows * self.columns.div_ceil(WORD), 0);
        }
    }

    #[inline(always)]
    fn mark<S: Simd>(&mut self, simd: S) {
        let pitch = self.pitch();
        let masks = self.masks.chunks_exact_mut(self.columns.div_ceil(WORD));
        for (row, masks) in self.values.chunks_exact(pitch).zip(masks) {
            for (blocks, mask) in row.chunks(WORD / LANES).zip(masks) {
                *mask = 0;
                for block in blocks.iter().rev() {
                    *mask = *mask << LANES | (!block.load(simd).simd_eq(0.0)).to_bitmask();
                }
            }
        }
    }

    /// `sums` += these `rows` × the first `columns` of `other`. Both come with their pitch. Lanes
    /// never mix here, so the vectors are of the machine's own width.
    #[simd]
    #[inline(never)]
    pub(crate) fn add_product<S: Simd>(
        &self,
        simd: S,
        rows: Range<usize>,
        (other, other_pitch): (&[Block], usize),
        columns: usize,
        (sums, pitch): (&mut [Block], usize),
    ) {
        let lanes = S::f32s::LEN;
        let words = self.columns.div_ceil(WORD);
        for word in 0..words {
            let other = floats(&other[word * WORD * other_pitch..]);
            let values = &floats(&self.values)[word * WORD..];
            for_each_tile!(columns.div_ceil(lanes), widest::<S>(16, 13), |first, width, WIDTH| {
                let other = (&other[first * lanes..], other_pitch * LANES);
                for (place, row) in rows.clone().enumerate() {
                    let mask = self.masks[row * words + word];
                    if mask != 0 {
                        let values = values[row * self.pitch() * LANES..]
                            .first_chunk()
                            .expect("room for a word");
                        let sums = &mut floats_mut(sums)[place * pitch * LANES + first * lanes..];
                        add_rows::<S, WIDTH>(simd, mask, values, other, &mut sums[..width * lanes]);
                    }
                }
            });
        }
    }
}

/// `sums` += Σ value × `other`'s row, over the `values` that the `mask` marks.
#[inline(always)]
fn add_rows<S: Simd, const WIDTH: usize>(
    simd: S,
    mut mask: u64,
    values: &[f32; WORD],
    (other, pitch): (&[f32], usize),
    sums: &mut [f32],
) {
    let lanes = S::f32s::LEN;
    // That it is no larger spares a check for overflow at each row.
    let pitch = pitch as u32 as usize;
    let mut registers = [S::f32s::splat(simd, 0.0); WIDTH];
    for (register, sums) in registers.iter_mut().zip(sums.chunks_exact(lanes)) {
        *register = S::f32s::from_slice(simd, sums);
    }
    while mask != 0 {
        let column = mask.trailing_zeros() as usize;
        let row = &other[column * pitch..column * pitch + sums.len()];
        for (register, factors) in registers.iter_mut().zip(row.chunks_exact(lanes)) {
            *register =
                S::f32s::from_slice(simd, factors).mul_add_precise(values[column], *register);
        }
        mask &= mask - 1;
    }
    for (register, sums) in registers.iter().zip(sums.chunks_exact_mut(lanes)) {
        register.store_slice(sums);
    }
}
