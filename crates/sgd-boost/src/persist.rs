//! A model as tensors.

use ndarray::{Array1, Array2, ArrayView1};
use sgd_core::{Error, Result};
use sgd_learn::{Loss, Parts, Persist, Targets};

use crate::bins::{Binning, MISSING};
use crate::settings::MOST_LEAVES;
use crate::tree::{Split, Test, Tree};
use crate::{Model, Statistic};

/// The leaf, the feature, the kind of test, and eight words for it.
const SPLIT_WORDS: usize = 11;

fn words(split: &Split) -> [u32; SPLIT_WORDS] {
    let mut words = [0; SPLIT_WORDS];
    words[0] = split.leaf.into();
    words[1] = split.feature as u32;
    match split.test {
        Test::AtMost { bin, missing_left } => {
            words[2] = missing_left.into();
            words[3] = bin.into();
        }
        Test::Among(set) => {
            words[2] = 2;
            words[3..].copy_from_slice(&set);
        }
    }
    words
}

fn split(words: ArrayView1<u32>, gain: f64) -> Option<Split> {
    let [leaf, feature, kind, set @ ..]: [u32; SPLIT_WORDS] = words.to_vec().try_into().ok()?;
    let test = match kind {
        0 | 1 if set[0] < MISSING.into() => {
            Test::AtMost { bin: set[0] as u8, missing_left: kind == 1 }
        }
        2 => Test::Among(set),
        _ => return None,
    };
    Some(Split { leaf: leaf.try_into().ok()?, feature: feature as usize, test, gain })
}

fn out_of_range() -> Error {
    Error::Damaged("a tree or a feature's bins are out of range".into())
}

/// The next `count` items, if there are that many.
fn take<T>(items: &mut impl Iterator<Item = T>, count: usize) -> Option<Vec<T>> {
    let taken: Vec<T> = items.take(count).collect();
    (taken.len() == count).then_some(taken)
}

fn restore_binnings(parts: &Parts, features: &Array2<u32>) -> Result<Vec<Binning>> {
    let mut all_marks = parts.tensor::<Array1<f64>>("marks")?.into_iter();
    let binning = |feature: ArrayView1<u32>| {
        let marks = take(&mut all_marks, feature[1] as usize)?;
        let binning = Binning { categorical: feature[0] == 1, marks };
        (binning.len() <= MISSING.into() && binning.marks.is_sorted()).then_some(binning)
    };
    features.rows().into_iter().map(binning).collect::<Option<_>>().ok_or_else(out_of_range)
}

fn restore_trees(parts: &Parts, features: usize, width: usize) -> Result<Vec<Tree>> {
    let sizes: Array1<u32> = parts.tensor("tree_sizes")?;
    let words: Array2<u32> = parts.tensor("splits")?;
    let gains: Array1<f64> = parts.tensor("gains")?;
    let mut all_splits =
        words.outer_iter().zip(gains).map_while(|(words, gain)| split(words, gain));
    let mut all_values = parts.tensor::<Array1<f64>>("leaves")?.into_iter();
    let counts = parts.tensors.contains_key("leaf_rows").then(|| parts.tensor("leaf_rows"));
    let mut all_rows = counts.transpose()?.map(Array1::<u32>::into_iter);
    let in_range = |(index, split): (usize, &Split)| {
        usize::from(split.leaf) <= index && split.feature < features
    };
    let tree = |&size: &u32| {
        let splits = take(&mut all_splits, size as usize)?;
        let leaves = splits.len() + 1;
        let values = take(&mut all_values, leaves * width)?;
        let rows = all_rows.as_mut().map_or(Some(Vec::new()), |all| take(all, leaves))?;
        let is_valid = leaves <= MOST_LEAVES && splits.iter().enumerate().all(in_range);
        is_valid.then(|| Tree::new(splits, values, rows))
    };
    sizes.iter().map(tree).collect::<Option<_>>().ok_or_else(out_of_range)
}

