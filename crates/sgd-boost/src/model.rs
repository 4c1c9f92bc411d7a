use fearless_simd::dispatch;
use ndarray::{Array1, Array2};
use rayon::prelude::*;
use sgd_core::{Error, Features, History, Loss, Predict, Result, simd};

use crate::bins::Binning;
use crate::tree::{BLOCK, Split, Tree};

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
        self.splits().for_each(|split| gains[split.feature] += split.gain);
        let total = f64::max(gains.sum(), f64::MIN_POSITIVE);
        gains / total
    }

    /// The predictions after each round, for little more than the cost of the last.
    pub fn predict_each_round<'x>(
        &self,
        x: impl Into<Features<'x>>,
    ) -> Result<impl Iterator<Item = Array2<f64>>> {
        let x = x.into();
        let shape = (x.rows(), self.outputs());
        let used = self.used_features(&x)?;
        let indices = (0..x.rows().div_ceil(BLOCK)).into_par_iter();
        let mut blocks: Vec<Block> = indices.map(|index| self.block(&x, &used, index)).collect();
        Ok(self.trees.chunks(self.start.len()).map(move |trees| {
            let mut predicted = Array2::zeros(shape);
            let pairs = by_block(&mut predicted).zip(&mut blocks);
            pairs.for_each(|(out, block)| self.advance(block, trees, out));
            predicted
        }))
    }

    /// Whether it knows how many rows each leaf was fitted to, which [`Model::contributions`] needs.
    /// The oldest model files do not say.
    pub fn has_row_counts(&self) -> bool {
        self.trees.iter().all(|tree| !tree.rows.is_empty())
    }

    /// The same trees, with the rows of `x` that reach each leaf as its count.
    pub fn with_row_counts<'x>(mut self, x: impl Into<Features<'x>>) -> Result<Self> {
        let x = x.into();
        let used = self.used_features(&x)?;
        self.trees.iter_mut().for_each(|tree| tree.rows = vec![0; tree.values.len()]);
        for index in 0..x.rows().div_ceil(BLOCK) {
            let block = self.block(&x, &used, index);
            for tree in &mut self.trees {
                let leaves =
                    tree.leaves_of(&block.columns).into_iter().take(x.rows() - index * BLOCK);
                leaves.for_each(|leaf| tree.rows[usize::from(leaf)] += 1);
            }
        }
        Ok(self)
    }

    pub(crate) fn splits(&self) -> impl Iterator<Item = &Split> {
        self.trees.iter().flat_map(|tree| &tree.splits)
    }

    fn outputs(&self) -> usize {
        self.loss.outputs(self.start.len())
    }

    fn used_features(&self, x: &Features) -> Result<Vec<usize>> {
        Error::require_size("features", self.binnings.len(), x.columns())?;
        let mut used = vec![false; x.columns()];
        self.splits().for_each(|split| used[split.feature] = true);
        Ok((0..x.columns()).filter(|&feature| used[feature]).collect())
    }

    fn block(&self, x: &Features, used: &[usize], index: usize) -> Block {
        let mut columns = vec![[0; BLOCK]; x.columns()];
        let mut values = vec![0.0; x.columns()];
        for (place, row) in (index * BLOCK..x.rows()).take(BLOCK).enumerate() {
            x.copy_row(row, &mut values);
            for &feature in used {
                columns[feature][place] = self.binnings[feature].bin(values[feature]);
            }
        }
        Block { columns, scores: self.start.iter().map(|&start| [start; BLOCK]).collect() }
    }

    /// Adds whole rounds of `trees` to a block's scores, and writes its predictions.
    fn advance(&self, block: &mut Block, trees: &[Tree], out: &mut [f64]) {
        dispatch!(simd::level(), _ => for (index, tree) in trees.iter().enumerate() {
            tree.add_to(&block.columns, &mut block.scores[index % self.start.len()]);
        });
        for (place, row) in out.chunks_exact_mut(self.outputs()).enumerate() {
            row.iter_mut().zip(&block.scores).for_each(|(out, scores)| *out = scores[place]);
            self.loss.link(row);
        }
    }

    /// Not generic, so that it is compiled once and not in every caller.
    fn predict_features(&self, x: Features) -> Result<Array2<f64>> {
        let used = self.used_features(&x)?;
        let mut predicted = Array2::zeros((x.rows(), self.outputs()));
        by_block(&mut predicted).enumerate().for_each(|(index, out)| {
            self.advance(&mut self.block(&x, &used, index), &self.trees, out)
        });
        Ok(predicted)
    }
}

fn by_block(predicted: &mut Array2<f64>) -> rayon::slice::ChunksMut<'_, f64> {
    let size = BLOCK * predicted.ncols();
    predicted.as_slice_mut().expect("a new array is contiguous").par_chunks_mut(size)
}

impl Predict for Model {
    fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Array2<f64>> {
        self.predict_features(x.into())
    }

    fn history(&self) -> &History {
        &self.history
    }
}
