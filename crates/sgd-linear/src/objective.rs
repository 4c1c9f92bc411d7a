//! The loss of a linear model in some basis, as a finite sum.

use std::cell::RefCell;
use std::ops::ControlFlow;

use ndarray::{ArrayView1, ArrayViewMut1};
use sgd_core::{FiniteSum, StopReason};
use sgd_learn::{Examples, History, Link, Loss, Observer, Progress};

use crate::basis::Basis;
use crate::design::Design;
use crate::vector::{Rows, add_scaled, dot, in_segments, vectorized, weighted_squares};

/// fᵢ(θ) = wᵢ·loss(yᵢ − centre, θzᵢ + offsetᵢ) + the penalty, with weights of mean 1 and a row of θ
/// for each score.
#[derive(Clone, Copy)]
pub(crate) struct Penalized<'a> {
    pub rows: &'a Basis<'a>,
    pub examples: &'a Examples<'a>,
    pub centre: f64,
    /// The targets' scale.
    pub spread: f64,
    pub loss: Loss,
    pub l2: f64,
}

/// Where a minimisation of [`Penalized`] ended.
pub(crate) struct Minimized {
    pub theta: Vec<f64>,
    pub history: History,
    /// Descent's.
    pub step_size: Option<f64>,
    /// Where Newton's method would have gone next.
    pub next_step: Option<Vec<f64>>,
}

impl Minimized {
    pub(crate) fn new(theta: Vec<f64>, history: History) -> Self {
        Self { theta, history, step_size: None, next_step: None }
    }

    pub(crate) fn report(&mut self, progress: Progress, observer: Observer) -> ControlFlow<()> {
        self.history.curve.push(progress);
        observer(&progress)
    }

    pub(crate) fn ending(mut self, stop: StopReason) -> Self {
        self.history.stop = stop;
        self
    }
}

/// The loss's second derivative, for targets of this `spread`. A corner is treated as rounded over
/// the spread, and no predicted count as above it.
pub(crate) fn curvature(loss: Loss, spread: f64) -> f64 {
    match loss.link() {
        Link::Log => spread,
        _ => loss.largest_hessian().unwrap_or(1.0 / spread),
    }
}

thread_local! {
    /// A row's terms and scores, kept so that a step allocates nothing.
    static SCRATCH: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
}

impl Penalized<'_> {
    pub(crate) fn scores(&self) -> usize {
        self.loss.scores(self.examples.y().outputs())
    }

    #[inline(always)]
    pub(crate) fn target(&self, row: usize) -> f64 {
        self.examples.y().value(row) - self.centre
    }

    #[inline(always)]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        let Design { weights, total_weight, .. } = self.rows.design;
        weights.map_or(1.0, |weights| weights[row] * (weights.len() as f64 / total_weight))
    }

    /// L, for rows z with this weighted ‖z‖².
    pub(crate) fn smoothness(&self, square_length: f64) -> f64 {
        let penalty = self.l2 * self.rows.shrinkage.iter().copied().fold(1.0, f64::max);
        curvature(self.loss, self.spread) * square_length + penalty
    }

    /// θ = 0, but for the intercept of counts or proportions, which may be far from it.
    pub(crate) fn start(&self) -> Vec<f64> {
        let mut theta = vec![0.0; self.dimension()];
        if matches!(self.loss.link(), Link::Log | Link::Logit) && self.rows.design.intercept {
            theta[0] = self.examples.best_scores(self.loss)[0];
        }
        theta
    }

    /// Writes a row's terms to `z`, and its score for each row of θ to `scores`.
    #[inline(always)]
    pub(crate) fn score(&self, row: usize, theta: &[f64], z: &mut [f64], scores: &mut [f64]) {
        self.rows.fill(row, z);
        for (k, score) in scores.iter_mut().enumerate() {
            *score = dot(z, &theta[k * z.len()..]) + self.examples.offset(row);
        }
    }

    /// Every row's predictions, one after another.
    pub(crate) fn predictions(&self, theta: &[f64]) -> Vec<f64> {
        let scores = self.scores();
        let outputs = self.loss.outputs(scores);
        let parts = in_segments(self.terms(), 2048, |rows| {
            let mut z = vec![0.0; self.rows.width()];
            let mut part = vec![0.0; rows.len() * outputs];
            vectorized!(for (row, prediction) in rows.zip(part.chunks_mut(outputs)) {
                self.score(row, theta, &mut z, &mut prediction[..scores]);
                self.loss.link().invert(prediction);
            });
            part
        });
        parts.concat()
    }

    /// The weighted mean of a `value` for each row.
    pub(crate) fn mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        let values = (0..self.terms()).map(|row| self.weight(row) * value(row));
        values.sum::<f64>() / self.terms() as f64
    }

    /// The weighted mean of the rows' coordinates, each times its `factor`.
    pub(crate) fn mean_row(&self, factor: &(dyn Fn(usize) -> f64 + Sync)) -> Vec<f64> {
        let parts = in_segments(self.terms(), 2048, |rows| {
            let mut z = vec![0.0; self.rows.width()];
            let mut sum = z.clone();
            vectorized!(for row in rows {
                self.rows.fill(row, &mut z);
                add_scaled(&mut sum, self.weight(row) * factor(row), &z);
            });
            sum
        });
        let mut mean = vec![0.0; self.rows.width()];
        parts.iter().for_each(|sum| add_scaled(&mut mean, 1.0 / self.terms() as f64, sum));
        mean
    }

    /// A row's weighted loss. Replaces its `scores` by the gradient in each.
    #[inline(always)]
    pub(crate) fn differentiate(&self, row: usize, scores: &mut [f64]) -> f64 {
        let loss = self.loss.differentiate(self.target(row), scores);
        if self.rows.design.weights.is_none() {
            return loss;
        }
        let weight = self.weight(row);
        scores.iter_mut().for_each(|gradient| *gradient *= weight);
        weight * loss
    }

    /// The sum of some rows' losses, whose gradients are added to any `gradient`.
    fn add_rows(&self, rows: Rows, theta: &[f64], mut gradient: Option<&mut [f64]>) -> f64 {
        let width = self.rows.width();
        let mut total = 0.0;
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.resize(width + self.scores(), 0.0);
            let (z, scores) = scratch.split_at_mut(width);
            vectorized!(for row in rows {
                self.score(row, theta, z, scores);
                total += self.differentiate(row, scores);
                let Some(gradient) = &mut gradient else { continue };
                for (k, &score_gradient) in scores.iter().enumerate() {
                    add_scaled(&mut gradient[k * width..], score_gradient, z);
                }
            });
        });
        total
    }

    fn add_penalty(&self, theta: &[f64], gradient: &mut [f64]) -> f64 {
        if self.l2 == 0.0 {
            return 0.0;
        }
        let width = self.rows.width();
        let mut doubled = 0.0;
        for (theta, gradient) in theta.chunks(width).zip(gradient.chunks_mut(width)) {
            let pulls = theta.iter().zip(&self.rows.shrinkage).map(|(theta, by)| theta * by);
            for (gradient, pull) in gradient.iter_mut().zip(pulls) {
                *gradient += self.l2 * pull;
            }
            doubled += weighted_squares(&self.rows.shrinkage, theta);
        }
        0.5 * self.l2 * doubled
    }
}

