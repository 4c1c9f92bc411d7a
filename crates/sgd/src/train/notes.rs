//! How to read a model's results.

use sgd_core::StopReason;
use sgd_learn::{Loss, Predict};
use sgd_support::wording::rounded;

use crate::data::Data;
use crate::families::Method;
use crate::model::Model;

pub(crate) fn of_training(model: &Model, data: &Data) -> Vec<String> {
    let notes = [
        spent_budget(model),
        meaning_of_weights(model, data),
        unseen_future(model, data),
        common_positive(model),
        model.threshold_note(),
    ];
    notes.into_iter().flatten().collect()
}

impl Model {
    /// What its predictions and scores are of, if that is not the target itself.
    pub fn response_note(&self) -> Option<String> {
        let response = &self.response.as_ref()?.name;
        Some(format!("Predictions and scores are of {response}, as the formula says."))
    }

    /// When it predicts its class of interest, if it has a threshold.
    pub fn threshold_note(&self) -> Option<String> {
        let threshold = rounded(self.threshold()?, 4);
        Some(format!(
            "The model predicts {:?} from a probability of {threshold} on.",
            self.positive()?
        ))
    }
}

/// The class that matters is more often the rare one.
fn common_positive(model: &Model) -> Option<String> {
    let [first, second] = model.layout.classes()? else { return None };
    (model.baseline[1] > 0.65 && !model.has_named_positive()).then(|| {
        format!("Scores, curves and odds are about {second:?}, the commoner class; for the other, give `positive = {first:?}`.")
    })
}

fn spent_budget(model: &Model) -> Option<String> {
    let Method::Linear(settings) = &model.method else { return None };
    (model.history().stop == StopReason::Budget && !settings.uses_margin())
        .then(|| "The fit ended with its `epochs`, so it may be short of the optimum.".into())
}

fn meaning_of_weights(model: &Model, data: &Data) -> Option<String> {
    let Method::Linear(settings) = &model.method else { return None };
    model.fit_statistics()?;
    let loss = model.linear()?.loss();
    let Some(weights) = data.weights() else {
        return (loss == Loss::Binomial).then(|| {
            "The tests take each proportion as one trial; name the column of trials with `weights`.".into()
        });
    };
    let total = rounded(weights.iter().sum(), 4);
    let size = |of: &str| format!("{total} {of} in {} rows", weights.len());
    Some(match loss {
        Loss::Binomial => {
            format!("The tests take the weights as numbers of trials: {}.", size("trials"))
        }
        _ if settings.frequency_weights => {
            format!("The tests take the weights as counts: {}.", size("observations"))
        }
        Loss::Squared => {
            "The tests take the weights as precisions, as R does: each row is one observation. \
                          If they count observations, give `frequency_weights`."
                .into()
        }
        _ => format!(
            "As in R, the standard errors are those of {}. If the weights are no counts, scale them to a mean of 1.",
            size("observations")
        ),
    })
}

fn unseen_future(model: &Model, data: &Data) -> Option<String> {
    let held_out = data.rows() - model.history().rows;
    (held_out > 0 && data.dependence().times().is_some()).then(|| {
        let is_latest = data.dependence().groups().is_none() && data.given_validation().is_empty();
        let rows = if is_latest {
            format!("the latest {held_out} rows")
        } else {
            format!("{held_out} of the rows")
        };
        format!("The model has not learnt from {rows}; for a forecast, give `refit = true`.")
    })
}
