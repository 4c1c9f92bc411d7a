//! The best split of a leaf, from its histogram.

use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::dispatch;
use sgd_core::Seed;
use sgd_support::simd;

use crate::bins::{Binning, MISSING};
use crate::histogram::{Bins, Histogram};
use crate::monotone::{Direction, direction};
use crate::sums::{Sums, Units};
use crate::tree::Test;

/// Newton's step is not trusted where Σh is less than this.
pub(crate) const LEAST_HESSIAN: f64 = 1e-3;
/// Qualities within this factor differ only by the gradients' rounding, so the first of them wins.
const TIE: f64 = 1.0 + 1e-8;
const MOST_CHOSEN_CATEGORIES: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct BestSplit {
    pub feature: usize,
    pub test: Test,
    /// Twice the fall in the loss's quadratic model, in units of [`Units::gradient`] squared.
    pub gain: f64,
    pub left: Sums,
}

#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub binnings: &'a [Binning],
    pub features: &'a [usize],
    pub units: Units,
    pub l2: f64,
    pub least_leaf: usize,
    /// In the loss's own units.
    pub least_gain: f64,
    /// How many of a feature's thresholds are drawn, if not all are tried.
    pub thresholds: Option<usize>,
    /// Up to this many categories, each is tried against all the others.
    pub few_categories: usize,
    pub monotone: &'a [(usize, Direction)],
    pub seed: Seed,
}

impl Search<'_> {
    /// The quality of a split of `total`, from its left side's G and H; 0 if a side's H is too small.
    /// It has no branch, so that it vectorises.
    #[inline(always)]
    fn quality_of(&self, total: Sums, l2: f64) -> impl Fn((f64, f64)) -> f64 + use<> {
        let (g_total, h_total) = self.units.totals(total);
        move |(g_left, h_left)| {
            let g_right = g_total - g_left;
            let h_right = h_total - h_left;
            let quality = (g_left * g_left * (h_right + l2) + g_right * g_right * (h_left + l2))
                / ((h_left + l2) * (h_right + l2));
            let allowed = (h_left >= LEAST_HESSIAN) & (h_right >= LEAST_HESSIAN);
            f64::from_bits(quality.to_bits() & u64::from(allowed).wrapping_neg())
        }
    }

    /// The first split with the largest gain, if any gains.
    pub(crate) fn best(
        &self,
        histogram: &Histogram,
        total: Sums,
        node: usize,
    ) -> Option<BestSplit> {
        let (g, h) = self.units.totals(total);
        let unsplit = g * g / (h + self.l2);
        // A gain below this is rounding.
        let rounding = unsplit * (1.0 + 1e-12) + 1e-18;
        let quality =
            rounding.max(unsplit + self.least_gain / self.units.gradient / self.units.gradient);
        let seed = self.seed.nth(node as u64);
        let mut best = Best { search: self, total, quality, seed, found: None };
        let mut scratch = Scratch::zeroed();
        dispatch!(simd::level(), _ => for (place, &feature) in self.features.iter().enumerate() {
            let bins = histogram.feature(place);
            let binning = &self.binnings[feature];
            if binning.categorical {
                best.try_categories(feature, bins, binning.len());
            } else {
                best.try_thresholds(feature, bins, binning.len(), &mut scratch);
            }
        });
        let (feature, test, left) = best.found?;
        Some(BestSplit { feature, test, gain: best.quality - unsplit, left })
    }
}

/// Working space, with a place for each threshold of one feature.
#[derive(Zeroable)]
struct Scratch {
    lefts: [Sums; 256],
    gradients: [f64; 256],
    hessians: [f64; 256],
    qualities: [i64; 256],
}

impl Scratch {
    /// Sums the `bins` from the left, after `sum`.
    #[inline(always)]
    fn accumulate(&mut self, mut sum: Sums, bins: &[Sums]) -> &[Sums] {
        for (left, &bin) in self.lefts.iter_mut().zip(bins) {
            sum += bin;
            *left = sum;
        }
        &self.lefts[..bins.len()]
    }

    /// The quality of the split of `total` at each of the `thresholds`, as bits. Qualities are not
    /// negative, so their bits are in order, and the search for the highest vectorises.
    #[inline(always)]
    fn rate(&mut self, search: &Search, total: Sums, thresholds: Range<usize>) -> &[i64] {
        let Self { lefts, gradients, hessians, qualities } = self;
        let Search { units, l2, .. } = *search;
        let lefts = &lefts[thresholds];
        // One loop would be a chain too long for the core to overlap its turns.
        for ((g, h), &left) in gradients.iter_mut().zip(hessians.iter_mut()).zip(lefts) {
            (*g, *h) = units.totals(left);
        }
        let quality = search.quality_of(total, l2);
        let qualities = &mut qualities[..lefts.len()];
        for (bits, (&g, &h)) in qualities.iter_mut().zip(gradients.iter().zip(hessians.iter())) {
            *bits = quality((g, h)).to_bits() as i64;
        }
        qualities
    }
}

