//! Scores of what [`Predict::predict`](crate::Predict::predict) returns.

use ndarray::{Array1, ArrayRef1, ArrayRef2};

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

fn require_rows(predicted: &ArrayRef2<f64>, targets: usize) -> Result<()> {
    Error::require_size("targets, one for each prediction", predicted.nrows(), targets)?;
    if targets == 0 { Err(Error::NoRows) } else { Ok(()) }
}
