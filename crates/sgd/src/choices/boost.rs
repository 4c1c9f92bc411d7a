use derive_setters::Setters;
use serde::{Deserialize, Serialize};
use sgd_boost::Settings;

use super::{Shared, set};
use crate::data::Data;
use crate::defaults;
use crate::error::Result;

/// The options of boosted trees.
#[derive(Clone, Debug, Default, Setters, Serialize, Deserialize)]
#[cfg_attr(feature = "command", derive(clap::Args), command(about = None, long_about = None, next_help_heading = "The trees (a first default is for a table of up to 100,000 rows that stops early)"))]
#[serde(default)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Boost {
    /// The options that every family has.
    #[cfg_attr(feature = "command", arg(skip))]
    #[serde(skip)]
    pub shared: Shared,
    /// The most rounds [default: 2000; 1000 for a larger table that stops early; otherwise 100]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub trees: Option<usize>,
    /// The learning rate: the share of each tree that is added [default: 0.05 up to 10,000 rows; otherwise 0.1]
    #[cfg_attr(feature = "command", arg(long = "lr", value_name = "X"))]
    #[serde(rename = "lr")]
    pub step_size: Option<f64>,
    /// The most leaves in a tree [default: rising from 3 to 64; 4 on a table too small to stop early; otherwise 31]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub leaves: Option<usize>,
    /// The most splits from the root to a leaf [default: no limit]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub depth: Option<usize>,
    /// The fewest rows in a leaf [default: 5; otherwise a twentieth of the rows, from 2 to 20]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub min_leaf: Option<usize>,
    /// The most bins for a feature [default: 255]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub bins: Option<usize>,
    /// Shrinks the leaves' values [default: 5; 1 on a table too small to stop early; otherwise 0]
    #[cfg_attr(feature = "command", arg(long, value_name = "X"))]
    pub l2: Option<f64>,
    /// The chance that a row takes part in a round [default: 0.7; otherwise 1]
    #[cfg_attr(feature = "command", arg(long, value_name = "FRACTION"))]
    pub row_share: Option<f64>,
    /// The share of the features that a tree may split on [default: 0.8; 0.2 for images; otherwise 1]
    #[cfg_attr(feature = "command", arg(long, value_name = "FRACTION"))]
    pub column_share: Option<f64>,
    /// Try only so many of a feature's thresholds in a leaf, at random [default: 2; otherwise 255, which is all]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub thresholds: Option<usize>,
    /// Average so many models, each of which holds out another fold to stop early by [default: 5 from 30 rows, unless a validation share or a time is given; otherwise 1]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub members: Option<usize>,
    /// Stop after this many rounds without a better validation loss; it holds rows out [default: 50; otherwise 20]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub patience: Option<usize>,
}

impl Boost {
    /// The settings for this data.
    pub fn settings(&self, data: &Data) -> Result<Settings> {
        let mut settings = defaults::boost_with(data, self.shared.validation, self.members);
        let holds_nothing_out = settings.members == 1 && settings.validation == 0.0;
        if self.patience.is_some() && self.shared.validation.is_none() && holds_nothing_out {
            settings = defaults::boost_with(data, Some(defaults::VALIDATION), self.members);
        }
        set(&mut settings.seed, self.shared.seed);
        set(&mut settings.trees, self.trees);
        // The test of splits only stands in for a number of rounds.
        settings.least_gain = settings.least_gain.filter(|_| self.trees.is_none());
        set(&mut settings.loss, self.shared.chosen_loss(data, false)?);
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
