//! From examples to a model: the design, and the choice between QR and iteration.

use ndarray::{Array1, Array2, ArrayView1, Axis};
use sgd_core::{
    Error, Examples, Features, Fit, History, Loss, Observer, Predict, Result, StopReason, Targets,
    metrics,
};

use crate::design::Design;
use crate::objective::{Penalized, Standardized};
use crate::qr::Triangle;
use crate::{Inference, LeastSquares, Model, Settings, Solver, direct, iterative};

impl Fit for Settings {
    type Model = Model;

    fn fit_observed(&self, x: Features, y: Targets, observer: Observer) -> Result<Model> {
        let examples = Examples::new(x, y)?.holding_out_share(self.validation, self.seed)?;
        self.fit_examples(&examples, observer)
    }

    fn fit_examples(&self, examples: &Examples, observer: Observer) -> Result<Model> {
        examples.with_training_rows(|x, y| {
            let design = self.design(x, &y)?;
            match (self.solver, Loss::for_targets(self.loss, &y)?, y) {
                (None | Some(Solver::Qr), Loss::Squared, Targets::Values(values)) => {
                    Ok(self.solve_directly(design, values.column(0)))
                }
                (Some(Solver::Qr), loss, _) => {
                    let expected =
                        format_args!("batch or stochastic descent for {} loss", loss.name());
                    Err(Error::setting("the solver", "QR", expected))
                }
                (_, loss, _) => self.iterate(design, y, loss, observer),
            }
        })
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
        let design = self.design(x.into(), &y.into())?;
        let terms = Standardized::new(&design, &dependent_terms(&design)).to_array();
        LeastSquares::new(terms, &y - self.centre(y))
    }

    fn design<'x>(&self, x: Features<'x>, y: &Targets) -> Result<Design<'x>> {
        y.require_fit_for(&x)?;
        y.require_one_column()?;
        self.validate()?;
        Design::new(x, self.degree, self.intercept)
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

    fn iterate(&self, design: Design, y: Targets, loss: Loss, observer: Observer) -> Result<Model> {
        // A penalty gives every term that varies a coefficient of its own.
        let dependent =
            if self.l2 > 0.0 { constant_terms(&design) } else { dependent_terms(&design) };
        let rows = Standardized::new(&design, &dependent);
        let mut objective = Penalized { rows: &rows, y, offset: 0.0, loss, l2: self.l2 };
        let run = iterative::fit(self, &mut objective, observer)?;
        let by_score = run.theta.chunks(rows.width());
        let beta = by_score.flat_map(|theta| rows.in_data_units(theta, objective.offset)).collect();
        let shape = (objective.scores(), rows.width());
        let mut model = Model {
            coefficients: Array2::from_shape_vec(shape, beta).expect("a row for each score"),
            features: design.x.columns(),
            terms: design.terms.clone(),
            dependent,
            loss: objective.loss,
            inference: None,
            step_size: Some(run.step_size),
            history: run.history,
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

fn constant_terms(design: &Design) -> Vec<usize> {
    (0..design.terms.len()).filter(|&term| design.spreads[term] == 0.0).collect()
}

/// A sample of full rank proves that there are none, at little cost.
fn dependent_terms(design: &Design) -> Vec<usize> {
    let stride = design.x.rows() / (4 * design.terms.len() + 1000);
    if stride > 1 && Triangle::of(design, stride).pivoted().dependent.is_empty() {
        return Vec::new();
    }
    Triangle::of(design, 1).pivoted().dependent
}
