//! Whether float32 holds a model: its predictions for some made-up rows are compared with those
//! that remain when the rows and the predictions are rounded.

use ndarray::{Array2, Axis};
use sgd_core::Seed;
use sgd_learn::Predict;
use sgd_table::Schema;

use super::trees::thresholds;
use crate::error::{Error, Result};
use crate::families::Estimator;
use crate::model::Model;

const ROWS: usize = 256;
/// The share of the predictions' spread by which an export may be off.
const VISIBLE: f64 = 1e-2;

pub(super) fn require_held(model: &Model, schema: &Schema) -> Result<()> {
    let ranges = ranges(model, schema);
    let x = made_up_rows(schema, &ranges);
    let exact = model.predict(&x)?;
    let scale = scale(model, &exact);
    let is_held =
        |rounded: &Array2<f64>| root_mean_square(&((rounded - &exact) / scale)) <= VISIBLE;
    if !is_held(&single(&exact)) {
        return Err(blurred("the target"));
    }
    // Trees are exported only if float32 tells their thresholds apart.
    if matches!(model.estimator, Estimator::Boost(_)) {
        return Ok(());
    }
    let rounded = single(&x);
    if model.predict(&rounded).is_ok_and(|predicted| is_held(&predicted)) {
        return Ok(());
    }
    let errors = (rounded - &x)
        .map_axis(Axis(0), |errors| errors.iter().map(|error| error.abs()).sum::<f64>());
    let blur = |&feature: &usize| {
        errors[feature] / (ranges[feature].1 - ranges[feature].0).max(f64::MIN_POSITIVE)
    };
    let worst = (0..ranges.len()).max_by(|a, b| blur(a).total_cmp(&blur(b))).unwrap_or_default();
    Err(blurred(&format!("{:?}", schema.features[worst].name)))
}

pub(super) fn blurred(name: &str) -> Error {
    Error::Unsupported(format!(
        "ONNX takes float32, which cannot hold the values of {name} finely enough for this model; \
         centre or rescale it, and train again"
    ))
}

/// About where each feature's training numbers lay, by how the model scales or splits them.
fn ranges(model: &Model, schema: &Schema) -> Vec<(f64, f64)> {
    let mut ranges = vec![(0.0, 0.0); schema.features.len()];
    let inputs = model.encoder.iter().flat_map(|encoder| &encoder.inputs);
    for input in inputs.filter(|input| input.level.is_none()).rev() {
        ranges[input.feature] = (input.fill - input.spread, input.fill + input.spread);
    }
    if let Estimator::Boost(trees) = &model.estimator {
        for (range, thresholds) in ranges.iter_mut().zip(thresholds(trees)) {
            *range = around(&thresholds);
        }
    }
    if let Some(exposure) = ranges.last_mut().filter(|_| schema.has_exposure) {
        *exposure = (1.0, 1.0);
    }
    ranges
}

/// A range with room on both sides of some rising `thresholds`.
fn around(thresholds: &[f64]) -> (f64, f64) {
    let mut finite = thresholds.iter().filter(|threshold| threshold.is_finite());
    let low = *finite.next().unwrap_or(&0.0);
    let high = *finite.next_back().unwrap_or(&low);
    let room = if low < high { (high - low) / 4.0 } else { low.abs() + 1.0 };
    (low - room, high + room)
}

fn made_up_rows(schema: &Schema, ranges: &[(f64, f64)]) -> Array2<f64> {
    let mut x = Array2::zeros((ROWS, ranges.len()));
    for (feature, (field, &(low, high))) in schema.features.iter().zip(ranges).enumerate() {
        let places = Seed::new(feature as u64).permutation(ROWS);
        for (cell, place) in x.column_mut(feature).iter_mut().zip(places) {
            // A prime keeps the shares from being round in binary.
            let share = (place + 1) as f64 / 257.0;
            *cell = match &field.levels {
                Some(levels) => (share * levels.len() as f64).floor(),
                None => low + share * (high - low),
            };
        }
    }
    x
}

/// The size beside which an error in the `predicted` values is judged.
fn scale(model: &Model, predicted: &Array2<f64>) -> f64 {
    if model.layout.classes().is_some() {
        return 1.0;
    }
    let size = predicted.fold(f64::MIN_POSITIVE, |size, value| size.max(value.abs()));
    let shares = predicted / size;
    let spread = size * root_mean_square(&(&shares - shares.mean().unwrap_or_default()));
    // A model that has learnt little may vary by far less than its target.
    let noise = match &model.estimator {
        Estimator::Linear(linear) => linear.inference().map(|fit| fit.residual_standard_error),
        _ => None,
    };
    let scale = spread.max(noise.unwrap_or_default());
    // A constant is judged by its own size.
    if scale > 1e-14 * size { scale } else { size }
}

fn single(values: &Array2<f64>) -> Array2<f64> {
    values.mapv(|value| f64::from(value as f32))
}

fn root_mean_square(values: &Array2<f64>) -> f64 {
    (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt()
}
