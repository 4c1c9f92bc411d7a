use clap::Args;
use sgd::table::Roles;

#[derive(Args)]
#[command(next_help_heading = "What the rows are")]
pub struct RowFlags {
    /// Each row's weight in the fit and the scores: 2 is the row twice, and 0 leaves it out; for proportions, the trials
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,
    /// Added to the score, for poisson, gamma or tweedie loss: the logarithm of each row's exposure
    #[arg(long, value_name = "COLUMN")]
    offset: Option<String>,
    /// For those losses, a time or size that each row's mean is in proportion to
    #[arg(long, value_name = "COLUMN", conflicts_with = "offset")]
    exposure: Option<String>,
    /// Keep each group's rows on one side of every split; the column is no feature
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// In every split, hold out rows that are later than the training rows
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
}

impl RowFlags {
    pub fn add_to(&self, roles: &mut Roles) {
        roles.weights.clone_from(&self.weights);
        roles.offset.clone_from(&self.offset);
        roles.exposure.clone_from(&self.exposure);
        roles.group.clone_from(&self.group);
        roles.time.clone_from(&self.time);
    }
}
