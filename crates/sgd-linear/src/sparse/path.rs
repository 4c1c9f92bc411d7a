//! Cross-validation of the penalties. Each fit starts from the one before.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sgd_core::{Name, Result};
use sgd_learn::Examples;

use super::problem::{Penalty, Problem};
use super::{Task, roughly};
use crate::penalty::{folds, walk};
use crate::settings::{L1, L2};

const STEPS_IN_A_DECADE: usize = 8;
const DECADES: usize = 5;
/// The path ends so many steps past its least held-out loss.
const PATIENCE: usize = 4;
const MOST_TRACKS: usize = 10;

/// The lasso's fits as its penalty falls, from the least that makes every coefficient 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Path {
    /// Falling.
    pub penalties: Vec<f64>,
    /// The mean held-out loss at each.
    pub losses: Vec<f64>,
    /// The number of coefficients that are not 0 at each.
    pub non_zeros: Vec<usize>,
    /// The place of the least loss.
    pub chosen: usize,
    /// The first few coefficients to leave 0: each one's term, its score, and its values in the
    /// units that are penalised.
    pub tracks: Vec<(usize, usize, Vec<f64>)>,
}

struct Fold<'a> {
    examples: Examples<'a>,
    problem: Problem<'a>,
    theta: Vec<f64>,
}

impl<'a> Fold<'a> {
    fn all(task: &Task<'a>, name: Name) -> Result<Vec<Self>> {
        let fold = |examples| {
            let problem = Problem::new(task, &examples)?;
            Ok(Self { theta: problem.start(), problem, examples })
        };
        folds(task.settings, task.examples, name)?.into_par_iter().map(fold).collect()
    }

    /// The sum of the held-out losses, and of those rows' weights.
    fn judge(&mut self, task: &Task, penalty: Penalty) -> (f64, f64) {
        roughly(&self.problem, penalty, &mut self.theta);
        let beta = self.problem.in_data_units(&self.theta);
        let (constants, slopes) = beta.split_at(self.problem.width);
        let rows = &self.examples.split().validation;
        let loss = |&row: &usize| {
            let mut scores = constants.to_vec();
            task.x.row(row).add_scores(slopes, &mut scores);
            scores[0] += self.examples.offset(row);
            self.examples.weight(row)
                * task.loss.differentiate(self.examples.y().value(row), &mut scores)
        };
        (rows.iter().map(loss).sum(), self.examples.total_weight(rows))
    }
}

fn held_out_loss(task: &Task, folds: &mut [Fold], penalty: Penalty) -> f64 {
    let sums: Vec<_> = folds.par_iter_mut().map(|fold| fold.judge(task, penalty)).collect();
    let mean =
        sums.iter().map(|sum| sum.0).sum::<f64>() / sums.iter().map(|sum| sum.1).sum::<f64>();
    if mean.is_nan() { f64::MAX } else { mean.min(f64::MAX) }
}

pub(super) fn choose_l2(task: &Task, problem: &Problem, given: Penalty) -> Result<f64> {
    let mut folds = Fold::all(task, L2)?;
    let is_standardized = task.settings.standardized.is_none();
    let first = if is_standardized { crate::penalty::FIRST } else { problem.usual_l2() };
    Ok(walk(first, |l2| held_out_loss(task, &mut folds, Penalty { l2, ..given })))
}

impl Path {
    /// Leaves `theta` at the chosen fit.
    pub(super) fn follow(
        task: &Task,
        problem: &Problem,
        l2: f64,
        theta: &mut Vec<f64>,
    ) -> Result<Self> {
        let mut folds = Fold::all(task, L1)?;
        // Rounding must not let a coefficient in at the first.
        let largest = (problem.largest_l1() * (1.0 + 1e-9)).max(f64::MIN_POSITIVE);
        let mut path = Self::default();
        let mut latest = theta.clone();
        for step in 0..=DECADES * STEPS_IN_A_DECADE {
            let l1 = largest * libm::exp10(-(step as f64) / STEPS_IN_A_DECADE as f64);
            let penalty = Penalty { l1, l2 };
            let (loss, ()) = rayon::join(
                || held_out_loss(task, &mut folds, penalty),
                || roughly(problem, penalty, &mut latest),
            );
            path.penalties.push(l1);
            path.losses.push(loss);
            path.record(problem, &latest);
            if loss < path.losses[path.chosen] {
                path.chosen = step;
                theta.clone_from(&latest);
            } else if step >= path.chosen + PATIENCE {
                break;
            }
        }
        Ok(path)
    }

    fn record(&mut self, problem: &Problem, theta: &[f64]) {
        let width = problem.width;
        let skipped = usize::from(!problem.intercept);
        let mut present = Vec::from_iter((width..theta.len()).filter(|&place| theta[place] != 0.0));
        present.sort_by(|&a, &b| theta[b].abs().total_cmp(&theta[a].abs()));
        for &place in &present {
            let (term, score) = (place / width - skipped, place % width);
            if self.tracks.len() < MOST_TRACKS
                && !self.tracks.iter().any(|track| (track.0, track.1) == (term, score))
            {
                self.tracks.push((term, score, vec![0.0; self.non_zeros.len()]));
            }
        }
        for (term, score, values) in &mut self.tracks {
            values.push(theta[(*term + skipped) * width + *score]);
        }
        self.non_zeros.push(present.len());
    }

    /// Whether it can be that of a model of so many terms and scores.
    pub(crate) fn fits(&self, terms: usize, scores: usize) -> bool {
        let steps = self.penalties.len();
        let is_valid = |(term, score, values): &(usize, usize, Vec<f64>)| {
            *term < terms && *score < scores && values.len() == steps
        };
        self.chosen < steps
            && [self.losses.len(), self.non_zeros.len()] == [steps; 2]
            && self.tracks.iter().all(is_valid)
    }
}
