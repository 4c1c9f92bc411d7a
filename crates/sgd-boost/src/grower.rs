//! Grows a tree best first: always the split with the largest gain, wherever it is.

use crate::Settings;
use crate::bins::Binned;
use crate::histogram::{Histogram, Source};
use crate::partition::Partition;
use crate::split::{Candidate, Search};
use crate::sums::Sums;
use crate::tree::{Split, Tree};

/// With fewer features, moving a histogram to another core takes longer than searching it.
const LEAST_SHARED_FEATURES: usize = 64;

pub(crate) struct Grower<'a> {
    data: &'a Binned,
    settings: &'a Settings,
    /// The rows that the tree is fitted to.
    pub fitted: Partition,
    /// The rows that only follow its splits.
    pub others: Partition,
    spare: Vec<Histogram>,
}

struct Leaf {
    total: Sums,
    depth: usize,
    /// Its best split, and the histogram that its children will share.
    open: Option<(Candidate, Histogram)>,
}

impl<'a> Grower<'a> {
    pub(crate) fn new(data: &'a Binned, settings: &'a Settings) -> Self {
        Self {
            data,
            settings,
            fitted: Partition::default(),
            others: Partition::default(),
            spare: Vec::new(),
        }
    }

    /// A tree for the `slopes` of the `fitted` rows, whose leaves are Newton's steps.
    pub(crate) fn grow(
        &mut self,
        search: &Search,
        slopes: &[i32],
        (fitted, others): (&[u32], &[u32]),
    ) -> Tree {
        self.fitted.reset(fitted);
        self.others.reset(others);
        let is_subset = search.features.len() < self.data.binnings.len();
        let subset = is_subset.then(|| self.data.by_rows.select(search.features));
        let columns = Vec::from_iter(
            search.features.iter().map(|&feature| &self.data.by_columns[feature][..]),
        );
        let source = Source {
            columns: &columns,
            data: subset.as_ref().unwrap_or(&self.data.by_rows),
            slopes,
            units: search.units,
        };
        let root = self.histogram(0, source);
        let total = root.feature(0).iter().fold(Sums::default(), |total, &bin| total + bin);
        let mut leaves = vec![self.leaf(total, 0, search.best(&root, total), root)];
        let mut splits = Vec::new();

        while leaves.len() < self.settings.leaves {
            let gains = leaves
                .iter()
                .enumerate()
                .filter_map(|(index, leaf)| Some((index, leaf.open.as_ref()?.0.gain)));
            let Some((index, _)) = gains.rev().max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            let (Candidate { feature, test, gain, left }, mut larger) =
                leaves[index].open.take().expect("it has a gain");
            let (totals, depth) = ([left, leaves[index].total - left], leaves[index].depth + 1);
            splits.push(Split {
                leaf: index as u16,
                feature,
                test,
                gain: gain * search.units.slope * search.units.slope,
            });
            self.fitted.split(index, &self.data.by_columns[feature], test);
            self.others.split(index, &self.data.by_columns[feature], test);

            let counts = totals.map(|total| search.units.count(total));
            let last =
                leaves.len() + 1 == self.settings.leaves || Some(depth) == self.settings.depth;
            let [left, right] = if last || counts[0].max(counts[1]) < 2 * search.least_leaf {
                self.spare.push(larger);
                totals.map(|total| Leaf { total, depth, open: None })
            } else {
                // Only the smaller child's rows are read; its sibling is the parent less it.
                let left_is_smaller = counts[0] < counts[1];
                let smaller =
                    self.histogram(if left_is_smaller { index } else { leaves.len() }, source);
                larger.subtract(&smaller);
                let (left, right) =
                    if left_is_smaller { (smaller, larger) } else { (larger, smaller) };
                let (on_left, on_right) =
                    (|| search.best(&left, totals[0]), || search.best(&right, totals[1]));
                let best = if search.features.len() >= LEAST_SHARED_FEATURES {
                    rayon::join(on_left, on_right)
                } else {
                    (on_left(), on_right())
                };
                [
                    self.leaf(totals[0], depth, best.0, left),
                    self.leaf(totals[1], depth, best.1, right),
                ]
            };
            leaves[index] = left;
            leaves.push(right);
        }
        let newton = |leaf: &Leaf| {
            let (g, h) = search.units.totals(leaf.total);
            -g * search.units.slope / (h + search.l2).max(1e-3)
        };
        let values = leaves.iter().map(newton).collect();
        self.spare.extend(leaves.into_iter().filter_map(|leaf| Some(leaf.open?.1)));
        Tree { splits, values }
    }

    fn histogram(&mut self, leaf: usize, source: Source) -> Histogram {
        let mut histogram =
            self.spare.pop().unwrap_or_else(|| Histogram::new(source.data.features));
        histogram.fill(source, self.fitted.rows(leaf));
        histogram
    }

    fn leaf(
        &mut self,
        total: Sums,
        depth: usize,
        best: Option<Candidate>,
        histogram: Histogram,
    ) -> Leaf {
        let Some(best) = best else {
            self.spare.push(histogram);
            return Leaf { total, depth, open: None };
        };
        Leaf { total, depth, open: Some((best, histogram)) }
    }
}
