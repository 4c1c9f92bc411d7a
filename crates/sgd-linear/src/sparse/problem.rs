//! The training rows in the units in which they are penalised, and their mean loss.

use std::borrow::Cow;
use std::sync::OnceLock;

use sgd_core::{Error, Result};
use sgd_learn::{Examples, Loss, Sparse};
use sgd_support::cancel;

use super::Task;
use super::newton::Limits;
use crate::vector::{dot, vectorized};

/// A problem of no more non-zeros than these is solved to rounding, which costs next to nothing.
const FEW_ENTRIES: usize = 100_000;

/// l1·Σ|θⱼ| + (l2/2)·Σθⱼ².
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Penalty {
    pub l1: f64,
    pub l2: f64,
}

impl Penalty {
    pub(crate) fn of(self, theta: &[f64]) -> f64 {
        let sizes: f64 =
            if self.l1 > 0.0 { theta.iter().map(|theta| theta.abs()).sum() } else { 0.0 };
        self.l1 * sizes + 0.5 * self.l2 * dot(theta, theta)
    }
}

/// θ has a number for each score: first for the intercept, which stays 0 if there is none, and then
/// for each column.
pub(super) struct Problem<'a> {
    pub x: Cow<'a, Sparse>,
    columns: OnceLock<Sparse>,
    pub y: Vec<f64>,
    /// They add up to 1.
    pub weights: Vec<f64>,
    pub offsets: Vec<f64>,
    pub loss: Loss,
    /// The scores of a row.
    pub width: usize,
    pub intercept: bool,
    constants: Vec<f64>,
    units: Units,
}

/// A column enters as (x − centre)·scale.
struct Units {
    centres: Vec<f64>,
    scales: Vec<f64>,
}

impl<'a> Problem<'a> {
    /// Of the training rows of `examples`, which may be one of the task's folds.
    pub(super) fn new(task: &Task<'a>, examples: &Examples) -> Result<Self> {
        let rows = &examples.split().train;
        let total = examples.total_weight(rows);
        let weights = Vec::from_iter(rows.iter().map(|&row| examples.weight(row) / total));
        let units = Units::new(task, rows, &weights)?;
        let width = task.loss.scores(examples.y().outputs());
        let intercept = task.settings.intercept;
        Ok(Self {
            x: units.apply(task.x, rows),
            columns: OnceLock::new(),
            y: rows.iter().map(|&row| examples.y().value(row)).collect(),
            weights,
            offsets: rows.iter().map(|&row| examples.offset(row)).collect(),
            loss: task.loss,
            width,
            intercept,
            constants: if intercept { examples.best_scores(task.loss) } else { vec![0.0; width] },
            units,
        })
    }

    /// X by columns.
    pub(super) fn columns(&self) -> &Sparse {
        self.columns.get_or_init(|| self.x.transposed())
    }

    /// The best constant.
    pub(super) fn start(&self) -> Vec<f64> {
        let mut theta = self.constants.clone();
        theta.resize((1 + self.x.width()) * self.width, 0.0);
        theta
    }

    pub(super) fn exact(&self) -> Limits {
        let is_small = self.x.entries().values.len() * self.width <= FEW_ENTRIES;
        Limits { tolerance: if is_small { 1e-13 } else { 1e-6 }, steps: None }
    }

    /// Every row's scores, without its offset. θ may have any number of scores.
    pub(super) fn scores(&self, theta: &[f64]) -> Vec<f64> {
        cancel::check();
        let (constants, slopes) = theta.split_at(theta.len() / (1 + self.x.width()));
        let mut scores = constants.repeat(self.x.rows());
        vectorized!(for (row, scores) in scores.chunks_mut(constants.len()).enumerate() {
            self.x.row(row).add_scores(slopes, scores);
        });
        scores
    }

    /// The gradient in θ, given that in the rows' scores.
    pub(super) fn gradient(&self, by_score: &[f64]) -> Vec<f64> {
        cancel::check();
        let width = by_score.len() / self.x.rows();
        let mut gradient = vec![0.0; (1 + self.x.width()) * width];
        let (constants, slopes) = gradient.split_at_mut(width);
        vectorized!(for (row, factors) in by_score.chunks(width).enumerate() {
            self.x.row(row).add_to(slopes, factors);
            constants.iter_mut().zip(factors).for_each(|(sum, factor)| *sum += factor);
        });
        if !self.intercept {
            constants.fill(0.0);
        }
        gradient
    }

