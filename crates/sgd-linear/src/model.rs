use std::borrow::Cow;

use ndarray::{Array1, Array2, ArrayView2};
use rayon::prelude::*;
use sgd_core::{Error, Result};
use sgd_learn::{Examples, Features, History, Loss, Predict, Sparse};
use sgd_support::cancel;

use crate::design::MOST_TERMS;
use crate::inference::critical_value;
use crate::influence::RowFit;
use crate::separation::Separation;
use crate::sparse::Penalty;
use crate::vector::vectorized;
use crate::{Covariance, GlmInference, Inference, Path, Term};

/// A fitted linear model.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) features: usize,
    pub(crate) terms: Vec<Term>,
    pub(crate) coefficients: Array2<f64>,
    pub(crate) dependent: Vec<usize>,
    pub(crate) collinear: Vec<usize>,
    pub(crate) separation: Separation,
    pub(crate) loss: Loss,
    pub(crate) l1: f64,
    pub(crate) l2: f64,
    pub(crate) path: Option<Path>,
    pub(crate) inference: Option<Inference>,
    /// U, with UUᵀ = (XᵀWX)⁻¹.
    pub(crate) inverse: Option<Array2<f64>>,
    pub(crate) glm: Option<GlmInference>,
    pub(crate) covariance: Covariance,
    /// Whether its tests are withheld.
    pub(crate) is_untested: bool,
    pub(crate) step_size: Option<f64>,
    pub(crate) history: History,
}

/// Turns rows of features into terms and scores, in room that it keeps.
pub(crate) struct Scorer<'a> {
    model: &'a Model,
    features: Vec<f64>,
    terms: Array1<f64>,
}

impl Scorer<'_> {
    fn terms(&mut self, x: &Features, row: usize) -> &Array1<f64> {
        x.copy_row(row, &mut self.features);
        for (value, term) in self.terms.iter_mut().zip(&self.model.terms) {
            *value = term.of(&self.features).rounded();
        }
        &self.terms
    }

    /// Those of the row that was scored last.
    pub(crate) fn last_terms(&self) -> &Array1<f64> {
        &self.terms
    }

    pub(crate) fn score(&mut self, x: &Features, row: usize, scores: &mut [f64]) {
        let coefficients = self.model.coefficients.rows();
        let terms = self.terms(x, row);
        scores.iter_mut().zip(coefficients).for_each(|(score, beta)| *score = beta.dot(terms));
    }

    pub(crate) fn fit(&mut self, examples: &Examples, row: usize) -> RowFit {
        let mut score = [0.0];
        self.score(&examples.x(), row, &mut score);
        RowFit::new(self.model.loss, examples.y().value(row), score[0] + examples.offset(row))
    }
}

impl Model {
    pub(crate) fn new(
        terms: Vec<Term>,
        coefficients: Array2<f64>,
        loss: Loss,
        l2: f64,
        history: History,
    ) -> Self {
        // Sparse rows read all of a column's coefficients at once.
        let coefficients = match terms.len() > MOST_TERMS && !coefficients.t().is_standard_layout()
        {
            true => coefficients.reversed_axes().as_standard_layout().into_owned().reversed_axes(),
            false => coefficients,
        };
        Self {
            features: terms
                .iter()
                .filter(|term| matches!(term, Term::Power { power: 1, .. }))
                .count(),
            terms,
            coefficients,
            dependent: Vec::new(),
            collinear: Vec::new(),
            separation: Separation::default(),
            loss,
            l1: 0.0,
            l2,
            path: None,
            inference: None,
            inverse: None,
            glm: None,
            covariance: Covariance::Classic,
            is_untested: false,
            step_size: None,
            history,
        }
    }

