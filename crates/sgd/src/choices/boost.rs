use derive_setters::Setters;
use serde::{Deserialize, Serialize};
use sgd_boost::{Direction, Settings};
use sgd_support::wording::listed;

use super::{Shared, set};
use crate::data::{Data, Layout};
use crate::defaults;
use crate::error::{Error, Result};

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
    /// The learning rate: the share of each tree that is added [default: 0.05 up to 10,000 rows and 9 classes; otherwise 0.1]
    #[cfg_attr(feature = "command", arg(long = "lr", value_name = "X"))]
    #[serde(rename = "lr")]
    pub step_size: Option<f64>,
    /// The most leaves in a tree [default: rising to 64, from 3 or from one for each of 10 or more classes; 4 on a table too small to stop early; otherwise 31]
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
    /// Shrinks the leaves' values [default: 5; 1 from 10 classes, or on a table too small to stop early; otherwise 0]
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
    /// Average so many models, each of which holds out another fold to stop early by [default: 5 from 30 rows, unless validation rows, their share or a time is given; otherwise 1]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub members: Option<usize>,
    /// Stop after this many rounds without a better validation loss; it holds rows out [default: 50, or 30 from 10 classes; otherwise 20]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub patience: Option<usize>,
    /// As these columns grow, the prediction or the probability of the class of interest may only go up, or only down
    #[cfg_attr(feature = "command", arg(long, value_name = "A=up,B=down", value_delimiter = ','))]
    pub monotone: Vec<String>,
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
        let constraints = self.monotone.iter().map(|text| constraint(text, data.layout()));
        settings.monotone = constraints.collect::<Result<_>>()?;
        settings.monotone.sort_by_key(|&(feature, _)| feature);
        if settings.monotone.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::Usage("`monotone` names a column twice; give it one way".into()));
        }
        Ok(settings)
    }
}

/// Reads `column=up` or `column=down`.
fn constraint(text: &str, layout: &Layout) -> Result<(usize, Direction)> {
    let refusal = |cause: String| Error::Usage(format!("`monotone` has {text:?}, but {cause}"));
    let (name, way) = text.rsplit_once('=').unwrap_or((text, ""));
    let direction = serde_json::from_value(way.trim().to_lowercase().into())
        .map_err(|_| refusal(format!("must say which way, as in {name}=up or {name}=down")))?;
    let is_number = |&feature: &usize| layout.levels(feature).is_none() && !layout.is_text(feature);
    let features = Vec::from_iter((0..layout.predictors()).filter(is_number));
    let names = Vec::from_iter(features.iter().map(|&feature| layout.feature_name(feature)));
    let name = name.trim();
    let exact = names.iter().position(|own| own == name);
    match exact.or_else(|| names.iter().position(|own| own.to_lowercase() == name.to_lowercase())) {
        Some(place) => Ok((features[place], direction)),
        None => Err(refusal(format!("the features that are numbers are {}", listed(names.iter())))),
    }
}
