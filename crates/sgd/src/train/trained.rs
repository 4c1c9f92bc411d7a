use super::{Candidate, CrossValidation};
use crate::evaluate::Evaluation;
use crate::model::Model;

/// A finished run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// The time from data in memory to fitted model, without any scoring.
    pub seconds: f64,
    /// Its scores on the rows it was fitted to.
    pub training: Evaluation,
    /// Its scores on the rows held out, if there are any. For an ensemble of trees they are those
    /// of each member on its own held-out rows, and the ensemble does a little better.
    pub validation: Option<Evaluation>,
    /// The scores of its method on each fold, if those were asked for.
    pub cross_validation: Option<CrossValidation>,
    /// All the methods that it was chosen from, if there were several.
    pub candidates: Vec<Candidate>,
    /// Its scores on the test data, if there is any.
    pub test: Option<Evaluation>,
    /// How to read the results.
    pub notes: Vec<String>,
    /// What a user should know about the fit.
    pub warnings: Vec<String>,
}

impl Trained {
    /// The scores there are, named `training`, `validation` and `test`. The last is the most honest.
    pub fn evaluations(&self) -> Vec<(&'static str, &Evaluation)> {
        let all = [
            ("training", Some(&self.training)),
            ("validation", self.validation.as_ref()),
            ("test", self.test.as_ref()),
        ];
        all.into_iter().filter_map(|(name, evaluation)| Some((name, evaluation?))).collect()
    }
}
