//! The model's current value h(x) for every row, and the loss's derivatives there.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use sgd_core::{Loss, Split, Targets};

use crate::grower::Grower;
use crate::sums::Units;
use crate::tree::Tree;

/// Rows in a task. It is fixed, so that sums over tasks do not depend on the threads.
const CHUNK: usize = 32_768;
/// A class loss's exponentials make fewer rows worth a task.
const CLASS_CHUNK: usize = 2048;

/// Turns scores into slopes, which are 0 in the `held_out` rows. Returns the other rows' total
/// loss, and the bits of the steepest slope.
#[inline(always)]
fn differentiate_chunk(
    loss: Loss,
    width: usize,
    y: &[f64],
    held_out: impl Iterator<Item = usize>,
    slopes: &mut [f64],
) -> (f64, u64) {
    let (mut total, mut first) = (0.0, 0);
    for end in held_out.chain([y.len()]) {
        let (run, rest) = slopes[first * width..].split_at_mut((end - first) * width);
        total += loss.differentiate_rows(&y[first..end], run, width);
        rest.iter_mut().take(width).for_each(|slope| *slope = 0.0);
        first = end + 1;
    }
    // Without their sign, floats are ordered as their bits are, and that loop vectorises.
    (total, slopes.iter().fold(0, |most, slope| most.max(slope.abs().to_bits() as i64)) as u64)
}

pub(crate) struct Scores<'a> {
    loss: Loss,
    /// `loss` with this round's δ.
    current: Loss,
    split: &'a Split,
    y: Vec<f64>,
    /// Scores in a row.
    width: usize,
    scores: Vec<f64>,
    slopes: Vec<f64>,
    steepest: f64,
}

impl<'a> Scores<'a> {
    /// Starts every row at the constant of least loss, which it also returns.
    pub(crate) fn at_best_constant(
        loss: Loss,
        targets: Targets,
        split: &'a Split,
    ) -> (Self, Vec<f64>) {
        let y: Vec<f64> = (0..targets.rows()).map(|row| targets.value(row)).collect();
        let mut seen: Vec<f64> = split.train.iter().map(|&row| y[row]).collect();
        let start = if loss.is_for_classes() {
            let mut counts = vec![0.0_f64; targets.outputs()];
            seen.iter().for_each(|&class| counts[class as usize] += 1.0);
            // A class without rows would have a score of −∞.
            let logs: Vec<f64> = counts.iter().map(|count| libm::log(count.max(1e-3))).collect();
            if loss == Loss::Logistic { vec![logs[1] - logs[0]] } else { logs }
        } else {
            vec![loss.best_constant(&mut seen)]
        };
        let scores = start.repeat(y.len());
        (
            Self {
                loss,
                current: loss,
                split,
                width: start.len(),
                slopes: scores.clone(),
                scores,
                y,
                steepest: 0.0,
            },
            start,
        )
    }

    /// Takes the loss's gradient at the scores. Returns the mean loss of the training rows.
    pub(crate) fn differentiate(&mut self) -> f64 {
        let Self { width, ref y, ref scores, split, .. } = *self;
        self.current = self.loss.resolved(split.train.iter().map(|&row| y[row] - scores[row]));
        let loss = self.current;
        let size = if loss.is_for_classes() { CLASS_CHUNK } else { CHUNK };
        let chunks = (
            self.slopes.par_chunks_mut(size * width),
            scores.par_chunks(size * width),
            y.par_chunks(size),
        );
        let parts = chunks.into_par_iter().enumerate().map(|(chunk, (slopes, scores, y))| {
            slopes.copy_from_slice(scores);
            let [from, to] = [chunk, chunk + 1]
                .map(|chunk| split.validation.partition_point(|&row| row < chunk * size));
            let held_out = split.validation[from..to].iter().map(|row| row - chunk * size);
            dispatch!(Level::new(), _ => differentiate_chunk(loss, width, y, held_out, slopes))
        });
        let (totals, steepest): (Vec<f64>, Vec<u64>) = parts.collect();
        self.steepest = f64::from_bits(steepest.into_iter().max().unwrap_or(0));
        totals.iter().sum::<f64>() / split.train.len() as f64
    }

    pub(crate) fn validation_loss(&self) -> Option<f64> {
        let (rows, mut scores) = (&self.split.validation, vec![0.0; self.width]);
        let losses = rows.iter().map(|&row| {
            scores.copy_from_slice(&self.scores[row * self.width..][..self.width]);
            self.loss.comparable().differentiate(self.y[row], &mut scores)
        });
        (!rows.is_empty()).then(|| losses.sum::<f64>() / rows.len() as f64)
    }

    /// Writes each row's slope in one `score`, as a share of the steepest.
    pub(crate) fn slopes(&self, score: usize, out: &mut [i32]) -> Units {
        // For classes h = p(1 − p), and |g| is p or 1 − p. K scores have only K − 1 degrees of
        // freedom, which Friedman's factor K/(K − 1) allows for.
        let factor =
            self.loss.is_for_classes().then(|| self.width as f64 / (self.width - 1).max(1) as f64);
        let units = Units::new(self.y.len(), self.steepest, factor);
        let chunks = out.par_chunks_mut(CHUNK).zip(self.slopes.par_chunks(CHUNK * self.width));
        chunks.for_each(|(out, slopes)| {
            dispatch!(Level::new(), _ => match self.width {
                1 => out.iter_mut().zip(slopes).for_each(|(out, &g)| *out = units.fixed(g)),
                width => for (out, row) in out.iter_mut().zip(slopes.chunks_exact(width)) {
                    *out = units.fixed(row[score]);
                },
            });
        });
        units
    }

    /// Where the loss is not smooth, sets each leaf to the best constant for its residuals.
    pub(crate) fn refit_leaves(&self, tree: &mut Tree, grower: &Grower) {
        if self.loss != Loss::Squared && !self.loss.is_for_classes() {
            tree.values.par_iter_mut().enumerate().for_each(|(leaf, value)| {
                let mut residuals: Vec<f64> = grower
                    .fitted
                    .rows(leaf)
                    .iter()
                    .map(|&row| self.y[row as usize] - self.scores[row as usize])
                    .collect();
                *value = self.current.best_constant(&mut residuals);
            });
        }
    }

    /// Adds the tree that `grower` has just grown to one `score` of every row.
    pub(crate) fn add(&mut self, score: usize, tree: &Tree, grower: &Grower) {
        self.scores.par_chunks_mut(CHUNK * self.width).enumerate().for_each(|(chunk, scores)| {
            for partition in [&grower.fitted, &grower.others] {
                partition.add_values(&tree.values, chunk * CHUNK, &mut scores[score..], self.width);
            }
        });
    }
}
