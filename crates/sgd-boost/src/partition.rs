use std::ops::Range;

use rayon::prelude::*;

use crate::tree::Test;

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
        let goes_right = goes_right.as_flattened();
        let sort = |(rows, rights): (&mut [u32], &mut [u32])| {
            // Writing to both sides leaves no branch to mispredict.
            let mut moved = 0;
            for place in 0..rows.len() {
                let row = rows[place];
                rows[place - moved] = row;
                rights[moved] = row;
                moved += usize::from(goes_right[usize::from(column[row as usize])]);
            }
            (rows.len() - moved, moved)
        };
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

    /// Adds its leaf's value to the score of each row from `first` on that `scores` covers.
    pub(crate) fn add_values(
        &self,
        values: &[f64],
        first: usize,
        scores: &mut [f64],
        pitch: usize,
    ) {
        let end = first + scores.len().div_ceil(pitch);
        for (leaf, value) in values.iter().enumerate() {
            let rows = self.rows(leaf);
            let [from, to] =
                [first, end].map(|limit| rows.partition_point(|&row| (row as usize) < limit));
            rows[from..to].iter().for_each(|&row| scores[(row as usize - first) * pitch] += value);
        }
    }
}
