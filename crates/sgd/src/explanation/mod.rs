//! Why a model of a table predicts what it does.

#[cfg(feature = "reports")]
pub(crate) mod probes;

use std::borrow::Cow;

use ndarray::{Array1, Array3};
use sgd_core::Features;
use sgd_linear::Term;

use crate::{Error, Estimator, Layout, Model, Result};

/// Splits a model's scores among its features. A score is the predicted value; for two classes the
/// second's log-odds; and for more, each class's input to the softmax.
///
/// ```
/// use sgd::{Data, Explainer, Model, Predict, Reading, defaults};
///
/// let data = Data::open("tests/fixtures/penguins.csv", &Reading::for_target("body_mass_g"))?;
/// let model = Model::train(&data, defaults::boost(&data).with_trees(5))?;
/// let parts = Explainer::new(&model, data.features())?.contributions(data.features())?;
/// let first = parts.base[0] + parts.values.slice(ndarray::s![0, 0, ..]).sum();
/// assert!((first - model.predict(data.features())?[[0, 0]]).abs() < 1e-9);
/// # Ok::<(), sgd::Error>(())
/// ```
pub struct Explainer<'a> {
    model: &'a Model,
    parts: Parts<'a>,
}

enum Parts<'a> {
    Terms(&'a sgd_linear::Model),
    /// Owned if their rows were counted anew.
    Trees(Cow<'a, sgd_boost::Model>),
}

/// A base and the features' contributions, which add up to each score.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contributions {
    /// For each score: the intercept, or the trees' mean.
    pub base: Array1<f64>,
    /// By row, score and feature: the sum of a feature's terms, or its Shapley value in the trees.
    pub values: Array3<f64>,
}

impl<'a> Explainer<'a> {
    /// For a linear model or trees on a table. If the trees' file does not say how many rows each
    /// leaf held, the rows of `background` are counted.
    pub fn new(model: &'a Model, background: Features) -> Result<Self> {
        let unsupported = |why: &str| Err(Error::Unsupported(why.into()));
        let parts = match (&model.estimator, &model.layout) {
            (_, Layout::Images(_)) => return unsupported("only models of tables are explained"),
            _ if model.layout.width() == 0 => return unsupported("the model has no features"),
            (Estimator::Net(_), _) => return unsupported("a network has no exact contributions"),
            (Estimator::Linear(linear), _) => Parts::Terms(linear),
            (Estimator::Boost(trees), _) if trees.has_row_counts() => {
                Parts::Trees(Cow::Borrowed(trees))
            }
            (Estimator::Boost(trees), _) => {
                Parts::Trees(Cow::Owned(trees.clone().with_row_counts(background)?))
            }
        };
        Ok(Self { model, parts })
    }

    /// What a user should know about the contributions.
    pub fn note(&self) -> Option<&'static str> {
        matches!(self.parts, Parts::Trees(Cow::Owned(_))).then_some(
            "This model's file has no row counts, so they were taken from the data given: the base \
             and the contributions are relative to these rows, and not to the training rows.",
        )
    }

    /// The class of each score, if there are several scores.
    pub fn classes(&self) -> Option<&'a [String]> {
        let scores = match &self.parts {
            Parts::Terms(linear) => linear.coefficients().nrows(),
            Parts::Trees(trees) => trees.constants().len(),
        };
        self.model.layout.classes().filter(|_| scores > 1)
    }

    /// For rows as [`Data::features`](crate::Data::features) holds them.
    pub fn contributions(&self, x: Features) -> Result<Contributions> {
        sgd_core::Error::require_size("features", self.model.layout.width(), x.columns())?;
        match &self.parts {
            Parts::Terms(linear) => self.model.with_inputs(x, |inputs| self.terms(linear, inputs)),
            Parts::Trees(trees) => {
                let (base, values) = trees.contributions(x)?;
                Ok(Contributions { base, values })
            }
        }
    }

    fn terms(&self, linear: &sgd_linear::Model, inputs: Features) -> Result<Contributions> {
        inputs.require_finite()?;
        let coefficients = linear.coefficients();
        let mut base = Array1::zeros(coefficients.nrows());
        let mut values = Array3::zeros((inputs.rows(), base.len(), self.model.layout.width()));
        for (term, coefficients) in linear.terms().iter().zip(coefficients.columns()) {
            let Term::Power { column, power } = *term else {
                base += &coefficients;
                continue;
            };
            let feature =
                self.model.encoder.as_ref().map_or(column, |inputs| inputs.0[column].feature);
            for (row, mut scores) in values.outer_iter_mut().enumerate() {
                let x = inputs.value(row, column);
                let value = (1..power).fold(x, |product, _| product * x);
                scores.column_mut(feature).scaled_add(value, &coefficients);
            }
        }
        Ok(Contributions { base, values })
    }
}
