//! The model's value h(x) for every row, and the loss's derivatives there.

use fearless_simd::dispatch;
use rayon::prelude::*;
use sgd_learn::{Examples, Link, Loss, Split};
use sgd_support::simd;

use crate::partition::Partition;
use crate::sums::{Derivatives, Sums, Units};
use crate::tree::Tree;
use crate::weights::Weights;

/// Rows in a task. It is fixed, so that sums over tasks do not depend on the threads.
const CHUNK: usize = 32_768;
/// Exponentials make fewer rows worth a task.
const CLASS_CHUNK: usize = 4096;

pub(crate) struct Scores<'a> {
    pub loss: Loss,
    /// `loss` with this round's δ.
    resolved: Loss,
    pub split: &'a Split,
    pub weights: &'a Weights,
    /// The training rows, each as many times as it counts.
    pub copies: usize,
    /// The rows that are not for training, in rising order.
    untrained: Vec<usize>,
    y: Vec<f64>,
    /// Amounts have no natural unit, so they are divided by their mean. This is its logarithm.
    shift: f64,
    /// Scores in a row.
    width: usize,
    scores: Vec<f64>,
    /// Without the weights; 0 in the rows that are not for training.
    gradients: Vec<f64>,
    /// With the weights.
    largest_gradient: f64,
    pub training_loss: f64,
    pub validation_loss: Option<f64>,
}