    pub(super) fn targets(&self) -> Targets<'_> {
        Targets { y: &self.y, weights: &self.weights, offsets: &self.offsets, loss: self.loss }
    }

    /// The least L1 penalty that makes every coefficient 0.
    pub(super) fn largest_l1(&self) -> f64 {
        let mut scores = self.scores(&self.start());
        self.targets().differentiate(&mut scores);
        self.gradient(&scores)[self.width..].iter().fold(0.0, |most, g| g.abs().max(most))
    }

    /// The ridge penalty that counts for about as much as one row.
    pub(super) fn usual_l2(&self) -> f64 {
        let values = self.x.entries().values;
        let curvature = self.loss.largest_hessian().unwrap_or(1.0).min(1.0);
        (curvature * dot(values, values) / (self.x.rows() as f64).powi(2)).max(1e-100)
    }

    pub(super) fn in_data_units(&self, theta: &[f64]) -> Vec<f64> {
        let mut beta = theta.to_vec();
        let (constants, slopes) = beta.split_at_mut(self.width);
        for (column, slopes) in slopes.chunks_mut(self.width).enumerate() {
            for (constant, slope) in constants.iter_mut().zip(slopes) {
                *slope *= self.units.scales[column];
                *constant -= *slope * self.units.centres[column];
            }
        }
        beta
    }
}

/// What the rows' scores are judged against.
#[derive(Clone, Copy)]
pub(super) struct Targets<'a> {
    pub y: &'a [f64],
    pub weights: &'a [f64],
    pub offsets: &'a [f64],
    pub loss: Loss,
}

impl Targets<'_> {
    /// The mean loss. Replaces `scores` by its gradient in each.
    pub(super) fn differentiate(&self, scores: &mut [f64]) -> f64 {
        let width = scores.len() / self.y.len();
        if self.loss != Loss::Multinomial {
            scores.iter_mut().zip(self.offsets).for_each(|(score, offset)| *score += offset);
        }
        if self.weights.iter().all(|&weight| weight == self.weights[0]) {
            let total = self.loss.differentiate_rows(self.y, scores, width);
            scores.iter_mut().for_each(|gradient| *gradient *= self.weights[0]);
            return total * self.weights[0];
        }
        let mut mean = 0.0;
        for ((scores, &y), &weight) in scores.chunks_mut(width).zip(self.y).zip(self.weights) {
            mean += weight * self.loss.differentiate(y, scores);
            scores.iter_mut().for_each(|gradient| *gradient *= weight);
        }
        mean
    }
}

impl Units {
    fn new(task: &Task, rows: &[usize], weights: &[f64]) -> Result<Self> {
        let Task { x, settings, .. } = task;
        let count = settings.standardized.unwrap_or(usize::MAX).min(x.width());
        let mut units = Self { centres: vec![0.0; x.width()], scales: vec![1.0; x.width()] };
        if count == 0 && !settings.intercept {
            return Ok(units);
        }
        for (column, (mean, spread)) in moments(task, rows, weights).into_iter().enumerate() {
            let expected = "smaller; rescale the column or lower the degree";
            Error::require(spread < 1e150, "a term", "past 1e150", expected)?;
            if spread <= 1e-13 * mean.abs() {
                units.scales[column] = 0.0;
            } else if column < count {
                units.scales[column] = 1.0 / spread;
            }
            // Centring would fill a column's zeros. One that is far from 0 has hardly any, and needs it.
            if mean.abs() > 10.0 * spread {
                units.centres[column] = mean;
            }
        }
        Ok(units)
    }

    fn apply<'a>(&self, x: &'a Sparse, rows: &[usize]) -> Cow<'a, Sparse> {
        let centred = Vec::from_iter((0..x.width()).filter(|&column| self.centres[column] != 0.0));
        let is_kept = |&scale: &f64| scale == 1.0;
        if centred.is_empty() && self.scales.iter().all(is_kept) {
            return if rows.len() == x.rows() {
                Cow::Borrowed(x)
            } else {
                Cow::Owned(x.select(rows))
            };
        }
        let mut scaled = Sparse::new(x.width());
        let mut values = vec![0.0; x.width()];
        for &row in rows {
            for (column, value) in x.row(row).iter() {
                match self.centres[column] {
                    0.0 => scaled.push(column, value * self.scales[column]),
                    _ => values[column] = value,
                }
            }
            for &column in &centred {
                let value = std::mem::take(&mut values[column]);
                scaled.push(column, (value - self.centres[column]) * self.scales[column]);
            }
            scaled.end_row();
        }
        Cow::Owned(scaled)
    }
}

/// Each column's mean, or 0 without an intercept to absorb it, and its root mean square about that.
fn moments(task: &Task, rows: &[usize], weights: &[f64]) -> Vec<(f64, f64)> {
    let x = task.x;
    let mut means = vec![0.0; x.width()];
    if task.settings.intercept {
        rows.iter()
            .zip(weights)
            .for_each(|(&row, &weight)| x.row(row).add_to(&mut means, &[weight]));
    }
    // The weight of each column's non-zeros, and their squared distances from the mean.
    let mut sums = vec![[0.0; 2]; x.width()];
    for (&row, &weight) in rows.iter().zip(weights) {
        for (column, value) in x.row(row).iter() {
            sums[column][0] += weight;
            sums[column][1] += weight * (value - means[column]).powi(2);
        }
    }
    let total = weights.iter().fold(0.0, |total, weight| total + weight);
    let moments = |(mean, [present, squares]): (f64, [f64; 2])| {
        (mean, (squares + (total - present).max(0.0) * mean * mean).sqrt())
    };
    means.into_iter().zip(sums).map(moments).collect()
}
