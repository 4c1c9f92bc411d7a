//! A linear model's coefficients and tests, under the data's own names.

use ndarray::Array2;
use serde::Serialize;
use sgd_linear::{Covariance, GlmInference, Inference, Influence, Term};

use crate::data::Data;
use crate::error::Result;
use crate::evaluate::Evaluation;
use crate::families::Estimator;
use crate::model::Model;

/// A row of a coefficient table. Only least squares, and fits of odds, counts or amounts, have standard errors,
/// and not if they have a penalty, class weights or imputed numbers.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// The class whose score it adds to; for logistic regression, the class of interest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    /// `intercept`, a column's name, `column=category`, `column^power`, or a formula's term.
    pub name: String,
    /// In the data's own units.
    pub estimate: f64,
    /// Its place among the terms.
    #[serde(skip)]
    pub(crate) term: usize,
    /// The estimate's standard error.
    pub std_error: Option<f64>,
    /// The estimate over its standard error, for least squares.
    pub t_value: Option<f64>,
    /// The same, for the other fits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub z_value: Option<f64>,
    /// The two-sided probability of such a t or z if the coefficient were 0.
    pub p_value: Option<f64>,
    /// The lower end of its 95% confidence interval.
    pub lower: Option<f64>,
    /// The upper end.
    pub upper: Option<f64>,
    /// e to the estimate: the odds ratio of a logistic fit, or the factor on the mean of a count or an amount.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ratio: Option<f64>,
}

/// The tests of a whole fit, as R's `summary` of `lm` or `glm` gives them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FitStatistics {
    /// Observations less independent terms.
    pub degrees_of_freedom: usize,
    /// For least squares, the sum of the squared residuals.
    pub deviance: f64,
    /// That of the intercept alone, or without one of no terms at all.
    pub null_deviance: f64,
    /// Akaike's criterion; NaN for amounts.
    pub aic: f64,
    /// For least squares, as are the next four.
    pub residual_standard_error: Option<f64>,
    /// About the mean, or without an intercept about 0.
    pub r2: Option<f64>,
    /// R², with each sum of squares divided by its degrees of freedom.
    pub adjusted_r2: Option<f64>,
    /// Against the model with no features, unless this is that model or the errors are not classic.
    pub f_statistic: Option<f64>,
    /// The probability of such an F if no feature mattered.
    pub f_p_value: Option<f64>,
    /// Pearson's χ² over the degrees of freedom. For counts and proportions, classic tests take it to be 1.
    pub dispersion: Option<f64>,
}

fn known(value: f64) -> Option<f64> {
    (!value.is_nan()).then_some(value)
}

impl Model {
    pub(crate) fn linear(&self) -> Option<&sgd_linear::Model> {
        if let Estimator::Linear(linear) = &self.estimator { Some(linear) } else { None }
    }

    /// A linear model's coefficients, intercept first, class by class. Of a text's terms, which may be
    /// millions, it has only those that a lasso kept; [`Model::words`] sums them up.
    pub fn coefficients(&self) -> Option<Vec<Coefficient>> {
        Some(self.each_coefficient()?.collect())
    }

    /// Its [`coefficients`](Self::coefficients) one at a time, since millions take much memory.
    pub fn each_coefficient(&self) -> Option<impl Iterator<Item = Coefficient>> {
        let linear = self.linear()?;
        let estimates = linear.coefficients();
        let squares = linear.inference();
        let glm = linear.glm_inference();
        let errors =
            squares.map(|fit| &fit.standard_errors).or(glm.map(|fit| &fit.standard_errors));
        let p_values = squares.map(|fit| &fit.p_values).or(glm.map(|fit| &fit.p_values));
        let critical = squares.map_or(GlmInference::CRITICAL_VALUE, |fit| fit.critical_value(0.95));
        let has_ratios = linear.loss().has_link() && linear.loss() != sgd_learn::Loss::Multinomial;
        let sign = self.sign(estimates.nrows());
        let coefficient = move |(score, term): (usize, usize)| {
            let estimate = sign * estimates[[score, term]] + 0.0;
            let of_term = |list: Option<&Vec<f64>>| known(list?[term]);
            let class = match estimates.nrows() {
                1 => self.positive().map(String::from),
                _ => self.layout.classes().map(|classes| classes[score].clone()),
            };
            Coefficient {
                class,
                name: self.term_name(linear.terms()[term]),
                estimate,
                term,
                std_error: of_term(errors),
                t_value: of_term(squares.map(|fit| &fit.t_values)).map(|t| sign * t),
                z_value: of_term(glm.map(|fit| &fit.z_values)).map(|z| sign * z),
                p_value: of_term(p_values),
                lower: of_term(errors).map(|error| estimate - critical * error),
                upper: of_term(errors).map(|error| estimate + critical * error),
                ratio: has_ratios.then(|| libm::exp(estimate)),
            }
        };
        let of_texts = self
            .encoder
            .iter()
            .flat_map(|encoder| &encoder.wide)
            .filter_map(|wide| Some(wide.vocabulary()?.terms()));
        let first_of_text = estimates.ncols() - of_texts.sum::<usize>();
        let is_listed = move |&(score, term): &(usize, usize)| {
            term < first_of_text || estimates[[score, term]] != 0.0
        };
        let terms = if linear.l1() > 0.0 { estimates.ncols() } else { first_of_text };
        let candidates = ndarray::indices((estimates.nrows(), terms)).into_iter();
        Some(candidates.filter(is_listed).map(coefficient))
    }

