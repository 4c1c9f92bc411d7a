//! How to read a model's results.

use sgd_core::{Dependence, Predict};

use crate::{Data, Layout, Model, rounded};

pub(crate) fn of_training(model: &Model, data: &Data) -> Vec<String> {
    meaning_of_weights(model, data).into_iter().chain(unseen_future(model, data)).collect()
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

fn meaning_of_weights(model: &Model, data: &Data) -> Option<String> {
    let is_least_squares = model.fit_statistics()?.residual_standard_error.is_some();
    let weights = data.weights()?;
    if is_least_squares && weights.iter().any(|weight| weight.fract() != 0.0) {
        return Some("The weights are not all whole, so the tests take them as precisions: each row is one observation.".into());
    }
    let total = rounded(weights.iter().sum(), 4);
    Some(format!(
        "The tests take the weights as counts: {total} observations in {} rows. If they are not, scale them to a mean of 1.",
        weights.len()
    ))
}

fn unseen_future(model: &Model, data: &Data) -> Option<String> {
    let held_out = data.rows() - model.history().rows;
    (held_out > 0 && matches!(data.dependence(), Dependence::Times(_))).then(|| {
        format!("The model has not learnt from the latest {held_out} rows; for a forecast, give `refit = true`.")
    })
}
