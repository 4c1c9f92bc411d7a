//! Why a model of a table predicts what it does.

#[cfg(feature = "reports")]
pub(crate) mod probes;

use std::borrow::Cow;

use ndarray::{Array1, Array3, Axis, s};
use sgd_learn::{Features, Sparse};
use sgd_linear::Term;
use sgd_support::cancel;

use crate::data::Layout;
use crate::error::{Error, Result};
use crate::evaluate::words::Effects;
use crate::families::Estimator;
use crate::model::Model;

/// Splits a model's scores among its features. A score is the predicted value; for counts its logarithm; for two classes the
/// log-odds of the class of interest; and for more, each class's input to the softmax.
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
    texts: Vec<Effects<'a>>,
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
        model.require_usable(background)?;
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
                let counted =
                    model.with_inputs(background, |x| trees.clone().with_row_counts(x))?;
                Parts::Trees(Cow::Owned(counted))
            }
        };
        Ok(Self { model, parts, texts: model.word_effects() })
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

    /// The columns of a table of contributions: `class` if there are several scores, `base`, and then
    /// each feature's name, with `feature_` in front if it is one of those.
    pub fn columns(&self) -> Vec<String> {
        let class = self.classes().map(|_| "class".to_owned());
        let mut columns = Vec::from_iter(class.into_iter().chain(["base".into()]));
        let own = columns.len();
        let layout = &self.model.layout;
        let names = Vec::from_iter((0..layout.width()).map(|feature| layout.feature_name(feature)));
        for name in &names {
            let mut column = name.clone();
            while columns[..own].contains(&column) || (column != *name && names.contains(&column)) {
                column.insert_str(0, "feature_");
            }
            columns.push(column);
        }
        columns
    }

    /// For rows as [`Data::features`](crate::Data::features) holds them.
    pub fn contributions(&self, x: Features) -> Result<Contributions> {
        self.model.require_usable(x)?;
        let layout = &self.model.layout;
        let cells = x.rows().saturating_mul(layout.width());
        let expected =
            format_args!("at most {}; explain fewer rows at a time", sgd_table::limits::CELLS);
        sgd_core::Error::require(
            cells <= sgd_table::limits::CELLS,
            "rows × features",
            cells,
            expected,
        )?;
        let mut parts = self.model.with_inputs(x, |inputs| match &self.parts {
            Parts::Terms(linear) => self.terms(linear, inputs),
            Parts::Trees(trees) => {
                let (base, mut values) = trees.contributions(inputs)?;
                for (input, feature) in
                    self.model.features_of_trees().enumerate().skip(layout.predictors())
                {
                    let of_score = values.index_axis(Axis(2), input).to_owned();
                    values.index_axis_mut(Axis(2), feature).scaled_add(1.0, &of_score);
                }
                values.slice_collapse(s![.., .., ..layout.predictors()]);
                Ok(Contributions { base, values })
            }
        })?;
        let sign = self.model.sign(parts.base.len());
        parts.base *= sign;
        parts.values *= sign;
        if let Some(offsets) = layout.offsets(x) {
            let offsets = Array1::from(offsets).insert_axis(Axis(1));
            parts.values.push(Axis(2), offsets.view()).expect("counts have one score");
        }
        Ok(parts)
    }

    /// The same as the base and only those that are not 0, with a row for each row of `x` and score.
    pub fn sparse_contributions(&self, x: Features) -> Result<(Array1<f64>, Sparse)> {
        let mut parts = Sparse::new(x.columns());
        if let (Parts::Terms(linear), Features::Sparse(x), None) =
            (&self.parts, x, &self.model.encoder)
            && linear.terms().len() <= x.width() + 1
        {
            self.model.require_usable(x.into())?;
            let first = linear.terms().len() - x.width();
            let sign = self.model.sign(linear.coefficients().nrows());
            for row in 0..x.rows() {
                for beta in linear.coefficients().rows() {
                    parts.push_row(
                        x.row(row)
                            .iter()
                            .map(|(column, value)| (column, sign * value * beta[first + column])),
                    );
                }
            }
            return Ok((
                sign * linear.coefficients().slice(s![.., ..first]).sum_axis(Axis(1)),
                parts,
            ));
        }
        let Contributions { base, values } = self.contributions(x)?;
        values
            .rows()
            .into_iter()
            .for_each(|values| parts.push_row(values.iter().copied().enumerate()));
        Ok((base, parts))
    }

    /// A name for each column of text, for [`Explainer::words`].
    pub fn word_columns(&self) -> Vec<String> {
        self.texts
            .iter()
            .map(|text| format!("{}.words", self.model.layout.feature_name(text.feature)))
            .collect()
    }

    /// For each column of text, the few words of a row that move a score most, with their signs.
    pub fn words(&self, x: Features, row: usize, score: usize) -> Vec<String> {
        self.texts.iter().map(|text| text.in_row(x, row, score)).collect()
    }

    fn terms(&self, linear: &sgd_linear::Model, inputs: Features) -> Result<Contributions> {
        inputs.require_finite()?;
        let coefficients = linear.coefficients();
        let first = usize::from(linear.terms()[0] == Term::Intercept);
        let base = coefficients.slice(s![.., ..first]).sum_axis(Axis(1));
        let mut values = Array3::zeros((inputs.rows(), base.len(), self.model.layout.predictors()));
        let sparse = Sparse::of(inputs);
        let mut features = Vec::new();
        for (row, mut scores) in values.outer_iter_mut().enumerate() {
            cancel::check();
            let power = |term: usize| {
                let Term::Power { column, power } = linear.terms()[term] else { return None };
                let x = inputs.value(row, column);
                Some((term, column, (1..power).fold(x, |product, _| product * x)))
            };
            let powers = (first + inputs.columns()..linear.terms().len()).filter_map(power);
            for (term, column, value) in
                sparse.row(row).iter().map(|(column, x)| (first + column, column, x)).chain(powers)
            {
                features.clear();
                match &self.model.encoder {
                    Some(encoder) => features.extend(encoder.features_of(column)),
                    None => features.push(column),
                }
                // The features of an interaction share it equally.
                let share = value / features.len() as f64;
                features.iter().for_each(|&feature| {
                    scores.column_mut(feature).scaled_add(share, &coefficients.column(term))
                });
            }
        }
        Ok(Contributions { base, values })
    }
}
