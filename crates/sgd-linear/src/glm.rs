//! What R's `summary(glm(…))` reports.

use ndarray::ArrayView1;
use sgd_learn::{Examples, Loss};

use crate::Model;
use crate::design::Design;
use crate::inference::{Sample, freedom};
use crate::influence::RowFit;
use crate::qr::{Triangle, unit_errors};
use crate::sandwich::Units;

/// Wald's tests and the deviances of a fit of odds, counts or amounts without a penalty.
///
/// The lists follow [`Model::terms`], with NaN for a term that is dependent or separates the rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GlmInference {
    /// Each coefficient's standard error, from the inverse of Fisher's information unless
    /// [`Model::covariance`] says otherwise. For amounts, the dispersion is estimated.
    pub standard_errors: Vec<f64>,
    /// Each coefficient over its standard error.
    pub z_values: Vec<f64>,
    /// The two-sided probability of such a z if the coefficient were 0.
    pub p_values: Vec<f64>,
    /// Observations less independent terms.
    pub degrees_of_freedom: usize,
    /// Twice the sum of the losses.
    pub deviance: f64,
    /// That of the model with no features.
    pub null_deviance: f64,
    /// −2·ln(likelihood) + 2 × the independent terms; NaN for amounts, whose law has a free dispersion.
    pub aic: f64,
    /// Σ(y − μ)²/variance(μ), which is near the degrees of freedom if the model's variance is right.
    pub pearson: f64,
}

impl GlmInference {
    /// A coefficient is within so many standard errors of its estimate at the 95% level.
    pub const CRITICAL_VALUE: f64 = 1.959_963_984_540_054;

    pub(crate) fn new(
        coefficients: ArrayView1<f64>,
        standard_errors: Vec<f64>,
        degrees_of_freedom: usize,
        [deviance, null_deviance, aic, pearson]: [f64; 4],
    ) -> Self {
        let estimates = coefficients.iter().zip(&standard_errors);
        let z_values = Vec::from_iter(estimates.map(|(estimate, error)| estimate / error));
        let two_sided = |z: &f64| libm::erfc(z.abs() / std::f64::consts::SQRT_2);
        let p_values = z_values.iter().map(two_sided).collect();
        Self {
            standard_errors,
            z_values,
            p_values,
            degrees_of_freedom,
            deviance,
            null_deviance,
            aic,
            pearson,
        }
    }

    /// Adds itself to the `model` that was fitted to `examples`, unless nothing was estimated.
    pub(crate) fn add_to(
        model: &mut Model,
        design: &Design,
        examples: &Examples,
        has_frequencies: bool,
        units: Option<Units>,
    ) {
        if model.separation.is_complete {
            return;
        }
        let loss = model.loss;
        let constant = if design.intercept { examples.best_scores(loss)[0] } else { 0.0 };
        let mut scorer = model.scorer();
        let mut information = Vec::new();
        let mut curvatures = Vec::new();
        let [mut deviance, mut null_deviance, mut saturated, mut pearson] = [0.0; 4];
        for row in 0..design.x.rows() {
            let y = examples.y().value(row);
            let weight = examples.weight(row);
            let fit = scorer.fit(examples, row);
            deviance += weight * fit.deviance;
            null_deviance +=
                weight * RowFit::new(loss, y, constant + examples.offset(row)).deviance;
            saturated += 2.0
                * match loss {
                    Loss::Poisson => weight * least_surprise_of_count(y),
                    Loss::Binomial => least_surprise_of_share(y, weight),
                    _ if loss.power().is_some() => f64::NAN,
                    _ => 0.0,
                };
            pearson += weight * fit.residual * fit.residual / fit.variance;
            information.push(weight * fit.variance);
            curvatures.push(weight * fit.curvature);
        }
        let inverse_of = |weights| Triangle::of(design, 1, Some(weights)).factor().inverse();
        let inverse = inverse_of(&information);
        let rank = model.terms.len() - model.dependent.len();
        let sample = Sample::of(design, has_frequencies);
        let freedom = sample.observations.saturating_sub(rank);
        let mut errors = model.without_estimates(unit_errors(&inverse));
        model.collinear = design.collinear_terms(&errors, information.iter().sum());
        if let Some(units) = units {
            errors = model.without_estimates(units.errors(
                model,
                examples,
                &inverse_of(&curvatures),
                sample,
            ));
            model.covariance = units.covariance;
        } else {
            let deviation = dispersion(loss, pearson, freedom).sqrt();
            errors.iter_mut().for_each(|error| *error *= deviation);
        }
        model.keep_inverse(inverse);
        let aic = deviance + saturated + 2.0 * rank as f64;
        let sums = [deviance, null_deviance, aic, pearson];
        model.glm = Some(Self::new(model.coefficients.row(0), errors, freedom, sums));
    }
}

impl Model {
    /// Blanks the `errors` of the terms that have no estimate.
    fn without_estimates(&self, mut errors: Vec<f64>) -> Vec<f64> {
        self.separation
            .terms
            .iter()
            .chain(&self.dependent)
            .for_each(|&term| errors[term] = f64::NAN);
        errors
    }
}

/// The variance's factor that the tests take: Pearson's estimate for amounts, and otherwise 1.
pub(crate) fn dispersion(loss: Loss, pearson: f64, degrees_of_freedom: usize) -> f64 {
    let is_free = loss.power().is_some_and(|power| power > 1.0);
    if is_free { pearson / freedom(degrees_of_freedom) } else { 1.0 }
}

/// −ln(the likelihood of `y` when it is itself the mean).
fn least_surprise_of_count(y: f64) -> f64 {
    if y > 0.0 { libm::lgamma(y + 1.0) + y - y * libm::log(y) } else { 0.0 }
}

/// The same for a share `y` of some `trials`: the law of two counts, given their sum.
fn least_surprise_of_share(y: f64, trials: f64) -> f64 {
    least_surprise_of_count(y * trials) + least_surprise_of_count((1.0 - y) * trials)
        - least_surprise_of_count(trials)
}
