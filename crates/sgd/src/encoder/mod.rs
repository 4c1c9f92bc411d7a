//! Imputation, one-hot coding, scaling and vocabularies, learnt from the training rows alone.

mod columns;
mod linear;
mod network;
mod polynomials;
mod scores;
mod tokens;
mod vocabulary;
mod wide;

use std::collections::BTreeSet;

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sgd_core::{Name, Real};
use sgd_learn::{Examples, Features, Loss};

use crate::data::formula::Function;
use crate::data::{Data, Layout};
use crate::error::Result;
pub(crate) use scores::beside;
pub(crate) use vocabulary::Vocabulary;
pub(crate) use wide::{Terms, Wide, text};

/// Past this, a value may not stay within single precision through all the layers.
const MOST_DEVIATIONS: f64 = 1e12;

/// The estimator's inputs, made from a table's features.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Encoder {
    pub inputs: Vec<Input>,
    /// After those, a linear model takes these columns' terms. Trees and networks take their scores.
    pub wide: Vec<Wide>,
}

/// An encoder, with the scores that its wide columns have in training.
pub(crate) struct Learnt {
    pub encoder: Encoder,
    pub scores: Option<Array2<f64>>,
}

impl From<Encoder> for Learnt {
    fn from(encoder: Encoder) -> Self {
        Self { encoder, scores: None }
    }
}

/// z = (value − centre)/spread, where the value is `fill` if the feature is missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Input {
    pub feature: usize,
    /// Makes the value 1 for this category and 0 for others. One past the last stands for missing.
    pub level: Option<usize>,
    /// Makes the value this function of the features.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<Function>,
    pub fill: f64,
    pub centre: f64,
    pub spread: f64,
    /// Bends z to z/√(1 + (z/clip)²), which stays within ±clip.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clip: Option<f64>,
    /// The others that it is multiplied by, in an interaction.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub times: Vec<Input>,
}

impl Input {
    /// The feature as it is.
    fn plain(feature: usize, fill: f64) -> Self {
        Self {
            feature,
            level: None,
            function: None,
            fill,
            centre: 0.0,
            spread: 1.0,
            clip: None,
            times: Vec::new(),
        }
    }

    /// Itself, and those that it is multiplied by.
    pub(crate) fn factors(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.times)
    }

    /// The features that it is made from, without those that it is multiplied by.
    fn own_features(&self) -> BTreeSet<usize> {
        let variables = self.function.iter().flat_map(|function| function.expression.variables());
        variables.chain([self.feature]).collect()
    }

    fn of(&self, features: &[f64]) -> f64 {
        self.times
            .iter()
            .fold(self.alone(features), |product, other| product * other.alone(features))
    }

    fn alone(&self, features: &[f64]) -> f64 {
        let value = match (&self.function, features[self.feature], self.level) {
            (Some(function), ..) => function.expression.value(features),
            (None, code, Some(level)) if !code.is_nan() => f64::from(code == level as f64),
            (None, number, _) => number,
        };
        let value = if value.is_nan() { self.fill } else { value };
        let z = (value - self.centre) / self.spread;
        self.clip.map_or(z, |clip| z / (1.0 + (z / clip) * (z / clip)).sqrt())
    }

    /// Whether only a formula makes such an input.
    pub(crate) fn is_from_formula(&self) -> bool {
        self.function.is_some() || !self.times.is_empty()
    }

    pub(crate) fn name(&self, layout: &Layout) -> String {
        Vec::from_iter(self.factors().map(|factor| factor.own_name(layout))).join(":")
    }

    fn own_name(&self, layout: &Layout) -> String {
        let name = layout.feature_name(self.feature);
        match (self.level.zip(layout.levels(self.feature)), &self.function) {
            (Some((level, levels)), _) => {
                format!("{name}={}", levels.get(level).map_or("(missing)", String::as_str))
            }
            (None, Some(function)) => function.name.clone(),
            (None, None) => name,
        }
    }
}

impl Encoder {
    /// `None` for images, which need no encoding.
    pub(crate) fn for_network(
        layout: &Layout,
        examples: &Examples,
        loss: Option<Loss>,
    ) -> Result<Option<Learnt>> {
        if let Layout::Images(_) = layout {
            return Ok(None);
        }
        let is_wide = |feature| {
            layout.is_text(feature)
                || layout.levels(feature).is_some_and(|levels| levels.len() > wide::MOST_LEVELS)
        };
        let encoder = Self::new(network::inputs(layout, examples, loss, is_wide)?, examples)?;
        encoder.with_scores(layout, examples, loss, is_wide).map(Some)
    }