    /// Those of a linear model that has standard errors.
    pub fn fit_statistics(&self) -> Option<FitStatistics> {
        let linear = self.linear()?;
        let of_squares = |fit: &Inference| FitStatistics {
            degrees_of_freedom: fit.degrees_of_freedom,
            deviance: fit.sse,
            null_deviance: fit.sst,
            aic: fit.aic,
            residual_standard_error: known(fit.residual_standard_error),
            r2: known(fit.r2),
            adjusted_r2: known(fit.adjusted_r2),
            f_statistic: known(fit.f_statistic),
            f_p_value: known(fit.f_p_value),
            dispersion: None,
        };
        let of_glm = |fit: &GlmInference| FitStatistics {
            degrees_of_freedom: fit.degrees_of_freedom,
            deviance: fit.deviance,
            null_deviance: fit.null_deviance,
            aic: fit.aic,
            dispersion: (fit.degrees_of_freedom > 0 && !linear.loss().is_for_classes())
                .then(|| fit.pearson / fit.degrees_of_freedom as f64),
            ..Default::default()
        };
        linear.inference().map(of_squares).or(linear.glm_inference().map(of_glm))
    }

    /// What its standard errors are, in words, if it has any.
    pub fn errors_in_words(&self) -> Option<String> {
        self.fit_statistics()?;
        let linear = self.linear()?;
        Some(match linear.covariance() {
            Covariance::Clustered(groups) => {
                format!("standard errors clustered in {groups} groups")
            }
            Covariance::Robust if linear.inference().is_some() => {
                "robust standard errors (HC3)".into()
            }
            Covariance::Robust => "robust standard errors (HC0)".into(),
            _ => "classic standard errors".into(),
        })
    }

    /// Takes predictions, or the ends of intervals, from a formula's function of the target back to
    /// the target's own units. Without such a function they are in those already.
    pub fn in_target_units(&self, mut predicted: Array2<f64>) -> Array2<f64> {
        let inverse = self.response.as_ref().and_then(|function| function.expression.inverse());
        let Some(inverse) = inverse else { return predicted };
        predicted.mapv_inplace(|image| inverse.of(image, self.baseline[0]));
        // A negative power turns an interval round.
        for mut ends in predicted.rows_mut().into_iter().filter(|row| row.len() == 2) {
            if ends[0] > ends[1] {
                ends.swap(0, 1);
            }
        }
        predicted
    }

    /// The influence of each of the `training` rows of the `data` that it was fitted to; `None`
    /// unless it has standard errors and at most 1,024 terms.
    pub(crate) fn influences(
        &self,
        data: &Data,
        training: &Evaluation,
    ) -> Result<Option<Vec<Influence>>> {
        let Some(linear) =
            self.linear().filter(|fit| fit.has_covariances() && !fit.withholds_tests())
        else {
            return Ok(None);
        };
        let responses =
            self.response.as_ref().map(|function| data.responses(function)).transpose()?;
        let offsets = self.layout.offsets(data.features());
        let examples = data.examples(responses.as_ref(), offsets.as_deref())?;
        let all =
            self.with_inputs(data.features(), |x| linear.influences(&examples.with_features(x)?))?;
        Ok(training.places.iter().map(|&row| all.get(row).copied()).collect())
    }

    pub(crate) fn term_name(&self, term: Term) -> String {
        let Term::Power { column, power } = term else { return "intercept".into() };
        let name = self.encoder.as_ref().map_or_else(
            || self.layout.feature_name(column),
            |encoder| encoder.name(&self.layout, column),
        );
        if power == 1 { name } else { format!("{name}^{power}") }
    }
}
