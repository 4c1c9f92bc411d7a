//! From examples to a model: the design, and the choice between QR and iteration.

use ndarray::{Array1, ArrayView1, Axis};
use sgd_core::{Error, Name, Result, StopReason};
use sgd_learn::{Examples, Features, Fit, History, Loss, Observer, Targets};

use crate::basis::Basis;
use crate::design::Design;
use crate::inference::{Sample, freedom};
use crate::qr::unit_errors;
use crate::sandwich::Units;
use crate::{
    AutoL2, Inference, LeastSquares, Model, Regression, Settings, Solver, direct, iterative,
    penalty, sparse,
};

impl Fit for Settings {
    type Model = Model;

    fn hold_out(&self) -> (f64, u64) {
        (self.validation, self.seed)
    }

    fn fit_examples(&self, examples: &Examples, observer: Observer) -> Result<Model> {
        if self.suits_sparse_solvers(examples) {
            return sparse::fit(self, examples, observer);
        }
        let mut fit = |l2: f64| {
            examples.with_training_rows(|rows| self.clone().with_l2(l2).fit_all(rows, observer))
        };
        if self.auto_l2 == AutoL2::Always {
            return fit(penalty::choose(self, examples)?);
        }
        let model = fit(self.l2)?;
        // As in R, the terms that separate no rows keep their estimates. Softmax has no tests to keep.
        let is_partial = !model.separation.is_complete && model.loss != Loss::Multinomial;
        // Newton's method can lose its way among many separated classes before it has shown them to be.
        let is_lost = model.loss == Loss::Multinomial
            && self.solver.is_none()
            && model.history.stop == sgd_core::StopReason::Unconverged;
        let has_estimates = (model.separation.terms.is_empty() || is_partial) && !is_lost;
        if self.auto_l2 == AutoL2::Never || has_estimates {
            return Ok(model);
        }
        match self.clone().with_auto_l2(AutoL2::Always).fit_examples(examples, observer) {
            Ok(penalized) => Ok(Model { separation: model.separation, ..penalized }),
            Err(_) => Ok(model),
        }
    }
}

impl Settings {
    /// Fails as fitting would on so many columns, which then need not be made.
    #[doc(hidden)]
    pub fn require_few_terms(&self, columns: usize) -> Result<()> {
        crate::design::require_term_count(columns.saturating_add(self.intercept.into()))
    }

    /// The least-squares problem that descent sees, without any penalty: the standardised
    /// independent terms. Its [`LeastSquares::constants`] give the guaranteed step.
    pub fn standardized<'x>(
        &self,
        x: impl Into<Features<'x>>,
        y: ArrayView1<f64>,
    ) -> Result<LeastSquares> {
        let design = self.design(&Examples::new(x.into(), y)?)?;
        let terms = Basis::standardized(&design, false).to_array(true);
        let centre = if self.intercept { y.mean().unwrap_or(0.0) } else { 0.0 };
        LeastSquares::new(terms, &y - centre)
    }

    /// The problem with these settings' loss and `l2`, and an `l1` penalty, for the theorems. Its terms
    /// are `standardized`, or else as they are. Only a ridge keeps dependent ones.
    pub fn regression(
        &self,
        x: Features,
        y: ArrayView1<f64>,
        l1: f64,
        standardized: bool,
    ) -> Result<Regression> {
        let design = self.design(&Examples::new(x, y)?)?;
        let terms = Basis::standardized(&design, self.l2 > 0.0).to_array(standardized);
        let is_penalized = |term| l1 * f64::from(term > 0 || !self.intercept);
        let l1_weights = (0..terms.ncols()).filter(|_| l1 != 0.0).map(is_penalized).collect();
        Regression::new(
            terms,
            y.to_owned(),
            self.loss.unwrap_or(Loss::Squared),
            self.l2,
            l1_weights,
        )
    }

    fn design<'x>(&self, examples: &Examples<'x>) -> Result<Design<'x>> {
        examples.y().require_fit_for(&examples.x())?;
        examples.y().require_one_column()?;
        self.validate()?;
        let counts = examples.weights().filter(|_| self.frequency_weights).unwrap_or_default();
        if let Some(weight) = counts.iter().find(|weight| weight.fract() != 0.0) {
            return Err(Error::setting("a weight", weight, "whole under `frequency_weights`"));
        }
        Design::new(examples, self.degree, self.intercept)
    }

    /// To examples that hold nothing out.
    fn fit_all(&self, examples: &Examples, observer: Observer) -> Result<Model> {
        let design = self.design(examples)?;
        let units = Units::new(self, examples)?;
        let model = match (self.implied_solver(), examples.linear_loss(self.loss)?, examples.y()) {
            (None | Some(Solver::Qr), Loss::Squared, Targets::Values(values)) => {
                let centre = if self.intercept { examples.mean_targets()[0] } else { 0.0 };
                Ok(self.solve_directly(&design, examples, values.column(0), centre, units))
            }
            (Some(Solver::Qr), loss, _) => {
                let expected = format_args!("another for {} loss; leave `solver` out", loss.name());
                Err(Error::setting(Name::option("the solver", "solver"), "QR", expected))
            }
            (_, loss, _) => iterative::fit(self, &design, examples, loss, units, observer),
        }?;
        let is_finite = model.coefficients.iter().all(|coefficient| coefficient.is_finite());
        let expected = "a number; rescale the columns, or lower `l2`";
        Error::require(is_finite, "a coefficient", "too large to compute", expected)?;
        Ok(model)
    }

    fn solve_directly(
        &self,
        design: &Design,
        examples: &Examples,
        y: ArrayView1<f64>,
        centre: f64,
        units: Option<Units>,
    ) -> Model {
        let direct::Solution { coefficients, factor, sse, ssr } =
            direct::solve(design, y, centre, self.l2);
        let mut history = History::new(y.len());
        history.stop = StopReason::Solved;
        let beta = Array1::from(coefficients.clone()).insert_axis(Axis(0));
        let mut model = Model::new(design.terms.clone(), beta, Loss::Squared, self.l2, history);
        model.dependent.clone_from(&factor.dependent);
        if self.l2 > 0.0 {
            return model;
        }
        let sample = Sample::of(design, self.frequency_weights);
        let inverse = factor.inverse();
        let mut errors = unit_errors(&inverse);
        model.collinear = design.collinear_terms(&errors, design.total_weight);
        let deviation = (sse / freedom(sample.observations.saturating_sub(factor.rank()))).sqrt();
        errors.iter_mut().for_each(|error| *error *= deviation);
        if let Some(units) = units {
            errors = units.errors(&model, examples, &inverse, sample);
            model.covariance = units.covariance;
        }
        let sst = y.indexed_iter().map(|(row, y)| design.weight(row) * (y - centre).powi(2)).sum();
        let sums = [sst, ssr, sse];
        let inference =
            Inference::new(&coefficients, errors, sums, sample, factor.rank(), self.intercept);
        model.inference = Some(inference.of_covariance(model.covariance));
        model.keep_inverse(inverse);
        model
    }
}
