//! Which training rows a fit leans on.

use sgd_core::Result;
use sgd_learn::{Examples, Loss};

use crate::Model;
use crate::glm::dispersion;

/// One training row's part in a fit, as R's `hatvalues`, `rstandard` and `cooks.distance` give it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Influence {
    /// How much of its own fitted value it decides, from 0 to 1.
    pub leverage: f64,
    /// Its deviance residual over that residual's standard deviation.
    pub standardized_residual: f64,
    /// How far the coefficients would move without it.
    pub cooks_distance: f64,
}

impl Model {
    /// For each training row of the `examples` that it was fitted to. It needs standard errors, and
    /// at most 1,024 terms.
    pub fn influences(&self, examples: &Examples) -> Result<Vec<Influence>> {
        let variances = self.prediction_variances(examples.x())?;
        let of_squares = self.inference.as_ref().map(|fit| fit.residual_standard_error.powi(2));
        let of_glm =
            self.glm.as_ref().map(|fit| dispersion(self.loss, fit.pearson, fit.degrees_of_freedom));
        let dispersion = of_squares.or(of_glm).unwrap_or(1.0);
        let rank = (self.terms.len() - self.dependent.len()) as f64;
        let mut scorer = self.scorer();
        let influence = |&row: &usize| {
            let fit = scorer.fit(examples, row);
            let weight = examples.weight(row);
            let leverage = weight * fit.variance * variances[row];
            // A row that decides its own fitted value has only rounding for a residual.
            let scale =
                if leverage < 1.0 - 1e-9 { dispersion * (1.0 - leverage) } else { f64::NAN };
            let pearson = weight * fit.residual * fit.residual / fit.variance;
            Influence {
                leverage,
                standardized_residual: (weight * fit.deviance / scale)
                    .sqrt()
                    .copysign(fit.residual),
                cooks_distance: pearson / scale * leverage / (rank * (1.0 - leverage)),
            }
        };
        Ok(examples.split().train.iter().map(influence).collect())
    }
}

/// How a model of one score fits one row, without its weight.
pub(crate) struct RowFit {
    /// The loss's negative gradient: y − μ, but for amounts.
    pub residual: f64,
    /// That of the residual, up to the dispersion.
    pub variance: f64,
    /// The loss's second derivative, whose mean is that variance.
    pub curvature: f64,
    pub deviance: f64,
}

impl RowFit {
    pub(crate) fn new(loss: Loss, y: f64, score: f64) -> Self {
        let mut gradient = [score];
        let deviance = 2.0 * loss.differentiate(y, &mut gradient).max(0.0);
        let mut prediction = [score, 0.0];
        loss.link().invert(&mut prediction[..loss.outputs(1)]);
        let hessian = |y| loss.hessian(y, &prediction, 0, 0).max(f64::MIN_POSITIVE);
        Self {
            residual: -gradient[0],
            variance: hessian(prediction[0]),
            curvature: hessian(y),
            deviance,
        }
    }
}
