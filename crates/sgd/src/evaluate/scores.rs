//! Scores that fit the job.

use ndarray::{Array1, ArrayRef1, ArrayRef2};
use rayon::prelude::*;
use serde::Serialize;
use sgd_core::metrics::Weighted;
use sgd_learn::{Link, Loss, Ranking};

use crate::model::Verdict;

/// Declares the fields once, with their names as text.
macro_rules! scores {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Those of classification, or those of regression. Rows count by their weights. A score that
        /// the rows cannot give is NaN.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
        #[non_exhaustive]
        pub struct Scores {
            $($(#[$doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $name: Option<f64>,)*
        }

        impl Scores {
            /// The scores there are, under their fields' names.
            pub fn named(&self) -> Vec<(&'static str, f64)> {
                let all = [$((stringify!($name), self.$name)),*];
                all.into_iter().filter_map(|(name, score)| Some((name, score?))).collect()
            }

            pub(crate) fn by_name(score: impl Fn(&str) -> Option<f64>) -> Self {
                Self { $($name: score(stringify!($name))),* }
            }

            /// Each score as a `summary` of its values in `all`.
            pub(crate) fn across(all: &[Self], summary: fn(&[f64]) -> f64) -> Self {
                let of = |score: fn(&Self) -> Option<f64>| {
                    all.iter().map(score).collect::<Option<Vec<f64>>>().map(|values| summary(&values))
                };
                Self { $($name: of(|scores| scores.$name)),* }
            }
        }
    };
}

scores! {
    /// The share predicted rightly, from 0 to 1.
    accuracy,
    /// The mean of −ln(the true class's probability).
    log_loss,
    /// The mean recall of the classes that have rows.
    balanced_accuracy,
    /// The area under the ROC curve: the class of interest's, or else the mean of each against the rest.
    auc,
    /// The mean precision at a class's rows, for the same classes.
    average_precision,
    /// The root of the mean squared error.
    rmse,
    /// The mean absolute error.
    mae,
    /// R² about the targets' own mean, which is NaN if they do not vary.
    r2,
    /// The mean quantile loss, for a model of a quantile.
    pinball,
    /// The share of the targets that are at most their prediction, for a model of a quantile.
    coverage,
    /// The mean deviance, for a model of counts, amounts or proportions.
    deviance,
}

/// How often the rows that are chosen a class are of it, and how many of its rows are found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassScores {
    /// Its rows, by weight.
    pub rows: f64,
    /// NaN if it is never predicted.
    pub precision: f64,
    /// NaN if it has no rows.
    pub recall: f64,
}

impl Scores {
    /// A score by its field's name.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.named().into_iter().find(|(other, _)| *other == name).map(|(_, score)| score)
    }

    /// Of the predictions for the targets `y`, by a model of this `loss`.
    pub(crate) fn new(
        loss: Loss,
        predicted: &ArrayRef2<f64>,
        y: &Array1<f64>,
        weights: Weighted,
        verdict: Verdict,
    ) -> Self {
        if loss.is_for_classes() {
            return Self::of_classes(predicted, &y.mapv(|label| label as u32), weights, verdict);
        }
        let predicted = predicted.column(0);
        let mean = |score: &dyn Fn(f64, f64) -> f64| {
            weights.mean(predicted.iter().zip(y).map(|(&p, &y)| score(p, y)))
        };
        let is_quantile = matches!(loss, Loss::Quantile(_));
        Self {
            rmse: Some(mean(&|p, y| (y - p) * (y - p)).sqrt()),
            mae: Some(mean(&|p, y| (y - p).abs())),
            r2: Some(weights.r2(predicted, y)),
            pinball: is_quantile.then(|| mean(&|p, y| loss.differentiate(y, &mut [p]))),
            coverage: is_quantile.then(|| mean(&|p, y| f64::from(y <= p))),
            deviance: loss.has_link().then(|| mean(&|p, y| deviance(loss, p, y))),
            ..Self::default()
        }
    }

    fn of_classes(
        predicted: &ArrayRef2<f64>,
        labels: &Array1<u32>,
        weights: Weighted,
        verdict: Verdict,
    ) -> Self {
        let areas = verdict.ranked(predicted.ncols()).into_par_iter().map(|class| {
            let ranking = Ranking::new(predicted.column(class), labels, class as u32, weights);
            (ranking.auc(), ranking.average_precision())
        });
        let (aucs, precisions): (Vec<f64>, Vec<f64>) = areas.collect();
        Self {
            auc: Some(mean(&aucs)),
            average_precision: Some(mean(&precisions)),
            ..Self::unranked(predicted, labels, weights, verdict)
        }
    }

    /// Those of classes that need no sorting of the rows.
    pub(crate) fn unranked(
        predicted: &ArrayRef2<f64>,
        labels: &Array1<u32>,
        weights: Weighted,
        verdict: Verdict,
    ) -> Self {
        let chosen = verdict.classes(predicted);
        // One more class holds the labels that training never saw.
        let classes = ClassScores::all(&chosen, labels, predicted.ncols() + 1, weights);
        Self {
            log_loss: Some(weights.log_loss(predicted, labels)),
            accuracy: Some(weights.accuracy(&chosen, labels)),
            balanced_accuracy: Some(mean(&Vec::from_iter(
                classes.iter().map(|class| class.recall),
            ))),
            ..Self::default()
        }
    }
}

impl ClassScores {
    /// For each of `count` classes.
    pub(crate) fn all(
        chosen: &ArrayRef1<u32>,
        labels: &ArrayRef1<u32>,
        count: usize,
        weights: Weighted,
    ) -> Vec<Self> {
        let [mut rows, mut calls, mut hits] = [(); 3].map(|()| vec![0.0; count + 1]);
        for (row, (&call, &label)) in chosen.iter().zip(labels).enumerate() {
            let label = count.min(label as usize);
            rows[label] += weights.of(row);
            calls[call as usize] += weights.of(row);
            hits[label] += weights.of(row) * f64::from(call as usize == label);
        }
        let class = |k: usize| Self {
            rows: rows[k],
            precision: hits[k] / calls[k],
            recall: hits[k] / rows[k],
        };
        (0..count).map(class).collect()
    }
}

/// Of the count or proportion `y`, where `mean` was predicted; NaN if it is neither.
fn deviance(loss: Loss, mean: f64, y: f64) -> f64 {
    let score = match loss.link() {
        _ if !loss.takes(y) => return f64::NAN,
        Link::Log => libm::log(mean),
        Link::Logit => libm::log(mean / (1.0 - mean)).clamp(-700.0, 40.0),
        _ => return f64::NAN,
    };
    2.0 * loss.differentiate(y, &mut [score])
}

/// Of the values that are not NaN.
fn mean(values: &[f64]) -> f64 {
    Weighted(None).mean(values.iter().copied().filter(|value| !value.is_nan()))
}

/// Of the mean of the values that are not NaN.
pub(crate) fn standard_error(values: &[f64]) -> f64 {
    let centre = mean(values);
    let squares = Vec::from_iter(values.iter().map(|value| (value - centre) * (value - centre)));
    let count = values.iter().filter(|value| !value.is_nan()).count() as f64;
    (mean(&squares) / (count - 1.0)).sqrt()
}
