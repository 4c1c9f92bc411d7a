//! One tree for all the classes, with a value for each in every leaf.
//!
//! A split gains the sum of what it would gain in each class's own tree. A row's derivatives are then
//! added as whole vectors, and its way down is found once, so many classes cost little more than a few.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use sgd_core::Seed;
use sgd_support::{cancel, simd};

use crate::bins::{Binned, MISSING};
use crate::grower::{Limits, Workspace};
use crate::scores::Scores;
use crate::split::{LEAST_HESSIAN, Search};
use crate::tree::{Split, Test, Tree};
use crate::weights::Weights;

const LANES: usize = 16;

/// The g, and the h, of sixteen classes. Singles fit twice as many in a vector.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Classes([[f32; LANES]; 2]);

impl Classes {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> [f32x16<S>; 2] {
        [f32x16::load_array_ref(simd, &self.0[0]), f32x16::load_array_ref(simd, &self.0[1])]
    }
}

pub(crate) struct SharedGrower<'a> {
    data: &'a Binned,
    search: Search<'a>,
    weights: &'a Weights,
    /// Each row's, `pitch` apart.
    derivatives: &'a [Classes],
    pitch: usize,
}

/// A leaf that would gain from a split.
struct Splittable {
    depth: usize,
    split: Split,
}

struct Best {
    gain: f64,
    found: Option<(usize, Test)>,
}

/// The sums of some rows.
#[derive(Clone)]
struct Side {
    rows: usize,
    sums: Vec<Classes>,
}

/// One feature's bins, gathered between the thresholds that are tried.
struct Buckets {
    feature: usize,
    /// Each bucket's last bin. The missing values have one more bucket.
    ends: Vec<u8>,
    of_bin: [u8; 256],
    rows: Vec<usize>,
    sums: Vec<Classes>,
}

impl<'a> SharedGrower<'a> {
    /// For the derivatives of `h`, which it writes into some `room`.
    pub(crate) fn new(
        data: &'a Binned,
        search: Search<'a>,
        h: &'a Scores,
        room: &'a mut Vec<Classes>,
    ) -> Self {
        let pitch = h.width().div_ceil(LANES);
        room.resize(h.rows() * pitch, Classes::default());
        dispatch!(simd::level(), _ => for &row in &h.split.train {
            let blocks = room[row * pitch..].iter_mut().zip(h.gradients_of(row).chunks(LANES));
            let weight = h.weights.of(row);
            for (Classes([gradients, hessians]), all) in blocks {
                for ((gradient, hessian), &g) in gradients.iter_mut().zip(hessians).zip(all) {
                    *gradient = (weight * g) as f32;
                    *hessian = (weight * h.hessian(row, g)) as f32;
                }
            }
        });
        Self { data, search, weights: h.weights, derivatives: room, pitch }
    }

    /// Grows best first, from one leaf that holds the rows in `workspace`.
    pub(crate) fn grow(&self, limits: Limits, workspace: &mut Workspace, classes: usize) -> Tree {
        let mut splits = Vec::new();
        let mut splittable = Vec::from_iter(self.offer(workspace.fitted.rows(0), 0, 0, 0));
        while let Some(Splittable { depth, split }) = take_best(&mut splittable) {
            let leaf = usize::from(split.leaf);
            workspace.split(leaf, &self.data.by_columns[split.feature], split.test);
            splits.push(split);
            if splits.len() + 1 == limits.leaves {
                break;
            }
            for (side, child) in [leaf, splits.len()].into_iter().enumerate() {
                let node = 2 * splits.len() - 1 + side;
                if Some(depth + 1) != limits.depth {
                    splittable.extend(self.offer(
                        workspace.fitted.rows(child),
                        child,
                        depth + 1,
                        node,
                    ));
                }
            }
        }
        let leaves = || (0..=splits.len()).map(|leaf| workspace.fitted.rows(leaf));
        let values = leaves().flat_map(|rows| self.newton_steps(rows, classes)).collect();
        let rows = leaves().map(|rows| self.copies(rows) as u32).collect();
        Tree::new(splits, values, rows)
    }

