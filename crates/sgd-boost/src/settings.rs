use derive_setters::Setters;
use serde::{Deserialize, Serialize};
use sgd_core::{Error, Name, Result};
use sgd_learn::Loss;

use crate::Direction;
use crate::bins::MISSING;
use crate::histogram::Bins;

pub(crate) const MOST_LEAVES: usize = 4096;
/// More would leave too few bits for the second derivatives in a histogram's sums.
const MOST_ROWS: usize = 200_000_000;
const MOST_BYTES: u64 = 4 << 30;

/// How to boost.
#[derive(Clone, Debug, PartialEq, Setters, Serialize, Deserialize)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Settings {
    /// By default squared, logistic or multinomial, to suit the targets.
    pub loss: Option<Loss>,
    /// The most rounds, by default 100. Multinomial loss grows a tree for each class in a round.
    pub trees: usize,
    /// Whether the classes share one tree in a round instead, with a value for each in every leaf.
    /// With many classes that is far quicker. Its splits part one category from the rest, never a set.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared_trees: bool,
    /// ρ, the share of each tree that is added; by default 0.1, and at most 1.
    pub step_size: f64,
    /// The most leaves in a tree; by default 31, and at most 4,096.
    pub leaves: usize,
    /// Starts from trees of so many leaves, so that main effects are fitted before interactions. They
    /// gain a leaf every 1/ρ rounds, or more often if they would not otherwise reach `leaves`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_leaves: Option<usize>,
    /// The most splits from the root to a leaf.
    pub depth: Option<usize>,
    /// The fewest rows in a leaf. By default 20, or a twentieth of the rows if that is less, but
    /// at least 2.
    pub min_leaf: Option<usize>,
    /// A split must gain so many times the rows' Σg²/Σh. That ratio is the χ² of a score test, so
    /// this ends a fit that has no rows to spare once what is left looks like noise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub least_gain: Option<f64>,
    /// The most bins for a feature; by default and at most 255.
    pub bins: usize,
    /// Added to each leaf's sum of second derivatives.
    pub l2: f64,
    /// The chance that a row takes part in a round.
    pub row_share: f64,
    /// The share of the features that a tree may split on.
    pub column_share: f64,
    /// Try only so many of a feature's thresholds in a leaf, evenly spaced from a random first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thresholds: Option<usize>,
    /// The columns whose values are codes of categories. Any that has under three training rows
    /// counts as missing.
    pub categorical: Vec<usize>,
    /// Columns of numbers with which the score may move only one way. It is not for multinomial loss.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub monotone: Vec<(usize, Direction)>,
    /// Where a leaf has at most so many categories, by default 4, a split parts one from the rest.
    /// With more, it parts a set.
    #[serde(default = "count::<4>", skip_serializing_if = "is::<4>")]
    pub few_categories: usize,
    /// From so many categories, a column also gets a [`Statistic`](crate::Statistic). One with more
    /// than there are `bins` always does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statistics_from: Option<usize>,
    /// Above 1, the model is the mean of so many, each of which holds out another fold of the
    /// training rows. Together they judge when to stop, so no row is lost to that.
    #[serde(default = "count::<1>", skip_serializing_if = "is::<1>")]
    pub members: usize,
    /// The share of the rows held out. If there are any, the rounds after the best are dropped.
    #[setters(skip)]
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
            shared_trees: false,
            step_size: 0.1,
            leaves: 31,
            first_leaves: None,
            depth: None,
            min_leaf: None,
            least_gain: None,
            bins: 255,
            l2: 0.0,
            row_share: 1.0,
            column_share: 1.0,
            thresholds: None,
            categorical: Vec::new(),
            monotone: Vec::new(),
            few_categories: 4,
            statistics_from: None,
            members: 1,
            validation: 0.0,
            patience: 20,
            seed: 0,
        }
    }
}

fn count<const N: usize>() -> usize {
    N
}

fn is<const N: usize>(count: &usize) -> bool {
    *count == N
}

impl Settings {
    /// One model, which holds out this `share` of the rows: with 0 it never stops early. For an
    /// ensemble of the other rows, give [`Settings::with_members`] after this.
    #[must_use]
    pub fn with_validation(self, share: f64) -> Self {
        Self { validation: share, members: 1, ..self }
    }

