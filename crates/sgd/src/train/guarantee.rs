//! What Theorem 3.6 promises for a user's own regression.

use ndarray::Array2;
use serde::Serialize;
use sgd_learn::{Features, Fit, Loss, Predict};
use sgd_linear::Solver;

use crate::data::Data;
use crate::error::{Error, Result};
use crate::families::{Estimator, Method};
use crate::train::Trained;

const MOST_WORK: f64 = 2e10;

/// The multiply-adds that the constants cost: a pass over the rows, and the eigenvalues.
pub(crate) fn constants_work(rows: usize, terms: usize) -> f64 {
    (rows + 10 * terms) as f64 * (terms as f64).powi(2)
}

/// Theorem 3.6's step and noise floor beside those of a run of stochastic descent. Steps are on the
/// standardised terms, and gaps are in F, half the mean squared error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Guarantee {
    /// 1/(L·M_G), the largest step for which the theorem holds.
    pub guaranteed_step: f64,
    /// The expected gap that the theorem guarantees in the long run, at that step.
    pub noise_floor: f64,
    /// The step that the run took.
    pub step: f64,
    /// How far the run's F ended above the least.
    pub gap: f64,
}

impl Trained {
    /// The guarantee for a linear model fitted to `data` by stochastic descent. The error says why
    /// there is none.
    pub fn guarantee(&self, data: &Data) -> Result<Guarantee> {
        let none = |why: &str| Error::Unsupported(why.into());
        let (Method::Linear(settings), Estimator::Linear(linear)) =
            (&self.model.method, &self.model.estimator)
        else {
            return Err(none("the theorems' constants are known only for linear models"));
        };
        let is_descent = matches!(settings.solver, Some(Solver::Batch | Solver::Stochastic));
        let is_plain = linear.loss() == Loss::Squared
            && linear.l2() == 0.0
            && linear.l1() == 0.0
            && data.weights().is_none();
        if settings.rule.is_some_and(|rule| !rule.is_plain())
            || settings.draws == Some(sgd_core::Draws::Importance)
        {
            return Err(none(
                "the theorems are about plain steps on uniform draws, and not about these",
            ));
        }
        if !is_descent || !is_plain {
            return Err(none(
                "the theorems' constants are known only for descent on squared loss with no \
                 penalty or weights",
            ));
        }
        let Some(step) = linear.step_size() else {
            return Err(none(
                "the terms are so correlated that descent ran on orthogonal combinations of them; \
                 with `lr` or `epochs` it runs on the terms themselves",
            ));
        };
        let rows = &self.training.places;
        let y = &self.training.y;
        if *data.layout() != self.model.layout || rows.last() >= Some(&data.rows()) {
            return Err(none("this is not the data that the model was fitted to"));
        }
        if constants_work(rows.len(), linear.terms().len()) > MOST_WORK {
            return Err(none(
                "the theorems' constants would take too long to compute for so many rows and terms",
            ));
        }
        let gather = |x: Features| {
            Array2::from_shape_fn((rows.len(), x.columns()), |(i, j)| x.value(rows[i], j))
        };
        let x = self.model.with_inputs(data.features(), gather);
        let constants =
            settings.standardized(&x, y.view())?.constants().for_batch(settings.batch_size);
        if constants.convexity == 0.0 {
            return Err(none(
                "the terms are so nearly dependent that the problem is not strongly convex",
            ));
        }
        // The least-squares residuals are orthogonal to every other fit, so this is the gap itself.
        let best = settings
            .clone()
            .with_solver(Solver::Qr)
            .with_validation(0.0)
            .fit(&x, y)?
            .predict(&x)?;
        let gap = (best - &self.training.predicted).pow2().sum() / (2.0 * rows.len() as f64);
        let guaranteed_step = constants.largest_step();
        Ok(Guarantee {
            guaranteed_step,
            noise_floor: constants.noise_floor(guaranteed_step),
            step,
            gap,
        })
    }
}
