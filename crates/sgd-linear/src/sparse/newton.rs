//! The proximal Newton method: minimise a quadratic model of the loss with the penalty, and search
//! along the way to that point. The data's shape decides how the model is minimised.

use sgd_core::StopReason;
use sgd_learn::{History, Loss, Observer, Progress};

use super::coordinate::{self, Columns, Gram};
use super::problem::{Penalty, Problem, Targets};
use super::{conjugate, softmax};
use crate::vector::{add_scaled, dot};

const MOST_STEPS: usize = 2000;

/// It stops once a step promises less than the share `tolerance` of the objective.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub tolerance: f64,
    pub steps: Option<usize>,
}

/// What a step found.
pub(super) struct Step {
    /// The mean loss after it.
    pub loss: f64,
    /// What the quadratic model promised. It is 0 only at the optimum.
    pub promise: f64,
    pub has_moved: bool,
}

pub(super) fn minimize(
    problem: &Problem,
    penalty: Penalty,
    theta: &mut [f64],
    limits: Limits,
    observer: Observer,
) -> History {
    let mut history = History::new(problem.x.rows());
    let mut point = Point::new(problem, problem.targets(), theta.to_vec());
    let rounding = 1e-15 * problem.targets().differentiate(&mut problem.scores(&problem.start()));
    let mut sweeps = softmax::Sweeps::default();
    let steps = limits.steps.unwrap_or(MOST_STEPS);
    history.stop =
        if limits.steps.is_some() { StopReason::Budget } else { StopReason::Unconverged };
    for round in 1..=steps {
        let step = match problem.loss {
            Loss::Multinomial if penalty.l1 > 0.0 => sweeps.next(problem, penalty, &mut point),
            _ => point.step(problem, problem.targets(), penalty),
        };
        let progress = Progress::new(round, steps, step.loss, None);
        history.curve.push(progress);
        let objective = step.loss + penalty.of(&point.theta[problem.width..]);
        let is_within = |share: f64| step.promise <= share * objective + rounding;
        history.stop = match () {
            // Rounding may hide the last of what was promised.
            _ if is_within(limits.tolerance) || (!step.has_moved && is_within(1e-9)) => {
                StopReason::Converged
            }
            _ if !step.has_moved => StopReason::Unconverged,
            _ if observer(&progress).is_break() => StopReason::Interrupted,
            _ => continue,
        };
        break;
    }
    theta.copy_from_slice(&point.theta);
    history
}

/// An iterate, with what is known there.
pub(super) struct Point {
    pub theta: Vec<f64>,
    pub scores: Vec<f64>,
    /// The mean loss, and its gradient in the scores.
    pub loss: f64,
    by_score: Vec<f64>,
}

impl Point {
    pub(super) fn new(problem: &Problem, targets: Targets, theta: Vec<f64>) -> Self {
        Self::with_scores(targets, problem.scores(&theta), theta)
    }

    pub(super) fn with_scores(targets: Targets, scores: Vec<f64>, theta: Vec<f64>) -> Self {
        let mut by_score = scores.clone();
        Self { loss: targets.differentiate(&mut by_score), theta, scores, by_score }
    }

    pub(super) fn step(&mut self, problem: &Problem, targets: Targets, penalty: Penalty) -> Step {
        let width = self.scores.len() / targets.y.len();
        let mut gradient = problem.gradient(&self.by_score);
        add_scaled(&mut gradient[width..], penalty.l2, &self.theta[width..]);
        let direction = self.direction(problem, targets, penalty, &gradient);
        let shrinkage = self.theta[width..].iter().zip(&direction[width..]);
        let shrinkage: f64 = shrinkage.map(|(theta, d)| theta.abs() - (theta + d).abs()).sum();
        let promise = penalty.l1 * shrinkage - dot(&gradient, &direction);
        let has_moved = self.backtrack(problem, targets, penalty, &direction, promise);
        Step { loss: self.loss, promise, has_moved }
    }

