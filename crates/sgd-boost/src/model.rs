use fearless_simd::{Level, dispatch};
use ndarray::{Array1, Array2};
use rayon::prelude::*;
use sgd_core::{Error, Features, History, Loss, Predict, Result};

use crate::bins::Binning;
use crate::tree::{BLOCK, Tree};

/// A constant plus a sum of trees. NaN in its features means missing.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) binnings: Vec<Binning>,
    pub(crate) loss: Loss,
    /// The constant for each score.
    pub(crate) start: Vec<f64>,
    /// Round by round, a tree for each score.
    pub(crate) trees: Vec<Tree>,
    pub(crate) history: History,
}

/// Some rows' bins, by columns, and their scores so far.
struct Block {
    columns: Vec<[u8; BLOCK]>,
    scores: Vec<[f64; BLOCK]>,
}

impl Model {
    /// The rounds that were kept.
    pub fn rounds(&self) -> usize {
        self.trees.len() / self.start.len()
    }

    /// The loss that was minimised.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// Each feature's share of the gain of all the splits; all zero if there are none.
    pub fn importances(&self) -> Array1<f64> {
        let mut gains = Array1::zeros(self.binnings.len());
        self.trees
            .iter()
            .flat_map(|tree| &tree.splits)
            .for_each(|split| gains[split.feature] += split.gain);
        let total = f64::max(gains.sum(), f64::MIN_POSITIVE);
        gains / total
    }

    /// The predictions after each round, for little more than the cost of the last.
    pub fn predict_each_round<'x>(
        &self,
        x: impl Into<Features<'x>>,
    ) -> Result<impl Iterator<Item = Array2<f64>>> {
        let x = x.into();
        let (used, rows) = (self.used_features(&x)?, x.rows());
        let mut blocks: Vec<Block> = (0..rows.div_ceil(BLOCK))
            .into_par_iter()
            .map(|index| self.block(&x, &used, index))
            .collect();
        Ok(self.trees.chunks(self.start.len()).map(move |trees| {
            self.predictions(rows, |out| {
                out.par_chunks_mut(BLOCK * self.outputs())
                    .zip(&mut blocks)
                    .for_each(|(out, block)| self.advance(block, trees, out))
            })
        }))
    }

    fn outputs(&self) -> usize {
        self.start.len() + usize::from(self.loss == Loss::Logistic)
    }

    fn used_features(&self, x: &Features) -> Result<Vec<usize>> {
        Error::require_size("features", self.binnings.len(), x.columns())?;
        let mut used = vec![false; x.columns()];
        self.trees
            .iter()
            .flat_map(|tree| &tree.splits)
            .for_each(|split| used[split.feature] = true);
        Ok((0..x.columns()).filter(|&feature| used[feature]).collect())
    }

    fn block(&self, x: &Features, used: &[usize], index: usize) -> Block {
        let (mut columns, mut values) = (vec![[0; BLOCK]; x.columns()], vec![0.0; x.columns()]);
        for (place, row) in (index * BLOCK..x.rows()).take(BLOCK).enumerate() {
            x.copy_row(row, &mut values);
            used.iter().for_each(|&feature| {
                columns[feature][place] = self.binnings[feature].bin(values[feature])
            });
        }
        Block { columns, scores: self.start.iter().map(|&start| [start; BLOCK]).collect() }
    }

    /// Adds whole rounds of `trees` to a block's scores, and writes its predictions.
    fn advance(&self, block: &mut Block, trees: &[Tree], out: &mut [f64]) {
        dispatch!(Level::new(), _ => for (index, tree) in trees.iter().enumerate() {
            tree.add_to(&block.columns, &mut block.scores[index % self.start.len()]);
        });
        for (place, row) in out.chunks_exact_mut(self.outputs()).enumerate() {
            row.iter_mut().zip(&block.scores).for_each(|(out, scores)| *out = scores[place]);
            self.loss.link(row);
        }
    }

    fn predictions(&self, rows: usize, fill: impl FnOnce(&mut [f64])) -> Array2<f64> {
        let mut predicted = Array2::zeros((rows, self.outputs()));
        fill(predicted.as_slice_mut().expect("a new array is contiguous"));
        predicted
    }
}

impl Predict for Model {
    fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Array2<f64>> {
        let x = x.into();
        let used = self.used_features(&x)?;
        Ok(self.predictions(x.rows(), |out| {
            out.par_chunks_mut(BLOCK * self.outputs()).enumerate().for_each(|(index, out)| {
                self.advance(&mut self.block(&x, &used, index), &self.trees, out)
            });
        }))
    }

    fn history(&self) -> &History {
        &self.history
    }
}
