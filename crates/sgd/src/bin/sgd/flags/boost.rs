use clap::Args;
use sgd::choices::{Boost, Run};

#[derive(Args)]
#[command(
    next_help_heading = "The trees (a first default is for a table of up to 100,000 rows that stops early)"
)]
pub struct BoostFlags {
    /// The most rounds [default: 2000; 1000 for a larger table that stops early; otherwise 100]
    #[arg(long, value_name = "N")]
    trees: Option<usize>,
    /// The share of each tree that is added [default: 0.05 up to 10,000 rows; otherwise 0.1]
    #[arg(long, value_name = "X")]
    lr: Option<f64>,
    /// The most leaves in a tree [default: rising from 3 to 64; 4 on a table that holds no rows out unasked; otherwise 31]
    #[arg(long, value_name = "N")]
    leaves: Option<usize>,
    /// The most splits from the root to a leaf [default: no limit]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// The fewest rows in a leaf [default: 5; otherwise a twentieth of the rows, from 2 to 20]
    #[arg(long, value_name = "N")]
    min_leaf: Option<usize>,
    /// The most bins for a feature [default: 255]
    #[arg(long, value_name = "N")]
    bins: Option<usize>,
    /// Shrinks the leaves' values [default: 5; otherwise 0]
    #[arg(long, value_name = "X")]
    l2: Option<f64>,
    /// The chance that a row takes part in a round [default: 0.7; otherwise 1]
    #[arg(long, value_name = "FRACTION")]
    row_share: Option<f64>,
    /// The share of the features that a tree may split on [default: 0.8; 0.2 for images; otherwise 1]
    #[arg(long, value_name = "FRACTION")]
    column_share: Option<f64>,
    /// Try only so many of a feature's thresholds in a leaf, at random [default: 2; otherwise 255, which is all]
    #[arg(long, value_name = "N")]
    thresholds: Option<usize>,
    /// Average so many models, each of which holds out another fold to stop early by [default: 5 from 30 rows, without --validation or --time; otherwise 1]
    #[arg(long, value_name = "N")]
    members: Option<usize>,
    /// Stop after this many rounds without a better validation loss [default: 50; otherwise 20]
    #[arg(long, value_name = "N")]
    patience: Option<usize>,
}

impl BoostFlags {
    pub fn choices(&self, run: Run) -> Boost {
        let mut choices = Boost::default().with_run(run);
        choices.trees = self.trees;
        choices.step_size = self.lr;
        choices.leaves = self.leaves;
        choices.depth = self.depth;
        choices.min_leaf = self.min_leaf;
        choices.bins = self.bins;
        choices.l2 = self.l2;
        choices.row_share = self.row_share;
        choices.column_share = self.column_share;
        choices.thresholds = self.thresholds;
        choices.members = self.members;
        choices.patience = self.patience;
        choices
    }
}
