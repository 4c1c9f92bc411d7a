//! The loss of a linear model on standardised terms, as a finite sum.

use std::cell::RefCell;

use ndarray::{Array2, ArrayView1, ArrayViewMut1};
use sgd_core::{Examples, FiniteSum, History, Loss};

use crate::design::Design;
use crate::vector::{Rows, add_scaled, dot, in_segments, vectorized};

/// The design with each term centred and scaled, and dependent terms zeroed.
pub(crate) struct Standardized<'a> {
    pub design: &'a Design<'a>,
    scales: Vec<f64>,
}

impl<'a> Standardized<'a> {
    pub(crate) fn new(design: &'a Design<'a>, dependent: &[usize]) -> Self {
        let scale = |(term, &spread): (usize, &f64)| {
            if spread > 0.0 && !dependent.contains(&term) { 1.0 / spread } else { 0.0 }
        };
        Self { design, scales: design.spreads.iter().enumerate().map(scale).collect() }
    }

    pub(crate) fn width(&self) -> usize {
        self.scales.len()
    }

    #[inline(always)]
    pub(crate) fn fill(&self, row: usize, z: &mut [f64]) {
        self.design.fill(row, z);
        for ((z, centre), scale) in z.iter_mut().zip(&self.design.centres).zip(&self.scales) {
            *z = (*z - centre) * scale;
        }
    }

    /// max ‖zᵢ‖².
    pub(crate) fn longest_row(&self) -> f64 {
        let parts = in_segments(self.design.x.rows(), 4096, |rows| {
            let mut z = vec![0.0; self.width()];
            let mut longest = 1.0_f64;
            vectorized!(for row in rows {
                self.fill(row, &mut z);
                longest = longest.max(dot(&z, &z));
            });
            longest
        });
        parts.into_iter().fold(0.0, f64::max)
    }

    /// The columns of the terms that are not zeroed.
    pub(crate) fn to_array(&self) -> Array2<f64> {
        let kept: Vec<usize> = (0..self.width()).filter(|&term| self.scales[term] > 0.0).collect();
        let mut z = vec![0.0; self.width()];
        let mut array = Array2::zeros((self.design.x.rows(), kept.len()));
        for (row, mut out) in array.rows_mut().into_iter().enumerate() {
            self.fill(row, &mut z);
            out.iter_mut().zip(&kept).for_each(|(out, &term)| *out = z[term]);
        }
        array
    }

    /// Coefficients of the standardised terms, as those of the data's own.
    pub(crate) fn in_data_units(&self, theta: &[f64], centre: f64) -> Vec<f64> {
        let mut beta: Vec<f64> =
            theta.iter().zip(&self.scales).map(|(theta, scale)| theta * scale).collect();
        if self.design.intercept {
            beta[0] += centre - dot(&beta, &self.design.centres);
        }
        beta
    }
}

/// fᵢ(θ) = wᵢ·loss(yᵢ − centre, θzᵢ + offsetᵢ) + (l2/2)‖θ‖², with weights of mean 1, a row of θ for
/// each score, and no penalty on the intercept.
#[derive(Clone, Copy)]
pub(crate) struct Penalized<'a> {
    pub rows: &'a Standardized<'a>,
    pub examples: &'a Examples<'a>,
    pub centre: f64,
    pub loss: Loss,
    pub l2: f64,
}

/// Where a minimisation of [`Penalized`] ended.
pub(crate) struct Run {
    pub theta: Vec<f64>,
    pub history: History,
    pub step_size: f64,
    /// Where Newton's method would have gone next.
    pub next_step: Option<Vec<f64>>,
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

    /// θ = 0, but for the intercept of counts, which may be far from it.
    pub(crate) fn start(&self) -> Vec<f64> {
        let mut theta = vec![0.0; self.dimension()];
        if self.loss == Loss::Poisson && self.rows.design.intercept {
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
        let free = usize::from(self.rows.design.intercept);
        let squares =
            theta.chunks(width).zip(gradient.chunks_mut(width)).map(|(theta, gradient)| {
                add_scaled(&mut gradient[free..], self.l2, &theta[free..]);
                dot(&theta[free..], &theta[free..])
            });
        0.5 * self.l2 * squares.sum::<f64>()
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

    #[inline]
    fn prefetch(&self, i: usize) {
        self.rows.design.x.prefetch(i);
        self.examples.y().prefetch(i);
    }
}
