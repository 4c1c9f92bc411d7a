use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask32x16, u32x16};
use rayon::prelude::*;
use sgd_core::algebra::add_scaled;
use sgd_support::simd;

use crate::tree::{Test, Tree};

/// Rows that one task sorts.
const CHUNK: usize = 32_768;

/// Rows, grouped by their leaf and rising within it, so that memory is read in order.
#[derive(Default)]
pub(crate) struct Partition {
    rows: Vec<u32>,
    leaves: Vec<Range<usize>>,
    rights: Vec<u32>,
}

impl Partition {
    /// Puts `rows` in one leaf.
    pub(crate) fn reset(&mut self, rows: &[u32]) {
        rows.clone_into(&mut self.rows);
        self.rights.resize(rows.len(), 0);
        self.leaves.clear();
        self.leaves.push(0..rows.len());
    }

    pub(crate) fn rows(&self, leaf: usize) -> &[u32] {
        &self.rows[self.leaves[leaf].clone()]
    }

    /// Moves the rows of `leaf` that go right into a new leaf.
    pub(crate) fn split(&mut self, leaf: usize, column: &[u8], test: Test) {
        let Range { start, end } = self.leaves[leaf];
        if start == end {
            return self.leaves.push(start..end);
        }
        let rows = &mut self.rows[start..end];
        let rights = &mut self.rights[start..end];
        let set = test.left_bins();
        let goes_right: [[bool; 32]; 8] =
            set.map(|word| std::array::from_fn(|bit| word >> bit & 1 == 0));
        let goes_right = goes_right.as_flattened().first_chunk().expect("one for each bin");
        let sort = |(rows, rights): (&mut [u32], &mut [u32])| dispatch!(simd::level(), simd => sort(simd, (column, goes_right), rows, rights));
        let counts: Vec<(usize, usize)> =
            rows.par_chunks_mut(CHUNK).zip(rights.par_chunks_mut(CHUNK)).map(sort).collect();

        let mut filled = 0;
        for (chunk, &(kept, _)) in counts.iter().enumerate() {
            rows.copy_within(chunk * CHUNK..chunk * CHUNK + kept, filled);
            filled += kept;
        }
        self.leaves[leaf].end = start + filled;
        self.leaves.push(start + filled..end);
        for (rights, &(_, moved)) in rights.chunks(CHUNK).zip(&counts) {
            rows[filled..filled + moved].copy_from_slice(&rights[..moved]);
            filled += moved;
        }
    }

    /// Adds its leaf's values to the scores of each row from `first` on that `scores` covers.
    pub(crate) fn add_values(&self, tree: &Tree, first: usize, scores: &mut [f64], pitch: usize) {
        let end = first + scores.len().div_ceil(pitch);
        for (leaf, values) in tree.values.chunks(tree.width()).enumerate() {
            let rows = self.rows(leaf);
            let [from, to] =
                [first, end].map(|limit| rows.partition_point(|&row| (row as usize) < limit));
            let places = rows[from..to].iter().map(|&row| (row as usize - first) * pitch);
            match values {
                [value] => places.for_each(|place| scores[place] += value),
                _ => places.for_each(|place| add_scaled(&mut scores[place..], 1.0, values)),
            }
        }
    }
}

/// Moves the `rows` that go left to their front, and the others to `rights`. Returns how many of each.
/// Writing to both sides leaves no branch to mispredict.
#[inline(always)]
fn sort<S: Simd>(
    simd: S,
    (column, goes_right): (&[u8], &[bool; 256]),
    rows: &mut [u32],
    rights: &mut [u32],
) -> (usize, usize) {
    const LANES: usize = 16;
    let side = |row: u32| usize::from(goes_right[usize::from(column[row as usize])]);
    let whole = rows.len() - rows.len() % LANES;
    let mut moved = 0;
    for place in (0..whole).step_by(LANES) {
        let line = &rows[place..place + LANES];
        let sides = line.iter().rev().fold(0, |sides, &row| 2 * sides + side(row));
        let line = u32x16::from_slice(simd, line);
        let mask = mask32x16::from_bitmask(simd, sides as u64);
        line.compress(!mask).store_slice(&mut rows[place - moved..][..LANES]);
        line.compress(mask).store_slice(&mut rights[moved..][..LANES]);
        moved += sides.count_ones() as usize;
    }
    for place in whole..rows.len() {
        let row = rows[place];
        rows[place - moved] = row;
        rights[moved] = row;
        moved += side(row);
    }
    (rows.len() - moved, moved)
}
