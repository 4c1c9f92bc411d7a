//! One feature's inputs, from its training rows.

use sgd_expression::Dual;
use sgd_learn::Examples;

use super::Input;
use crate::data::formula::Function;

/// A feature's value in each training row, with the row's weight.
pub(super) fn cells(examples: &Examples, feature: usize) -> impl Iterator<Item = (f64, f64)> {
    let x = examples.x();
    examples.split().train.iter().map(move |&row| (x.value(row, feature), examples.weight(row)))
}

/// Of the values that are not missing; 0 if all are.
pub(super) fn mean(cells: impl Iterator<Item = (f64, f64)>) -> f64 {
    let mut sum = 0.0;
    let mut total = 0.0;
    for (value, weight) in cells.filter(|(value, _)| !value.is_nan()) {
        sum += weight * value;
        total += weight;
    }
    if total > 0.0 { sum / total } else { 0.0 }
}

/// Missing numbers take the mean.
pub(super) fn number(examples: &Examples, feature: usize) -> Input {
    Input::plain(feature, mean(cells(examples, feature)))
}

/// A `function` that begins with this feature. Where any of its features is missing, it takes its mean.
pub(super) fn computed(examples: &Examples, feature: usize, function: Function) -> Input {
    let weights = examples.split().train.iter().map(|&row| examples.weight(row));
    let fill = mean(values_of(examples, &function).into_iter().zip(weights));
    Input { function: Some(function), ..Input::plain(feature, fill) }
}

/// In each training row.
pub(super) fn values_of(examples: &Examples, function: &Function) -> Vec<f64> {
    let x = examples.x();
    let value = |&row: &usize| function.expression.at(|place| Dual::constant(x.value(row, place)));
    examples.split().train.iter().map(value).map(|dual| dual.value).collect()
}

/// For each category of the training rows. Missing is a category if the training rows have it,
/// and otherwise each indicator takes its mean.
pub(super) fn indicators(examples: &Examples, feature: usize, levels: usize) -> Vec<Input> {
    let mut counts = vec![0.0_f64; levels + 1];
    for (code, weight) in cells(examples, feature) {
        counts[if code.is_nan() { levels } else { code as usize }] += weight;
    }
    let total: f64 = counts.iter().sum();
    let fill = |level| {
        if counts[levels] > 0.0 { f64::from(level == levels) } else { counts[level] / total }
    };
    let indicator = |level| Input { level: Some(level), ..Input::plain(feature, fill(level)) };
    (0..=levels).filter(|&level| counts[level] > 0.0).map(indicator).collect()
}
