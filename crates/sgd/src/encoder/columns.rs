//! One feature's inputs, from its training rows.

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
pub(super) fn number(examples: &Examples, feature: usize, function: Option<Function>) -> Input {
    let value = |x| function.map_or(x, |function| function.of(x));
    let fill = mean(cells(examples, feature).map(|(x, weight)| (value(x), weight)));
    Input { function, ..Input::plain(feature, fill) }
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