struct Best<'a> {
    search: &'a Search<'a>,
    total: Sums,
    /// G²/(H + l2), summed over the two sides.
    quality: f64,
    seed: Seed,
    found: Option<(usize, Test, Sums)>,
}

impl Best<'_> {
    /// The rows on the smaller side of a split.
    #[inline(always)]
    fn smaller_side(&self, left: Sums) -> usize {
        self.search.units.count(left).min(self.search.units.count(self.total - left))
    }

    fn goes_the_right_way(&self, feature: usize, left: Sums, l2: f64) -> bool {
        direction(self.search.monotone, feature).is_none_or(|direction| {
            let sides = [left, self.total - left].map(|side| self.search.units.totals(side));
            let [left, right] = sides.map(|(g, h)| -g / (h + l2));
            direction.allows(left, right)
        })
    }

    #[inline(always)]
    fn consider(&mut self, feature: usize, left: Sums, l2: f64, test: impl FnOnce() -> Test) {
        let quality = self.search.quality_of(self.total, l2)(self.search.units.totals(left));
        let to_beat = if self.found.is_some() { TIE * self.quality } else { self.quality };
        let is_large = || self.smaller_side(left) >= self.search.least_leaf;
        if quality > to_beat && is_large() && self.goes_the_right_way(feature, left, l2) {
            self.quality = quality;
            self.found = Some((feature, test(), left));
        }
    }

    #[inline(always)]
    fn try_thresholds(&mut self, feature: usize, bins: &Bins, count: usize, scratch: &mut Scratch) {
        let Search { units, l2, least_leaf, .. } = *self.search;
        let rows = units.count(self.total);
        let missing = bins[usize::from(MISSING)];
        let any_missing = units.count(missing) > 0;
        for missing_left in [false, true].into_iter().take(1 + usize::from(any_missing)) {
            let start = if missing_left { missing } else { Sums::default() };
            let lefts = scratch.accumulate(start, &bins[..count]);
            // Only a run of thresholds leaves enough rows on both sides.
            let first = lefts.partition_point(|&left| units.count(left) < least_leaf);
            let end = lefts.partition_point(|&left| units.count(left) + least_leaf <= rows);
            let consider = |best: &mut Self, bin: usize, left: Sums| {
                // With nothing to learn from, missing values follow the majority.
                let missing_left =
                    if any_missing { missing_left } else { 2 * units.count(left) >= rows };
                best.consider(feature, left, l2, || Test::AtMost { bin: bin as u8, missing_left });
            };
            // The best threshold may go the wrong way, so a constrained feature's are judged one by one.
            let of_constrained = direction(self.search.monotone, feature).map(|_| count);
            if let Some(drawn) = self.search.thresholds.or(of_constrained) {
                let stride = end.saturating_sub(first).div_ceil(drawn).max(1);
                let phase = (self.seed.nth(feature as u64).value() % stride as u64) as usize;
                (first + phase..end)
                    .step_by(stride)
                    .for_each(|bin| consider(self, bin, lefts[bin]));
                continue;
            }
            let qualities = scratch.rate(self.search, self.total, first..end.max(first));
            let highest = qualities.iter().fold(0, |highest, &bits| bits.max(highest));
            if f64::from_bits(highest as u64) > self.quality {
                let tied = (f64::from_bits(highest as u64) / TIE).max(self.quality.next_up());
                let ties = |&bits: &i64| bits >= tied.to_bits() as i64;
                let bin = first + qualities.iter().position(ties).unwrap_or(0);
                consider(self, bin, scratch.lefts[bin]);
            }
        }
    }

    /// Fisher's method: in order of their mean gradient, the best set is a run from one end. That
    /// order is itself fitted to the rows, so rare categories are left out and the rest smoothed.
    fn try_categories(&mut self, feature: usize, bins: &Bins, levels: usize) {
        let Search { units, l2, least_leaf, .. } = *self.search;
        let count = |bin: u8| units.count(bins[usize::from(bin)]);
        let all = (0..levels as u8).chain([MISSING]);
        let mut present: Vec<u8> = all.filter(|&bin| count(bin) > 0).collect();
        if present.len() <= self.search.few_categories {
            for bin in present {
                self.consider(feature, bins[usize::from(bin)], l2, || Test::among(&[bin]));
            }
            return;
        }
        let smoothing = least_leaf / 2;
        present.retain(|&bin| count(bin) >= smoothing);
        let mean = |bin: u8| {
            let (g, h) = units.totals(bins[usize::from(bin)]);
            g / (h + smoothing as f64)
        };
        present.sort_by(|&a, &b| mean(a).total_cmp(&mean(b)));
        let most_chosen = present.len().div_ceil(2).min(MOST_CHOSEN_CATEGORIES);
        for _end in 0..2 {
            let mut left = Sums::default();
            for last in 0..most_chosen {
                left += bins[usize::from(present[last])];
                if self.smaller_side(left) >= least_leaf * (least_leaf / 4).clamp(1, 5) {
                    let test = || Test::among(&present[..=last]);
                    self.consider(feature, left, l2 + smoothing as f64, test);
                }
            }
            present.reverse();
        }
    }
}
