use clap::Args;
use sgd::choices::{LossName, Run};

#[derive(Args)]
pub struct LossFlags {
    /// What to minimise [default: squared for numbers, cross-entropy for classes]
    #[arg(long, ignore_case = true)]
    loss: Option<LossName>,
    /// Fixes δ for --loss huber [default: the 0.9 quantile of the absolute residuals]
    #[arg(long, value_name = "X")]
    huber_delta: Option<f64>,
    /// The quantile for --loss quantile [default: 0.5]
    #[arg(long, value_name = "Q")]
    quantile: Option<f64>,
}

impl LossFlags {
    pub fn choices(&self) -> Run {
        let mut choices = Run::default();
        choices.loss = self.loss;
        choices.huber_delta = self.huber_delta;
        choices.quantile = self.quantile;
        choices
    }
}