    fn copies(&self, rows: &[u32]) -> usize {
        rows.iter().map(|&row| self.weights.copies(row as usize)).sum()
    }

    #[inline(always)]
    fn derivatives_of(&self, row: u32) -> &[Classes] {
        &self.derivatives[row as usize * self.pitch..][..self.pitch]
    }

    /// −Σg/(Σh + l2) for each class.
    fn newton_steps(&self, rows: &[u32], classes: usize) -> Vec<f64> {
        let mut sums = vec![[[0.0; LANES]; 2]; self.pitch];
        // Singles keep their digits over so few rows.
        for rows in rows.chunks(64) {
            let mut part = vec![Classes::default(); self.pitch];
            dispatch!(simd::level(), simd => for &row in rows {
                add(simd, &mut part, self.derivatives_of(row));
            });
            let terms = part.iter().flat_map(|classes| classes.0.as_flattened());
            let sums = sums.as_flattened_mut().as_flattened_mut();
            sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += f64::from(term));
        }
        let pairs = sums.into_iter().flat_map(|[g, h]| g.into_iter().zip(h)).take(classes);
        pairs.map(|(g, h)| -g / (h + self.search.l2).max(LEAST_HESSIAN)).collect()
    }

    /// The first split of a `leaf` with the largest gain, if any gains.
    fn offer(&self, rows: &[u32], leaf: usize, depth: usize, node: usize) -> Option<Splittable> {
        cancel::check();
        if self.copies(rows) < 2 * self.search.least_leaf {
            return None;
        }
        let seed = self.search.seed.nth(node as u64);
        let buckets = |&feature: &usize| self.buckets(feature, rows, seed.nth(feature as u64));
        let mut all = Vec::from_iter(self.search.features.iter().map(buckets));
        let mut best = Best { gain: self.search.least_gain, found: None };
        dispatch!(simd::level(), simd => {
            self.fill(simd, &mut all, rows);
            for buckets in &all {
                self.try_splits(simd, buckets, &mut best);
            }
        });
        let (feature, test) = best.found?;
        Some(Splittable {
            depth,
            split: Split { leaf: leaf as u16, feature, test, gain: best.gain },
        })
    }

    /// Any drawn thresholds are the bins of rows that are evenly spaced from a random first.
    fn buckets(&self, feature: usize, rows: &[u32], seed: Seed) -> Buckets {
        let binning = &self.data.binnings[feature];
        let mut ends = match self.search.thresholds.filter(|_| !binning.categorical) {
            None => Vec::from_iter((0..binning.len()).map(|bin| bin as u8)),
            Some(drawn) => {
                let stride = rows.len().div_ceil(drawn);
                let chosen = rows[(seed.value() % stride as u64) as usize..].iter().step_by(stride);
                let bins = chosen.map(|&row| self.data.by_columns[feature][row as usize]);
                bins.filter(|&bin| bin != MISSING).chain([binning.len() as u8 - 1]).collect()
            }
        };
        ends.sort_unstable();
        ends.dedup();
        let mut of_bin = [ends.len() as u8; 256];
        let mut start = 0;
        for (bucket, &end) in ends.iter().enumerate() {
            of_bin[start..=usize::from(end)].fill(bucket as u8);
            start = usize::from(end) + 1;
        }
        let count = ends.len() + 1;
        let sums = vec![Classes::default(); count * self.pitch];
        Buckets { feature, ends, of_bin, rows: vec![0; count], sums }
    }

    /// Row by row, so that no addition waits for the one before.
    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, all: &mut [Buckets], rows: &[u32]) {
        for &row in rows {
            let bins = self.data.by_rows.row(row as usize);
            let copies = self.weights.copies(row as usize);
            let derivatives = self.derivatives_of(row);
            for buckets in &mut *all {
                let bucket = usize::from(buckets.of_bin[usize::from(bins[buckets.feature])]);
                buckets.rows[bucket] += copies;
                add(simd, &mut buckets.sums[bucket * self.pitch..], derivatives);
            }
        }
    }

    #[inline(always)]
    fn try_splits<S: Simd>(&self, simd: S, buckets: &Buckets, best: &mut Best) {
        let Buckets { feature, ref ends, .. } = *buckets;
        let missing = ends.len();
        let mut left = Side { rows: 0, sums: vec![Classes::default(); self.pitch] };
        let mut total = left.clone();
        for bucket in 0..=missing {
            total.add(simd, buckets, bucket);
        }
        if self.data.binnings[feature].categorical {
            for (bucket, &bin) in ends.iter().chain([&MISSING]).enumerate() {
                left.clear();
                left.add(simd, buckets, bucket);
                self.consider(simd, [&left, &total], (feature, Test::among(&[bin])), best);
            }
            return;
        }
        let any_missing = buckets.rows[missing] > 0;
        for missing_left in [false, true].into_iter().take(1 + usize::from(any_missing)) {
            left.clear();
            if missing_left {
                left.add(simd, buckets, missing);
            }
            for (bucket, &bin) in ends.iter().enumerate() {
                left.add(simd, buckets, bucket);
                // With nothing to learn from, missing values follow the majority.
                let follows = !any_missing && 2 * left.rows >= total.rows;
                let test = Test::AtMost { bin, missing_left: missing_left || follows };
                self.consider(simd, [&left, &total], (feature, test), best);
            }
        }
    }

    /// A split gains, over the classes, the sum of G²/(H + l2) on its two sides, less that of the whole.
    #[inline(always)]
    fn consider<S: Simd>(
        &self,
        simd: S,
        [left, total]: [&Side; 2],
        split: (usize, Test),
        best: &mut Best,
    ) {
        if left.rows.min(total.rows - left.rows) < self.search.least_leaf {
            return;
        }
        let l2 = self.search.l2 as f32;
        let mut gains = f32x16::splat(simd, 0.0);
        for (left, total) in left.sums.iter().zip(&total.sums) {
            let ([g_left, h_left], [g, h]) = (left.load(simd), total.load(simd));
            let right = quality(g - g_left, h - h_left + l2);
            gains += quality(g_left, h_left + l2) + right - quality(g, h + l2);
        }
        let gain = gains.to_array().iter().sum::<f32>().into();
        if gain > best.gain {
            *best = Best { gain, found: Some(split) };
        }
    }
}

