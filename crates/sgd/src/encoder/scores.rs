//! Wide columns for trees and networks: each becomes its part of a linear model's scores.
//!
//! A row that helped to fit its own scores would give its target away, so in training each row takes
//! them from a model of the other folds. Later rows take the mean of the folds' models.

use std::ops::ControlFlow;

use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use sgd_learn::{Dependence, Examples, Features, Fit, Link, Loss, Sparse};

use super::Encoder;
use super::wide::{Wide, sparse};
use crate::data::Layout;
use crate::defaults;
use crate::error::Result;

const FOLDS: usize = 5;
/// Of Newton's method. The scores need not be exact.
const STEPS: usize = 5;

/// The wide columns that are `wanted`, with their weights, and every row's scores for training.
pub(super) fn cross_fit(
    layout: &Layout,
    examples: &Examples,
    loss: Option<Loss>,
    wanted: impl Fn(&Wide) -> bool,
) -> Result<(Vec<Wide>, Array2<f64>)> {
    let encoder = Encoder::wide(layout, examples);
    let x = encoder.sparse(examples.x());
    let mut encoded = examples.with_features((&x).into())?;
    if examples.dependence().times().is_some() {
        // Folds in order of time would leave the earliest rows without scores.
        encoded = encoded.with_dependence(
            examples.dependence().groups().map_or(Dependence::None, Dependence::Groups),
        )?;
    }
    let mut settings = defaults::wide_linear(layout).with_epochs(STEPS);
    settings.loss = loss.filter(|loss| loss.link() == Link::Log);
    let fit = |settings: &sgd_linear::Settings, rows: &Examples| {
        settings.fit_examples(rows, &mut |_| ControlFlow::Continue(()))
    };
    if !settings.uses_margin() {
        settings = settings.clone().with_l2(fit(&settings, &encoded)?.l2());
    }
    let folds = encoded.up_to_folds(FOLDS, 0);
    let expected = "at least 2, to learn from text or many categories";
    sgd_core::Error::require(!folds.is_empty(), "the number of rows or groups", 1, expected)?;
    let models =
        folds.par_iter().map(|fold| fit(&settings, fold)).collect::<sgd_core::Result<Vec<_>>>()?;

    let mut columns = Vec::new();
    let mut scores = Array2::zeros((x.rows(), 0));
    for (wide, first) in encoder.starts().filter(|(wide, _)| wanted(wide)) {
        let own = s![.., 1 + first..1 + first + wide.width()];
        let weights = Vec::from_iter(
            models.iter().map(|model| model.coefficients().slice_move(own).reversed_axes()),
        );
        let (weights, own) = out_of_fold(&x, first, &weights, &folds, &examples.split().train);
        scores.append(Axis(1), own.view()).expect("a row for each row");
        columns.push(Wide { weights: Some(weights), ..wide.clone() });
    }
    Ok((columns, scores))
}

/// The mean of the `folds`' `weights` with a row of constants, and every row's scores. Those of the
/// training rows are standardised.
fn out_of_fold(
    x: &Sparse,
    first: usize,
    weights: &[ArrayView2<f64>],
    folds: &[Examples],
    train: &[usize],
) -> (Array2<f64>, Array2<f64>) {
    let mut mean = Array2::zeros(weights[0].dim());
    weights.iter().for_each(|own| mean.scaled_add(1.0 / weights.len() as f64, own));
    let mut of_row = vec![mean.view(); x.rows()];
    for (fold, own) in folds.iter().zip(weights) {
        fold.split().validation.iter().for_each(|&row| of_row[row] = own.view());
    }
    let mut scores = Array2::zeros((x.rows(), mean.ncols()));
    for (row, (mut scores, weights)) in scores.rows_mut().into_iter().zip(of_row).enumerate() {
        let own = x
            .row(row)
            .iter()
            .filter(|(column, _)| (first..first + weights.nrows()).contains(column));
        own.for_each(|(column, value)| scores.scaled_add(value, &weights.row(column - first)));
    }
    let training = scores.select(Axis(0), train);
    let centres = training.sum_axis(Axis(0)) / train.len() as f64;
    let spread = ((training - &centres).pow2().sum() / (train.len() * centres.len()) as f64).sqrt();
    let scale = if spread > 0.0 { 1.0 / spread } else { 0.0 };
    mean.push_row((-&centres).view()).expect("a constant for each score");
    (mean * scale, (scores - &centres) * scale)
}

impl Encoder {
    /// The scores of those wide columns that have weights, side by side.
    pub(crate) fn scores(&self, x: Features) -> Array2<f64> {
        let mut all = Array2::zeros((x.rows(), 0));
        for wide in &self.wide {
            let Some(weights) = &wide.weights else { continue };
            let (weights, terms) =
                (weights.as_standard_layout(), sparse(&[], std::slice::from_ref(wide), x));
            let (slopes, constants) = weights
                .as_slice()
                .expect("it is in order")
                .split_at(wide.width() * weights.ncols());
            let mut scores = constants.repeat(x.rows());
            scores
                .chunks_mut(constants.len())
                .enumerate()
                .for_each(|(row, scores)| terms.row(row).add_scores(slopes, scores));
            let scores =
                ArrayView2::from_shape((x.rows(), constants.len()), &scores).expect("sized above");
            all.append(Axis(1), scores).expect("a row for each row");
        }
        all
    }

    /// The feature of each of those scores.
    pub(crate) fn scored_features(&self) -> impl Iterator<Item = usize> {
        let each = |wide: &Wide| {
            std::iter::repeat_n(wide.feature, wide.weights.as_ref().map_or(0, Array2::ncols))
        };
        self.wide.iter().flat_map(each)
    }
}

/// A table's cells, with zeros where they are only places among its texts, and then some `scores`.
pub(crate) fn beside(
    x: Features,
    texts: impl Iterator<Item = usize>,
    scores: &Array2<f64>,
) -> Array2<f64> {
    let cell = |(row, column): (usize, usize)| match column.checked_sub(x.columns()) {
        Some(score) => scores[[row, score]],
        None => x.value(row, column),
    };
    let mut cells = Array2::from_shape_fn((x.rows(), x.columns() + scores.ncols()), cell);
    texts.for_each(|feature| cells.column_mut(feature).fill(0.0));
    cells
}
