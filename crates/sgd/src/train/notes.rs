//! How to read a model's results.

use sgd_core::StopReason;
use sgd_learn::{Dependence, Loss, Predict};
use sgd_support::wording::rounded;

use crate::data::{Data, Layout};
use crate::families::Method;
use crate::model::Model;

pub(crate) fn of_training(model: &Model, data: &Data) -> Vec<String> {
    let notes = [spent_budget(model), meaning_of_weights(model, data), unseen_future(model, data)];
    notes.into_iter().flatten().collect()
}

impl Model {
    /// What its predictions and scores are of, if that is not the target itself.
    pub fn response_note(&self) -> Option<String> {
        let response = self.response.and(self.response())?;
        Some(format!("Predictions and scores are of {response}, as the formula says."))
    }

    /// What its [prediction intervals](Model::prediction_intervals) assume, if it was fitted with weights.
    pub fn interval_warning(&self) -> Option<&'static str> {
        matches!(&self.layout, Layout::Table(schema) if schema.weights.is_some()).then_some(
            "the model was fitted with weights, and its intervals are for a new row of weight 1",
        )
    }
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
    (held_out > 0 && matches!(data.dependence(), Dependence::Times(_))).then(|| {
        format!("The model has not learnt from the latest {held_out} rows; for a forecast, give `refit = true`.")
    })
}
