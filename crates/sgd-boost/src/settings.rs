use derive_setters::Setters;
use serde::{Deserialize, Serialize};
use sgd_core::{Error, Loss, Result};

use crate::bins::MISSING;
use crate::histogram::Bins;

pub(crate) const MOST_LEAVES: usize = 4096;
/// More would leave too few bits for the second derivatives in a histogram's sums.
const MOST_ROWS: usize = 200_000_000;
const MOST_BYTES: usize = 4 << 30;

/// How to boost.
#[derive(Clone, Debug, PartialEq, Setters, Serialize, Deserialize)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Settings {
    /// By default squared, logistic or multinomial, to suit the targets.
    pub loss: Option<Loss>,
    /// The most rounds, by default 100. Multinomial loss grows a tree for each class in a round.
    pub trees: usize,
    /// ρ, the share of each tree that is added; by default 0.1, and at most 1.
    pub step_size: f64,
    /// The most leaves in a tree; by default 31, and at most 4,096.
    pub leaves: usize,
    /// The most splits from the root to a leaf.
    pub depth: Option<usize>,
    /// The fewest rows in a leaf. By default 20, or a twentieth of the rows if that is less.
    pub min_leaf: Option<usize>,
    /// The most bins for a feature; by default and at most 255.
    pub bins: usize,
    /// Added to each leaf's sum of second derivatives.
    pub l2: f64,
    /// The chance that a row takes part in a round.
    pub row_share: f64,
    /// The share of the features that a tree may split on.
    pub column_share: f64,
    /// The columns whose values are codes of categories. Those past the `bins` commonest, and any
    /// not seen in training, count as missing.
    pub categorical: Vec<usize>,
    /// The share of the rows held out. If there are any, the rounds after the best are dropped.
    pub validation: f64,
    /// Stop after this many rounds without a better validation loss.
    pub patience: usize,
    /// Fixes the split and the subsamples.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            loss: None,
            trees: 100,
            step_size: 0.1,
            leaves: 31,
            depth: None,
            min_leaf: None,
            bins: 255,
            l2: 0.0,
            row_share: 1.0,
            column_share: 1.0,
            categorical: Vec::new(),
            validation: 0.0,
            patience: 20,
            seed: 0,
        }
    }
}

impl Settings {
    pub(crate) fn least_leaf(&self, rows: usize) -> usize {
        self.min_leaf.unwrap_or((rows / 20).clamp(1, 20))
    }

    pub(crate) fn validate(&self, rows: usize, columns: usize) -> Result<()> {
        let last_categorical = self.categorical.iter().copied().max().unwrap_or(0);
        let counts = [
            ("the number of rows", rows, 1, MOST_ROWS),
            ("the number of features", columns, 1, 100_000),
            ("the number of trees", self.trees, 1, 1_000_000),
            ("the number of leaves", self.leaves, 2, MOST_LEAVES),
            ("the depth", self.depth.unwrap_or(1), 1, MOST_LEAVES),
            ("the least leaf size", self.least_leaf(rows), 1, MOST_ROWS),
            ("the number of bins", self.bins, 2, MISSING.into()),
            ("the patience", self.patience, 1, 1_000_000),
            ("a categorical column", last_categorical, 0, columns.saturating_sub(1)),
        ];
        for (name, count, least, most) in counts {
            let expected = format_args!("from {least} to {most}");
            Error::require((least..=most).contains(&count), name, count, expected)?;
        }
        for (name, share) in [
            ("the step size", self.step_size),
            ("the share of rows", self.row_share),
            ("the share of columns", self.column_share),
        ] {
            Error::require(share > 0.0 && share <= 1.0, name, share, "above 0 and at most 1")?;
        }
        let most = MOST_BYTES / (columns * size_of::<Bins>());
        let fits = self.leaves.min(rows / self.least_leaf(rows)) <= most;
        let expected = format_args!(
            "at most {most}, for the histograms of {columns} features to fit in 4 GiB"
        );
        Error::require(fits, "the number of leaves", self.leaves, expected)?;
        Error::require_non_negative("the L2 penalty", self.l2)
    }
}
