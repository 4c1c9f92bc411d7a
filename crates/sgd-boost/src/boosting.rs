//! The lecture's loop.

use rand::Rng;
use sgd_core::{
    Error, Features, Fit, History, Loss, Observer, Progress, Result, Seed, Split, StopReason,
    Targets,
};

use crate::bins::{Binned, Binning};
use crate::grower::Grower;
use crate::histogram::LEAST_SHARED_WORK;
use crate::scores::Scores;
use crate::split::Search;
use crate::{Model, Settings};

/// NaN in `x` means missing.
impl Fit for Settings {
    type Model = Model;

    fn fit_observed(&self, x: Features, y: Targets, observer: Observer) -> Result<Model> {
        y.require_fit_for(&x)?;
        y.require_one_column()?;
        self.validate(x.rows(), x.columns())?;
        let loss = Loss::for_targets(self.loss, &y)?;
        let scores = x.rows() * loss.scores(y.outputs());
        Error::require(
            scores <= 1 << 28,
            "rows × classes",
            scores,
            "at most 268 million; a target of numbers needs regression",
        )?;
        let split = Split::new(&y, self.validation, self.seed)?;
        let data = Binned::new(x, Binning::learn(x, &split.train, self));
        Ok(self.boost(&data, y, loss, &split, observer))
    }
}

impl Settings {
    fn boost(
        &self,
        data: &Binned,
        y: Targets,
        loss: Loss,
        split: &Split,
        observer: Observer,
    ) -> Model {
        let (mut grower, mut slopes) = (Grower::new(data, self), vec![0; y.rows()]);
        let (mut trees, mut history, least_leaf) =
            (Vec::new(), History::new(split.train.len()), self.least_leaf(split.train.len()));
        let (mut rows, shared) =
            (self.draw_rows(split, 1), y.rows() * data.binnings.len() >= LEAST_SHARED_WORK);

        // Start from the best constant, and take the gradient there.
        let (mut h, start) = Scores::at_best_constant(loss, y, split);
        h.differentiate();
        for round in 1..=self.trees {
            if self.row_share < 1.0 {
                rows = self.draw_rows(split, round);
            }
            for score in 0..start.len() {
                // Fit a regressor g to the negative gradient.
                let (units, features) =
                    (h.slopes(score, &mut slopes), self.draw_features(data, trees.len()));
                let search = Search {
                    binnings: &data.binnings,
                    features: &features,
                    units,
                    l2: self.l2,
                    least_leaf,
                };
                let mut grow = || grower.grow(&search, &slopes, (&rows.0, &rows.1));
                // Inside the pool, the other threads stay awake from one split to the next.
                let mut g = if shared { rayon::scope(|_| grow()) } else { grow() };
                h.refit_leaves(&mut g, &grower);
                // h ← h + ρg.
                g.values.iter_mut().for_each(|value| *value *= self.step_size);
                h.add(score, &g, &grower);
                trees.push(g);
            }
            let progress = Progress::new(round, self.trees, h.differentiate(), h.validation_loss());
            history.curve.push(progress);

            let unsplit = trees.iter().rev().take(start.len()).all(|tree| tree.splits.is_empty());
            history.stop = if observer(&progress).is_break() {
                StopReason::Interrupted
            } else if history.is_stale(self.patience) {
                StopReason::EarlyStopping
            } else if unsplit && self.row_share == 1.0 && self.column_share == 1.0 {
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

    /// The rows that a round fits to, and the others.
    fn draw_rows(&self, split: &Split, round: usize) -> (Vec<u32>, Vec<u32>) {
        let mut rng = Seed::new(self.seed).named("rows").nth(round as u64).rng();
        let (fitted, mut others): (Vec<u32>, Vec<u32>) = split
            .train
            .iter()
            .map(|&row| row as u32)
            .partition(|_| rng.random_bool(self.row_share));
        others.extend(split.validation.iter().map(|&row| row as u32));
        // Two rising runs, which a stable sort only merges.
        others.sort();
        (fitted, others)
    }

    fn draw_features(&self, data: &Binned, tree: usize) -> Vec<usize> {
        let mut features =
            Seed::new(self.seed).named("columns").nth(tree as u64).permutation(data.binnings.len());
        features.truncate((self.column_share * features.len() as f64).round().max(1.0) as usize);
        features.sort_unstable();
        features
    }
}
