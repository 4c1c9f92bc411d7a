//! Scores of what [`Predict::predict`](crate::Predict::predict) returns.

use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2};

use crate::{Error, Result};

/// Each row's most probable class; the first of them in a tie.
pub fn classes(probabilities: &ArrayRef2<f64>) -> Array1<u32> {
    let rows = probabilities.rows().into_iter();
    rows.map(|row| {
        (0..row.len()).fold(0, |best, j| if row[j] > row[best] { j } else { best }) as u32
    })
    .collect()
}

/// The share of rows, from 0 to 1, whose most probable class is their label.
pub fn accuracy(probabilities: &ArrayRef2<f64>, labels: &ArrayRef1<u32>) -> Result<f64> {
    require_rows(probabilities, labels.len())?;
    let right = classes(probabilities).iter().zip(labels).filter(|(a, b)| a == b).count();
    Ok(right as f64 / labels.len() as f64)
}

/// The mean of −ln(the label's probability). Probabilities count as at least 10⁻¹⁵, as does that
/// of a label that has no column.
pub fn log_loss(probabilities: &ArrayRef2<f64>, labels: &ArrayRef1<u32>) -> Result<f64> {
    require_rows(probabilities, labels.len())?;
    let of_labels = labels
        .indexed_iter()
        .map(|(row, &label)| probabilities.get((row, label as usize)).map_or(0.0, |p| *p));
    Ok(of_labels.map(|p| -libm::log(p.max(1e-15))).sum::<f64>() / labels.len() as f64)
}

/// Counts with a row per label and a column per predicted class. Labels without a column are left out.
pub fn confusion(probabilities: &ArrayRef2<f64>, labels: &ArrayRef1<u32>) -> Result<Array2<usize>> {
    require_rows(probabilities, labels.len())?;
    let mut counts = Array2::zeros((probabilities.ncols(), probabilities.ncols()));
    for (&label, class) in labels.iter().zip(classes(probabilities)) {
        counts.get_mut((label as usize, class as usize)).into_iter().for_each(|count| *count += 1);
    }
    Ok(counts)
}

/// The root of the mean squared error.
pub fn rmse(predicted: &ArrayRef2<f64>, values: &ArrayRef1<f64>) -> Result<f64> {
    mean_error(predicted, values, |error| error * error).map(f64::sqrt)
}

/// The mean absolute error.
pub fn mae(predicted: &ArrayRef2<f64>, values: &ArrayRef1<f64>) -> Result<f64> {
    mean_error(predicted, values, f64::abs)
}

/// 1 − SSE/SST: 1 for a perfect fit, and 0 for one as good as the values' mean. NaN if the values
/// do not vary.
pub fn r2(predicted: &ArrayRef2<f64>, values: &ArrayRef1<f64>) -> Result<f64> {
    let unexplained = mean_error(predicted, values, |error| error * error)?;
    let total = values.var(0.0);
    Ok(if total > 0.0 { 1.0 - unexplained / total } else { f64::NAN })
}

fn mean_error(
    predicted: &ArrayRef2<f64>,
    values: &ArrayRef1<f64>,
    cost: fn(f64) -> f64,
) -> Result<f64> {
    require_rows(predicted, values.len())?;
    Error::require_size("column of predictions", 1, predicted.ncols())?;
    Ok(predicted.iter().zip(values).map(|(p, y)| cost(y - p)).sum::<f64>() / values.len() as f64)
}

fn require_rows(predicted: &ArrayRef2<f64>, targets: usize) -> Result<()> {
    Error::require_size("targets, one for each prediction", predicted.nrows(), targets)?;
    if targets == 0 { Err(Error::NoRows) } else { Ok(()) }
}
