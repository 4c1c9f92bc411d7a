use derive_setters::Setters;
use sgd_linear::{AutoL2, Settings, Solver};

use super::{Run, set};
use crate::{Data, Result, defaults};

/// Choices for a linear model. Without an intercept, read the data with
/// [`Roles::keep_constants`](sgd_table::Roles::keep_constants).
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is described as a field of `Settings`")]
pub struct Linear {
    pub run: Run,
    pub solver: Option<Solver>,
    pub l2: Option<f64>,
    /// Whether cross-validation chooses `l2`.
    pub auto_l2: bool,
    pub degree: Option<u32>,
    pub intercept: Option<bool>,
    pub frequency_weights: bool,
    pub step_size: Option<f64>,
    pub epochs: Option<usize>,
    pub batch_size: Option<usize>,
}

impl Linear {
    /// The settings for this data.
    pub fn settings(&self, data: &Data) -> Result<Settings> {
        let mut settings = defaults::linear(data);
        // The default step and epochs on images are those of stochastic descent.
        if self.solver.is_some_and(|solver| solver != Solver::Stochastic) {
            settings.step_size = None;
            settings.epochs = settings.epochs.map(|epochs| 10 * epochs);
        }
        self.run.override_split(&mut settings.validation, &mut settings.seed);
        settings.solver = self.solver.or(settings.solver).or(self.implied_solver());
        set(&mut settings.loss, self.run.chosen_loss(data, false)?);
        settings = self.l2.into_iter().fold(settings, Settings::with_l2);
        set(&mut settings.auto_l2, self.auto_l2.then_some(AutoL2::Always));
        set(&mut settings.degree, self.degree);
        set(&mut settings.intercept, self.intercept);
        settings.frequency_weights = self.frequency_weights;
        set(&mut settings.step_size, self.step_size);
        set(&mut settings.epochs, self.epochs);
        set(&mut settings.batch_size, self.batch_size);
        Ok(settings)
    }

    /// Settings of descent would be lost on the direct solver.
    fn implied_solver(&self) -> Option<Solver> {
        if self.batch_size.is_some() {
            Some(Solver::Stochastic)
        } else {
            (self.step_size.is_some() || self.epochs.is_some()).then_some(Solver::Batch)
        }
    }
}
