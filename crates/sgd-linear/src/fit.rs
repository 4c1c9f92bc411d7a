//! From examples to a model: the design, and the choice between QR and iteration.

use ndarray::{Array1, Array2, ArrayView1, Axis};
use sgd_core::{
    Error, Examples, Features, Fit, History, Loss, Observer, Result, StopReason, Targets,
};

use crate::design::Design;
use crate::inference::{Sample, freedom};
use crate::objective::{Penalized, Standardized};
use crate::qr::{Triangle, unit_errors};
use crate::{
    AutoL2, GlmInference, Inference, LeastSquares, Model, Settings, Solver, direct, iterative,
    penalty, separation,
};

impl Fit for Settings {
    type Model = Model;

    fn fit_observed(&self, x: Features, y: Targets, observer: Observer) -> Result<Model> {
        let examples = Examples::new(x, y)?.holding_out_share(self.validation, self.seed)?;
        self.fit_examples(&examples, observer)
    }

    fn fit_examples(&self, examples: &Examples, observer: Observer) -> Result<Model> {
        let mut fit = |l2: f64| {
            examples.with_training_rows(|rows| self.clone().with_l2(l2).fit_all(rows, observer))
        };
        if self.auto_l2 == AutoL2::Always {
            return fit(penalty::choose(self, examples)?);
        }
        let model = fit(self.l2)?;
        if self.auto_l2 == AutoL2::Never || model.separating.is_empty() {
            return Ok(model);
        }
        match penalty::choose(self, examples) {
            Ok(l2) => Ok(Model { separating: model.separating, ..fit(l2)? }),
            Err(_) => Ok(model),
        }
    }
}

impl Settings {
    /// Fails as fitting would on so many columns, which then need not be made.
    #[doc(hidden)]
    pub fn require_few_terms(&self, columns: usize) -> Result<()> {
        crate::design::require_term_count(usize::from(self.intercept) + columns)
    }

    /// The least-squares problem that descent sees, without any penalty: the standardised
    /// independent terms. Its [`LeastSquares::constants`] give the guaranteed step.
    pub fn standardized<'x>(
        &self,
        x: impl Into<Features<'x>>,
        y: ArrayView1<f64>,
    ) -> Result<LeastSquares> {
        let design = self.design(&Examples::new(x.into(), y)?)?;
        let terms = Standardized::new(&design, &dependent_terms(&design)).to_array();
        let centre = if self.intercept { y.mean().unwrap_or(0.0) } else { 0.0 };
        LeastSquares::new(terms, &y - centre)
    }

    fn design<'x>(&self, examples: &Examples<'x>) -> Result<Design<'x>> {
        examples.y().require_fit_for(&examples.x())?;
        examples.y().require_one_column()?;
        self.validate()?;
        Design::new(examples, self.degree, self.intercept)
    }

    /// To examples that hold nothing out.
    fn fit_all(&self, examples: &Examples, observer: Observer) -> Result<Model> {
        let design = self.design(examples)?;
        match (self.solver, examples.loss(self.loss)?, examples.y()) {
            (None | Some(Solver::Qr), Loss::Squared, Targets::Values(values)) => {
                let centre = if self.intercept { examples.mean_targets()[0] } else { 0.0 };
                Ok(self.solve_directly(&design, values.column(0), centre))
            }
            (Some(Solver::Qr), loss, _) => {
                let expected =
                    format_args!("descent for {} loss, as in `solver = gd`", loss.name());
                Err(Error::setting("the solver", "QR", expected))
            }
            (_, loss, _) => self.iterate(&design, examples, loss, observer),
        }
    }

    fn solve_directly(&self, design: &Design, y: ArrayView1<f64>, centre: f64) -> Model {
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
        let sample = sample(design);
        let inverse = factor.inverse();
        let mut errors = unit_errors(&inverse);
        model.collinear = design.collinear_terms(&errors, design.total_weight);
        let deviation = (sse / freedom(sample.observations.saturating_sub(factor.rank()))).sqrt();
        errors.iter_mut().for_each(|error| *error *= deviation);
        let sst = y.indexed_iter().map(|(row, y)| design.weight(row) * (y - centre).powi(2)).sum();
        let sums = [sst, ssr, sse];
        let inference =
            Inference::new(&coefficients, errors, sums, sample, factor.rank(), self.intercept);
        model.inference = Some(inference);
        model.keep_inverse(inverse);
        model
    }

    fn iterate(
        &self,
        design: &Design,
        examples: &Examples,
        loss: Loss,
        observer: Observer,
    ) -> Result<Model> {
        // A penalty gives every term that varies a coefficient of its own.
        let dependent =
            if self.l2 > 0.0 { constant_terms(design) } else { dependent_terms(design) };
        let rows = Standardized::new(design, &dependent);
        let mut objective = Penalized { rows: &rows, examples, centre: 0.0, loss, l2: self.l2 };
        let run = iterative::fit(self, &mut objective, observer)?;
        let by_score = run.theta.chunks(rows.width());
        let beta = by_score.flat_map(|theta| rows.in_data_units(theta, objective.centre)).collect();
        let shape = (objective.scores(), rows.width());
        let beta = Array2::from_shape_vec(shape, beta).expect("a row for each score");
        let mut model =
            Model::new(design.terms.clone(), beta, objective.loss, self.l2, run.history.clone());
        model.dependent = dependent;
        model.step_size = Some(run.step_size);

        let is_likelihood = loss.is_for_classes() || loss == Loss::Poisson;
        if !is_likelihood || self.l2 > 0.0 || run.history.stop == StopReason::Interrupted {
            return Ok(model);
        }
        model.separating = separation::diverging_terms(&objective, &run);
        if !model.separating.is_empty() {
            model.history.stop = StopReason::Separable;
        }
        let has_estimates = model.separating.len() < model.terms.len();
        if run.history.stop == StopReason::Converged && objective.scores() == 1 && has_estimates {
            GlmInference::add_to(&mut model, design, examples);
        }
        Ok(model)
    }
}

fn sample(design: &Design) -> Sample {
    let precisions = design.weights.filter(|_| !design.has_frequencies()).unwrap_or_default();
    let log_precision = precisions.iter().fold(0.0, |sum, &weight| sum + libm::log(weight));
    Sample { observations: design.observations(), log_precision }
}

fn constant_terms(design: &Design) -> Vec<usize> {
    (0..design.terms.len()).filter(|&term| design.spreads[term] == 0.0).collect()
}

/// A sample of full rank proves that there are none, at little cost.
fn dependent_terms(design: &Design) -> Vec<usize> {
    let stride = design.x.rows() / (4 * design.terms.len() + 1000);
    if stride > 1 && Triangle::of(design, stride, None).factor().dependent.is_empty() {
        return Vec::new();
    }
    Triangle::of(design, 1, None).factor().dependent
}
