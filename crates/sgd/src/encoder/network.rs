//! A network's inputs: each number and an embedding of it in soft steps, scaled by its relevance.

use std::ops::ControlFlow;

use rayon::prelude::*;
use sgd_learn::{Examples, Fit, Loss};
use sgd_table::Field;

use super::Input;
use super::columns::{cells, indicators, mean, number};
use crate::data::Layout;
use crate::error::Result;

/// The most steps for a number.
const STEPS: usize = 8;
/// A step rises from minus this to this. Small inputs make smooth functions the easiest to learn.
const HEIGHT: f64 = 0.25;
/// The quantiles are taken from at most about this many rows.
const SAMPLE: usize = 20_000;
/// Steps and relevances cost time, so a table of more cells gets neither.
const MOST_CELLS: usize = 2_000_000;
/// Each class needs trees of its own, so with more there are no relevances.
const MOST_CLASSES: usize = 50;
/// A feature that no tree uses still has this share of the mean relevance.
const LEAST_RELEVANCE: f64 = 0.1;

pub(super) fn inputs(
    layout: &Layout,
    examples: &Examples,
    loss: Option<Loss>,
    is_wide: impl Fn(usize) -> bool + Sync,
) -> Result<Vec<Input>> {
    let scores = layout.classes().map_or(1, <[_]>::len);
    let cells = examples.split().train.len() * layout.predictors();
    let is_small = cells <= MOST_CELLS;
    let inputs = |feature: usize| match layout.levels(feature) {
        _ if is_wide(feature) || layout.field(feature).is_some_and(Field::trees_only) => Vec::new(),
        Some(levels) => indicators(examples, feature, levels.len()),
        None => numbers(examples, feature, is_small),
    };
    let mut inputs =
        Vec::from_par_iter((0..layout.predictors()).into_par_iter().flat_map_iter(inputs));
    if is_small && layout.predictors() > 1 && scores <= MOST_CLASSES && !layout.has_text() {
        let scales = relevances(layout, examples, loss)?;
        for input in &mut inputs {
            input.spread /= scales[input.feature];
            input.clip = input.clip.map(|clip| clip * scales[input.feature]);
        }
    }
    Ok(inputs)
}

/// A factor for each feature, of mean square 1. Weight decay holds back a small input more than a
/// large one, so the features that a few trees find useless are made small.
fn relevances(layout: &Layout, examples: &Examples, loss: Option<Loss>) -> Result<Vec<f64>> {
    let features = 0..layout.predictors();
    let mut trees = sgd_boost::Settings::default()
        .with_trees(40)
        .with_step_size(0.2)
        .with_leaves(8)
        .with_column_share(0.5)
        .with_thresholds(4)
        .with_few_categories(255)
        .with_categorical(
            features.clone().filter(|&feature| layout.is_categorical(feature)).collect(),
        );
    trees.loss = loss.filter(|_| layout.classes().is_none());
    let dense = matches!(layout, Layout::Sparse(_)).then(|| super::written_out(examples.x()));
    let predictors = examples
        .with_features(dense.as_ref().map_or(examples.x().with_columns(features), Into::into))?;
    let model = predictors
        .with_training_rows(|rows| trees.fit_examples(rows, &mut |_| ControlFlow::Continue(())))?;
    let shares = model.importances();
    let squares =
        Vec::from_iter(shares.iter().map(|share| share + LEAST_RELEVANCE / shares.len() as f64));
    let mean = squares.iter().sum::<f64>() / squares.len() as f64;
    Ok(squares.iter().map(|square| (square / mean).sqrt()).collect())
}

/// The number itself is not clipped, since a trend may go on past the common values.
fn numbers(examples: &Examples, feature: usize, has_steps: bool) -> Vec<Input> {
    let plain = number(examples, feature);
    let centre = plain.fill;
    let deviation_in = |unit: f64| {
        let square = |(x, weight): (f64, f64)| (((x - centre) / unit).powi(2), weight);
        unit * mean(cells(examples, feature).map(square)).sqrt()
    };
    // The squares of tiny numbers vanish, unless they are in a tiny unit.
    let deviation = match deviation_in(1.0) {
        0.0..1e-140 => deviation_in(1e-200),
        deviation => deviation,
    };
    // What varies by less than this is a constant and its rounding errors.
    if deviation <= 1e-13 * centre.abs() {
        return vec![Input { centre, spread: centre.abs().max(1.0), ..plain }];
    }
    let mut knots = if has_steps { quantiles(examples, feature) } else { Vec::new() };
    knots.dedup_by(|next, last| *next - *last <= 1e-6 * deviation);
    let step = |pair: &[f64]| Input {
        centre: pair[0].midpoint(pair[1]),
        spread: (pair[1] - pair[0]) / (2.0 * HEIGHT),
        clip: Some(HEIGHT),
        ..plain.clone()
    };
    // One step would say no more than the number does.
    let steps = knots.windows(2).filter(|_| knots.len() > 2).map(step);
    [Input { centre, spread: 2.0 * deviation, ..plain.clone() }].into_iter().chain(steps).collect()
}

/// Evenly spaced, and short of the extremes. Each is the mean of three neighbours, so that the model
/// holds no single row's value.
fn quantiles(examples: &Examples, feature: usize) -> Vec<f64> {
    let present = Vec::from_iter(cells(examples, feature).filter(|(x, _)| !x.is_nan()));
    let sample = present.iter().step_by(present.len().div_ceil(SAMPLE)).copied();
    let (mut values, weights): (Vec<f64>, Vec<f64>) = sample.unzip();
    let weights = examples.weights().map(|_| &weights[..]);
    let rows = weights.map_or(0.0, |all| all.iter().sum::<f64>()).max(values.len().max(3) as f64);
    let quantile = |knot| {
        let share =
            ((knot as f64 + 0.2) / (STEPS as f64 + 0.4)).clamp(1.5 / rows, 1.0 - 1.5 / rows);
        let beside =
            |shift: f64| Loss::Quantile(share + shift / rows).best_constant(&mut values, weights);
        let [low, middle, high] = [-1.0, 0.0, 1.0].map(beside);
        middle + ((low - middle) + (high - middle)) / 3.0
    };
    (0..=STEPS).map(quantile).collect()
}
