//! Scores of predictions, which have a row for each example.

use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, ArrayView1};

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
    Ok(Weighted(None).accuracy(&classes(probabilities), labels))
}

/// The mean of −ln(the label's probability). Probabilities count as at least 10⁻¹⁵, as does that
/// of a label that has no column.
pub fn log_loss(probabilities: &ArrayRef2<f64>, labels: &ArrayRef1<u32>) -> Result<f64> {
    require_rows(probabilities, labels.len())?;
    Ok(Weighted(None).log_loss(probabilities, labels))
}

/// Counts with a row per label and a column per predicted class. Labels without a column are left out.
pub fn confusion(probabilities: &ArrayRef2<f64>, labels: &ArrayRef1<u32>) -> Result<Array2<usize>> {
    require_rows(probabilities, labels.len())?;
    let mut counts = Array2::zeros((probabilities.ncols(), probabilities.ncols()));
    for (&label, class) in labels.iter().zip(classes(probabilities)) {
        if let Some(count) = counts.get_mut((label as usize, class as usize)) {
            *count += 1;
        }
    }
    Ok(counts)
}

/// The root of the mean squared error.
pub fn rmse(predicted: &ArrayRef2<f64>, values: &ArrayRef1<f64>) -> Result<f64> {
    Ok(Weighted(None)
        .mean_cost(one_column(predicted, values)?, values, |error| error * error)
        .sqrt())
}

/// The mean absolute error.
pub fn mae(predicted: &ArrayRef2<f64>, values: &ArrayRef1<f64>) -> Result<f64> {
    Ok(Weighted(None).mean_cost(one_column(predicted, values)?, values, f64::abs))
}

/// 1 − SSE/SST: 1 for a perfect fit, and 0 for one as good as the values' mean. NaN if the values
/// do not vary.
pub fn r2(predicted: &ArrayRef2<f64>, values: &ArrayRef1<f64>) -> Result<f64> {
    Ok(Weighted(None).r2(one_column(predicted, values)?, values))
}

/// Scores of rows that may have weights. It takes the sizes of its arguments on trust.
#[derive(Clone, Copy, Debug)]
pub struct Weighted<'a>(pub Option<&'a [f64]>);

impl Weighted<'_> {
    /// A row's weight.
    pub fn of(self, row: usize) -> f64 {
        self.0.map_or(1.0, |weights| weights[row])
    }

    /// The mean of a value for each row.
    pub fn mean(self, values: impl Iterator<Item = f64>) -> f64 {
        let mut total = 0.0;
        let mut weight = 0.0;
        for (row, value) in values.enumerate() {
            total += self.of(row) * value;
            weight += self.of(row);
        }
        total / weight
    }

    /// As [`accuracy`], from the predicted `classes`.
    pub fn accuracy(self, classes: &ArrayRef1<u32>, labels: &ArrayRef1<u32>) -> f64 {
        self.mean(classes.iter().zip(labels).map(|(class, label)| f64::from(class == label)))
    }

    /// As [`log_loss`].
    pub fn log_loss(self, probabilities: &ArrayRef2<f64>, labels: &ArrayRef1<u32>) -> f64 {
        let of_label = |(row, &label): (usize, &u32)| probabilities.get((row, label as usize));
        let of_labels = labels.indexed_iter().map(of_label);
        self.mean(of_labels.map(|p| -libm::log(p.map_or(0.0, |p| *p).max(1e-15))))
    }

    /// The mean `cost` of the errors.
    pub(crate) fn mean_cost(
        self,
        predicted: ArrayView1<f64>,
        values: &ArrayRef1<f64>,
        cost: fn(f64) -> f64,
    ) -> f64 {
        self.mean(predicted.iter().zip(values).map(|(p, y)| cost(y - p)))
    }

    /// As [`r2`].
    pub fn r2(self, predicted: ArrayView1<f64>, values: &ArrayRef1<f64>) -> f64 {
        // About the first value, the mean of a constant is exact.
        let mean = values[0] + self.mean(values.iter().map(|y| y - values[0]));
        let total = self.mean(values.iter().map(|y| (y - mean) * (y - mean)));
        let unexplained = self.mean_cost(predicted, values, |error| error * error);
        if total > 0.0 { 1.0 - unexplained / total } else { f64::NAN }
    }
}

fn one_column<'a>(
    predicted: &'a ArrayRef2<f64>,
    values: &ArrayRef1<f64>,
) -> Result<ArrayView1<'a, f64>> {
    require_rows(predicted, values.len())?;
    Error::require_size("column of predictions", 1, predicted.ncols())?;
    Ok(predicted.column(0))
}

fn require_rows(predicted: &ArrayRef2<f64>, targets: usize) -> Result<()> {
    Error::require_size("targets, one for each prediction", predicted.nrows(), targets)?;
    if targets == 0 { Err(Error::NoRows) } else { Ok(()) }
}
