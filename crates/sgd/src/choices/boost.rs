use derive_setters::Setters;
use sgd_boost::Settings;

use super::{Run, set};
use crate::{Data, Result, defaults};

/// Choices for boosted trees. A `patience` makes them hold rows out, unless that share is chosen.
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is described as a field of `Settings`")]
pub struct Boost {
    pub run: Run,
    pub trees: Option<usize>,
    pub step_size: Option<f64>,
    pub leaves: Option<usize>,
    pub depth: Option<usize>,
    pub min_leaf: Option<usize>,
    pub bins: Option<usize>,
    pub l2: Option<f64>,
    pub row_share: Option<f64>,
    pub column_share: Option<f64>,
    pub thresholds: Option<usize>,
    pub members: Option<usize>,
    pub patience: Option<usize>,
}

impl Boost {
    /// The settings for this data.
    pub fn settings(&self, data: &Data) -> Result<Settings> {
        let mut settings = defaults::boost_with(data, self.run.validation, self.members);
        let holds_nothing_out = settings.members == 1 && settings.validation == 0.0;
        if self.patience.is_some() && self.run.validation.is_none() && holds_nothing_out {
            settings = defaults::boost_with(data, Some(defaults::VALIDATION), self.members);
        }
        set(&mut settings.seed, self.run.seed);
        set(&mut settings.trees, self.trees);
        // The test of splits only stands in for a number of rounds.
        settings.least_gain = settings.least_gain.filter(|_| self.trees.is_none());
        set(&mut settings.loss, self.run.chosen_loss(data, false)?);
        set(&mut settings.step_size, self.step_size);
        set(&mut settings.leaves, self.leaves);
        settings.first_leaves = settings.first_leaves.filter(|_| self.leaves.is_none());
        set(&mut settings.depth, self.depth);
        set(&mut settings.min_leaf, self.min_leaf);
        set(&mut settings.bins, self.bins);
        set(&mut settings.l2, self.l2);
        set(&mut settings.row_share, self.row_share);
        set(&mut settings.column_share, self.column_share);
        set(&mut settings.thresholds, self.thresholds);
        set(&mut settings.patience, self.patience);
        Ok(settings)
    }
}
