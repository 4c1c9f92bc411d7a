//! Weights as the trees take them.

use sgd_learn::Examples;

/// Counts of more rows than this would leave too few bits for the hessians.
const MOST_COPIES: f64 = (1 << 26) as f64;

/// The least leaf and the penalty are counted in rows, and a row of weight 2 is two of them.
pub(crate) struct Weights(Option<Vec<f64>>);

impl Weights {
    /// Weights whose mean is below 1, or whose total is vast, are scaled up or down to that bound.
    pub(crate) fn new(examples: &Examples) -> Self {
        let scaled = |weights: &[f64]| {
            let rows = weights.len() as f64;
            let total: f64 = weights.iter().sum();
            let scale = total.clamp(rows, MOST_COPIES.max(rows)) / total;
            weights.iter().map(|weight| scale * weight).collect()
        };
        Self(examples.weights().map(scaled))
    }

    pub(crate) fn are_given(&self) -> bool {
        self.0.is_some()
    }

    #[inline(always)]
    pub(crate) fn of(&self, row: usize) -> f64 {
        self.0.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The whole number of rows that one counts as.
    #[inline(always)]
    pub(crate) fn copies(&self, row: usize) -> usize {
        self.0.as_ref().map_or(1, |weights| ((weights[row] + 0.5) as usize).max(1))
    }

    pub(crate) fn select(&self, rows: impl Iterator<Item = usize>) -> Option<Vec<f64>> {
        self.0.as_ref().map(|weights| rows.map(|row| weights[row]).collect())
    }

    pub(crate) fn total(&self, rows: &[usize]) -> f64 {
        self.0.as_ref().map_or(rows.len() as f64, |all| rows.iter().map(|&row| all[row]).sum())
    }

    pub(crate) fn total_copies(&self, rows: &[usize]) -> usize {
        rows.iter().map(|&row| self.copies(row)).sum()
    }
}
