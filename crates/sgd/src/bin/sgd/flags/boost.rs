use anyhow::Result;
use clap::Args;
use sgd::boost::Settings;
use sgd::{Data, defaults};

use super::{RunFlags, set};

#[derive(Args)]
#[command(next_help_heading = "The trees")]
pub struct BoostFlags {
    /// The most rounds [default: 1000 with a validation split, otherwise 100; 100 for images]
    #[arg(long, value_name = "N")]
    trees: Option<usize>,
    /// The share of each tree that is added [default: 0.1]
    #[arg(long, value_name = "X")]
    lr: Option<f64>,
    /// The most leaves in a tree [default: 31]
    #[arg(long, value_name = "N")]
    leaves: Option<usize>,
    /// The most splits from the root to a leaf [default: no limit]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// The fewest rows in a leaf [default: 20, or a twentieth of the rows if that is less]
    #[arg(long, value_name = "N")]
    min_leaf: Option<usize>,
    /// The most bins for a feature [default: 255]
    #[arg(long, value_name = "N")]
    bins: Option<usize>,
    /// Shrinks the leaves' values [default: 0]
    #[arg(long, value_name = "X")]
    l2: Option<f64>,
    /// The chance that a row takes part in a round [default: 1]
    #[arg(long, value_name = "FRACTION")]
    row_share: Option<f64>,
    /// The share of the features that a tree may split on [default: 1; 0.2 for images]
    #[arg(long, value_name = "FRACTION")]
    column_share: Option<f64>,
    /// Stop after this many rounds without a better validation loss [default: 20]
    #[arg(long, value_name = "N")]
    patience: Option<usize>,
}

impl BoostFlags {
    pub fn settings(&self, run: &RunFlags, data: &Data) -> Result<Settings> {
        let mut settings = defaults::boost(data);
        run.override_split(&mut settings.validation, &mut settings.seed);
        settings.trees = self.trees.unwrap_or(defaults::trees(data, settings.validation));
        set(&mut settings.loss, run.loss.loss(data, false)?);
        set(&mut settings.step_size, self.lr);
        set(&mut settings.leaves, self.leaves);
        set(&mut settings.depth, self.depth);
        set(&mut settings.min_leaf, self.min_leaf);
        set(&mut settings.bins, self.bins);
        set(&mut settings.l2, self.l2);
        set(&mut settings.row_share, self.row_share);
        set(&mut settings.column_share, self.column_share);
        set(&mut settings.patience, self.patience);
        Ok(settings)
    }
}