    /// `None` without text, since trees take all other columns as they are.
    pub(crate) fn for_trees(
        layout: &Layout,
        examples: &Examples,
        loss: Option<Loss>,
    ) -> Result<Option<Learnt>> {
        let encoder = Self { inputs: Vec::new(), wide: Vec::new() };
        layout
            .has_text()
            .then(|| encoder.with_scores(layout, examples, loss, |feature| layout.is_text(feature)))
            .transpose()
    }

    /// `None` for images and sparse rows, which need no encoding.
    pub(crate) fn for_linear(
        data: &Data,
        examples: &Examples,
        settings: &sgd_linear::Settings,
    ) -> Result<Option<Self>> {
        let layout @ Layout::Table(_) = data.layout() else { return Ok(None) };
        if data.design().is_some() || !layout.is_wide() {
            return Self::new(linear::inputs(data, examples, settings)?, examples).map(Some);
        }
        let expected = "1 beside free text or very many categories";
        sgd_core::Error::require(
            settings.degree == 1,
            Name::option("the degree", "degree"),
            settings.degree,
            expected,
        )?;
        Ok(Some(Self::wide(layout, examples)))
    }

    /// For learning a row at a time. It also gives the centre and the spread of each number.
    pub(crate) fn for_online(
        layout: &Layout,
        examples: &Examples,
        settings: &sgd_linear::Settings,
    ) -> (Option<Self>, Vec<(f64, f64)>) {
        let Layout::Table(_) = layout else { return (None, Vec::new()) };
        let encoder = Self::wide(layout, examples);
        let units = |input: &Input| {
            let centre = if settings.intercept { input.fill } else { 0.0 };
            let squares = columns::cells(examples, input.feature)
                .map(|(x, weight)| ((x - centre).powi(2), weight));
            let spread = columns::mean(squares).sqrt();
            (
                centre,
                if spread > 1e-13 * centre.abs() && settings.standardized != Some(0) {
                    spread
                } else {
                    1.0
                },
            )
        };
        let units = encoder.inputs.iter().map(units).collect();
        (Some(encoder), units)
    }

    /// With these centres and spreads for its first inputs.
    pub(crate) fn in_units(&self, units: &[(f64, f64)]) -> Self {
        let mut encoder = self.clone();
        for (input, &(centre, spread)) in encoder.inputs.iter_mut().zip(units) {
            (input.centre, input.spread) = (centre, spread);
        }
        encoder
    }

    fn new(inputs: Vec<Input>, examples: &Examples) -> Result<Self> {
        let cells = inputs.len().saturating_mul(examples.x().rows());
        let most = sgd_table::limits::CELLS;
        let expected = format_args!(
            "at most {most}; name columns of many categories in `ignore`, or use boosting; or train a linear model with `stream`"
        );
        sgd_core::Error::require(cells <= most, "rows × one-hot columns", cells, expected)?;
        Ok(Self { inputs, wide: Vec::new() })
    }

    fn with_scores(
        self,
        layout: &Layout,
        examples: &Examples,
        loss: Option<Loss>,
        is_wide: impl Fn(usize) -> bool,
    ) -> Result<Learnt> {
        if !(0..layout.predictors()).any(&is_wide) {
            return Ok(self.into());
        }
        let (wide, scores) =
            scores::cross_fit(layout, examples, loss, |wide| is_wide(wide.feature))?;
        Ok(Learnt { encoder: Self { wide, ..self }, scores: Some(scores) })
    }

    /// The number of its inputs, and of its wide columns' terms or scores.
    pub(crate) fn width(&self) -> usize {
        let own = |wide: &Wide| wide.weights.as_ref().map_or(wide.width(), Array2::ncols);
        self.wide.iter().map(own).fold(self.inputs.len(), usize::saturating_add)
    }

    /// The features that one of a linear model's inputs is made from.
    pub(crate) fn features_of(&self, column: usize) -> impl Iterator<Item = usize> {
        let factors = self.inputs.get(column).into_iter().flat_map(Input::factors);
        let own = factors.flat_map(|factor| {
            let computed = factor.function.as_ref().map(|_| factor.own_features());
            computed
                .into_iter()
                .flatten()
                .chain(factor.function.is_none().then_some(factor.feature))
        });
        own.chain(self.wide_term(column).map(|(wide, _)| wide.feature))
    }

    fn wide_term(&self, column: usize) -> Option<(&Wide, usize)> {
        let (wide, first) = self.starts().take_while(|(_, first)| *first <= column).last()?;
        Some((wide, column - first))
    }

    /// That of one of a linear model's inputs.
    pub(crate) fn name(&self, layout: &Layout, column: usize) -> String {
        match self.wide_term(column) {
            None => self.inputs[column].name(layout),
            Some((Wide { feature, terms: Terms::Words(words), .. }, term)) => {
                format!("{}: {}", layout.feature_name(*feature), words.name(term))
            }
            Some((wide, level)) => {
                Input { level: Some(level), ..Input::plain(wide.feature, 0.0) }.name(layout)
            }
        }
    }

