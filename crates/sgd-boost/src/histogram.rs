//! The sums of the loss's derivatives in each bin of each feature.

use std::ops::{AddAssign, Range};

use fearless_simd::dispatch;
use prefetch_index::prefetch_index;
use rayon::prelude::*;
use sgd_core::simd;

use crate::bins::{GROUP, RowBins};
use crate::sums::{NARROW_ROWS, Sums, Units};

/// Rows ahead that are fetched while this one is added.
const LOOK_AHEAD: usize = 16;
/// Features in one cache line of a row.
const PANEL: usize = 64;
/// The least rows × features worth a thread and a histogram of its own.
pub(crate) const LEAST_SHARED_WORK: usize = 300_000;

/// Room for any byte, and a little more: at a pitch of 256, every feature's commonest bin would
/// fall in the same few cache sets.
const PITCH: usize = 260;

pub(crate) type Bins = [Sums; PITCH];

pub(crate) struct Histogram(Vec<Bins>);

/// What a tree's histograms are made from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub data: &'a RowBins,
    /// The same features' bins, column by column.
    pub columns: &'a [&'a [u8]],
    /// Each row's g, in the `units`.
    pub gradients: &'a [i32],
    pub units: Units,
}

impl Histogram {
    pub(crate) fn new(features: usize) -> Self {
        Self(bytemuck::zeroed_vec(features))
    }

    /// The bins of the feature at this place among those that the tree may split on.
    pub(crate) fn feature(&self, place: usize) -> &Bins {
        &self.0[place]
    }

    /// Replaces the sums by those of `rows`.
    pub(crate) fn fill(&mut self, source: Source, rows: &[u32]) {
        let threads = rayon::current_num_threads().div_ceil(self.0.len().div_ceil(PANEL));
        self.0.par_chunks_mut(PANEL).enumerate().for_each(|(panel, features)| {
            bytemuck::fill_zeroes(features);
            source.add_shared(features, panel * PANEL / GROUP, rows, threads);
        });
    }

    /// Turns a parent's histogram into that of `child`'s sibling.
    pub(crate) fn minus(mut self, child: &Self) -> Self {
        dispatch!(simd::level(), _ => combine(&mut self.0, &child.0, |parent, child| parent - child));
        self
    }
}

#[inline(always)]
fn combine<T: Copy>(features: &mut [Bins], other: &[[T; PITCH]], by: impl Fn(Sums, T) -> Sums) {
    for (sums, &other) in features.as_flattened_mut().iter_mut().zip(other.as_flattened()) {
        *sums = by(*sums, other);
    }
}

#[inline(always)]
fn add_columns<'a, const N: usize>(
    features: &mut [[i64; PITCH]; N],
    columns: &mut impl Iterator<Item = &'a [u8]>,
    gradients: &[i32],
) {
    let columns: [&[u8]; N] = std::array::from_fn(|_| {
        &columns.next().expect("a column for each feature")[..gradients.len()]
    });
    for (row, &gradient) in gradients.iter().enumerate() {
        for feature in 0..N {
            features[feature][usize::from(columns[feature][row])] += Units::narrow(gradient);
        }
    }
}

impl Source<'_> {
    /// Halves the rows until each thread has a share, and a histogram of its own.
    fn add_shared(self, features: &mut [Bins], first_group: usize, rows: &[u32], threads: usize) {
        if threads == 1 || rows.len() * features.len() < LEAST_SHARED_WORK {
            return self.add(features, first_group, rows);
        }
        let (first, second) = rows.split_at(rows.len() * (threads / 2) / threads);
        let count = features.len();
        let first_half = || self.add_shared(features, first_group, first, threads / 2);
        let second_half = || {
            let mut other = Histogram::new(count);
            self.add_shared(&mut other.0, first_group, second, threads - threads / 2);
            other
        };
        let ((), other) = rayon::join(first_half, second_half);
        combine(features, &other.0, |sums, other| sums + other);
    }

    fn add(self, features: &mut [Bins], first_group: usize, rows: &[u32]) {
        if self.units.class_factor.is_some() {
            let wide = |gradient| self.units.wide(gradient);
            return dispatch!(simd::level(), _ => self.add_rows(features, first_group, rows, wide));
        }
        dispatch!(simd::level(), _ => for rows in rows.chunks(NARROW_ROWS) {
            let mut narrow = vec![[0; PITCH]; features.len()];
            let span = rows[0] as usize..rows[rows.len() - 1] as usize + 1;
            if span.len() == rows.len() {
                self.add_run(&mut narrow, first_group * GROUP, span);
            } else {
                self.add_rows(&mut narrow, first_group, rows, Units::narrow);
            }
            combine(features, &narrow, |sums, narrow| sums + self.units.widen(narrow));
        });
    }

    /// Consecutive rows, as at the root, need no look-up, so a few columns at a time is quicker.
    #[inline(always)]
    fn add_run(self, features: &mut [[i64; PITCH]], first: usize, rows: Range<usize>) {
        let gradients = &self.gradients[rows.clone()];
        let (fours, rest) = features.as_chunks_mut::<4>();
        let mut columns = self.columns[first..].iter().map(|column| &column[rows.clone()]);
        for four in fours {
            add_columns(four, &mut columns, gradients);
        }
        for one in rest {
            add_columns(std::array::from_mut(one), &mut columns, gradients);
        }
    }

    #[inline(always)]
    fn add_rows<T: AddAssign + Copy>(
        self,
        features: &mut [[T; PITCH]],
        first_group: usize,
        rows: &[u32],
        cell: impl Fn(i32) -> T,
    ) {
        let pitch = self.data.groups;
        let words = &self.data.words()[first_group..];
        let (groups, rest) = features.as_chunks_mut::<GROUP>();
        let width = groups.len() + usize::from(!rest.is_empty());
        for (place, &row) in rows.iter().enumerate() {
            if let Some(&later) = rows.get(place + LOOK_AHEAD) {
                prefetch_index(self.gradients, later as usize);
                prefetch_index(words, later as usize * pitch + width - 1);
            }
            let cell = cell(self.gradients[row as usize]);
            let words = &words[row as usize * pitch..][..width];
            let add = |features: &mut [[T; PITCH]], word: &[u8; GROUP]| {
                for (bins, &bin) in features.iter_mut().zip(word) {
                    bins[usize::from(bin)] += cell;
                }
            };
            groups.iter_mut().zip(words).for_each(|(group, word)| add(group, word));
            add(rest, &words[width - 1]);
        }
    }
}
