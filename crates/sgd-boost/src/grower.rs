//! Grows a tree best first: always the split with the largest gain, wherever it is.

use sgd_support::cancel;

use crate::bins::MISSING;
use crate::histogram::{Histogram, Source};
use crate::partition::Partition;
use crate::split::{BestSplit, LEAST_HESSIAN, Search};
use crate::sums::Sums;
use crate::tree::{Split, Test, Tree};

/// With fewer features, moving a histogram to another core takes longer than searching it.
const LEAST_SHARED_FEATURES: usize = 64;

/// Memory that passes from one tree to the next.
#[derive(Default)]
pub(crate) struct Workspace {
    /// The rows that the tree is fitted to.
    pub fitted: Partition,
    /// The rows that only follow its splits.
    pub others: Partition,
    spare: Vec<Histogram>,
}

impl Workspace {
    /// Moves the rows of `leaf` that go right into a new leaf.
    pub(crate) fn split(&mut self, leaf: usize, column: &[u8], test: Test) {
        self.fitted.split(leaf, column, test);
        self.others.split(leaf, column, test);
    }

    fn histogram(&mut self, source: Source, leaf: usize) -> Histogram {
        cancel::check();
        let mut histogram =
            self.spare.pop().unwrap_or_else(|| Histogram::new(source.features.len()));
        histogram.fill(source, self.fitted.rows(leaf));
        histogram
    }
}

/// The most leaves, and the most splits above one.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub leaves: usize,
    pub depth: Option<usize>,
}

pub(crate) struct Grower<'a> {
    limits: Limits,
    source: Source<'a>,
    search: Search<'a>,
    workspace: &'a mut Workspace,
    /// Each leaf's sums of gradients and hessians.
    totals: Vec<Sums>,
    splittable: Vec<Splittable>,
    splits: Vec<Split>,
}

/// A leaf that would gain from a split.
struct Splittable {
    leaf: usize,
    depth: usize,
    best: BestSplit,
    histogram: Histogram,
}

impl<'a> Grower<'a> {
    /// A tree of one leaf, which holds the rows in `workspace`.
    pub(crate) fn new(
        limits: Limits,
        source: Source<'a>,
        search: Search<'a>,
        workspace: &'a mut Workspace,
    ) -> Self {
        let root = workspace.histogram(source, 0);
        let bins = root.feature(0);
        let present = &bins[..source.data.binnings[source.features[0]].len()];
        let total = present.iter().fold(bins[usize::from(MISSING)], |total, &bin| total + bin);
        let totals = vec![total];
        let splittable = Vec::new();
        let mut grower =
            Self { limits, source, search, workspace, totals, splittable, splits: vec![] };
        grower.offer(0, 0, search.best(&root, total, 0), root);
        grower
    }

    pub(crate) fn grow(mut self) -> Tree {
        while !self.splittable.is_empty() && !self.is_full() {
            self.split_next();
        }
        self.into_tree()
    }

    fn is_full(&self) -> bool {
        self.totals.len() == self.limits.leaves
    }

    /// Splits the leaf that gains most, and finds its children's best splits.
    fn split_next(&mut self) {
        let Splittable { leaf, depth, best, histogram } = self.take_best();
        let children = self.apply(leaf, best);
        let rows = children.map(|child| self.search.units.count(self.totals[child]));
        let too_deep = Some(depth + 1) == self.limits.depth;
        let too_small = rows[0].max(rows[1]) < 2 * self.search.least_leaf;
        if self.is_full() || too_deep || too_small {
            return self.workspace.spare.push(histogram);
        }
        // Only the smaller child's rows are read; its sibling is the parent less it.
        let [small, large] = if rows[0] < rows[1] { children } else { [children[1], children[0]] };
        let of_small = self.workspace.histogram(self.source, small);
        let of_large = histogram.minus(&of_small, self.source);
        let node = 2 * self.splits.len() - 1;
        let search_small = || self.search.best(&of_small, self.totals[small], node);
        let search_large = || self.search.best(&of_large, self.totals[large], node + 1);
        let (best_small, best_large) = if self.search.features.len() >= LEAST_SHARED_FEATURES {
            rayon::join(search_small, search_large)
        } else {
            (search_small(), search_large())
        };
        self.offer(small, depth + 1, best_small, of_small);
        self.offer(large, depth + 1, best_large, of_large);
    }

    /// Of equal gains, the first leaf's wins.
    fn take_best(&mut self) -> Splittable {
        let all = self.splittable.iter().enumerate();
        let best = all
            .max_by(|(_, a), (_, b)| a.best.gain.total_cmp(&b.best.gain).then(b.leaf.cmp(&a.leaf)));
        let (place, _) = best.expect("some leaf can be split");
        self.splittable.swap_remove(place)
    }

    /// Returns the left child, which keeps the number of `leaf`, and the right.
    fn apply(&mut self, leaf: usize, split: BestSplit) -> [usize; 2] {
        let BestSplit { feature, test, gain, left } = split;
        let unit = self.search.units.gradient;
        self.splits.push(Split { leaf: leaf as u16, feature, test, gain: gain * unit * unit });
        self.workspace.split(leaf, &self.source.data.by_columns[feature], test);
        self.totals.push(self.totals[leaf] - left);
        self.totals[leaf] = left;
        [leaf, self.totals.len() - 1]
    }

    fn offer(&mut self, leaf: usize, depth: usize, best: Option<BestSplit>, histogram: Histogram) {
        match best {
            Some(best) => self.splittable.push(Splittable { leaf, depth, best, histogram }),
            None => self.workspace.spare.push(histogram),
        }
    }

    /// Each leaf's value is Newton's step, −Σg/(Σh + l2).
    fn into_tree(self) -> Tree {
        let Search { units, l2, .. } = self.search;
        let newton = |&total: &Sums| {
            let (g, h) = units.totals(total);
            -g * units.gradient / (h + l2).max(LEAST_HESSIAN)
        };
        self.workspace.spare.extend(self.splittable.into_iter().map(|leaf| leaf.histogram));
        let rows = self.totals.iter().map(|&total| units.count(total) as u32).collect();
        Tree::new(self.splits, self.totals.iter().map(newton).collect(), rows)
    }
}
