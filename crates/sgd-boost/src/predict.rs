//! Rows go through the trees a block at a time.

use fearless_simd::dispatch;
use ndarray::Array2;
use rayon::prelude::*;
use sgd_core::{Error, Result};
use sgd_learn::{Features, History, Predict};
use sgd_support::{cancel, simd};

use crate::Model;
use crate::tree::{BLOCK, Tree};

/// Fewer rows than this are quicker one at a time.
const LEAST_BLOCK: usize = 8;

/// Some rows' bins, by columns, and their scores so far.
struct Block {
    columns: Vec<[u8; BLOCK]>,
    scores: Vec<[f64; BLOCK]>,
}

impl Predict for Model {
    fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Array2<f64>> {
        self.predict_features(x.into())
    }

    fn history(&self) -> &History {
        &self.history
    }
}

impl Model {
    /// The predictions after each round, for little more than the cost of the last.
    pub fn predict_each_round<'x>(
        &self,
        x: impl Into<Features<'x>>,
    ) -> Result<impl Iterator<Item = Array2<f64>>> {
        let x = x.into();
        let shape = self.shape_of_predictions(&x)?;
        let indices = (0..x.rows().div_ceil(BLOCK)).into_par_iter();
        let mut blocks: Vec<Block> = indices.map(|index| self.block(&x, index)).collect();
        Ok(self.trees.chunks(self.trees_in_a_round()).map(move |trees| {
            let mut predicted = Array2::zeros(shape);
            let pairs = by_block(&mut predicted).zip(&mut blocks);
            pairs.for_each(|(out, block)| self.advance(block, trees, out));
            predicted
        }))
    }

    /// The same trees, with the rows of `x` that reach each leaf as its count.
    pub fn with_row_counts<'x>(mut self, x: impl Into<Features<'x>>) -> Result<Self> {
        let x = x.into();
        self.shape_of_predictions(&x)?;
        self.trees.iter_mut().for_each(|tree| tree.rows = vec![0; tree.values.len()]);
        for index in 0..x.rows().div_ceil(BLOCK) {
            let columns = self.columns(&x, index);
            let rows = BLOCK.min(x.rows() - index * BLOCK);
            for tree in &mut self.trees {
                let leaves = tree.leaves_of(&columns, rows).into_iter().take(rows);
                leaves.for_each(|leaf| tree.rows[usize::from(leaf)] += 1);
            }
        }
        Ok(self)
    }

    fn shape_of_predictions(&self, x: &Features) -> Result<(usize, usize)> {
        Error::require_size("features", self.features(), x.columns())?;
        Ok((x.rows(), self.loss.outputs(self.start.len())))
    }

    /// The bins of the block of rows with this `index`.
    pub(crate) fn columns(&self, x: &Features, index: usize) -> Vec<[u8; BLOCK]> {
        cancel::check();
        let mut columns = vec![[0; BLOCK]; self.binnings.len()];
        let mut values = vec![0.0; x.columns()];
        for (place, row) in (index * BLOCK..x.rows()).take(BLOCK).enumerate() {
            x.copy_row(row, &mut values);
            self.used.iter().for_each(|&column| columns[column][place] = self.bin(column, &values));
        }
        columns
    }

    fn block(&self, x: &Features, index: usize) -> Block {
        let scores = self.start.iter().map(|&start| [start; BLOCK]).collect();
        Block { columns: self.columns(x, index), scores }
    }

    /// Adds whole rounds of `trees` to a block's scores, and writes its predictions.
    fn advance(&self, block: &mut Block, trees: &[Tree], out: &mut [f64]) {
        let rows = out.chunks_exact_mut(self.loss.outputs(self.start.len()));
        dispatch!(simd::level(), _ => for (index, tree) in trees.iter().enumerate() {
            let scores = block.scores[index % self.start.len()].iter_mut();
            let leaves = tree.leaves_of(&block.columns, rows.len());
            scores.zip(leaves).for_each(|(score, leaf)| *score += tree.values[usize::from(leaf)]);
        });
        for (place, row) in rows.enumerate() {
            row.iter_mut().zip(&block.scores).for_each(|(out, scores)| *out = scores[place]);
            self.loss.link().invert(row);
        }
    }

    fn predict_row(&self, x: &Features, row: usize, out: &mut [f64]) {
        let mut values = vec![0.0; x.columns()];
        x.copy_row(row, &mut values);
        let mut bins = vec![0; self.binnings.len()];
        self.used.iter().for_each(|&column| bins[column] = self.bin(column, &values));
        out[..self.start.len()].copy_from_slice(&self.start);
        for trees in self.trees.chunks(self.start.len()) {
            out.iter_mut().zip(trees).for_each(|(score, tree)| *score += tree.value(&bins));
        }
        self.loss.link().invert(out);
    }

    /// Not generic, so that it is compiled once and not in every caller.
    fn predict_features(&self, x: Features) -> Result<Array2<f64>> {
        let mut predicted = Array2::zeros(self.shape_of_predictions(&x)?);
        if x.rows() < LEAST_BLOCK {
            for (row, out) in predicted.rows_mut().into_iter().enumerate() {
                self.predict_row(&x, row, out.into_slice().expect(CONTIGUOUS));
            }
        } else {
            by_block(&mut predicted).enumerate().for_each(|(index, out)| {
                self.advance(&mut self.block(&x, index), &self.trees, out)
            });
        }
        Ok(predicted)
    }
}

const CONTIGUOUS: &str = "a new array is contiguous";

fn by_block(predicted: &mut Array2<f64>) -> rayon::slice::ChunksMut<'_, f64> {
    let size = BLOCK * predicted.ncols();
    predicted.as_slice_mut().expect(CONTIGUOUS).par_chunks_mut(size)
}
