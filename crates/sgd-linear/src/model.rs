use ndarray::{Array1, Array2, ArrayView2};
use rayon::prelude::*;
use sgd_core::{Error, Features, History, Loss, Predict, Result};

use crate::{Inference, Term};

/// A fitted linear model.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) features: usize,
    pub(crate) terms: Vec<Term>,
    pub(crate) coefficients: Array2<f64>,
    pub(crate) dependent: Vec<usize>,
    pub(crate) loss: Loss,
    pub(crate) inference: Option<Inference>,
    pub(crate) step_size: Option<f64>,
    pub(crate) history: History,
}

impl Model {
    /// What the coefficients multiply: any intercept, the features, then their higher powers.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// A column for each term, in the data's units. There is one row, or for multinomial loss a
    /// row for each class.
    pub fn coefficients(&self) -> ArrayView2<'_, f64> {
        self.coefficients.view()
    }

    /// The terms that are combinations of the others in the training data. Their coefficients are 0.
    pub fn dependent_terms(&self) -> Vec<Term> {
        self.dependent.iter().map(|&term| self.terms[term]).collect()
    }

    /// The loss that was minimised, with any adaptive δ as it was fixed.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// Standard errors and the like, for least squares by QR without a penalty.
    pub fn inference(&self) -> Option<&Inference> {
        self.inference.as_ref()
    }

    /// Descent's first step size on the standardised terms, or its line search's last.
    pub fn step_size(&self) -> Option<f64> {
        self.step_size
    }

    /// Not generic, so that it is compiled once and not in every caller.
    fn predict_features(&self, x: Features) -> Result<Array2<f64>> {
        Error::require_size("features", self.features, x.columns())?;
        x.require_finite()?;
        let outputs = self.loss.outputs(self.coefficients.nrows());
        let mut predicted = vec![0.0; x.rows() * outputs];
        let scratch = || (vec![0.0; self.features], Array1::zeros(self.terms.len()));
        let rows = predicted.par_chunks_mut(outputs).enumerate().with_min_len(1024);
        rows.for_each_init(scratch, |(features, values), (row, out)| {
            x.copy_row(row, features);
            for (value, term) in values.iter_mut().zip(&self.terms) {
                *value = term.of(features).rounded();
            }
            for (score, beta) in out.iter_mut().zip(self.coefficients.rows()) {
                *score = beta.dot(values);
            }
            self.loss.link(out);
        });
        Ok(Array2::from_shape_vec((x.rows(), outputs), predicted).expect("sized above"))
    }
}

impl Predict for Model {
    fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Array2<f64>> {
        self.predict_features(x.into())
    }

    fn history(&self) -> &History {
        &self.history
    }
}
