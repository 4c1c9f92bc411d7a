//! The rounds of boosting, and when they end.

use ndarray::Array2;
use rayon::prelude::*;
use sgd_core::{Error, Result, StopReason};
use sgd_learn::{Examples, Fit, History, Observer, Progress};

use crate::bins::{Binned, drop_unused_marks};
use crate::member::Member;
use crate::scores::Scores;
use crate::tree::Tree;
use crate::weights::Weights;
use crate::{Model, Settings, Statistic};

/// NaN in `x` means missing.
impl Fit for Settings {
    type Model = Model;

    fn hold_out(&self) -> (f64, u64) {
        (self.validation, self.seed)
    }

    fn fit_examples(&self, examples: &Examples, observer: Observer) -> Result<Model> {
        self.fit_out_of_fold(examples, observer).map(|(model, _)| model)
    }
}

impl Settings {
    /// [`Fit::fit_examples`]. Of an ensemble it also gives each training row's prediction by the
    /// member that held it out, with any offset; other rows get NaN.
    pub fn fit_out_of_fold(
        &self,
        examples: &Examples,
        observer: Observer,
    ) -> Result<(Model, Option<Array2<f64>>)> {
        let x = examples.x();
        examples.y().require_one_column()?;
        self.validate(x.rows(), x.columns())?;
        let loss = examples.loss(self.loss)?;
        self.validate_monotone(loss, x.columns())?;
        let scores = x.rows() * loss.scores(examples.y().outputs()) * self.members;
        let expected = "at most 268 million; a target of numbers needs regression";
        Error::require(scores <= 1 << 28, "rows × classes × members", scores, expected)?;

        let weights = Weights::new(examples);
        let start = examples.best_scores(loss);
        let at_start = |examples| Scores::new(loss, examples, &weights, &start);
        let (statistics, columns) = Statistic::learn(self, examples, &weights, &at_start(examples));
        let data = Binned::new(x, &columns, &examples.split().train, &weights, self);
        drop(columns);

        let folds = match self.members {
            1 => vec![examples.clone()],
            members => examples.folds(members, self.seed)?,
        };
        let member = |(number, fold)| Member::new(self, &data, number, at_start(fold));
        let mut members = Vec::from_iter(folds.iter().enumerate().map(member));
        let mut history = History::new(examples.split().train.len());
        let mut trees = self.boost(&mut members, &mut history, observer);

        let out_of_fold = (self.members > 1).then(|| {
            let mut predicted = Array2::from_elem((x.rows(), loss.outputs(start.len())), f64::NAN);
            members.iter().for_each(|member| member.write_held_out(&mut predicted));
            predicted
        });
        let mut binnings = data.binnings;
        drop_unused_marks(&mut binnings, &mut trees);
        let model = Model::new(binnings, statistics, loss, start, trees, self.members, history);
        Ok((model, out_of_fold))
    }

    /// The members advance together, and all stop at the round where their mean validation loss is
    /// least. If no round beats the constant that they start from, that constant is the model.
    fn boost(
        &self,
        members: &mut [Member],
        history: &mut History,
        observer: Observer,
    ) -> Vec<Tree> {
        let mut trees = Vec::new();
        let mut least = progress(members, 0, self.trees).validation_loss;
        let mut best_round = 0;
        members.iter_mut().for_each(Member::remember_held_out);
        for round in 1..=self.trees {
            let grown = members.par_iter_mut().with_max_len(1).map(|member| member.round(round));
            let grown = grown.collect::<Vec<_>>().concat();
            let progress = progress(members, round, self.trees);
            history.curve.push(progress);
            if least.is_none() || progress.validation_loss < least {
                least = progress.validation_loss;
                best_round = round;
                members.iter_mut().for_each(Member::remember_held_out);
            }
            let has_stalled = self.has_stalled(&grown);
            trees.extend(grown);
            history.stop = if observer(&progress).is_break() {
                StopReason::Interrupted
            } else if round - best_round >= self.patience {
                StopReason::EarlyStopping
            } else if has_stalled {
                StopReason::Stalled
            } else {
                continue;
            };
            break;
        }
        trees.truncate(trees.len() / history.curve.len() * best_round.max(1));
        if best_round == 0 {
            let zeros = vec![0.0; trees[0].width()];
            trees.fill(Tree::new(Vec::new(), zeros, vec![history.rows as u32]));
        }
        // The model is the members' mean.
        trees.iter_mut().flat_map(|tree| &mut tree.values).for_each(|v| *v /= members.len() as f64);
        trees
    }

    /// A round without a split ends the fit, unless the next would see other rows or features.
    fn has_stalled(&self, round: &[Tree]) -> bool {
        let sees_everything = self.row_share == 1.0 && self.column_share == 1.0;
        sees_everything && round.iter().all(|tree| tree.splits.is_empty())
    }
}

fn progress(members: &[Member], round: usize, rounds: usize) -> Progress {
    let count = members.len() as f64;
    let loss: f64 = members.iter().map(|member| member.h.training_loss).sum();
    let validation: Option<f64> = members.iter().map(|member| member.h.validation_loss).sum();
    Progress::new(round, rounds, loss / count, validation.map(|loss| loss / count))
}
