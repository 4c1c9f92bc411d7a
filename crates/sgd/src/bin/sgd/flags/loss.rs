use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use sgd::table::Task;
use sgd::{Data, Loss};

use crate::Usage;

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

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum LossName {
    #[value(alias = "mse")]
    Squared,
    #[value(alias = "mae")]
    Absolute,
    Huber,
    Quantile,
    Logistic,
    Multinomial,
    CrossEntropy,
}

impl LossFlags {
    pub fn task(&self) -> Option<Task> {
        matches!(self.loss?, LossName::Logistic | LossName::Multinomial | LossName::CrossEntropy)
            .then_some(Task::Classification)
    }

    /// Only a network's sigmoid outputs give `squared_on_classes` a meaning.
    pub fn loss(&self, data: &Data, squared_on_classes: bool) -> Result<Option<Loss>> {
        for (flag, value, owner, name) in [
            ("--huber-delta", self.huber_delta, LossName::Huber, "huber"),
            ("--quantile", self.quantile, LossName::Quantile, "quantile"),
        ] {
            if value.is_some() && self.loss != Some(owner) {
                bail!(Usage(format!("{flag} needs --loss {name}")));
            }
        }
        let Some(name) = self.loss else { return Ok(None) };
        let loss = match name {
            LossName::Squared => Loss::Squared,
            LossName::Absolute => Loss::Absolute,
            LossName::Huber => self.huber_delta.map_or(Loss::HUBER, Loss::Huber),
            LossName::Quantile => Loss::Quantile(self.quantile.unwrap_or(0.5)),
            LossName::Logistic => Loss::Logistic,
            LossName::Multinomial => Loss::Multinomial,
            LossName::CrossEntropy => Loss::for_targets(None, &data.targets())?,
        };
        if data.layout().classes().is_some()
            && !loss.is_for_classes()
            && !(squared_on_classes && loss == Loss::Squared)
        {
            bail!(Usage(format!(
                "--loss {} is for numbers, but the target holds classes; leave it out, or for a \
                 column of numbers give --task regression",
                loss.name()
            )));
        }
        if data.layout().classes().is_none() && self.task().is_some() {
            bail!(Usage(
                "this --loss is for classes, so it does not go with --task regression".into()
            ));
        }
        Ok(Some(loss))
    }
}
