use derive_setters::Setters;
use ndarray::{Array1, Array2, ArrayView1, Axis};
use serde::{Deserialize, Serialize};
use sgd_core::{
    Error, Features, Fit, History, Loss, Observer, Predict, Result, Split, StopReason, Targets,
    metrics,
};

use crate::design::Design;
use crate::objective::Standardized;
use crate::{Inference, LeastSquares, Model, direct, iterative, newton};

pub(crate) const MOST_DEGREE: u32 = 30;

/// How the coefficients are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Solver {
    /// Pivoted QR with refinement, for squared loss only.
    Qr,
    /// Gradient descent on all the rows.
    Batch,
    /// Stochastic descent in shuffled epochs, averaged over its second half.
    Stochastic,
    /// Newton's method, for classes only, with at most 1,024 coefficients.
    Newton,
}

/// A linear model and how to fit it. The default is ordinary least squares for numbers and
/// logistic regression for classes.
///
/// Descent works on standardised terms, and every solver reports in the data's units.
#[derive(Clone, Debug, PartialEq, Setters, Serialize, Deserialize)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Settings {
    /// By default squared, logistic or multinomial, to suit the targets.
    pub loss: Option<Loss>,
    /// By default QR for squared loss, Newton's method for classes, and otherwise batch descent.
    pub solver: Option<Solver>,
    /// Ridge: adds (l2/2)·Σθⱼ² to the mean loss, for the coefficients θ of the standardised terms
    /// other than the intercept. The features' units therefore do not matter.
    pub l2: f64,
    /// Adds each feature's powers up to this one, at most 30. A feature of only 0 and 1 gets none.
    pub degree: u32,
    /// Whether there is an intercept.
    pub intercept: bool,
    /// Descent's step size on the standardised terms; by default chosen from the data.
    pub step_size: Option<f64>,
    /// Descent's most passes over the data; by default more for smaller data.
    pub epochs: Option<usize>,
    /// Rows in a step of stochastic descent.
    pub batch_size: usize,
    /// The share of the rows held out, for the caller to score; by default none.
    pub validation: f64,
    /// Fixes the split, and the order of the rows in stochastic descent.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            loss: None,
            solver: None,
            l2: 0.0,
            degree: 1,
            intercept: true,
            step_size: None,
            epochs: None,
            batch_size: 1,
            validation: 0.0,
            seed: 0,
        }
    }
}

impl Settings {
    /// The least-squares problem that descent sees, without any penalty: the standardised
    /// independent terms. Its [`LeastSquares::constants`] give the guaranteed step.
    pub fn standardized<'x>(
        &self,
        x: impl Into<Features<'x>>,
        y: ArrayView1<f64>,
    ) -> Result<LeastSquares> {
        let design = self.design(x.into(), &y.into())?;
        let terms = Standardized::new(&design, &iterative::dependent_terms(&design)).to_array();
        LeastSquares::new(terms, &y - self.centre(y))
    }

    fn design<'x>(&self, x: Features<'x>, y: &Targets) -> Result<Design<'x>> {
        y.require_fit_for(&x)?;
        y.require_one_column()?;
        Error::require_non_negative("the L2 penalty", self.l2)?;
        Error::require(
            (1..=MOST_DEGREE).contains(&self.degree),
            "the degree",
            self.degree,
            format_args!("from 1 to {MOST_DEGREE}"),
        )?;
        Error::require(self.epochs != Some(0), "the number of epochs", 0, "at least 1")?;
        Design::new(x, self.degree, self.intercept)
    }

    pub(crate) fn uses_newton(&self, loss: Loss, coefficients: usize) -> Result<bool> {
        let suits = loss.is_for_classes()
            && coefficients <= newton::MOST_COEFFICIENTS
            && self.step_size.is_none();
        let is_asked_for = self.solver == Some(Solver::Newton);
        Error::require(
            suits || !is_asked_for,
            "the solver",
            "Newton's method",
            "a different one: Newton's takes only classes, no step size and at most 1,024 \
             coefficients",
        )?;
        Ok(is_asked_for || (suits && self.solver.is_none()))
    }

    fn centre(&self, y: ArrayView1<f64>) -> f64 {
        if self.intercept { y.mean().unwrap_or(0.0) } else { 0.0 }
    }

    fn solve_directly(&self, design: Design, y: ArrayView1<f64>) -> Model {
        let centre = self.centre(y);
        let solution = direct::solve(&design, y, centre, self.l2);
        let sst = y.fold(0.0, |sum, y| sum + (y - centre) * (y - centre));
        let mut history = History::new(y.len());
        history.stop = StopReason::Solved;
        Model {
            inference: (self.l2 == 0.0)
                .then(|| Inference::new(&solution, y.len(), self.intercept, sst)),
            coefficients: Array1::from(solution.coefficients).insert_axis(Axis(0)),
            dependent: solution.factor.dependent,
            features: design.x.columns(),
            terms: design.terms,
            loss: Loss::Squared,
            step_size: None,
            history,
        }
    }

    fn descend(&self, design: Design, y: Targets, loss: Loss, observer: Observer) -> Result<Model> {
        // A penalty gives every term that varies a coefficient of its own.
        let constant =
            || (0..design.terms.len()).filter(|&term| design.spreads[term] == 0.0).collect();
        let dependent =
            if self.l2 > 0.0 { constant() } else { iterative::dependent_terms(&design) };
        let fitted =
            iterative::fit(self, &Standardized::new(&design, &dependent), y, loss, observer)?;
        let shape = (loss.scores(y.outputs()), design.terms.len());
        let mut model = Model {
            coefficients: Array2::from_shape_vec(shape, fitted.coefficients)
                .expect("a run of coefficients for each score"),
            features: design.x.columns(),
            terms: design.terms,
            dependent,
            loss: fitted.loss,
            inference: None,
            step_size: Some(fitted.step_size),
            history: fitted.history,
        };
        if let Targets::Classes { labels, .. } = y
            && self.l2 == 0.0
            && model.history.stop != StopReason::Interrupted
            && metrics::classes(&model.predict(design.x)?) == labels
        {
            model.history.stop = StopReason::Separable;
        }
        Ok(model)
    }
}

impl Fit for Settings {
    type Model = Model;

    fn fit_observed(&self, x: Features, y: Targets, observer: Observer) -> Result<Model> {
        if self.validation != 0.0 {
            y.require_fit_for(&x)?;
            let rows = Split::new(&y, self.validation, self.seed)?.train;
            let x = Array2::from_shape_fn((rows.len(), x.columns()), |(i, j)| x.value(rows[i], j));
            let mut fit = |y: Targets| {
                self.clone().with_validation(0.0).fit_observed((&x).into(), y, observer)
            };
            return match y {
                Targets::Classes { labels, count } => {
                    fit(Targets::Classes { labels: labels.select(Axis(0), &rows).view(), count })
                }
                _ => fit((&Array2::from_shape_fn((rows.len(), y.outputs()), |(i, j)| {
                    y.wanted(rows[i], j)
                }))
                    .into()),
            };
        }
        let design = self.design(x, &y)?;
        match (self.solver, Loss::for_targets(self.loss, &y)?, y) {
            (None | Some(Solver::Qr), Loss::Squared, Targets::Values(values)) => {
                Ok(self.solve_directly(design, values.column(0)))
            }
            (Some(Solver::Qr), loss, _) => Err(Error::setting(
                "the solver",
                "QR",
                format_args!("batch or stochastic descent for {} loss", loss.name()),
            )),
            (_, loss, _) => self.descend(design, y, loss, observer),
        }
    }
}
