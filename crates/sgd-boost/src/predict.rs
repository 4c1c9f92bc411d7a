//! Rows go through the trees a block at a time.

use fearless_simd::dispatch;
use ndarray::Array2;
use rayon::prelude::*;
use sgd_core::algebra::add_scaled;
use sgd_core::{Error, Result};
use sgd_learn::{Features, History, Predict};
use sgd_support::{cancel, simd};

use crate::Model;
use crate::bins::TILE;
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
        self.trees.iter_mut().for_each(|tree| tree.rows = vec![0; tree.splits.len() + 1]);
        for index in 0..x.rows().div_ceil(BLOCK) {
            let columns = self.columns(&x, index);
            let rows = BLOCK.min(x.rows() - index * BLOCK);
            for tree in &mut self.trees {
                let leaves = dispatch!(simd::level(), simd => tree.leaves_of(simd, &columns, rows));
                leaves[..rows].iter().for_each(|&leaf| tree.rows[usize::from(leaf)] += 1);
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
        let rows = index * BLOCK..x.rows().min((index + 1) * BLOCK);
        let mut tile = vec![vec![0.0; x.columns()]; TILE];
        for first in rows.clone().step_by(TILE) {
            tile.iter_mut().zip(first..rows.end).for_each(|(values, row)| x.copy_row(row, values));
            for &column in &self.used {
                let values = std::array::from_fn(|place| self.value(column, &tile[place]));
                let bins = self.binnings[column].bins(values);
                columns[column][first - rows.start..][..TILE].copy_from_slice(&bins);
            }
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
        let width = self.leaf_width();
        dispatch!(simd::level(), simd => for (index, tree) in trees.iter().enumerate() {
            let leaves = tree.leaves_of(simd, &block.columns, rows.len());
            for place in 0..width {
                let scores = block.scores[(index * width + place) % self.start.len()].iter_mut();
                let scores = scores.take(rows.len());
                let value = |leaf: u16| tree.values[usize::from(leaf) * width + place];
                scores.zip(&leaves).for_each(|(score, &leaf)| *score += value(leaf));
            }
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
        let width = self.leaf_width();
        for trees in self.trees.chunks(self.start.len() / width) {
            for (scores, tree) in out.chunks_mut(width).zip(trees) {
                add_scaled(scores, 1.0, tree.values_for(&bins, width));
            }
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
