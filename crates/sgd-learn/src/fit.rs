use std::ops::ControlFlow;

use ndarray::Array2;
use sgd_core::{Result, StopReason};

use crate::{Examples, Features, Parts, Persist, Targets};

/// Watches a fit, and may stop it after any round.
pub type Observer<'a> = &'a mut dyn FnMut(&Progress) -> ControlFlow<()>;

/// Settings that make a model from data. Every model family has this shape.
///
/// Work runs on the current rayon pool, and the model is the same for any number of threads.
pub trait Fit {
    /// What fitting makes.
    type Model: Predict;

    /// The share of the rows that it holds out, and the seed that draws them.
    fn hold_out(&self) -> (f64, u64);

    /// Fits a model to the training rows of `examples`, whose split stands in for the settings'.
    /// A family that stops early judges itself on the held-out rows.
    fn fit_examples(&self, examples: &Examples, observer: Observer) -> Result<Self::Model>;

    /// Fits a model, showing `observer` each epoch or round.
    fn fit_observed(&self, x: Features, y: Targets, observer: Observer) -> Result<Self::Model> {
        let (share, seed) = self.hold_out();
        self.fit_examples(&Examples::new(x, y)?.holding_out_share(share, seed)?, observer)
    }

    /// Fits a model.
    fn fit<'x, 'y>(
        &self,
        x: impl Into<Features<'x>>,
        y: impl Into<Targets<'y>>,
    ) -> Result<Self::Model> {
        self.fit_observed(x.into(), y.into(), &mut |_| ControlFlow::Continue(()))
    }
}

/// A fitted model.
pub trait Predict {
    /// A row for each row of `x`: the predicted values, or a probability for each class.
    fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Array2<f64>>;

    /// How the fit went.
    fn history(&self) -> &History;
}

/// The state of a fit after an epoch or a boosting round.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// Rounds done.
    pub round: usize,
    /// The most rounds there will be.
    pub rounds: usize,
    /// The mean loss on the training rows.
    pub loss: f64,
    /// The mean loss on the validation rows, if some were held out.
    pub validation_loss: Option<f64>,
}

impl Progress {
    /// The state after `round` of at most `rounds`.
    pub fn new(round: usize, rounds: usize, loss: f64, validation_loss: Option<f64>) -> Self {
        Self { round, rounds, loss, validation_loss }
    }
}

/// How a fit went.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct History {
    /// The number of rows fitted to, which leaves out the validation rows.
    pub rows: usize,
    /// The learning curve.
    pub curve: Vec<Progress>,
    /// Why it ended.
    pub stop: StopReason,
}

impl History {
    /// The history of a fit to `rows` rows that has not begun.
    pub fn new(rows: usize) -> Self {
        Self { rows, curve: Vec::new(), stop: StopReason::Budget }
    }

    /// The first round with the least validation loss, if rows were held out.
    pub fn best(&self) -> Option<&Progress> {
        let validated =
            self.curve.iter().filter_map(|progress| Some((progress.validation_loss?, progress)));
        validated
            .filter(|(loss, _)| !loss.is_nan())
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, progress)| progress)
    }

    /// Whether the last `patience` rounds have all failed to beat the best.
    pub fn is_stale(&self, patience: usize) -> bool {
        self.best().is_some_and(|best| self.curve.len().saturating_sub(best.round) >= patience)
    }
}

/// The curve is a tensor, since it may be long and its losses infinite.
impl Persist for History {
    fn store(&self, parts: &mut Parts) {
        let losses = self.curve.iter().map(|at| [at.loss, at.validation_loss.unwrap_or(f64::NAN)]);
        parts.set_tensor("curve", Array2::from(losses.collect::<Vec<_>>()));
        parts.set_field("rows", self.rows);
        parts.set_field("planned_rounds", self.curve.last().map_or(0, |last| last.rounds));
        parts.set_field("stop_reason", self.stop);
    }

    fn restore(parts: &Parts) -> Result<Self> {
        let losses: Array2<f64> = parts.tensor("curve")?;
        let rounds = parts.field("planned_rounds")?;
        Parts::require(losses.ncols() == 2, "the learning curve's columns")?;
        let curve = (1..).zip(losses.rows()).map(|(round, losses)| {
            Progress::new(round, rounds, losses[0], Some(losses[1]).filter(|loss| !loss.is_nan()))
        });
        Ok(Self {
            rows: parts.field("rows")?,
            curve: curve.collect(),
            stop: parts.field("stop_reason")?,
        })
    }
}
