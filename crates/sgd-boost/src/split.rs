//! The best split of a leaf, from its histogram.

use fearless_simd::{Level, dispatch};

use crate::bins::{Binning, MISSING};
use crate::histogram::{Bins, Histogram};
use crate::sums::{Sums, Units};
use crate::tree::Test;

/// Newton's step is not trusted on less curvature than this.
const LEAST_BEND: f64 = 1e-3;
/// Up to this many categories, each is tried against all the others.
const FEW_CATEGORIES: usize = 4;
const MOST_CHOSEN_CATEGORIES: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub feature: usize,
    pub test: Test,
    /// Twice the fall in the loss's quadratic model, in units of [`Units::slope`] squared.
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
}

impl Search<'_> {
    /// The score of a split of `total`, from its left side's G and H; 0 if a side's H is too small.
    /// It has no branch, so that it vectorises.
    #[inline(always)]
    fn scorer(&self, total: Sums, l2: f64) -> impl Fn((f64, f64)) -> f64 + use<> {
        let (g_total, h_total) = self.units.totals(total);
        move |(g_left, h_left)| {
            let (g_right, h_right) = (g_total - g_left, h_total - h_left);
            let score = (g_left * g_left * (h_right + l2) + g_right * g_right * (h_left + l2))
                / ((h_left + l2) * (h_right + l2));
            let allowed = (h_left >= LEAST_BEND) & (h_right >= LEAST_BEND);
            f64::from_bits(score.to_bits() & u64::from(allowed).wrapping_neg())
        }
    }

    /// The first split with the largest gain, if any gains.
    pub(crate) fn best(&self, histogram: &Histogram, total: Sums) -> Option<Candidate> {
        let (g, h) = self.units.totals(total);
        let unsplit = g * g / (h + self.l2);
        // A gain below this is rounding.
        let mut best =
            Best { search: self, total, score: unsplit * (1.0 + 1e-12) + 1e-18, found: None };
        let mut room = Room {
            lefts: [Sums::default(); 256],
            slopes: [0.0; 256],
            bends: [0.0; 256],
            scores: [0; 256],
        };
        dispatch!(Level::new(), _ => for (place, &feature) in self.features.iter().enumerate() {
            let (bins, binning) = (histogram.feature(place), &self.binnings[feature]);
            if binning.categorical {
                best.try_categories(feature, bins);
            } else {
                best.try_thresholds(feature, bins, binning.len(), &mut room);
            }
        });
        best.found.map(|(feature, test, left)| Candidate {
            feature,
            test,
            gain: best.score - unsplit,
            left,
        })
    }
}

/// Working space, with a place for each threshold of one feature.
struct Room {
    lefts: [Sums; 256],
    slopes: [f64; 256],
    bends: [f64; 256],
    scores: [i64; 256],
}

struct Best<'a> {
    search: &'a Search<'a>,
    total: Sums,
    /// G²/(H + l2), summed over the two sides.
    score: f64,
    found: Option<(usize, Test, Sums)>,
}

impl Best<'_> {
    /// The rows on the smaller side of a split.
    #[inline(always)]
    fn smaller_side(&self, left: Sums) -> usize {
        self.search.units.count(left).min(self.search.units.count(self.total - left))
    }

    #[inline(always)]
    fn consider(&mut self, feature: usize, left: Sums, l2: f64, test: impl FnOnce() -> Test) {
        let score = self.search.scorer(self.total, l2)(self.search.units.totals(left));
        if score > self.score && self.smaller_side(left) >= self.search.least_leaf {
            (self.score, self.found) = (score, Some((feature, test(), left)));
        }
    }

    #[inline(always)]
    fn try_thresholds(
        &mut self,
        feature: usize,
        bins: &Bins,
        count: usize,
        Room { lefts, slopes, bends, scores }: &mut Room,
    ) {
        let (Search { units, l2, least_leaf, .. }, missing) =
            (*self.search, bins[usize::from(MISSING)]);
        let any_missing = units.count(missing) > 0;
        for missing_left in [false, true].into_iter().take(1 + usize::from(any_missing)) {
            let mut sum = if missing_left { missing } else { Sums::default() };
            for (left, &bin) in lefts.iter_mut().zip(&bins[..count]) {
                sum += bin;
                *left = sum;
            }
            // Only a run of thresholds leaves enough rows on both sides.
            let (all, rows) = (&lefts[..count], units.count(self.total));
            let first = all.partition_point(|&left| units.count(left) < least_leaf);
            let end = all.partition_point(|&left| units.count(left) + least_leaf <= rows);
            let lefts = &all[first..end.max(first)];
            // One loop would be a chain too long for the core to overlap its turns.
            for ((g, h), &left) in slopes.iter_mut().zip(bends.iter_mut()).zip(lefts) {
                (*g, *h) = units.totals(left);
            }
            // Scores are not negative, so their bits are in order, and these loops vectorise.
            let (score, scores) = (self.search.scorer(self.total, l2), &mut scores[..lefts.len()]);
            for (bits, (&g, &h)) in scores.iter_mut().zip(slopes.iter().zip(bends.iter())) {
                *bits = score((g, h)).to_bits() as i64;
            }
            let highest = scores.iter().fold(0, |highest, &bits| bits.max(highest));
            if f64::from_bits(highest as u64) > self.score {
                let bin = scores.iter().position(|&score| score == highest).unwrap_or(0);
                // With nothing to learn from, missing values follow the majority.
                let missing_left = if any_missing {
                    missing_left
                } else {
                    2 * units.count(lefts[bin]) >= units.count(self.total)
                };
                self.consider(feature, lefts[bin], l2, || Test::AtMost {
                    bin: (first + bin) as u8,
                    missing_left,
                });
            }
        }
    }

    /// Fisher's method: in order of their mean gradient, the best set is a run from one end. That
    /// order is itself fitted to the rows, so rare categories are left out and the rest smoothed.
    fn try_categories(&mut self, feature: usize, bins: &Bins) {
        let Search { units, l2, least_leaf, .. } = *self.search;
        let count = |bin: u8| units.count(bins[usize::from(bin)]);
        let mut present: Vec<u8> = (0..=MISSING).filter(|&bin| count(bin) > 0).collect();
        if present.len() <= FEW_CATEGORIES {
            return present.iter().for_each(|&bin| {
                self.consider(feature, bins[usize::from(bin)], l2, || Test::among(&[bin]))
            });
        }
        let smoothing = least_leaf / 2;
        present.retain(|&bin| count(bin) >= smoothing);
        let mean = |bin: u8| {
            let (g, h) = units.totals(bins[usize::from(bin)]);
            g / (h + smoothing as f64)
        };
        present.sort_by(|&a, &b| mean(a).total_cmp(&mean(b)));
        for _ in 0..2 {
            let mut left = Sums::default();
            for (place, &bin) in present
                .iter()
                .enumerate()
                .take(present.len().div_ceil(2).min(MOST_CHOSEN_CATEGORIES))
            {
                left += bins[usize::from(bin)];
                if self.smaller_side(left) >= least_leaf * (least_leaf / 4).clamp(1, 5) {
                    self.consider(feature, left, l2 + smoothing as f64, || {
                        Test::among(&present[..=place])
                    });
                }
            }
            present.reverse();
        }
    }
}
