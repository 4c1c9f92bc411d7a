//! Where a column's values lie and how large they are, so that neither matters to learning.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use sgd_learn::{Features, Sparse};

/// A value counts towards its column's size as no more than so many times that size.
const OUTLYING: f64 = 8.0;
const FEW_VALUES: f64 = 8.0;

/// The mean size of a column's values that are not 0, which an outlier hardly moves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Size {
    pub mean: f64,
    pub count: f64,
}

impl Size {
    /// A few values may all be small by chance, so until there are more, a larger one takes their place.
    #[inline(always)]
    pub(super) fn is_outgrown_by(self, value: f64) -> bool {
        self.count < FEW_VALUES && value.abs() > self.mean
    }

    #[inline(always)]
    pub(super) fn with(self, value: f64) -> Self {
        let (size, count) = (value.abs(), self.count + 1.0);
        match self.mean {
            _ if size == 0.0 => self,
            mean if mean == 0.0 || mean == size => Self { mean: size, count },
            mean => Self { mean: mean + (size.min(OUTLYING * mean) - mean) / count, count },
        }
    }
}

/// The root mean square length of the rows, with each column over its size.
pub(super) fn mean_length(x: &Sparse) -> f64 {
    let mut sizes = vec![Size::default(); x.width()];
    x.entries().iter().for_each(|(column, value)| sizes[column] = sizes[column].with(value));
    let share = |(column, value): (usize, f64)| (value / sizes[column].mean).abs().min(OUTLYING);
    let squares: f64 =
        x.entries().iter().filter(|entry| entry.1 != 0.0).map(|entry| share(entry).powi(2)).sum();
    (1.0 + squares / x.rows() as f64).sqrt()
}

/// The columns that lie far from 0, as a year does, each with its mean. Steps could hardly tell them
/// from the intercept. They are mostly not 0, so centring keeps the rows sparse.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Centres(pub Vec<(usize, f64)>);

impl Centres {
    pub(super) fn of(x: Features) -> Self {
        let rows = x.rows() as f64;
        if x.rows() < FEW_VALUES as usize {
            return Self::default();
        }
        let mut moments = vec![[0.0; 3]; x.columns()];
        for (column, value) in Sparse::of(x).entries().iter() {
            let [share, mean, square] = &mut moments[column];
            *share += 1.0 / rows;
            *mean += value / rows;
            *square += value * value / rows;
        }
        let far = |(column, [share, mean, square]): (usize, [f64; 3])| {
            // A column of 0 and one other value is learnt well enough as it is, and more quickly.
            let is_indicator = mean * mean >= (1.0 - 1e-12) * share * square;
            (mean * mean > 0.75 * square && !is_indicator).then_some((column, mean))
        };
        Self(moments.into_iter().enumerate().filter_map(far).collect())
    }

    /// The rows of `x`, less the centres.
    pub(super) fn apply<'x>(&self, x: Features<'x>) -> Cow<'x, Sparse> {
        let x = Sparse::of(x);
        if self.0.is_empty() {
            return x;
        }
        let mut centred = Sparse::new(x.width());
        let mut shifted = Vec::new();
        for row in 0..x.rows() {
            shifted.extend(self.0.iter().map(|&(column, centre)| (column, -centre)));
            for (column, value) in x.row(row).iter() {
                match self.0.binary_search_by_key(&column, |centre| centre.0) {
                    Ok(place) => shifted[place].1 += value,
                    Err(_) => centred.push(column, value),
                }
            }
            centred.push_row(shifted.drain(..));
        }
        Cow::Owned(centred)
    }

    /// Adds `sign` times the centres' part of each score to its intercept. `theta` has so many
    /// `scores` for the intercept, and then for each column.
    pub(super) fn shift(&self, theta: &mut [f64], scores: usize, sign: f64) {
        for &(column, centre) in &self.0 {
            for score in 0..scores {
                theta[score] += sign * centre * theta[(1 + column) * scores + score];
            }
        }
    }
}