    /// Ends after so many `rounds`, in which the trees grow about as they would have.
    #[must_use]
    pub fn cut_short(self, rounds: usize) -> Self {
        Self { trees: rounds, leaves: self.leaves_in(rounds), ..self }
    }

    /// The most leaves in a tree, after so many `rounds`.
    pub(crate) fn leaves_in(&self, rounds: usize) -> usize {
        let grown = |first: usize| {
            let needed = self.leaves.saturating_sub(first) as f64 / self.trees as f64;
            first + (self.step_size.max(needed) * rounds as f64) as usize
        };
        self.first_leaves.map_or(self.leaves, grown).min(self.leaves)
    }

    /// The values in a leaf, for a model of so many `scores`.
    pub(crate) fn leaf_width(&self, scores: usize) -> usize {
        if self.shared_trees { scores } else { 1 }
    }

    pub(crate) fn least_leaf(&self, rows: usize) -> usize {
        self.min_leaf.unwrap_or((rows / 20).clamp(2, 20))
    }

    pub(crate) fn validate_monotone(&self, loss: Loss, columns: usize) -> Result<()> {
        for &(column, _) in &self.monotone {
            let name = Name::option("a monotone feature", "monotone");
            let is_number = column < columns && !self.categorical.contains(&column);
            Error::require(
                is_number,
                name,
                format_args!("column {column}"),
                "a column of numbers",
            )?;
            let expected =
                "left out, since it is for a target of numbers, or two classes with logistic loss";
            Error::require(loss != Loss::Multinomial, name, "given", expected)?;
        }
        Ok(())
    }

    pub(crate) fn validate(&self, rows: usize, columns: usize) -> Result<()> {
        let last_categorical = self.categorical.iter().copied().max().unwrap_or(0);
        let counts = [
            (Name::from("the number of rows"), rows, 1, MOST_ROWS),
            (Name::from("the number of features"), columns, 1, 100_000),
            (Name::option("the number of trees", "trees"), self.trees, 1, 1_000_000),
            (Name::option("the number of leaves", "leaves"), self.leaves, 2, MOST_LEAVES),
            (
                Name::from("the number of first leaves"),
                self.first_leaves.unwrap_or(2),
                2,
                MOST_LEAVES,
            ),
            (Name::option("the depth", "depth"), self.depth.unwrap_or(1), 1, MOST_LEAVES),
            (Name::option("the least leaf size", "min_leaf"), self.least_leaf(rows), 1, MOST_ROWS),
            (Name::option("the number of bins", "bins"), self.bins, 2, MISSING.into()),
            (
                Name::option("the number of thresholds", "thresholds"),
                self.thresholds.unwrap_or(1),
                1,
                MISSING.into(),
            ),
            (Name::option("the number of members", "members"), self.members, 1, 100),
            (Name::option("the patience", "patience"), self.patience, 1, 1_000_000),
            (Name::from("a categorical column"), last_categorical, 0, columns.saturating_sub(1)),
        ];
        for (name, count, least, most) in counts {
            let expected = format_args!("from {least} to {most}");
            Error::require((least..=most).contains(&count), name, count, expected)?;
        }
        for (name, share) in [
            (Name::STEP_SIZE, self.step_size),
            (Name::option("the share of rows", "row_share"), self.row_share),
            (Name::option("the share of columns", "column_share"), self.column_share),
        ] {
            Error::require(share > 0.0 && share <= 1.0, name, share, "above 0 and at most 1")?;
        }
        let most = MOST_BYTES / (self.members * columns * size_of::<Bins>()) as u64;
        let fits = self.leaves.min(rows / self.least_leaf(rows)) as u64 <= most;
        let expected = format_args!(
            "at most {most}, for the histograms of {columns} features to fit in 4 GiB"
        );
        Error::require(
            fits,
            Name::option("the number of leaves", "leaves"),
            self.leaves,
            expected,
        )?;
        Error::require_non_negative("the least gain", self.least_gain.unwrap_or(0.0))?;
        Error::require_non_negative(Name::option("the L2 penalty", "l2"), self.l2)
    }
}
