//! The model's resolved value h(x) for every row, and the loss's derivatives there.

use fearless_simd::dispatch;
use rayon::prelude::*;
use sgd_core::{Examples, Loss, Split, simd};

use crate::partition::Partition;
use crate::sums::Units;
use crate::tree::Tree;

/// Rows in a task. It is fixed, so that sums over tasks do not depend on the threads.
const CHUNK: usize = 32_768;
/// A class loss's exponentials make fewer rows worth a task.
const CLASS_CHUNK: usize = 2048;

/// Turns scores into gradients, which are 0 in the `held_out` rows. Returns the other rows' total
/// loss, and the bits of the largest |g|.
#[inline(always)]
fn differentiate_chunk(
    loss: Loss,
    width: usize,
    y: &[f64],
    held_out: impl Iterator<Item = usize>,
    gradients: &mut [f64],
) -> (f64, u64) {
    let mut total = 0.0;
    let mut first = 0;
    for end in held_out.chain([y.len()]) {
        let (run, rest) = gradients[first * width..].split_at_mut((end - first) * width);
        total += loss.differentiate_rows(&y[first..end], run, width);
        rest.iter_mut().take(width).for_each(|gradient| *gradient = 0.0);
        first = end + 1;
    }
    // Without their sign, floats are ordered as their bits are, and that loop vectorises.
    let sizes = gradients.iter().map(|g| g.abs().to_bits() as i64);
    (total, sizes.fold(0, i64::max) as u64)
}

pub(crate) struct Scores<'a> {
    loss: Loss,
    /// `loss` with this round's δ.
    resolved: Loss,
    split: &'a Split,
    y: Vec<f64>,
    /// Scores in a row.
    width: usize,
    scores: Vec<f64>,
    gradients: Vec<f64>,
    largest_gradient: f64,
}

impl<'a> Scores<'a> {
    /// Gives every row the scores in `start`.
    pub(crate) fn new(loss: Loss, examples: &'a Examples, start: &[f64]) -> Self {
        let targets = examples.y();
        Self {
            loss,
            resolved: loss,
            split: examples.split(),
            y: (0..targets.rows()).map(|row| targets.value(row)).collect(),
            width: start.len(),
            scores: start.repeat(targets.rows()),
            gradients: vec![0.0; targets.rows() * start.len()],
            largest_gradient: 0.0,
        }
    }

    /// Takes the loss's gradient at the scores. Returns the mean loss of the training rows.
    pub(crate) fn differentiate(&mut self) -> f64 {
        let Self { width, ref y, ref scores, split, .. } = *self;
        self.resolved = self.loss.resolved(split.train.iter().map(|&row| y[row] - scores[row]));
        let loss = self.resolved;
        let size = if loss.is_for_classes() { CLASS_CHUNK } else { CHUNK };
        let chunks = self.gradients.par_chunks_mut(size * width).enumerate();
        let parts = chunks.map(|(chunk, gradients)| {
            gradients.copy_from_slice(&scores[chunk * size * width..][..gradients.len()]);
            let y = &y[chunk * size..][..gradients.len() / width];
            let [from, to] = [chunk, chunk + 1]
                .map(|chunk| split.validation.partition_point(|&row| row < chunk * size));
            let held_out = split.validation[from..to].iter().map(|row| row - chunk * size);
            dispatch!(simd::level(), _ => differentiate_chunk(loss, width, y, held_out, gradients))
        });
        let (totals, largest): (Vec<f64>, Vec<u64>) = parts.collect();
        self.largest_gradient = f64::from_bits(largest.into_iter().max().unwrap_or(0));
        totals.iter().sum::<f64>() / split.train.len() as f64
    }

    pub(crate) fn validation_loss(&self) -> Option<f64> {
        let rows = &self.split.validation;
        let mut scores = vec![0.0; self.width];
        let losses = rows.iter().map(|&row| {
            scores.copy_from_slice(&self.scores[row * self.width..][..self.width]);
            self.loss.comparable().differentiate(self.y[row], &mut scores)
        });
        (!rows.is_empty()).then(|| losses.sum::<f64>() / rows.len() as f64)
    }

    /// Writes each row's gradient in one `score`, as a share of the largest.
    pub(crate) fn write_gradients(&self, score: usize, out: &mut [i32]) -> Units {
        // K classes' scores have only K − 1 degrees of freedom, hence Friedman's factor K/(K − 1).
        let factor =
            self.loss.is_for_classes().then(|| self.width as f64 / (self.width - 1).max(1) as f64);
        let units = Units::new(self.y.len(), self.largest_gradient, factor);
        let chunks = out.par_chunks_mut(CHUNK).zip(self.gradients.par_chunks(CHUNK * self.width));
        chunks.for_each(|(out, gradients)| {
            dispatch!(simd::level(), _ => match self.width {
                1 => out.iter_mut().zip(gradients).for_each(|(out, &g)| *out = units.fixed(g)),
                width => for (out, row) in out.iter_mut().zip(gradients.chunks_exact(width)) {
                    *out = units.fixed(row[score]);
                },
            });
        });
        units
    }

    /// Where Newton's step does not exist, sets each leaf to the best constant for its residuals.
    pub(crate) fn refit_leaves(&self, tree: &mut Tree, fitted: &Partition) {
        if self.loss.has_positive_hessian() {
            return;
        }
        let residual = |&row: &u32| self.y[row as usize] - self.scores[row as usize];
        tree.values.par_iter_mut().enumerate().for_each(|(leaf, value)| {
            let mut residuals: Vec<f64> = fitted.rows(leaf).iter().map(residual).collect();
            *value = self.resolved.best_constant(&mut residuals);
        });
    }

    /// Adds `tree` to one `score` of every row. The `partitions` say which leaf each row is in.
    pub(crate) fn add(&mut self, score: usize, tree: &Tree, partitions: [&Partition; 2]) {
        self.scores.par_chunks_mut(CHUNK * self.width).enumerate().for_each(|(chunk, scores)| {
            for partition in partitions {
                partition.add_values(&tree.values, chunk * CHUNK, &mut scores[score..], self.width);
            }
        });
    }
}