fn store_statistics(statistics: &[Statistic], parts: &mut Parts) {
    let sizes = statistics.iter().map(|one| [one.feature as u32, one.values.len() as u32]);
    let pairs = statistics.iter().flat_map(|one| one.categories.iter().zip(&one.values));
    parts.set_tensor("statistics", Array2::from(Vec::from_iter(sizes)));
    parts
        .set_tensor("statistic_values", Array2::from(Vec::from_iter(pairs.map(|(&a, &b)| [a, b]))));
}

fn restore_statistics(parts: &Parts, columns: usize) -> Result<Vec<Statistic>> {
    if !parts.tensors.contains_key("statistics") {
        return Ok(Vec::new());
    }
    let sizes: Array2<u32> = parts.tensor("statistics")?;
    let pairs: Array2<f64> = parts.tensor("statistic_values")?;
    Parts::require(sizes.ncols() == 2 && pairs.ncols() == 2, "the statistics")?;
    let mut all_pairs = pairs.outer_iter().map(|pair| (pair[0], pair[1]));
    let statistic = |size: ArrayView1<u32>| {
        let feature = size[0] as usize;
        let (categories, values) = take(&mut all_pairs, size[1] as usize)?.into_iter().unzip();
        (feature + sizes.nrows() < columns).then_some(Statistic { feature, categories, values })
    };
    sizes.outer_iter().map(statistic).collect::<Option<_>>().ok_or_else(out_of_range)
}

impl Persist for Model {
    fn store(&self, parts: &mut Parts) {
        let feature = |binning: &Binning| [binning.categorical.into(), binning.marks.len() as u32];
        let features: Vec<[u32; 2]> = self.binnings.iter().map(feature).collect();
        let marks = self.binnings.iter().flat_map(|binning| binning.marks.clone());
        let sizes = self.trees.iter().map(|tree| tree.splits.len() as u32);
        let leaves = self.trees.iter().flat_map(|tree| tree.values.clone());
        parts.set_field("loss", self.loss);
        self.history.store(parts);
        parts.set_tensor("start", Array1::from(self.start.clone()));
        parts.set_tensor("features", Array2::from(features));
        parts.set_tensor("marks", Array1::from_iter(marks));
        parts.set_tensor("tree_sizes", Array1::from_iter(sizes));
        parts.set_tensor("splits", Array2::from(Vec::from_iter(self.splits().map(words))));
        parts.set_tensor("gains", Array1::from_iter(self.splits().map(|split| split.gain)));
        parts.set_tensor("leaves", Array1::from_iter(leaves));
        if self.leaf_width() > 1 {
            parts.set_field("shared_trees", true);
        }
        if self.members > 1 {
            parts.set_field("members", self.members);
        }
        if !self.statistics.is_empty() {
            store_statistics(&self.statistics, parts);
        }
        if self.has_row_counts() {
            let rows = self.trees.iter().flat_map(|tree| tree.rows.clone());
            parts.set_tensor("leaf_rows", Array1::from_iter(rows));
        }
    }

    fn restore(parts: &Parts) -> Result<Self> {
        let loss: Loss = parts.field("loss")?;
        let start = parts.tensor::<Array1<f64>>("start")?.to_vec();
        let features: Array2<u32> = parts.tensor("features")?;
        let scores = start.len();
        let scores_fit =
            (1..=Targets::MOST_CLASSES).contains(&scores) && loss.scores(scores) == scores;
        Parts::require(features.ncols() == 2 && scores_fit, "the features or scores")?;
        let binnings = restore_binnings(parts, &features)?;
        let width =
            if parts.field::<Option<bool>>("shared_trees")? == Some(true) { scores } else { 1 };
        let trees = restore_trees(parts, binnings.len(), width)?;
        let statistics = restore_statistics(parts, binnings.len())?;
        let members = parts.field::<Option<u8>>("members")?.map_or(1, usize::from);
        let are_whole_rounds = trees.len().is_multiple_of(members * scores / width);
        Parts::require(members > 0 && are_whole_rounds, "the trees")?;
        Ok(Self::new(binnings, statistics, loss, start, trees, members, Persist::restore(parts)?))
    }
}
