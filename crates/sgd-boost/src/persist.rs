//! A model as tensors.

use ndarray::{Array1, Array2, ArrayView1};
use sgd_core::{Error, Loss, Parts, Persist, Result, Targets};

use crate::Model;
use crate::bins::{Binning, MISSING};
use crate::settings::MOST_LEAVES;
use crate::tree::{Split, Test, Tree};

/// The leaf, the feature, the kind of test, and eight words for it.
const SPLIT_WORDS: usize = 11;

fn words(split: &Split) -> [u32; SPLIT_WORDS] {
    let mut words = [0; SPLIT_WORDS];
    (words[0], words[1]) = (split.leaf.into(), split.feature as u32);
    match split.test {
        Test::AtMost { bin, missing_left } => {
            (words[2], words[3]) = (missing_left.into(), bin.into())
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

/// The next `count` items, if there are that many.
fn take<T>(items: &mut impl Iterator<Item = T>, count: usize) -> Option<Vec<T>> {
    Some(items.take(count).collect()).filter(|taken: &Vec<T>| taken.len() == count)
}

impl Persist for Model {
    fn store(&self, parts: &mut Parts) {
        let splits = || self.trees.iter().flat_map(|tree| &tree.splits);
        parts.set_field("loss", self.loss);
        self.history.store(parts);
        parts.set_tensor("start", Array1::from(self.start.clone()));
        parts.set_tensor(
            "features",
            Array2::from(Vec::from_iter(
                self.binnings
                    .iter()
                    .map(|binning| [binning.categorical.into(), binning.marks.len() as u32]),
            )),
        );
        parts.set_tensor(
            "marks",
            Array1::from_iter(self.binnings.iter().flat_map(|binning| binning.marks.clone())),
        );
        parts.set_tensor(
            "tree_sizes",
            Array1::from_iter(self.trees.iter().map(|tree| tree.splits.len() as u32)),
        );
        parts.set_tensor("splits", Array2::from(Vec::from_iter(splits().map(words))));
        parts.set_tensor("gains", Array1::from_iter(splits().map(|split| split.gain)));
        parts.set_tensor(
            "leaves",
            Array1::from_iter(self.trees.iter().flat_map(|tree| tree.values.clone())),
        );
    }

    fn restore(parts: &Parts) -> Result<Self> {
        let [start, marks, gains, values] =
            ["start", "marks", "gains", "leaves"].map(|name| parts.tensor::<Array1<f64>>(name));
        let (loss, start): (Loss, _) = (parts.field("loss")?, start?.to_vec());
        let (features, splits): (Array2<u32>, Array2<u32>) =
            (parts.tensor("features")?, parts.tensor("splits")?);
        Parts::require(
            features.ncols() == 2
                && (1..=Targets::MOST_CLASSES).contains(&start.len())
                && loss.scores(start.len()) == start.len(),
            "the features or scores",
        )?;

        let mut marks = marks?.into_iter();
        let binning = |feature: ArrayView1<u32>| {
            let binning = Binning {
                categorical: feature[0] == 1,
                marks: take(&mut marks, feature[1] as usize)?,
            };
            (binning.len() <= MISSING.into() && binning.marks.is_sorted()).then_some(binning)
        };
        let binnings: Option<Vec<Binning>> = features.rows().into_iter().map(binning).collect();

        let (mut splits, mut values) = (
            splits.rows().into_iter().zip(gains?).map_while(|(words, gain)| split(words, gain)),
            values?.into_iter(),
        );
        let tree = |&size: &u32| {
            let tree = Tree {
                splits: take(&mut splits, size as usize)?,
                values: take(&mut values, size as usize + 1)?,
            };
            let in_range = |(index, split): (usize, &Split)| {
                usize::from(split.leaf) <= index && split.feature < features.nrows()
            };
            (tree.values.len() <= MOST_LEAVES && tree.splits.iter().enumerate().all(in_range))
                .then_some(tree)
        };
        let trees: Option<Vec<Tree>> =
            parts.tensor::<Array1<u32>>("tree_sizes")?.iter().map(tree).collect();
        let (binnings, trees) = binnings
            .zip(trees)
            .ok_or_else(|| Error::Damaged("a tree or a feature's bins are out of range".into()))?;
        Parts::require(trees.len().is_multiple_of(start.len()), "the trees")?;
        Ok(Self { binnings, loss, start, trees, history: Persist::restore(parts)? })
    }
}
