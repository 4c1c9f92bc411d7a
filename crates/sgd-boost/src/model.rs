use ndarray::Array1;
use sgd_learn::{History, Loss};

use crate::Statistic;
use crate::bins::Binning;
use crate::tree::{Split, Tree};

/// A constant plus a sum of trees. NaN in its features means missing.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// For each column that the trees see: the features, and then the statistics.
    pub(crate) binnings: Vec<Binning>,
    pub(crate) statistics: Vec<Statistic>,
    /// The columns that some tree splits on.
    pub(crate) used: Vec<usize>,
    pub(crate) loss: Loss,
    /// The constant for each score.
    pub(crate) start: Vec<f64>,
    /// Round by round and member by member, a tree for each score or one for all.
    pub(crate) trees: Vec<Tree>,
    pub(crate) members: usize,
    pub(crate) history: History,
}

impl Model {
    pub(crate) fn new(
        binnings: Vec<Binning>,
        statistics: Vec<Statistic>,
        loss: Loss,
        start: Vec<f64>,
        trees: Vec<Tree>,
        members: usize,
        history: History,
    ) -> Self {
        let mut is_used = vec![false; binnings.len()];
        trees.iter().flat_map(|tree| &tree.splits).for_each(|split| is_used[split.feature] = true);
        let used = (0..binnings.len()).filter(|&column| is_used[column]).collect();
        Self { binnings, statistics, used, loss, start, trees, members, history }
    }

    /// The rounds that were kept.
    pub fn rounds(&self) -> usize {
        self.trees.len() / self.trees_in_a_round()
    }

    /// The constant that the trees are added to, for each score.
    pub fn start(&self) -> &[f64] {
        &self.start
    }

    /// The number of models that it is the mean of.
    pub fn members(&self) -> usize {
        self.members
    }

    /// The loss that was minimised.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// What the trees see beside the features, whose numbers they continue.
    pub fn statistics(&self) -> &[Statistic] {
        &self.statistics
    }

    /// Each feature's share of the gain of all the splits; all zero if there are none.
    pub fn importances(&self) -> Array1<f64> {
        let mut gains = Array1::zeros(self.features());
        self.splits().for_each(|split| gains[self.feature_of(split.feature)] += split.gain);
        let total = f64::max(gains.sum(), f64::MIN_POSITIVE);
        gains / total
    }

    /// Whether it knows how many rows each leaf was fitted to, which [`Model::contributions`] needs.
    /// The oldest model files do not say.
    pub fn has_row_counts(&self) -> bool {
        self.trees.iter().all(|tree| !tree.rows.is_empty())
    }

    pub(crate) fn trees_in_a_round(&self) -> usize {
        self.members * self.start.len() / self.leaf_width()
    }

    /// The values in a leaf: one, or one for each score.
    pub(crate) fn leaf_width(&self) -> usize {
        self.trees.first().map_or(1, Tree::width)
    }

    pub(crate) fn features(&self) -> usize {
        self.binnings.len() - self.statistics.len()
    }

    /// The feature that a column is, or is a statistic of.
    pub(crate) fn feature_of(&self, column: usize) -> usize {
        column.checked_sub(self.features()).map_or(column, |place| self.statistics[place].feature)
    }

    /// A column's value for a row of `features`.
    #[inline(always)]
    pub(crate) fn value(&self, column: usize, features: &[f64]) -> f64 {
        features.get(column).copied().unwrap_or_else(|| {
            let statistic = &self.statistics[column - features.len()];
            statistic.of(features[statistic.feature])
        })
    }

    /// The same as its bin.
    #[inline(always)]
    pub(crate) fn bin(&self, column: usize, features: &[f64]) -> u8 {
        self.binnings[column].bin(self.value(column, features))
    }

    pub(crate) fn splits(&self) -> impl Iterator<Item = &Split> {
        self.trees.iter().flat_map(|tree| &tree.splits)
    }
}
