//! Imputation, one-hot coding and scaling, learnt from the training rows alone.

use std::cmp::Reverse;

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sgd_core::{Examples, Features, Real};
use sgd_table::Field;

use crate::{Layout, Method, Result};

/// The commonest categories of a column that get an input of their own.
pub(crate) const MOST_LEVELS: usize = 256;
/// Past this, a value may not stay within single precision through all the layers.
const MOST_DEVIATIONS: f64 = 1e12;

/// The estimator's inputs, made from a table's features.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Encoder(pub Vec<Input>);

/// (value − centre)/spread, where the value is `fill` if the feature is missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Input {
    pub feature: usize,
    /// Makes the value 1 for this category and 0 for others. One past the last stands for missing.
    pub level: Option<usize>,
    pub fill: f64,
    pub centre: f64,
    pub spread: f64,
}

impl Input {
    fn of(&self, features: &[f64]) -> f64 {
        let value = match (features[self.feature], self.level) {
            (missing, _) if missing.is_nan() => self.fill,
            (code, Some(level)) => f64::from(code == level as f64),
            (number, None) => number,
        };
        (value - self.centre) / self.spread
    }

    pub(crate) fn name(&self, layout: &Layout) -> String {
        let name = layout.feature_name(self.feature);
        let Some((level, levels)) = self.level.zip(layout.levels(self.feature)) else {
            return name;
        };
        format!("{name}={}", levels.get(level).map_or("(missing)", String::as_str))
    }
}

impl Encoder {
    /// `None` for trees and for images, which need no encoding.
    pub(crate) fn learn(
        layout: &Layout,
        examples: &Examples,
        method: &Method,
    ) -> Result<Option<Self>> {
        let inputs = match (layout, method) {
            (Layout::Table(_), Method::Net(_)) => of_features(layout, examples, true).concat(),
            (Layout::Table(_), Method::Linear(settings)) => {
                let inputs = without_references(
                    layout,
                    of_features(layout, examples, false),
                    settings.intercept,
                );
                settings.require_few_terms(inputs.len())?;
                inputs
            }
            _ => return Ok(None),
        };
        let cells = inputs.len().saturating_mul(examples.x().rows());
        let most = sgd_table::limits::CELLS;
        let expected = format_args!(
            "at most {most}; name columns of many categories in `ignore`, or use boosting"
        );
        sgd_core::Error::require(cells <= most, "rows × one-hot columns", cells, expected)?;
        Ok(Some(Self(inputs)))
    }

    /// Fails if a network could not carry one of the numbers in `x`.
    pub(crate) fn require_tame(&self, layout: &Layout, x: Features) -> sgd_core::Result<()> {
        let wild = (0..x.rows()).into_par_iter().with_min_len(1024).find_map_first(|row| {
            let numbers = self.0.iter().filter(|input| input.level.is_none());
            let mut cells = numbers.map(|input| (input, x.value(row, input.feature)));
            cells.find(|(input, value)| {
                (value - input.centre).abs() > MOST_DEVIATIONS * input.spread
            })
        });
        wild.map_or(Ok(()), |(input, value)| {
            Err(sgd_core::Error::WildFeature { name: input.name(layout), value })
        })
    }

    /// Whether the inputs are `x` itself, which saves a copy.
    pub(crate) fn leaves_alone(&self, x: Features) -> bool {
        let is_plain = |(place, input): (usize, &Input)| {
            (input.feature, input.level, input.centre, input.spread) == (place, None, 0.0, 1.0)
        };
        self.0.len() == x.columns()
            && self.0.iter().enumerate().all(is_plain)
            && x.require_finite().is_ok()
    }

    pub(crate) fn apply<T: Real + Send>(&self, x: Features) -> Array2<T> {
        let mut encoded = vec![T::of(0.0); x.rows() * self.0.len()];
        encoded.par_chunks_mut(self.0.len().max(1)).enumerate().with_min_len(1024).for_each_init(
            || vec![0.0; x.columns()],
            |features, (row, out)| {
                x.copy_row(row, features);
                out.iter_mut()
                    .zip(&self.0)
                    .for_each(|(out, input)| *out = T::of(input.of(features)));
            },
        );
        Array2::from_shape_vec((x.rows(), self.0.len()), encoded).expect("sized above")
    }
}

/// Each feature's inputs.
fn of_features(layout: &Layout, examples: &Examples, scaled: bool) -> Vec<Vec<Input>> {
    let x = examples.x();
    let inputs = |feature: usize| {
        let cells = examples.split().train.iter().map(move |&row| x.value(row, feature));
        match layout.levels(feature) {
            _ if layout.field(feature).is_some_and(Field::is_fine) => Vec::new(),
            Some(levels) => indicators(feature, cells, levels.len()),
            None => vec![number(feature, cells, scaled)],
        }
    };
    (0..layout.width()).into_par_iter().map(inputs).collect()
}

/// A full set of indicators sums to 1, so a linear model has room for one set or the intercept. Each
/// other set loses its first level, which becomes the reference.
fn without_references(
    layout: &Layout,
    features: Vec<Vec<Input>>,
    mut has_constant: bool,
) -> Vec<Input> {
    let mut kept = Vec::new();
    for (feature, inputs) in
        features.into_iter().enumerate().filter(|(_, inputs)| !inputs.is_empty())
    {
        let is_full_set = layout.levels(feature).is_some_and(|levels| levels.len() < MOST_LEVELS);
        kept.extend(inputs.into_iter().skip(usize::from(is_full_set && has_constant)));
        has_constant |= is_full_set;
    }
    kept
}

/// Missing numbers take the mean.
fn number(feature: usize, cells: impl Iterator<Item = f64> + Clone, scaled: bool) -> Input {
    let present = cells.filter(|cell| !cell.is_nan());
    let (count, sum) =
        present.clone().fold((0.0_f64, 0.0), |(count, sum), cell| (count + 1.0, sum + cell));
    let mean = sum / count.max(1.0);
    let plain = Input { feature, level: None, fill: mean, centre: 0.0, spread: 1.0 };
    if !scaled {
        return plain;
    }
    let deviation =
        (present.map(|cell| (cell - mean) * (cell - mean)).sum::<f64>() / count.max(1.0)).sqrt();
    // What varies by less than this is a constant and its rounding errors.
    let varies = deviation > 1e-13 * mean.abs();
    Input { centre: mean, spread: if varies { deviation } else { mean.abs().max(1.0) }, ..plain }
}

/// Missing is a category if the training rows have it, and otherwise each indicator takes its mean.
fn indicators(
    feature: usize,
    cells: impl ExactSizeIterator<Item = f64>,
    levels: usize,
) -> Vec<Input> {
    let rows = cells.len() as f64;
    let mut counts = vec![0_usize; levels + 1];
    cells.for_each(|code| counts[if code.is_nan() { levels } else { code as usize }] += 1);
    let mut kept: Vec<usize> = (0..=levels).filter(|&level| counts[level] > 0).collect();
    kept.sort_by_key(|&level| Reverse(counts[level]));
    kept.truncate(MOST_LEVELS);
    kept.sort_unstable();
    let fill = |level| {
        if counts[levels] > 0 { f64::from(level == levels) } else { counts[level] as f64 / rows }
    };
    kept.into_iter()
        .map(|level| Input {
            feature,
            level: Some(level),
            fill: fill(level),
            centre: 0.0,
            spread: 1.0,
        })
        .collect()
}
