//! Features as bytes.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use sgd_core::{Features, Seed};

use crate::Settings;

/// The bin of NaN.
pub(crate) const MISSING: u8 = 255;
/// Bins in a machine word.
pub(crate) const GROUP: usize = 8;
/// The bins are chosen from at most this many rows.
const SAMPLE: usize = 200_000;

/// How one feature's values become bins.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Binning {
    pub categorical: bool,
    /// In rising order: each bin's largest value but the last bin's, or each bin's category.
    pub marks: Vec<f64>,
}

impl Binning {
    /// A binning for each column, from the rows in `train`.
    pub(crate) fn learn(x: Features, train: &[usize], settings: &Settings) -> Vec<Self> {
        let sample = sample(train, settings.seed);
        let learn = |column| {
            // Adding zero turns −0 into 0.
            let mut values: Vec<f64> =
                sample.iter().map(|&row| x.value(row, column) + 0.0).collect();
            values.retain(|value| !value.is_nan());
            values.sort_unstable_by(f64::total_cmp);
            let counts = values.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();
            let categorical = settings.categorical.contains(&column);
            let bins = settings.bins;
            let marks = if categorical { commonest(counts, bins) } else { edges(&counts, bins) };
            Self { categorical, marks }
        };
        (0..x.columns()).into_par_iter().map(learn).collect()
    }

    /// The number of bins, apart from the missing one.
    pub(crate) fn len(&self) -> usize {
        self.marks.len() + usize::from(!self.categorical)
    }

    #[inline(always)]
    pub(crate) fn bin(&self, value: f64) -> u8 {
        let place = self.marks.partition_point(|&mark| mark < value);
        let known =
            if self.categorical { self.marks.get(place) == Some(&value) } else { !value.is_nan() };
        if known { place as u8 } else { MISSING }
    }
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
            light_rows -= std::mem::take(&mut filled);
        }
    }
    edges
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
    /// `fill` writes a row's bins, and has scratch room for its values.
    fn new(
        rows: usize,
        features: usize,
        fill: impl Fn(usize, &mut [f64], &mut [u8]) + Sync,
    ) -> Self {
        let groups = features.div_ceil(GROUP);
        let mut lines: Vec<Line> =
            bytemuck::zeroed_vec((rows * groups * GROUP).div_ceil(size_of::<Line>()));
        let bytes: &mut [u8] = &mut bytemuck::cast_slice_mut(&mut lines)[..rows * groups * GROUP];
        let each_row = bytes.par_chunks_mut(groups * GROUP).enumerate().with_min_len(1024);
        each_row
            .for_each_init(|| vec![0.0; features], |scratch, (row, bins)| fill(row, scratch, bins));
        Self { lines, rows, groups }
    }

    pub(crate) fn words(&self) -> &[[u8; GROUP]] {
        &bytemuck::cast_slice(&self.lines)[..self.rows * self.groups]
    }

    /// A copy of only these features.
    pub(crate) fn select(&self, features: &[usize]) -> Self {
        Self::new(self.rows, features.len(), |row, _, bins| {
            let all = self.words()[row * self.groups..][..self.groups].as_flattened();
            bins.iter_mut().zip(features).for_each(|(bin, &feature)| *bin = all[feature]);
        })
    }
}

/// All the rows' bins, stored both ways: histograms read whole rows, and partitions one column.
pub(crate) struct Binned {
    pub binnings: Vec<Binning>,
    pub by_rows: RowBins,
    pub by_columns: Vec<Vec<u8>>,
}

impl Binned {
    pub(crate) fn new(x: Features, binnings: Vec<Binning>) -> Self {
        let by_rows = RowBins::new(x.rows(), x.columns(), |row, values, bins| {
            x.copy_row(row, values);
            for (bin, (&value, binning)) in bins.iter_mut().zip(values.iter().zip(&binnings)) {
                *bin = binning.bin(value);
            }
        });
        let rows = by_rows.words().chunks_exact(by_rows.groups);
        let column = |column: usize| rows.clone().map(|bins| bins.as_flattened()[column]).collect();
        let by_columns = (0..x.columns()).into_par_iter().map(column).collect();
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
