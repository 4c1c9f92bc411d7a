//! Imputation, one-hot coding and scaling, learnt from the training rows alone.

mod columns;
mod linear;
mod network;

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sgd_core::Real;
use sgd_learn::{Examples, Features, Loss};

use crate::data::formula::{Function, undefined};
use crate::data::{Data, Layout};
use crate::error::Result;

/// Past this, a value may not stay within single precision through all the layers.
const MOST_DEVIATIONS: f64 = 1e12;

/// The estimator's inputs, made from a table's features.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Encoder(pub Vec<Input>);

/// z = (value − centre)/spread, where the value is `fill` if the feature is missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Input {
    pub feature: usize,
    /// Makes the value 1 for this category and 0 for others. One past the last stands for missing.
    pub level: Option<usize>,
    /// Makes the value this function of the feature.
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

    fn of(&self, features: &[f64]) -> f64 {
        self.times
            .iter()
            .fold(self.alone(features), |product, other| product * other.alone(features))
    }

    fn alone(&self, features: &[f64]) -> f64 {
        let value = match (features[self.feature], self.level) {
            (missing, _) if missing.is_nan() => self.fill,
            (code, Some(level)) => f64::from(code == level as f64),
            (number, None) => self.function.map_or(number, |function| function.of(number)),
        };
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
        match (self.level.zip(layout.levels(self.feature)), self.function) {
            (Some((level, levels)), _) => {
                format!("{name}={}", levels.get(level).map_or("(missing)", String::as_str))
            }
            (None, Some(function)) => function.name(&name),
            (None, None) => name,
        }
    }
}

impl Encoder {
    /// `None` for images, which need no encoding.
    pub(crate) fn for_network(
        data: &Data,
        examples: &Examples,
        loss: Option<Loss>,
    ) -> Result<Option<Self>> {
        let Layout::Table(_) = data.layout() else { return Ok(None) };
        Self::new(network::inputs(data.layout(), examples, loss)?, examples).map(Some)
    }

    /// `None` for images, which need no encoding.
    pub(crate) fn for_linear(
        data: &Data,
        examples: &Examples,
        settings: &sgd_linear::Settings,
    ) -> Result<Option<Self>> {
        let Layout::Table(_) = data.layout() else { return Ok(None) };
        Self::new(linear::inputs(data, examples, settings)?, examples).map(Some)
    }

    fn new(inputs: Vec<Input>, examples: &Examples) -> Result<Self> {
        let cells = inputs.len().saturating_mul(examples.x().rows());
        let most = sgd_table::limits::CELLS;
        let expected = format_args!(
            "at most {most}; name columns of many categories in `ignore`, or use boosting"
        );
        sgd_core::Error::require(cells <= most, "rows × one-hot columns", cells, expected)?;
        Ok(Self(inputs))
    }

    /// Fails if a network could not carry one of the numbers in `x`.
    pub(crate) fn require_within_range(
        &self,
        layout: &Layout,
        x: Features,
    ) -> sgd_core::Result<()> {
        let mut numbers = Vec::from_iter(self.0.iter().filter(|input| input.level.is_none()));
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
    pub(crate) fn require_defined(&self, layout: &Layout, x: Features) -> sgd_core::Result<()> {
        let factors = self.0.iter().flat_map(Input::factors);
        let functions = Vec::from_iter(factors.filter(|input| input.function.is_some()));
        let is_undefined = |input: &Input, value| {
            input.function.is_some_and(|function| !function.is_defined(value))
        };
        first_cell(&functions, x, is_undefined).map_or(Ok(()), |(row, input, value)| {
            Err(undefined(row, &input.own_name(layout), value))
        })
    }

    /// Whether the inputs are `x` itself, which saves a copy.
    pub(crate) fn leaves_alone(&self, x: Features) -> bool {
        let is_plain = |(place, input): (usize, &Input)| *input == Input::plain(place, input.fill);
        self.0.len() == x.columns()
            && self.0.iter().enumerate().all(is_plain)
            && x.require_finite().is_ok()
    }

    pub(crate) fn apply<T: Real + Send>(&self, x: Features) -> Array2<T> {
        let mut encoded = vec![T::of(0.0); x.rows() * self.0.len()];
        encoded.par_chunks_mut(self.0.len().max(1)).enumerate().with_min_len(1024).for_each_init(
            || vec![0.0; x.columns()],
            |features, (row, out)| {
                sgd_support::cancel::check();
                x.copy_row(row, features);
                out.iter_mut()
                    .zip(&self.0)
                    .for_each(|(out, input)| *out = T::of(input.of(features)));
            },
        );
        Array2::from_shape_vec((x.rows(), self.0.len()), encoded).expect("sized above")
    }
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
