//! Sparse proximal SAGA (Pedregosa, Leblond and Lacoste-Julien, 2017).
//!
//! A step touches only its row's columns. The mean gradient and the penalty belong to every row, so
//! a column takes them n/nⱼ times over in each of its nⱼ rows, which is the same on average.

use std::ops::ControlFlow;

use sgd_core::algebra::soft_threshold;
use sgd_core::{Error, Name, Result, Sampling, StopReason};
use sgd_learn::{History, Observer, Progress};
use sgd_support::cancel;

use super::newton::{self, Point};
use super::problem::{Penalty, Problem};
use crate::Settings;
use crate::vector::dot;

const MOST_EPOCHS: usize = 1000;
/// It ends once an epoch changes the objective by less than this share.
const SETTLED: f64 = 1e-9;
/// It has then converged if Newton's method finds less than this share to gain.
const TOLERANCE: f64 = 1e-3;

struct Saga<'a> {
    problem: &'a Problem<'a>,
    penalty: Penalty,
    alpha: f64,
    /// n/nⱼ.
    rarities: Vec<f64>,
    /// Each row's last gradient in its scores, and the mean in θ of those.
    memory: Vec<f64>,
    mean: Vec<f64>,
}

impl<'a> Saga<'a> {
    fn new(problem: &'a Problem<'a>, penalty: Penalty, alpha: f64) -> Self {
        let mut counts = vec![0.0_f64; problem.x.width()];
        problem.x.entries().columns.iter().for_each(|&column| counts[column as usize] += 1.0);
        let rarities =
            counts.iter().map(|count| problem.x.rows() as f64 / count.max(1.0)).collect();
        let memory = vec![0.0; problem.x.rows() * problem.width];
        Self { problem, penalty, alpha, rarities, mean: problem.gradient(&memory), memory }
    }

    fn step(&mut self, row: usize, theta: &mut [f64], scores: &mut [f64]) {
        let Self { problem, penalty, alpha, .. } = *self;
        let (x, width, rows) = (problem.x.row(row), problem.width, problem.x.rows() as f64);
        scores.copy_from_slice(&theta[..width]);
        x.add_scores(&theta[width..], scores);
        scores[0] += problem.offsets[row];
        problem.loss.differentiate(problem.y[row], scores);
        for (score, &gradient) in scores.iter().enumerate() {
            let gradient = gradient * problem.weights[row] * rows;
            let change =
                gradient - std::mem::replace(&mut self.memory[row * width + score], gradient);
            if problem.intercept {
                theta[score] -= alpha * (change + self.mean[score]);
                self.mean[score] += change / rows;
            }
            for (column, value) in x.iter() {
                let place = (1 + column) * width + score;
                let long = alpha * self.rarities[column];
                let moved = theta[place] - alpha * change * value - long * self.mean[place];
                theta[place] = soft_threshold(moved, long * penalty.l1) / (1.0 + long * penalty.l2);
                self.mean[place] += change * value / rows;
            }
        }
    }
}

pub(super) fn minimize(
    problem: &Problem,
    penalty: Penalty,
    theta: &mut [f64],
    settings: &Settings,
    observer: Observer,
) -> Result<History> {
    let alpha = settings.step_size.map_or_else(|| safe_step(problem), Ok)?;
    let mut saga = Saga::new(problem, penalty, alpha);
    let mut scores = vec![0.0; problem.width];
    let loss_at = |theta: &[f64]| Point::new(problem, problem.targets(), theta.to_vec()).loss;
    let objective = |loss: f64, theta: &[f64]| loss + penalty.of(&theta[problem.width..]);
    let first = objective(loss_at(theta), theta);
    let mut last = first;
    let mut history = History::new(problem.x.rows());
    let epochs = settings.epochs.unwrap_or(MOST_EPOCHS);
    for epoch in 1..=epochs {
        cancel::check();
        for row in Sampling::epoch_order(settings.seed, epoch as u64, problem.x.rows()) {
            saga.step(row, theta, &mut scores);
        }
        let progress = Progress::new(epoch, epochs, loss_at(theta), None);
        history.curve.push(progress);
        let before = std::mem::replace(&mut last, objective(progress.loss, theta));
        if last.is_nan() || last > 1e6 * first {
            return Err(Error::Diverged { unit: "epoch", at: epoch as u64, step_size: alpha });
        }
        if observer(&progress).is_break() {
            history.stop = StopReason::Interrupted;
            return Ok(history);
        }
        if (before - last).abs() <= SETTLED * last {
            break;
        }
    }
    if settings.epochs != Some(history.curve.len()) {
        let mut best = theta.to_vec();
        newton::minimize(problem, penalty, &mut best, problem.exact(), &mut |_| {
            ControlFlow::Continue(())
        });
        let is_optimal =
            last - objective(loss_at(&best), &best) <= TOLERANCE * last + 1e-12 * first;
        history.stop = if is_optimal { StopReason::Converged } else { StopReason::Unconverged };
    }
    Ok(history)
}

/// 1/(3·L_max).
fn safe_step(problem: &Problem) -> Result<f64> {
    let curvature = problem.loss.largest_hessian().unwrap_or(f64::INFINITY);
    let expected = "given for SAGA on counts, whose curvature has no bound";
    Error::require(curvature.is_finite(), Name::STEP_SIZE, "left out", expected)?;
    let rows = problem.x.rows();
    let length = |row: usize| {
        let values = problem.x.row(row).values;
        problem.weights[row] * rows as f64 * (f64::from(problem.intercept) + dot(values, values))
    };
    Ok(1.0 / (3.0 * curvature * (0..rows).map(length).fold(f64::MIN_POSITIVE, f64::max)))
}
