//! The lecture's loop, for one member of an ensemble. A plain model has just one.

use ndarray::Array2;
use sgd_core::Seed;

use crate::Settings;
use crate::bins::Binned;
use crate::learner::Learner;
use crate::scores::Scores;
use crate::tree::Tree;

/// The most that one tree moves a class's score, or a log count. Where the hessian vanishes, Newton's
/// step is far too long; but a move of t changes the hessian by at most eᵗ, so one below 1.79 still
/// goes downhill.
const LONGEST_MOVE: f64 = 1.5;

pub(crate) struct Member<'a> {
    /// It starts from the best constant.
    pub h: Scores<'a>,
    learner: Learner<'a>,
    step_size: f64,
    leaf_width: usize,
    /// The scores of its held-out rows at the best round so far.
    best_held_out: Vec<f64>,
}

impl<'a> Member<'a> {
    pub(crate) fn new(
        settings: &'a Settings,
        data: &'a Binned,
        number: usize,
        h: Scores<'a>,
    ) -> Self {
        let seed = Seed::new(settings.seed);
        let seed = if number == 0 { seed } else { seed.named("member").nth(number as u64) };
        let learner = Learner::new(settings, data, &h, seed);
        let leaf_width = settings.leaf_width(h.width());
        Self { h, learner, step_size: settings.step_size, leaf_width, best_held_out: Vec::new() }
    }

    /// Adds a tree to each score, or one to all, and returns them.
    pub(crate) fn round(&mut self, round: usize) -> Vec<Tree> {
        let Self { h, learner, step_size, leaf_width, .. } = self;
        let is_exponential = h.loss.has_link();
        let longest = if is_exponential { LONGEST_MOVE } else { f64::INFINITY };
        let mut trees = Vec::new();
        learner.draw_rows(h, round);
        for score in (0..h.width()).step_by(*leaf_width) {
            // Fit a regressor g to the negative gradient.
            let mut g = learner.fit(h, score, (round - 1) * h.width() + score);
            // h ← h + ρg.
            for value in &mut g.values {
                *value = (*step_size * *value).clamp(-longest, longest);
            }
            h.add(score, &g, learner.partitions());
            trees.push(g);
        }
        h.differentiate();
        trees
    }

    pub(crate) fn remember_held_out(&mut self) {
        let rows = self.h.split.validation.iter();
        self.best_held_out = rows.flat_map(|&row| self.h.unshifted(row)).collect();
    }

    pub(crate) fn write_held_out(&self, predicted: &mut Array2<f64>) {
        let remembered = self.best_held_out.chunks(self.h.width());
        for (&row, scores) in self.h.split.validation.iter().zip(remembered) {
            let out = predicted.row_mut(row).into_slice().expect("a new array is contiguous");
            out[..scores.len()].copy_from_slice(scores);
            self.h.loss.link().invert(out);
        }
    }
}
