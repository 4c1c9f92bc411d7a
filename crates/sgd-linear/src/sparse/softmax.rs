//! The lasso for many classes. With the other classes' scores held still, softmax is a logistic
//! loss with an offset, so each class takes a Newton step in turn, as in glmnet.

use sgd_learn::Loss;

use super::newton::{Point, Step};
use super::problem::{Penalty, Problem, Targets};

/// Nesterov's momentum from one sweep to the next, which starts anew whenever it does not help.
#[derive(Default)]
pub(super) struct Sweeps {
    last: Vec<f64>,
    streak: f64,
}

impl Sweeps {
    pub(super) fn next(&mut self, problem: &Problem, penalty: Penalty, point: &mut Point) -> Step {
        let before = std::mem::replace(&mut self.last, point.theta.clone());
        if self.streak > 0.0 {
            let beta = self.streak / (self.streak + 3.0);
            let ahead = |(&now, before): (&f64, f64)| {
                if now == 0.0 { 0.0 } else { now + beta * (now - before) }
            };
            let ahead = Point::new(
                problem,
                problem.targets(),
                point.theta.iter().zip(before).map(ahead).collect(),
            );
            let objective = |point: &Point| point.loss + penalty.of(&point.theta[problem.width..]);
            if objective(&ahead) < objective(point) {
                *point = ahead;
            } else {
                self.streak = 0.0;
            }
        }
        self.streak += 1.0;
        sweep(problem, penalty, point)
    }
}

fn sweep(problem: &Problem, penalty: Penalty, point: &mut Point) -> Step {
    let classes = problem.width;
    let of_class =
        |all: &[f64], class: usize| Vec::from_iter(all[class..].iter().copied().step_by(classes));
    let highest = Vec::from_iter(
        point.scores.chunks(classes).map(|row| row.iter().copied().fold(f64::MIN, f64::max)),
    );
    let odds_of = |row: usize, score: f64| libm::exp((score - highest[row]).min(600.0));
    let mut odds = Vec::from_iter(
        point.scores.iter().enumerate().map(|(place, &score)| odds_of(place / classes, score)),
    );
    let mut whole = Step { loss: 0.0, promise: 0.0, has_moved: false };
    for class in 0..classes {
        let offset = |(odds, highest): (&[f64], &f64)| {
            let others: f64 = odds[..class].iter().chain(&odds[class + 1..]).sum();
            -highest - libm::log(others.max(1e-300))
        };
        let offsets = Vec::from_iter(odds.chunks(classes).zip(&highest).map(offset));
        let y = Vec::from_iter(problem.y.iter().map(|&label| f64::from(label as usize == class)));
        let targets =
            Targets { y: &y, offsets: &offsets, loss: Loss::Logistic, ..problem.targets() };
        let mut own = Point::with_scores(
            targets,
            of_class(&point.scores, class),
            of_class(&point.theta, class),
        );
        let step = own.step(problem, targets, penalty);
        whole.promise += step.promise;
        whole.has_moved |= step.has_moved;
        for (theta, value) in point.theta[class..].iter_mut().step_by(classes).zip(own.theta) {
            *theta = value;
        }
        for (row, score) in own.scores.into_iter().enumerate() {
            odds[row * classes + class] = odds_of(row, score);
        }
    }
    let mut theta = std::mem::take(&mut point.theta);
    theta[classes..].chunks_mut(classes).for_each(|slopes| centre(slopes, penalty));
    *point = Point::new(problem, problem.targets(), theta);
    Step { loss: point.loss, ..whole }
}

/// Softmax ignores a number that is added to all of a column's coefficients, so take away the one
/// that leaves the least penalty. It is a median of them and some more (Li and Osher, 2009).
fn centre(slopes: &mut [f64], penalty: Penalty) {
    if slopes.iter().all(|&slope| slope == 0.0) {
        return;
    }
    let count = slopes.len() as f64;
    let mean = slopes.iter().sum::<f64>() / count;
    let other = |below: usize| match count - 2.0 * below as f64 {
        0.0 if penalty.l2 == 0.0 => 0.0,
        excess => mean + excess * penalty.l1 / (penalty.l2 * count),
    };
    let mut all = Vec::from_iter(slopes.iter().copied().chain((0..=slopes.len()).map(other)));
    let median = *all.select_nth_unstable_by(slopes.len(), f64::total_cmp).1;
    slopes.iter_mut().for_each(|slope| *slope -= median);
}