    fn direction(
        &self,
        problem: &Problem,
        targets: Targets,
        penalty: Penalty,
        gradient: &[f64],
    ) -> Vec<f64> {
        let curvatures = self.curvatures(targets);
        if targets.loss == Loss::Multinomial {
            return conjugate::solve(problem, &curvatures, penalty.l2, gradient);
        }
        if is_narrow(problem) {
            Gram::of(&problem.x, &curvatures, problem.intercept).direction(
                penalty,
                &self.theta,
                gradient,
            )
        } else if penalty.l1 > 0.0 {
            let columns = Columns::new(problem.columns(), &curvatures, problem.intercept);
            coordinate::minimize(columns, penalty, &self.theta, gradient)
        } else {
            conjugate::solve(problem, &curvatures, penalty.l2, gradient)
        }
    }

    /// Each row's weight times its loss's second derivative; for softmax, times each probability.
    fn curvatures(&self, targets: Targets) -> Vec<f64> {
        let width = self.scores.len() / targets.y.len();
        let curvature = |(place, &gradient): (usize, &f64)| {
            let row = if width == 1 { place } else { place / width };
            let (y, weight) = (targets.y[row], targets.weights[row]);
            let g = gradient / weight;
            weight
                * match targets.loss {
                    Loss::Multinomial => g + f64::from(y as usize == place % width),
                    Loss::Logistic | Loss::Binomial => ((g + y) * (1.0 - y - g)).max(1e-12),
                    Loss::Poisson => (g + y).max(1e-12 * y),
                    loss @ (Loss::Gamma | Loss::Tweedie(_)) => {
                        let score = self.scores[row] + targets.offsets.get(row).unwrap_or(&0.0);
                        loss.tree_hessian(y, score, g, 1).max(1e-12 * g.abs())
                    }
                    // The true 0 could leave the model without a minimum.
                    Loss::Huber(delta) if g.abs() >= 0.999999 * delta => {
                        0.1 * delta / (y - self.scores[row]).abs()
                    }
                    _ => 1.0,
                }
        };
        self.by_score.iter().enumerate().map(curvature).collect()
    }

    /// Takes the first of the halved steps that keeps enough of the `promise`, if there is one.
    fn backtrack(
        &mut self,
        problem: &Problem,
        targets: Targets,
        penalty: Penalty,
        direction: &[f64],
        promise: f64,
    ) -> bool {
        let width = self.scores.len() / targets.y.len();
        let objective = |point: &Self| point.loss + penalty.of(&point.theta[width..]);
        let ceiling = objective(self) * (1.0 + 1e-15);
        let changes = problem.scores(direction);
        let at = |alpha: f64| {
            let (mut theta, mut scores) = (self.theta.clone(), self.scores.clone());
            add_scaled(&mut theta, alpha, direction);
            add_scaled(&mut scores, alpha, &changes);
            (alpha, Self::with_scores(targets, scores, theta))
        };
        let mut trials = (0..50).map(|halvings| at(0.5_f64.powi(halvings)));
        let Some((alpha, mut best)) =
            trials.find(|(alpha, trial)| objective(trial) <= ceiling - 1e-4 * alpha * promise)
        else {
            return false;
        };
        // Far from the optimum a logistic loss flattens out, so Newton's steps fall short.
        let gain = objective(self) - objective(&best);
        if alpha == 1.0 && gain > 0.57 * promise && gain > 0.01 * objective(self) {
            for (_, longer) in [2.0, 3.0].into_iter().map(at) {
                if objective(&longer) >= objective(&best) {
                    break;
                }
                best = longer;
            }
        }
        *self = best;
        gain > 0.0
    }
}

/// Whether writing the Hessian out and factoring it costs less than some dozens of passes over the rows.
fn is_narrow(problem: &Problem) -> bool {
    let x = &problem.x;
    let pairs: usize = (0..x.rows()).map(|row| x.row(row).values.len().pow(2)).sum();
    let work = pairs as f64 / 2.0 + (x.width() as f64).powi(3) / 24.0;
    work <= (60.0 * x.entries().values.len() as f64).max(1e6)
}
