//! The lecture's loop.

use sgd_core::{
    Error, Examples, Features, Fit, History, Loss, Observer, Progress, Result, StopReason, Targets,
};

use crate::bins::{Binned, Binning};
use crate::learner::Learner;
use crate::scores::Scores;
use crate::tree::Tree;
use crate::{Model, Settings};

/// The most that one tree moves a class's score. Where the hessian vanishes, Newton's step is far
/// too long; but a move of t changes the hessian by at most eᵗ, so one below 1.79 still goes downhill.
const LONGEST_MOVE: f64 = 1.5;

/// NaN in `x` means missing.
impl Fit for Settings {
    type Model = Model;

    fn fit_observed(&self, x: Features, y: Targets, observer: Observer) -> Result<Model> {
        let examples = Examples::new(x, y)?.holding_out_share(self.validation, self.seed)?;
        self.fit_examples(&examples, observer)
    }

    fn fit_examples(&self, examples: &Examples, observer: Observer) -> Result<Model> {
        let x = examples.x();
        let y = examples.y();
        y.require_one_column()?;
        self.validate(x.rows(), x.columns())?;
        let loss = Loss::for_targets(self.loss, &y)?;
        let scores = x.rows() * loss.scores(y.outputs());
        let expected = "at most 268 million; a target of numbers needs regression";
        Error::require(scores <= 1 << 28, "rows × classes", scores, expected)?;
        let data = Binned::new(x, Binning::learn(x, &examples.split().train, self));
        Ok(self.boost(&data, examples, loss, observer))
    }
}

impl Settings {
    fn boost(&self, data: &Binned, examples: &Examples, loss: Loss, observer: Observer) -> Model {
        let mut learner = Learner::new(self, data, examples);
        let mut history = History::new(examples.split().train.len());
        let mut trees = Vec::new();
        let longest = if loss.is_for_classes() { LONGEST_MOVE } else { f64::INFINITY };

        // Start from the best constant, and take the gradient there.
        let start = loss.best_scores(&examples.y(), &examples.split().train);
        let mut h = Scores::new(loss, examples, &start);
        h.differentiate();
        for round in 1..=self.trees {
            learner.draw_rows(round);
            for score in 0..start.len() {
                // Fit a regressor g to the negative gradient.
                let mut g = learner.fit(&h, score, trees.len());
                // h ← h + ρg.
                for value in &mut g.values {
                    *value = (self.step_size * *value).clamp(-longest, longest);
                }
                h.add(score, &g, learner.partitions());
                trees.push(g);
            }
            let progress = Progress::new(round, self.trees, h.differentiate(), h.validation_loss());
            history.curve.push(progress);
            history.stop = if observer(&progress).is_break() {
                StopReason::Interrupted
            } else if history.is_stale(self.patience) {
                StopReason::EarlyStopping
            } else if self.has_stalled(&trees[trees.len() - start.len()..]) {
                StopReason::Stalled
            } else {
                continue;
            };
            break;
        }
        if let Some(best) = history.best() {
            trees.truncate(best.round * start.len());
        }
        Model { binnings: data.binnings.clone(), loss, start, trees, history }
    }

    /// A round without a split ends the fit, unless the next would see other rows or features.
    fn has_stalled(&self, round: &[Tree]) -> bool {
        let sees_everything = self.row_share == 1.0 && self.column_share == 1.0;
        sees_everything && round.iter().all(|tree| tree.splits.is_empty())
    }
}
