//! Scores on rows that had no part in anything that the model learnt.

use std::ops::ControlFlow;

use rayon::prelude::*;
use serde::Serialize;
use sgd_core::metrics::Weighted;
use sgd_learn::Examples;

use super::checkpoint::Checkpointing;
use super::fit::FitOptions;
use super::stopwatch::Stopwatch;
use crate::data::Data;
use crate::error::{Error, Result};
use crate::evaluate::predictions::Predictions;
use crate::evaluate::scores::standard_error;
use crate::evaluate::{Scores, intervals};
use crate::families::Method;

/// The scores of every row, as predicted by a model that was trained without its fold.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CrossValidation {
    /// The number of folds.
    pub folds: usize,
    /// The rows that were scored: all, or with times all but the first period's.
    pub rows: usize,
    /// Of all the folds' predictions together, so that small folds do not bias them.
    #[serde(flatten)]
    pub scores: Scores,
    /// The standard deviations of the folds' own scores, over the root of their number. Folds share
    /// training rows, so this is a guide, and somewhat too small.
    pub standard_error: Scores,
    /// Those of the trivial model of [`Evaluation::baseline`](crate::Evaluation::baseline).
    pub baseline: Scores,
    /// Whether these scores chose the family, which makes them a little too good.
    pub used_to_choose: bool,
    /// The time that it took.
    pub seconds: f64,
    /// For the intervals of a regression.
    #[serde(skip)]
    pub(crate) residuals: Vec<f64>,
}

/// One of several methods that were cross-validated on the same folds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// [`Method::family`].
    pub family: &'static str,
    /// Its scores, unless it failed.
    #[serde(flatten)]
    pub cross_validation: Option<CrossValidation>,
    /// Why it could not be trained, if it could not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl CrossValidation {
    fn run(data: &Data, folds: &[Examples], method: &Method, options: FitOptions) -> Result<Self> {
        let stopwatch = Stopwatch::start();
        let predict = |fold: &Examples| {
            let [train, held_out] = data.fold(fold.split());
            let method = method.settings().for_fold(&train);
            let unobserved = &mut |_: &_| ControlFlow::Continue(());
            let model = options.fit(&train, &method, Checkpointing::default(), unobserved)?.model;
            let predicted = model.predict_data(&held_out)?;
            Predictions::new(&model, &held_out, &predicted, &Vec::from_iter(0..held_out.rows()))
        };
        let each: Vec<Result<_>> = folds.par_iter().with_max_len(1).map(predict).collect();
        let some_succeed = each.iter().any(Result::is_ok);
        let blamed = (1..)
            .zip(each)
            .map(|(number, fold)| fold.map_err(|error| in_fold(data, number, error, some_succeed)));
        let each: Vec<Predictions> = blamed.collect::<Result<_>>()?;
        let pooled = Predictions::pooled(&each);
        let loss = method.scoring_loss(data.layout());
        let own_scores = Vec::from_iter(each.iter().map(|fold| fold.scores(loss)));
        Ok(Self {
            folds: folds.len(),
            rows: pooled.y.len(),
            scores: pooled.scores(loss),
            standard_error: Scores::across(&own_scores, standard_error),
            baseline: pooled.baseline(loss),
            used_to_choose: false,
            seconds: stopwatch.seconds(),
            residuals: intervals::residuals(
                loss,
                &pooled.predicted,
                &pooled.y,
                Weighted(pooled.weights.as_deref()),
            ),
        })
    }
}

/// What is wrong with a fold's rows need not be wrong with the file, nor with the settings if
/// `others_succeed` with them.
fn in_fold(data: &Data, number: usize, error: Error, others_succeed: bool) -> Error {
    let cause = match error {
        Error::File(_, cause) => cause,
        Error::Fit(cause) if others_succeed => cause.to_string(),
        Error::Usage(cause) | Error::Unsupported(cause) if others_succeed => cause,
        other => return other,
    };
    Error::file(&data.path, format!("in the training rows of fold {number}, {cause}"))
}

/// Cross-validates each of the `methods`, and gives the place of the best. Fails only if all do.
pub(super) fn compete(
    data: &Data,
    folds: &[Examples],
    methods: &[Method],
    options: FitOptions,
) -> Result<(Vec<Candidate>, usize)> {
    let mut results = Vec::from_iter(
        methods.iter().map(|method| CrossValidation::run(data, folds, method, options)),
    );
    let criterion = crate::evaluate::evaluation::criterion(methods[0].scoring_loss(data.layout()));
    let loss = |place: usize| {
        results[place].as_ref().ok()?.scores.get(criterion).filter(|loss| !loss.is_nan())
    };
    let losses = (0..methods.len()).filter_map(|place| Some((loss(place)?, place)));
    let best = losses.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, place)| place);
    if results[best].is_err() {
        return results.swap_remove(best).map(|_| Default::default());
    }
    let candidate = |(method, result): (&Method, Result<CrossValidation>)| Candidate {
        family: method.family(),
        failure: result.as_ref().err().map(Error::to_string),
        cross_validation: result
            .ok()
            .map(|scores| CrossValidation { used_to_choose: methods.len() > 1, ..scores }),
    };
    Ok((methods.iter().zip(results).map(candidate).collect(), best))
}