    /// From a number for each score: for the intercept, even if there is none, and then for each other term.
    pub(crate) fn of_columns(
        terms: Vec<Term>,
        mut beta: Vec<f64>,
        loss: Loss,
        penalty: Penalty,
        history: History,
    ) -> Result<Self> {
        Error::require(!terms.is_empty(), "the number of terms", 0, "at least 1")?;
        let expected = "a number; rescale the columns";
        Error::require(
            beta.iter().all(|beta| beta.is_finite()),
            "a coefficient",
            "too large to compute",
            expected,
        )?;
        let lacking = usize::from(terms[0] != Term::Intercept);
        let scores = beta.len() / (terms.len() + lacking);
        beta.drain(..lacking * scores);
        let beta = Array2::from_shape_vec((terms.len(), scores), beta)
            .expect("a row for each term")
            .reversed_axes();
        let beta =
            if terms.len() > MOST_TERMS { beta } else { beta.as_standard_layout().into_owned() };
        Ok(Self { l1: penalty.l1, ..Self::new(terms, beta, loss, penalty.l2, history) })
    }

    /// The coefficients as [`Model::of_columns`] takes them.
    pub(crate) fn by_column(&self) -> Cow<'_, [f64]> {
        let lacking = usize::from(self.terms[0] != Term::Intercept) * self.coefficients.nrows();
        match self.coefficients.t().to_slice() {
            Some(all) if lacking == 0 => all.into(),
            _ => std::iter::repeat_n(0.0, lacking)
                .chain(self.coefficients.t().into_iter().copied())
                .collect(),
        }
    }

    /// The same model for inputs x, where it was fitted to (x − centre)/spread in its first columns.
    #[doc(hidden)]
    #[must_use]
    pub fn in_units(mut self, centres_and_spreads: impl Iterator<Item = (f64, f64)>) -> Self {
        let first = usize::from(self.terms[0] == Term::Intercept);
        for (term, (centre, spread)) in (first..).zip(centres_and_spreads) {
            for mut beta in self.coefficients.rows_mut() {
                beta[term] /= spread;
                beta[0] -= beta[term] * centre;
            }
        }
        self
    }

    /// What the coefficients multiply: any intercept, the features, then their higher powers.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// A column for each term, in the data's units. There is one row, or for multinomial loss a
    /// row for each class.
    pub fn coefficients(&self) -> ArrayView2<'_, f64> {
        self.coefficients.view()
    }

    /// The terms that are combinations of earlier ones in the training data. Their coefficients are 0.
    pub fn dependent_terms(&self) -> Vec<Term> {
        self.terms_at(&self.dependent)
    }

    /// The terms that the others all but determine, so that their coefficients mean little. Only a
    /// fit with standard errors looks for them.
    pub fn collinear_terms(&self) -> Vec<Term> {
        self.terms_at(&self.collinear)
    }

    /// The terms that tell some rows' targets for certain, so that without a penalty their
    /// coefficients grow without end. If the classes are wholly separable, these are all the terms.
    pub fn separating_terms(&self) -> Vec<Term> {
        self.terms_at(&self.separation.terms)
    }

    /// Whether the terms tell every row's class for certain.
    pub fn is_wholly_separable(&self) -> bool {
        self.separation.is_complete
    }

    fn terms_at(&self, places: &[usize]) -> Vec<Term> {
        places.iter().map(|&place| self.terms[place]).collect()
    }

    /// The ridge penalty, as it was given or chosen. The oldest model files do not say, and give 0.
    pub fn l2(&self) -> f64 {
        self.l2
    }

    /// The lasso's penalty, as it was given or chosen.
    pub fn l1(&self) -> f64 {
        self.l1
    }

    /// The fits that cross-validation chose that penalty from.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_ref()
    }

    /// The loss that was minimised, with any adaptive δ as it was fixed.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// Standard errors and the like, for least squares by QR without a penalty.
    pub fn inference(&self) -> Option<&Inference> {
        self.inference.as_ref().filter(|_| !self.is_untested)
    }

    /// Standard errors and the like, for a fit of odds, counts or amounts that converged without a
    /// penalty.
    pub fn glm_inference(&self) -> Option<&GlmInference> {
        self.glm.as_ref().filter(|_| !self.is_untested)
    }

    /// How its standard errors were found.
    pub fn covariance(&self) -> Covariance {
        self.covariance
    }

    /// Withholds its standard errors and tests, for a caller who knows that they would be false.
    pub fn withhold_tests(&mut self) {
        self.is_untested = self.inference.is_some() || self.glm.is_some();
    }

    /// Whether it had tests, and they are withheld.
    pub fn withholds_tests(&self) -> bool {
        self.is_untested
    }

    /// For least squares with a degree of freedom: the margin within which an observation of weight 1
    /// falls at this `level`, were the coefficients exact.
    pub fn observation_margin(&self, level: f64) -> Option<f64> {
        let fit = self.inference.as_ref().filter(|fit| fit.degrees_of_freedom > 0)?;
        Some(critical_value(fit.degrees_of_freedom, level) * fit.residual_standard_error)
    }

    /// Whether it can give [`Model::prediction_variances`].
    pub fn has_covariances(&self) -> bool {
        self.inverse.is_some()
    }

    /// Each row's xᵀ(XᵀWX)⁻¹x: the variance of its score, for least squares over that of one
    /// observation. It needs standard errors, and at most 1,024 terms.
    pub fn prediction_variances(&self, x: Features) -> Result<Vec<f64>> {
        let Some(inverse) = &self.inverse else {
            let expected =
                "one with standard errors and at most 1,024 terms; if it is, train it again";
            return Err(Error::setting("the model", "one without covariances", expected));
        };
        self.require_usable(&x)?;
        let rows = (0..x.rows()).into_par_iter().with_min_len(256);
        let variance = |scorer: &mut Scorer, row| {
            cancel::check();
            let mut whitened = Array1::zeros(inverse.ncols());
            let parts = scorer.terms(&x, row).iter().zip(inverse.rows());
            parts.for_each(|(&term, direction)| whitened.scaled_add(term, &direction));
            whitened.dot(&whitened)
        };
        Ok(rows.map_init(|| self.scorer(), variance).collect())
    }

    /// Keeps the `inverse`, unless it would make the model's file too large.
    pub(crate) fn keep_inverse(&mut self, inverse: Array2<f64>) {
        self.inverse = (self.terms.len() <= 1024).then_some(inverse);
    }

    pub(crate) fn scorer(&self) -> Scorer<'_> {
        let terms = Array1::zeros(self.terms.len());
        Scorer { model: self, features: vec![0.0; self.features], terms }
    }

    fn require_usable(&self, x: &Features) -> Result<()> {
        Error::require_size("features", self.features, x.columns())?;
        x.require_finite()
    }

    /// Descent's first step size on the standardised terms, or its line search's last. `None` for
    /// other solvers, and for descent in an orthogonal basis.
    pub fn step_size(&self) -> Option<f64> {
        self.step_size
    }

    /// Not generic, so that it is compiled once and not in every caller.
    fn predict_features(&self, x: Features) -> Result<Array2<f64>> {
        self.require_usable(&x)?;
        let outputs = self.loss.outputs(self.coefficients.nrows());
        let mut predicted = vec![0.0; x.rows() * outputs];
        match x {
            Features::Sparse(x) if self.is_plain() => {
                self.predict_sparse(x, outputs, &mut predicted)
            }
            _ => self.predict_dense(x, outputs, &mut predicted),
        }
        Ok(Array2::from_shape_vec((x.rows(), outputs), predicted).expect("sized above"))
    }

    /// Whether its terms are any intercept and the features, with no powers.
    pub(crate) fn is_plain(&self) -> bool {
        self.terms.len() == self.features + usize::from(self.terms[0] == Term::Intercept)
    }

    fn predict_dense(&self, x: Features, outputs: usize, predicted: &mut [f64]) {
        let rows = predicted.par_chunks_mut(outputs).enumerate().with_min_len(1024);
        rows.for_each_init(
            || self.scorer(),
            |scorer, (row, out)| {
                cancel::check();
                scorer.score(&x, row, out);
                self.loss.link().invert(out);
            },
        );
    }

    fn predict_sparse(&self, x: &Sparse, outputs: usize, predicted: &mut [f64]) {
        let beta = self.by_column();
        let (constants, slopes) = beta.split_at(self.coefficients.nrows());
        predicted.par_chunks_mut(outputs).enumerate().with_min_len(1024).for_each(|(row, out)| {
            cancel::check();
            let scores = &mut out[..constants.len()];
            scores.copy_from_slice(constants);
            vectorized!(x.row(row).add_scores(slopes, scores));
            self.loss.link().invert(out);
        });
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