const CONTIGUOUS: &str = "descent's vectors are contiguous";

impl FiniteSum for Penalized<'_> {
    fn terms(&self) -> usize {
        self.examples.y().rows()
    }

    fn dimension(&self) -> usize {
        self.scores() * self.rows.width()
    }

    #[inline]
    fn add_term(&self, i: usize, theta: ArrayView1<f64>, gradient: ArrayViewMut1<f64>) -> f64 {
        let theta = theta.to_slice().expect(CONTIGUOUS);
        let gradient = gradient.into_slice().expect(CONTIGUOUS);
        self.add_rows(i..i + 1, theta, Some(gradient)) + self.add_penalty(theta, gradient)
    }

    fn gradient(&self, theta: ArrayView1<f64>, gradient: ArrayViewMut1<f64>) -> f64 {
        let theta = theta.to_slice().expect(CONTIGUOUS);
        let gradient = gradient.into_slice().expect(CONTIGUOUS);
        let parts = in_segments(self.terms(), 2048, |rows| {
            let mut part = vec![0.0; theta.len()];
            (self.add_rows(rows, theta, Some(&mut part)), part)
        });
        let share = 1.0 / self.terms() as f64;
        gradient.fill(0.0);
        parts.iter().for_each(|(_, part)| add_scaled(gradient, share, part));
        share * parts.iter().map(|(total, _)| total).sum::<f64>()
            + self.add_penalty(theta, gradient)
    }

    fn value(&self, theta: ArrayView1<f64>) -> f64 {
        let theta = theta.to_slice().expect(CONTIGUOUS);
        let parts = in_segments(self.terms(), 2048, |rows| self.add_rows(rows, theta, None));
        let share = 1.0 / self.terms() as f64;
        share * parts.iter().sum::<f64>() + self.add_penalty(theta, &mut theta.to_vec())
    }

    fn term_smoothness(&self, i: usize) -> Option<f64> {
        let mut z = vec![0.0; self.rows.width()];
        self.rows.fill(i, &mut z);
        Some(self.smoothness(self.weight(i) * dot(&z, &z)))
    }

    fn outputs(&self) -> usize {
        self.scores()
    }

    #[inline]
    fn prefetch(&self, i: usize) {
        self.rows.design.x.prefetch(i);
        self.examples.y().prefetch(i);
    }
}
