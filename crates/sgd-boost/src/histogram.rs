//! The sums of the loss's derivatives in each bin of each feature.

use std::ops::AddAssign;

use bytemuck::Zeroable;
use fearless_simd::dispatch;
use prefetch_index::prefetch_index;
use rayon::prelude::*;
use sgd_support::simd;

use crate::bins::{Binned, GROUP, MISSING};
use crate::sums::{Derivatives, NARROW_ROWS, Sums, Units};

/// Rows ahead that are fetched while this one is added.
const LOOK_AHEAD: usize = 16;
/// Features that one task takes: a cache line of a row.
const PANEL: usize = 64;
/// Features whose columns are read side by side.
const ABREAST: usize = 4;
/// The least rows × features worth a thread and a histogram of its own.
const LEAST_SHARED_WORK: usize = 30_000;
/// Columns are quicker than rows while a leaf holds one row in so many.
const DENSE_ROWS: usize = 8;
/// With fewer rows, widening narrow sums costs more than they save.
const LEAST_NARROW_ROWS: usize = 512;

/// Room for any byte, and a little more: at a pitch of 256, every feature's commonest bin would
/// fall in the same few cache sets.
const PITCH: usize = 260;

pub(crate) type Bins = [Sums; PITCH];

/// Only the bins that a feature has, and its missing one, are kept up.
pub(crate) struct Histogram(Vec<Bins>);

/// What a tree's histograms are made from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub data: &'a Binned,
    /// Those that the tree may split on, in rising order.
    pub features: &'a [usize],
    pub derivatives: &'a Derivatives,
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
        let panels = self.0.par_chunks_mut(PANEL).zip(source.features.par_chunks(PANEL));
        panels.for_each(|(sums, features)| Source { features, ..source }.fill(sums, rows, threads));
    }

    /// Turns a parent's histogram into that of `child`'s sibling.
    pub(crate) fn minus(mut self, child: &Self, source: Source) -> Self {
        let less = |parent, child| parent - child;
        dispatch!(simd::level(), _ => source.combine(&mut self.0, &child.0, less));
        self
    }
}