#[inline(always)]
fn quality<S: Simd>(g: f32x16<S>, h: f32x16<S>) -> f32x16<S> {
    g * g / h.max(LEAST_HESSIAN as f32)
}

impl Side {
    #[inline(always)]
    fn clear(&mut self) {
        self.rows = 0;
        self.sums.fill(Classes::default());
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, buckets: &Buckets, bucket: usize) {
        self.rows += buckets.rows[bucket];
        let pitch = self.sums.len();
        add(simd, &mut self.sums, &buckets.sums[bucket * pitch..]);
    }
}

#[inline(always)]
fn add<S: Simd>(simd: S, sums: &mut [Classes], terms: &[Classes]) {
    for (sums, terms) in sums.iter_mut().zip(terms) {
        let ([g, h], [more_g, more_h]) = (sums.load(simd), terms.load(simd));
        (g + more_g).store_array(&mut sums.0[0]);
        (h + more_h).store_array(&mut sums.0[1]);
    }
}

/// Of equal gains, the first leaf's wins.
fn take_best(all: &mut Vec<Splittable>) -> Option<Splittable> {
    let order = |a: &Split, b: &Split| a.gain.total_cmp(&b.gain).then(b.leaf.cmp(&a.leaf));
    let best = (0..all.len()).max_by(|&a, &b| order(&all[a].split, &all[b].split))?;
    Some(all.swap_remove(best))
}
