//! A linear model's coefficients under the data's own names.

use serde::Serialize;
use sgd_linear::{Inference, Term};

use crate::{Estimator, Model};

/// A row of a coefficient table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// The class whose score it adds to; for logistic regression, the second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    /// `intercept`, a column's name, `column=category` or `column^power`.
    pub name: String,
    /// In the data's own units.
    pub estimate: f64,
    /// Only for plain least squares, as are the next two.
    pub std_error: Option<f64>,
    /// The estimate over its standard error.
    pub t_value: Option<f64>,
    /// The two-sided probability of such a t if the coefficient were 0.
    pub p_value: Option<f64>,
}

impl Model {
    /// A linear model's coefficients, intercept first, class by class.
    pub fn coefficients(&self) -> Option<Vec<Coefficient>> {
        let Estimator::Linear(linear) = &self.estimator else { return None };
        let estimates = linear.coefficients();
        let coefficient = |((score, term), &estimate): ((usize, usize), &f64)| {
            let inferred = |list: fn(&Inference) -> &[f64]| {
                linear
                    .inference()
                    .map(|inference| list(inference)[term])
                    .filter(|value| !value.is_nan())
            };
            Coefficient {
                class: self
                    .layout
                    .classes()
                    .map(|classes| classes[classes.len() - estimates.nrows() + score].clone()),
                name: self.term_name(linear.terms()[term]),
                estimate,
                std_error: inferred(|inference| &inference.standard_errors),
                t_value: inferred(|inference| &inference.t_values),
                p_value: inferred(|inference| &inference.p_values),
            }
        };
        Some(estimates.indexed_iter().map(coefficient).collect())
    }

    pub(crate) fn term_name(&self, term: Term) -> String {
        let Term::Power { column, power } = term else { return "intercept".into() };
        let name = self.encoder.as_ref().map_or_else(
            || self.layout.feature_name(column),
            |encoder| encoder.0[column].name(&self.layout),
        );
        if power == 1 { name } else { format!("{name}^{power}") }
    }
}