impl Source<'_> {
    #[inline(always)]
    fn combine<T: Copy>(
        self,
        sums: &mut [Bins],
        other: &[[T; PITCH]],
        by: impl Fn(Sums, T) -> Sums,
    ) {
        let missing = usize::from(MISSING);
        for ((sums, other), &feature) in sums.iter_mut().zip(other).zip(self.features) {
            let count = self.data.binnings[feature].len();
            sums[..count].iter_mut().zip(other).for_each(|(sum, &other)| *sum = by(*sum, other));
            sums[missing] = by(sums[missing], other[missing]);
        }
    }

    /// Halves the rows until each thread has a share, and a histogram of its own.
    fn fill(self, sums: &mut [Bins], rows: &[u32], threads: usize) {
        if threads == 1 || rows.len() * sums.len() < LEAST_SHARED_WORK {
            return dispatch!(simd::level(), _ => self.fill_alone(sums, rows));
        }
        let (first, second) = rows.split_at(rows.len() * (threads / 2) / threads);
        let second_half = || {
            let mut other = Histogram::new(self.features.len());
            self.fill(&mut other.0, second, threads - threads / 2);
            other
        };
        let ((), other) = rayon::join(|| self.fill(sums, first, threads / 2), second_half);
        self.combine(sums, &other.0, |sums, other| sums + other);
    }

    #[inline(always)]
    fn fill_alone(self, sums: &mut [Bins], rows: &[u32]) {
        for (sums, &feature) in sums.iter_mut().zip(self.features) {
            sums[..self.data.binnings[feature].len()].fill(Sums::default());
            sums[usize::from(MISSING)] = Sums::default();
        }
        for rows in rows.chunks(NARROW_ROWS / 2) {
            match self.derivatives {
                Derivatives::Wide(all) => self.add(sums, rows, all, |sums| sums),
                Derivatives::Narrow(all) if rows.len() < LEAST_NARROW_ROWS => {
                    self.add(sums, rows, all, |g| self.units.widen(Units::packed(g)));
                }
                Derivatives::Narrow(all) => {
                    let mut narrow = vec![[0; PITCH]; sums.len()];
                    self.add(&mut narrow, rows, all, Units::packed);
                    self.combine(sums, &narrow, |sums, narrow| sums + self.units.widen(narrow));
                }
            }
        }
    }

    /// Columns keep the sums in the first-level cache, but sparse rows would use
    /// little of each cache line that they fetch.
    #[inline(always)]
    fn add<D: Copy, T: AddAssign + Copy + Zeroable>(
        self,
        sums: &mut [[T; PITCH]],
        rows: &[u32],
        derivatives: &[D],
        cell: impl Fn(D) -> T,
    ) {
        let span = rows[0] as usize..rows[rows.len() - 1] as usize + 1;
        let cells = Vec::from_iter(rows.iter().map(|&row| cell(derivatives[row as usize])));
        if span.len() == rows.len() {
            self.add_columns(sums, span.clone(), span.end, &cells);
        } else if span.len() <= DENSE_ROWS * rows.len() {
            self.add_columns(sums, rows.iter().map(|&row| row as usize), span.end, &cells);
        } else {
            self.add_rows(sums, rows, &cells);
        }
    }

    #[inline(always)]
    fn add_columns<T: AddAssign + Copy>(
        self,
        sums: &mut [[T; PITCH]],
        rows: impl Iterator<Item = usize> + Clone,
        end: usize,
        cells: &[T],
    ) {
        let column = |feature: usize| &self.data.by_columns[feature][..end];
        let (groups, rest) = sums.as_chunks_mut::<ABREAST>();
        let (features, other_features) = self.features.as_chunks::<ABREAST>();
        for (sums, features) in groups.iter_mut().zip(features) {
            let columns = std::array::from_fn(|place| column(features[place]));
            add_abreast(sums, columns, rows.clone(), cells);
        }
        for (sums, &feature) in rest.iter_mut().zip(other_features) {
            add_abreast(std::array::from_mut(sums), [column(feature)], rows.clone(), cells);
        }
    }

    #[inline(always)]
    fn add_rows<T: AddAssign + Copy>(self, sums: &mut [[T; PITCH]], rows: &[u32], cells: &[T]) {
        let pitch = self.data.by_rows.groups * GROUP;
        let first = self.features[0];
        let width = self.features[self.features.len() - 1] + 1 - first;
        let bins = &self.data.by_rows.words().as_flattened()[first..];
        for (place, (&row, &cell)) in rows.iter().zip(cells).enumerate() {
            if let Some(&later) = rows.get(place + LOOK_AHEAD) {
                prefetch_index(bins, later as usize * pitch + width - 1);
            }
            let bins = &bins[row as usize * pitch..][..width];
            if width == sums.len() {
                add_row(sums, bins, cell);
            } else {
                let chosen = self.features.iter().map(|&feature| bins[feature - first]);
                sums.iter_mut().zip(chosen).for_each(|(sums, bin)| sums[usize::from(bin)] += cell);
            }
        }
    }
}

#[inline(always)]
fn add_abreast<T: AddAssign + Copy, const N: usize>(
    sums: &mut [[T; PITCH]; N],
    columns: [&[u8]; N],
    rows: impl Iterator<Item = usize>,
    cells: &[T],
) {
    for (row, &cell) in rows.zip(cells) {
        for feature in 0..N {
            sums[feature][usize::from(columns[feature][row])] += cell;
        }
    }
}

/// A word at a time, so that the loop unrolls.
#[inline(always)]
fn add_row<T: AddAssign + Copy>(sums: &mut [[T; PITCH]], bins: &[u8], cell: T) {
    let add = |sums: &mut [[T; PITCH]], bins: &[u8]| {
        sums.iter_mut().zip(bins).for_each(|(sums, &bin)| sums[usize::from(bin)] += cell);
    };
    let (groups, rest) = sums.as_chunks_mut::<GROUP>();
    let (words, other_bins) = bins.as_chunks::<GROUP>();
    groups.iter_mut().zip(words).for_each(|(group, word)| add(group, word));
    add(rest, other_bins);
}