impl<'a> Scores<'a> {
    /// Gives every row its offset plus the scores in `start`, and takes the gradient there.
    pub(crate) fn new(
        loss: Loss,
        examples: &'a Examples,
        weights: &'a Weights,
        start: &[f64],
    ) -> Self {
        let split = examples.split();
        let rows = 0..examples.y().rows();
        let mut train = split.train.iter().peekable();
        let mean = || {
            let total = split.train.iter().map(|&row| weights.of(row) * examples.y().value(row));
            (total.sum::<f64>() / weights.total(&split.train)).max(1e-100)
        };
        let unit = if let Loss::Tweedie(_) = loss { mean() } else { 1.0 };
        let shift = libm::log(unit);
        let offset = |row| start.iter().map(move |start| start + examples.offset(row) - shift);
        let mut scores = Self {
            loss,
            resolved: loss,
            split,
            weights,
            copies: weights.total_copies(&split.train),
            untrained: rows.clone().filter(|row| train.next_if_eq(&row).is_none()).collect(),
            y: rows.clone().map(|row| examples.y().value(row) / unit).collect(),
            shift,
            width: start.len(),
            gradients: vec![0.0; rows.len() * start.len()],
            scores: rows.flat_map(offset).collect(),
            largest_gradient: 0.0,
            training_loss: 0.0,
            validation_loss: None,
        };
        scores.differentiate();
        scores
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn rows(&self) -> usize {
        self.y.len()
    }

    pub(crate) fn gradients_of(&self, row: usize) -> &[f64] {
        &self.gradients[row * self.width..][..self.width]
    }

    /// A row's scores, for targets in their own unit.
    pub(crate) fn unshifted(&self, row: usize) -> impl Iterator<Item = f64> {
        self.of(row).iter().map(|score| score + self.shift)
    }

    fn of(&self, row: usize) -> &[f64] {
        &self.scores[row * self.width..][..self.width]
    }

    pub(crate) fn gradient(&self, row: usize, score: usize) -> f64 {
        self.gradients[row * self.width + score]
    }

    /// Takes the loss and its gradient at the scores.
    pub(crate) fn differentiate(&mut self) {
        let train = &self.split.train;
        if let Loss::AdaptiveHuber(_) = self.loss {
            let residuals = train.iter().map(|&row| self.y[row] - self.scores[row]);
            let weights = self.weights.select(train.iter().copied());
            self.resolved = self.loss.with_fixed_delta(residuals, weights.as_deref());
        }
        let size = if self.loss.is_for_classes() { CLASS_CHUNK } else { CHUNK };
        let mut gradients = std::mem::take(&mut self.gradients);
        let chunks = gradients.par_chunks_mut(size * self.width).enumerate();
        let parts = chunks.map(|(chunk, gradients)| {
            dispatch!(simd::level(), _ => self.differentiate_chunk(chunk * size, gradients))
        });
        let (totals, largest): (Vec<f64>, Vec<f64>) = parts.collect();
        self.gradients = gradients;
        self.largest_gradient = largest.into_iter().fold(0.0, f64::max);
        self.training_loss = totals.iter().sum::<f64>() / self.weights.total(train);
        self.validation_loss = dispatch!(simd::level(), _ => self.held_out_loss());
    }

    /// Writes the gradients of the rows from `first`. Returns their total loss and the largest |wg|.
    #[inline(always)]
    fn differentiate_chunk(&self, first: usize, gradients: &mut [f64]) -> (f64, f64) {
        let width = self.width;
        let y = &self.y[first..][..gradients.len() / width];
        gradients.copy_from_slice(&self.scores[first * width..][..gradients.len()]);
        let later = &self.untrained[self.untrained.partition_point(|&row| row < first)..];
        let skipped = later.iter().map(|row| row - first).take_while(|&row| row < y.len());
        let mut total = 0.0;
        let mut start = 0;
        for end in skipped.chain([y.len()]) {
            let (run, rest) = gradients[start * width..].split_at_mut((end - start) * width);
            total += self.differentiate_run(first + start, &y[start..end], run);
            rest.iter_mut().take(width).for_each(|gradient| *gradient = 0.0);
            start = end + 1;
        }
        if self.weights.are_given() {
            let weighted =
                |(place, g): (usize, &f64)| self.weights.of(first + place / width) * g.abs();
            return (total, gradients.iter().enumerate().map(weighted).fold(0.0, f64::max));
        }
        // Without their sign, floats are ordered as their bits are, and that loop vectorises.
        let sizes = gradients.iter().map(|g| g.abs().to_bits() as i64);
        (total, f64::from_bits(sizes.fold(0, i64::max) as u64))
    }

    #[inline(always)]
    fn differentiate_run(&self, first: usize, y: &[f64], scores: &mut [f64]) -> f64 {
        if !self.weights.are_given() {
            return self.resolved.differentiate_rows(y, scores, self.width);
        }
        let rows = (first..).zip(y).zip(scores.chunks_exact_mut(self.width));
        rows.map(|((row, &y), scores)| {
            self.weights.of(row) * self.resolved.differentiate(y, scores)
        })
        .sum()
    }

    #[inline(always)]
    fn held_out_loss(&self) -> Option<f64> {
        let rows = &self.split.validation;
        let loss = self.loss.comparable();
        let mut scores = vec![0.0; self.width];
        let mut total = 0.0;
        for &row in rows {
            scores.copy_from_slice(self.of(row));
            total += self.weights.of(row) * loss.differentiate(self.y[row], &mut scores);
        }
        (!rows.is_empty()).then(|| total / self.weights.total(rows))
    }

    pub(crate) fn room_for_derivatives(&self) -> Derivatives {
        if self.loss.has_link() || self.weights.are_given() {
            Derivatives::Wide(vec![Sums::default(); self.y.len()])
        } else {
            Derivatives::Narrow(vec![0; self.y.len()])
        }
    }

    /// The hessian that the splits are chosen by, from the gradient `g`.
    #[inline(always)]
    pub(crate) fn hessian(&self, row: usize, g: f64) -> f64 {
        self.loss.tree_hessian(self.y[row], self.scores[row * self.width], g, self.width)
    }

    /// Writes each row's derivatives in one `score`, in fixed point.
    pub(crate) fn write_derivatives(&self, score: usize, out: &mut Derivatives) -> Units {
        match out {
            Derivatives::Narrow(out) => {
                let units = Units::narrow(self.copies, self.largest_gradient);
                out.par_chunks_mut(CHUNK).zip(self.gradients.par_chunks(CHUNK)).for_each(|(out, g)| {
                    let pairs = out.iter_mut().zip(g);
                    dispatch!(simd::level(), _ => pairs.for_each(|(out, &g)| *out = units.fixed(g)));
                });
                units
            }
            Derivatives::Wide(out) => {
                let units = Units::wide(self.copies, self.largest_gradient, self.most_hessian());
                out.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, out)| {
                    for (row, out) in (chunk * CHUNK..).zip(out) {
                        let g = self.gradient(row, score);
                        let weight = self.weights.of(row);
                        let h = self.hessian(row, g);
                        *out = units.row(weight * g, weight * h, self.weights.copies(row));
                    }
                });
                units
            }
        }
    }

    /// Σg²/Σh over the training rows: what a split gains on average if it parts them at random.
    pub(crate) fn dispersion(&self, score: usize) -> f64 {
        let mut squares = 0.0;
        let mut hessians = 0.0;
        for &row in &self.split.train {
            let g = self.gradient(row, score);
            squares += self.weights.of(row) * g * g;
            hessians += self.weights.of(row) * self.hessian(row, g);
        }
        squares / hessians.max(f64::MIN_POSITIVE)
    }

    /// A bound on the sum of the training rows' weighted hessians.
    fn most_hessian(&self) -> f64 {
        let weighted = |&row: &usize| self.weights.of(row) * self.hessian(row, self.gradients[row]);
        match self.loss.link() {
            Link::Log => self.split.train.iter().map(weighted).sum(),
            _ => self.weights.total(&self.split.train),
        }
    }

    /// Where Newton's step does not exist, sets each leaf to the best constant for its residuals.
    pub(crate) fn refit_leaves(&self, tree: &mut Tree, fitted: &Partition) {
        if self.loss.has_positive_hessian() {
            return;
        }
        tree.values.par_iter_mut().enumerate().for_each(|(leaf, value)| {
            let rows = || fitted.rows(leaf).iter().map(|&row| row as usize);
            let mut residuals = Vec::from_iter(rows().map(|row| self.y[row] - self.scores[row]));
            let weights = self.weights.select(rows());
            *value = self.resolved.best_constant(&mut residuals, weights.as_deref());
        });
    }

    /// Adds `tree` to every row, from this `score` on. The `partitions` say which leaf each row is in.
    pub(crate) fn add(&mut self, score: usize, tree: &Tree, partitions: [&Partition; 2]) {
        self.scores.par_chunks_mut(CHUNK * self.width).enumerate().for_each(|(chunk, scores)| {
            for partition in partitions {
                partition.add_values(tree, chunk * CHUNK, &mut scores[score..], self.width);
            }
        });
    }
}
