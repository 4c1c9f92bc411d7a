use derive_setters::Setters;
use serde::{Deserialize, Serialize};
use sgd_learn::Loss;
use sgd_table::Task;

use super::set;
use crate::data::Data;
use crate::error::{Error, Result};

/// The options that every family has.
#[derive(Clone, Debug, Default, PartialEq, Setters, Serialize, Deserialize)]
#[cfg_attr(feature = "command", derive(clap::Args), command(about = None, long_about = None))]
#[serde(default)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Shared {
    /// The share of the rows to hold out; 0 trains on every row and never stops early
    ///
    /// [default: for networks 0.1, or 0.2 under 200 rows, unless a folder has test images or the
    /// recipe is thesis; 0.1 for trees on 200 rows or more that are no ensemble; otherwise 0]
    #[cfg_attr(feature = "command", arg(long, value_name = "FRACTION"))]
    pub validation: Option<f64>,
    /// Fixes all that is random [default: 0]
    #[cfg_attr(feature = "command", arg(long))]
    #[serde(rename = "random_state")]
    pub seed: Option<u64>,
    /// What to minimise [default: squared for numbers, cross-entropy for classes]
    #[cfg_attr(feature = "command", arg(long, ignore_case = true))]
    pub loss: Option<LossName>,
    /// Fixes δ for the Huber loss [default: the 0.9 quantile of the absolute residuals]
    #[cfg_attr(feature = "command", arg(long, value_name = "X"))]
    pub huber_delta: Option<f64>,
    /// The quantile for the quantile loss [default: 0.5]
    #[cfg_attr(feature = "command", arg(long, value_name = "Q"))]
    pub quantile: Option<f64>,
    /// For Tweedie loss, the power of the mean that the variance goes as, between 1 and 2 [default: 1.5]
    #[cfg_attr(feature = "command", arg(long, value_name = "P"))]
    pub power: Option<f64>,
}

/// A [`Loss`] without its parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "command", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is described as a variant of `Loss`")]
pub enum LossName {
    Squared,
    Absolute,
    Huber,
    Quantile,
    /// For two classes, or in a linear model for proportions from 0 to 1.
    Logistic,
    Multinomial,
    /// For counts.
    Poisson,
    /// For amounts above 0.
    Gamma,
    /// For amounts that are often 0.
    Tweedie,
    /// Logistic for two classes, and multinomial for more.
    CrossEntropy,
}

impl Shared {
    /// The task that the loss implies, for reading the data.
    pub fn task(&self) -> Option<Task> {
        match self.loss? {
            LossName::Logistic => Some(Task::Binomial),
            LossName::Multinomial | LossName::CrossEntropy => Some(Task::Classification),
            _ => self.loss_of_amounts().map(|_| Task::Regression),
        }
    }

    /// The loss, if it is one whose link is the logarithm.
    pub(crate) fn loss_of_amounts(&self) -> Option<Loss> {
        match self.loss? {
            LossName::Poisson => Some(Loss::Poisson),
            LossName::Gamma => Some(Loss::Gamma),
            LossName::Tweedie => Some(Loss::Tweedie(self.power.unwrap_or(1.5))),
            _ => None,
        }
    }

    pub(super) fn override_split(&self, validation: &mut f64, seed: &mut u64) {
        set(validation, self.validation);
        set(seed, self.seed);
    }

    /// Only a network's sigmoid outputs give `squared_on_classes` a meaning.
    pub(super) fn chosen_loss(
        &self,
        data: &Data,
        squared_on_classes: bool,
    ) -> Result<Option<Loss>> {
        let usage = |message: &str| Err(Error::Usage(message.into()));
        let loss = match self.loss {
            name if self.huber_delta.is_some() && name != Some(LossName::Huber) => {
                return usage("`huber_delta` needs `loss = huber`");
            }
            name if self.quantile.is_some() && name != Some(LossName::Quantile) => {
                return usage("`quantile` needs `loss = quantile`");
            }
            name if self.power.is_some() && name != Some(LossName::Tweedie) => {
                return usage("`power` needs `loss = tweedie`");
            }
            None => return Ok(None),
            Some(LossName::Squared) => Loss::Squared,
            Some(LossName::Absolute) => Loss::Absolute,
            Some(LossName::Huber) => self.huber_delta.map_or(Loss::HUBER, Loss::Huber),
            Some(LossName::Quantile) => Loss::Quantile(self.quantile.unwrap_or(0.5)),
            Some(LossName::Logistic) if data.layout().classes().is_none() => Loss::Binomial,
            Some(LossName::Logistic) => Loss::Logistic,
            Some(LossName::Multinomial) => Loss::Multinomial,
            Some(LossName::Poisson | LossName::Gamma | LossName::Tweedie) => {
                self.loss_of_amounts().expect("it is one")
            }
            Some(LossName::CrossEntropy) => Loss::for_targets(None, &data.targets())?,
        };
        let suits_classes = loss.is_for_classes() || (squared_on_classes && loss == Loss::Squared);
        match data.layout().classes() {
            Some(_) if !suits_classes => usage(&format!(
                "`loss = {}` is for numbers, but the target holds classes; leave it out, or for a \
                 column of numbers give `task = regression`",
                loss.name()
            )),
            None if self.task() == Some(Task::Classification) => {
                usage("this `loss` is for classes, so it does not go with `task = regression`")
            }
            _ => Ok(Some(loss)),
        }
    }
}
