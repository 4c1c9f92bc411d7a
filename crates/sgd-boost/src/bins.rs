//! Features as bytes.

use std::collections::BTreeSet;
use std::hint::select_unpredictable;
use std::mem::take;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use sgd_core::Seed;
use sgd_learn::Features;
use sgd_support::cancel;

use crate::Settings;
use crate::tree::{Test, Tree};
use crate::weights::Weights;

/// The bin of NaN.
pub(crate) const MISSING: u8 = 255;
/// Bins in a machine word.
pub(crate) const GROUP: usize = 8;
/// Rows that are binned together.
pub(crate) const TILE: usize = 16;
/// The bins are chosen from at most this many rows.
const SAMPLE: usize = 200_000;
/// A category of fewer training rows counts as missing, or the model would give those rows away.
pub(crate) const LEAST_CATEGORY_ROWS: usize = 3;

/// How one feature's values become bins.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Binning {
    pub categorical: bool,
    /// In rising order: each bin's largest value but the last bin's, or each bin's category.
    pub marks: Vec<f64>,
}

impl Binning {
    /// From some values, each with the number of rows that it counts as.
    fn learn(cells: impl Iterator<Item = (f64, usize)>, categorical: bool, bins: usize) -> Self {
        let present = cells.filter(|(value, _)| !value.is_nan());
        let mut cells = Vec::from_iter(present.map(|(value, copies)| (key(value), copies)));
        cells.sort_unstable_by_key(|&(key, _)| key);
        let runs = cells.chunk_by(|a, b| a.0 == b.0);
        let runs = runs.filter(|run| !categorical || run.len() >= LEAST_CATEGORY_ROWS);
        let counts =
            runs.map(|run| (value(run[0].0), run.iter().map(|cell| cell.1).sum())).collect();
        let marks = if categorical { commonest(counts, bins) } else { edges(&counts, bins) };
        Self { categorical, marks }
    }

    /// The number of bins, apart from the missing one.
    pub(crate) fn len(&self) -> usize {
        self.marks.len() + usize::from(!self.categorical)
    }

    #[inline(always)]
    pub(crate) fn bin(&self, value: f64) -> u8 {
        self.bin_at(self.marks.partition_point(|&mark| mark < value), value)
    }

    /// The same for several values. Their searches step together, so the core can overlap them.
    pub(crate) fn bins(&self, values: [f64; TILE]) -> [u8; TILE] {
        let mut below = [0; TILE];
        let mut step = self.marks.len().checked_ilog2().map_or(0, |power| 1 << power);
        while step > 0 {
            for (below, &value) in below.iter_mut().zip(&values) {
                let next = (*below + step).min(self.marks.len());
                *below = select_unpredictable(self.marks[next - 1] < value, next, *below);
            }
            step /= 2;
        }
        std::array::from_fn(|place| self.bin_at(below[place], values[place]))
    }

    /// From the number of marks `below` a value.
    #[inline(always)]
    fn bin_at(&self, below: usize, value: f64) -> u8 {
        let known =
            if self.categorical { self.marks.get(below) == Some(&value) } else { !value.is_nan() };
        if known { below as u8 } else { MISSING }
    }
}