    /// Whether it can be that of a model of this `layout`, as one from a file may not be.
    pub(crate) fn suits(&self, layout: &Layout) -> bool {
        let suits = |wide: &Wide| {
            let has_terms = match wide.terms {
                Terms::Levels(count) => {
                    layout.levels(wide.feature).is_some_and(|levels| levels.len() == count)
                }
                Terms::Words(_) => layout.is_text(wide.feature),
            };
            has_terms
                && wide.weights.as_ref().is_none_or(|weights| {
                    weights.nrows() == wide.width() + 1 && weights.ncols() > 0
                })
        };
        let mut features =
            self.inputs.iter().flat_map(Input::factors).flat_map(Input::own_features);
        features.all(|feature| feature < layout.predictors())
            && self.wide.iter().all(|wide| wide.feature < layout.predictors() && suits(wide))
    }

    /// Fails if a network could not carry one of the numbers in `x`.
    pub(crate) fn require_within_range(
        &self,
        layout: &Layout,
        x: Features,
    ) -> sgd_core::Result<()> {
        let mut numbers = Vec::from_iter(self.inputs.iter().filter(|input| input.level.is_none()));
        numbers.dedup_by_key(|input| input.feature);
        let is_wild = |input: &Input, value: f64| {
            (value - input.centre).abs() > MOST_DEVIATIONS * input.spread
        };
        first_cell(&numbers, x, is_wild).map_or(Ok(()), |(row, input, value)| {
            let cause = format!(
                "{:?} is {value:e}, over {MOST_DEVIATIONS:e} standard deviations from the training \
                 rows; correct it, or mark it as missing",
                input.name(layout)
            );
            Err(sgd_core::Error::Row { row, cause })
        })
    }

    /// Fails if a formula's function has no value for one of the numbers in `x`.
    pub(crate) fn require_defined(&self, x: Features) -> sgd_core::Result<()> {
        let factors = self.inputs.iter().flat_map(Input::factors);
        require_defined(&Vec::from_iter(factors.filter_map(|input| input.function.as_ref())), x)
    }

    /// Whether the inputs are `x` itself, which saves a copy.
    pub(crate) fn leaves_alone(&self, x: Features) -> bool {
        let is_plain = |(place, input): (usize, &Input)| *input == Input::plain(place, input.fill);
        self.inputs.len() == x.columns()
            && self.inputs.iter().enumerate().all(is_plain)
            && x.require_finite().is_ok()
    }

    pub(crate) fn apply<T: Real + Send>(&self, x: Features) -> Array2<T> {
        let mut encoded = vec![T::of(0.0); x.rows() * self.inputs.len()];
        encoded
            .par_chunks_mut(self.inputs.len().max(1))
            .enumerate()
            .with_min_len(1024)
            .for_each_init(
                || vec![0.0; x.columns()],
                |features, (row, out)| {
                    sgd_support::cancel::check();
                    x.copy_row(row, features);
                    out.iter_mut()
                        .zip(&self.inputs)
                        .for_each(|(out, input)| *out = T::of(input.of(features)));
                },
            );
        Array2::from_shape_vec((x.rows(), self.inputs.len()), encoded).expect("sized above")
    }
}

fn require_defined(functions: &[&Function], x: Features) -> sgd_core::Result<()> {
    let rows = if functions.is_empty() { 0 } else { x.rows() };
    let fault = |features: &mut Vec<f64>, row: usize| {
        x.copy_row(row, features);
        functions.iter().find_map(|one| Some(one.undefined(row, one.undefined_at(features)?)))
    };
    let faults = (0..rows).into_par_iter().with_min_len(1024);
    faults
        .map_init(|| vec![0.0; x.columns()], fault)
        .find_map_first(|fault| fault)
        .map_or(Ok(()), Err)
}

/// With its zeros.
pub(crate) fn written_out(x: Features) -> Array2<f64> {
    let mut cells = Array2::zeros((x.rows(), x.columns()));
    for (row, mut cells) in cells.rows_mut().into_iter().enumerate() {
        x.copy_row(row, cells.as_slice_mut().expect("it is new"));
    }
    cells
}

/// The row, input and value of the first cell that `is_bad` for one of these `inputs`.
fn first_cell<'a>(
    inputs: &[&'a Input],
    x: Features,
    is_bad: fn(&Input, f64) -> bool,
) -> Option<(usize, &'a Input, f64)> {
    let rows = if inputs.is_empty() { 0 } else { x.rows() };
    (0..rows).into_par_iter().with_min_len(1024).find_map_first(|row| {
        let mut cells = inputs.iter().map(|&input| (row, input, x.value(row, input.feature)));
        cells.find(|&(_, input, value)| is_bad(input, value))
    })
}
