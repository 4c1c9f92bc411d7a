use derive_setters::Setters;
use sgd_table::Task;

use super::{Boost, Linear, Net, set};
use crate::{Data, Error, Layout, Loss, Method, Result};

/// What is chosen alike for every family.
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Run {
    /// The share of the rows to hold out.
    pub validation: Option<f64>,
    /// Fixes all that is random.
    pub seed: Option<u64>,
    /// What to minimise.
    pub loss: Option<LossName>,
    /// Fixes δ for Huber's loss.
    pub huber_delta: Option<f64>,
    /// For the quantile loss; by default the median.
    pub quantile: Option<f64>,
}

/// A [`Loss`] without its parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "command", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is described as a variant of `Loss`")]
pub enum LossName {
    #[cfg_attr(feature = "command", value(alias = "mse"))]
    Squared,
    #[cfg_attr(feature = "command", value(alias = "mae"))]
    Absolute,
    Huber,
    Quantile,
    /// For two classes, or in a linear model for proportions from 0 to 1.
    Logistic,
    Multinomial,
    Poisson,
    /// Logistic for two classes, and multinomial for more.
    CrossEntropy,
}

impl Run {
    /// A method of each family for a table, to choose among with [`Training::with_rivals`](crate::Training::with_rivals).
    pub fn candidates(&self, data: &Data) -> Result<[Method; 3]> {
        if let Layout::Images(_) = data.layout() {
            return Err(Error::Usage(
                "a family is chosen only for tables; for images, train a network".into(),
            ));
        }
        Ok([
            Linear::default().with_run(self.clone()).with_auto_l2(true).settings(data)?.into(),
            Boost::default().with_run(self.clone()).settings(data)?.into(),
            Net::default().with_run(self.clone()).settings(data)?.into(),
        ])
    }

    /// The task that the loss implies, for reading the data.
    pub fn task(&self) -> Option<Task> {
        match self.loss? {
            LossName::Logistic => Some(Task::Binomial),
            LossName::Multinomial | LossName::CrossEntropy => Some(Task::Classification),
            LossName::Poisson => Some(Task::Regression),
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
            None => return Ok(None),
            Some(LossName::Squared) => Loss::Squared,
            Some(LossName::Absolute) => Loss::Absolute,
            Some(LossName::Huber) => self.huber_delta.map_or(Loss::HUBER, Loss::Huber),
            Some(LossName::Quantile) => Loss::Quantile(self.quantile.unwrap_or(0.5)),
            Some(LossName::Logistic) if data.layout().classes().is_none() => Loss::Binomial,
            Some(LossName::Logistic) => Loss::Logistic,
            Some(LossName::Multinomial) => Loss::Multinomial,
            Some(LossName::Poisson) => Loss::Poisson,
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