/// A whole number in the order of the floats, since those sort more quickly. Adding zero turns −0 into 0.
fn key(value: f64) -> i64 {
    let bits = (value + 0.0).to_bits() as i64;
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

fn value(key: i64) -> f64 {
    f64::from_bits(if key < 0 { key ^ i64::MAX } else { key } as u64)
}

fn sample(rows: &[usize], seed: u64) -> Vec<usize> {
    if rows.len() <= SAMPLE {
        return rows.to_vec();
    }
    let order = Seed::new(seed).named("bins").permutation(rows.len());
    let mut sample: Vec<usize> = order[..SAMPLE].iter().map(|&place| rows[place]).collect();
    sample.sort_unstable();
    sample
}

fn commonest(mut counts: Vec<(f64, usize)>, most: usize) -> Vec<f64> {
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let mut kept: Vec<f64> = counts.into_iter().take(most).map(|(value, _)| value).collect();
    kept.sort_unstable_by(f64::total_cmp);
    kept
}

/// Edges between distinct values that share the rows out evenly. A value with more than a bin's
/// share of the rows gets a bin to itself, and the other bins share what is left.
fn edges(counts: &[(f64, usize)], most: usize) -> Vec<f64> {
    let total: usize = counts.iter().map(|(_, count)| count).sum();
    let is_heavy = |count: usize| counts.len() <= most || count * most >= total;
    let light = || counts.iter().map(|&(_, count)| count).filter(|&count| !is_heavy(count));
    let mut light_rows: usize = light().sum();
    let mut light_bins = most.saturating_sub(counts.len() - light().count());
    let mut edges = Vec::new();
    let mut filled = 0;
    for pair in counts.windows(2) {
        let [(value, count), (next, next_count)] = [pair[0], pair[1]];
        if !is_heavy(count) {
            filled += count;
        }
        let full =
            if is_heavy(next_count) { 2 * filled } else { filled } * light_bins >= light_rows;
        if (is_heavy(count) || full) && edges.len() + 1 < most {
            // The midpoint of neighbouring floats may round up, and would then separate nothing.
            let middle = value.midpoint(next);
            edges.push(if middle < next { middle } else { value });
            light_bins = light_bins.saturating_sub(usize::from(!is_heavy(count)));
            light_rows -= take(&mut filled);
        }
    }
    edges
}

/// Merges the bins of numbers that no split parts. A mark lies between two rows' values, so a model
/// keeps only those that it needs.
pub(crate) fn drop_unused_marks(binnings: &mut [Binning], trees: &mut [Tree]) {
    let mut used = vec![BTreeSet::new(); binnings.len()];
    for split in trees.iter().flat_map(|tree| &tree.splits) {
        if let Test::AtMost { bin, .. } = split.test {
            used[split.feature].insert(bin);
        }
    }
    let used = Vec::from_iter(used.into_iter().map(Vec::from_iter));
    for (binning, used) in binnings.iter_mut().zip(&used).filter(|(one, _)| !one.categorical) {
        let marks = used.iter().filter_map(|&bin| binning.marks.get(usize::from(bin)));
        binning.marks = marks.copied().collect();
    }
    for tree in trees {
        for split in &mut tree.splits {
            if let Test::AtMost { bin, .. } = &mut split.test {
                *bin = used[split.feature].partition_point(|other| other < bin) as u8;
            }
        }
        *tree = Tree::new(take(&mut tree.splits), take(&mut tree.values), take(&mut tree.rows));
    }
}

/// Aligned, so that a short row lies in one cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

/// Bins row by row, with each row padded to whole words.
pub(crate) struct RowBins {
    lines: Vec<Line>,
    rows: usize,
    /// Words in a row.
    pub groups: usize,
}

impl RowBins {
    fn new(rows: usize, binnings: &[Binning], cell: impl Fn(usize, usize) -> f64 + Sync) -> Self {
        let groups = binnings.len().div_ceil(GROUP);
        let mut lines: Vec<Line> =
            bytemuck::zeroed_vec((rows * groups * GROUP).div_ceil(size_of::<Line>()));
        let pitch = groups * GROUP;
        let bytes: &mut [u8] = &mut bytemuck::cast_slice_mut(&mut lines)[..rows * pitch];
        bytes.par_chunks_mut(TILE * pitch).enumerate().with_min_len(64).for_each(
            |(tile, bytes)| {
                cancel::check();
                let row = |place: usize| (tile * TILE + place).min(rows - 1);
                for (column, binning) in binnings.iter().enumerate() {
                    let bins = binning.bins(std::array::from_fn(|place| cell(row(place), column)));
                    bytes[column..]
                        .iter_mut()
                        .step_by(pitch)
                        .zip(bins)
                        .for_each(|(to, bin)| *to = bin);
                }
            },
        );
        Self { lines, rows, groups }
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[u8] {
        self.words()[row * self.groups..][..self.groups].as_flattened()
    }

    #[inline(always)]
    pub(crate) fn words(&self) -> &[[u8; GROUP]] {
        &bytemuck::cast_slice(&self.lines)[..self.rows * self.groups]
    }
}

/// All the rows' bins, stored both ways: histograms read whole rows, and partitions one column.
pub(crate) struct Binned {
    pub binnings: Vec<Binning>,
    pub by_rows: RowBins,
    pub by_columns: Vec<Vec<u8>>,
}

impl Binned {
    /// The columns of `x` and then the `statistics`, in bins that are learnt from the `train` rows.
    pub(crate) fn new(
        x: Features,
        statistics: &[Vec<f64>],
        train: &[usize],
        weights: &Weights,
        settings: &Settings,
    ) -> Self {
        let sample = sample(train, settings.seed);
        let cell = |row: usize, column: usize| match column.checked_sub(x.columns()) {
            Some(statistic) => statistics[statistic][row],
            None => x.value(row, column),
        };
        let learn = |column| {
            cancel::check();
            // Gathering first lets the reads from memory overlap.
            let values = Vec::from_iter(sample.iter().map(|&row| cell(row, column)));
            let cells = values.into_iter().zip(sample.iter().map(|&row| weights.copies(row)));
            Binning::learn(cells, settings.categorical.contains(&column), settings.bins)
        };
        let columns = x.columns() + statistics.len();
        let binnings: Vec<Binning> = (0..columns).into_par_iter().map(learn).collect();

        let by_rows = RowBins::new(x.rows(), &binnings, cell);
        let rows = by_rows.words().chunks_exact(by_rows.groups);
        let column = |column: usize| rows.clone().map(|bins| bins.as_flattened()[column]).collect();
        let by_columns = (0..columns).into_par_iter().map(column).collect();
        Self { binnings, by_rows, by_columns }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heavy_value_takes_one_bin_and_the_others_share_the_rest() {
        let counts: Vec<(f64, usize)> =
            (0..1001).map(|value| (value.into(), if value == 300 { 9000 } else { 1 })).collect();
        let expected = [99.5, 199.5, 299.5, 300.5, 400.5, 500.5, 600.5, 700.5, 800.5, 900.5];
        assert_eq!(edges(&counts, 11), expected);
    }

    #[test]
    fn searches_that_step_together_find_the_same_bins() {
        for (count, categorical) in (0..=254).flat_map(|count| [(count, false), (count, true)]) {
            let binning = Binning { categorical, marks: (0..count).map(f64::from).collect() };
            let mut values: [f64; TILE] =
                std::array::from_fn(|i| f64::from(count * i as i32 / 7) / 2.0);
            values[1] = f64::NAN;
            assert_eq!(binning.bins(values), values.map(|value| binning.bin(value)));
        }
    }

    #[test]
    fn every_distinct_value_gets_a_bin_if_there_is_room() {
        let values = [
            f64::NEG_INFINITY,
            f64::MIN,
            1.0_f64.next_up(),
            1.0_f64.next_up().next_up(),
            f64::MAX,
            f64::INFINITY,
        ];
        let binning =
            Binning { categorical: false, marks: edges(&values.map(|value| (value, 1)), 6) };
        assert_eq!(values.map(|value| binning.bin(value)), [0, 1, 2, 3, 4, 5]);
        assert_eq!(binning.bin(f64::NAN), MISSING);
    }
}
