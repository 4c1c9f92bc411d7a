//! Columns of very many levels, as rows that are looked up in a table.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, s};
use sgd_learn::Loss;

use super::chain::Chain;
use super::proto::Attribute;
use crate::model::Model;

/// A row for each of some terms. Logistic regression is softmax with a first score of 0.
pub(super) fn by_output(linear: &sgd_linear::Model, terms: Range<usize>) -> Array2<f64> {
    let first = usize::from(linear.loss() == Loss::Logistic);
    let coefficients = linear.coefficients();
    let mut weights = Array2::zeros((terms.len(), first + coefficients.nrows()));
    weights.slice_mut(s![.., first..]).assign(&coefficients.slice(s![.., terms]).t());
    weights
}

/// Adds the wide columns' coefficients to a linear model's scores.
pub(super) fn add_coefficients(
    chain: &mut Chain,
    features: &str,
    model: &Model,
    linear: &sgd_linear::Model,
) {
    for (wide, first) in model.encoder.iter().flat_map(|encoder| encoder.starts()) {
        let first = first + linear.terms().len() - model.inputs();
        let own = look_up(
            chain,
            features,
            wide.feature,
            by_output(linear, first..first + wide.width()).view(),
        );
        chain.then("Add", &[own], Vec::new());
    }
}

/// Puts the wide columns' scores beside a network's other inputs.
pub(super) fn append_scores(chain: &mut Chain, features: &str, model: &Model) {
    let Some(encoder) = &model.encoder else { return };
    let mut is_first = encoder.inputs.is_empty();
    for wide in &encoder.wide {
        let Some(weights) = &wide.weights else { continue };
        let table = &weights.slice(s![..-1, ..]) + &weights.row(wide.width());
        let own = look_up(chain, features, wide.feature, table.view());
        match std::mem::take(&mut is_first) {
            true => chain.last = own,
            false => chain.then("Concat", &[own], vec![Attribute::int("axis", 1)]),
        }
    }
}

/// Names the row of a `table` for each row's level, or its last for a missing one. The chain stays where it was.
fn look_up(chain: &mut Chain, features: &str, feature: usize, table: ArrayView2<f64>) -> String {
    let before = std::mem::replace(&mut chain.last, features.into());
    chain.gather(1, &[], [feature]);
    let codes = chain.last.clone();
    let missing = chain.constant(&[1], [(table.nrows() - 1) as f32]);
    chain.then("IsNaN", &[], Vec::new());
    chain.then("Where", &[missing, codes], Vec::new());
    chain.cast::<i64>();
    let indices = chain.last.clone();
    chain.last = chain.constant(table.shape(), table.iter().copied());
    chain.then("Gather", &[indices], Vec::new());
    std::mem::replace(&mut chain.last, before)
}
