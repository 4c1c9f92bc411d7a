use std::ops::ControlFlow;

use derive_setters::Setters;
use ndarray::{Array1, ArrayView1};

use crate::blow_up::BlowUpWatch;
use crate::objective::mean_of_terms;
use crate::sampling::Sampler;
use crate::{Error, FiniteSum, Real, Result, Sampling, Schedule, StopReason};

/// The thesis's Algorithm 1, and with [`Sampling::Full`] gradient descent.
#[derive(Clone, Debug, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Descent {
    /// The step sizes.
    pub schedule: Schedule,
    /// The most steps to take.
    pub steps: u64,
    /// The terms that each step sees; by default one, drawn with replacement.
    pub sampling: Sampling,
    /// Fixes the draws; by default 0.
    pub seed: u64,
}

/// What an observer is shown after step k.
#[derive(Debug)]
#[non_exhaustive]
pub struct Step<'a, T> {
    /// The step's number, from 1.
    pub k: u64,
    /// α_k.
    pub step_size: f64,
    /// The mean of the drawn terms at x_k, before the step.
    pub loss: T,
    /// The new iterate, x_{k+1}.
    pub point: ArrayView1<'a, T>,
}

/// Where a run ended, and why.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome<T> {
    /// The last iterate.
    pub point: Array1<T>,
    /// The number of steps taken.
    pub steps: u64,
    /// The size of the last step; 0 if none was taken.
    pub step_size: f64,
    /// Why there were no more.
    pub stop: StopReason,
}

impl<T> Outcome<T> {
    /// Turns divergence into [`Error::Diverged`], for callers that cannot use such a run.
    pub fn or_diverged(self) -> Result<Self> {
        match self.stop {
            StopReason::Diverged => Err(Error::Diverged {
                unit: "iteration",
                at: self.steps,
                step_size: self.step_size,
            }),
            _ => Ok(self),
        }
    }
}

impl Descent {
    /// One-sample stochastic descent for `steps` steps.
    pub fn new(schedule: Schedule, steps: u64) -> Self {
        Self { schedule, steps, sampling: Sampling::WithReplacement(1), seed: 0 }
    }

    /// Descends from `start`. Divergence is a [`StopReason`]; only unusable settings are errors.
    pub fn minimize<T: Real>(
        &self,
        objective: &impl FiniteSum<T>,
        start: Array1<T>,
    ) -> Result<Outcome<T>> {
        self.minimize_observed(objective, start, |_| ControlFlow::Continue(()))
    }

    /// Like [`Descent::minimize`], and shows each step to `observer`, which may stop the run.
    pub fn minimize_observed<T: Real>(
        &self,
        objective: &impl FiniteSum<T>,
        start: Array1<T>,
        mut observer: impl FnMut(&Step<T>) -> ControlFlow<()>,
    ) -> Result<Outcome<T>> {
        self.validate(objective, start.len())?;
        let mut sampler = Sampler::new(self.sampling, objective.terms(), self.seed);
        let mut watch = BlowUpWatch::new(objective, start.view());
        let mut x = Array1::from_iter(start.iter().copied());
        let mut g = Array1::zeros(x.len());
        let (mut k, mut alpha) = (0, 0.0);

        let stop = loop {
            if k == self.steps {
                break watch.at_end(k, x.view()).unwrap_or(StopReason::Budget);
            }
            let loss = match sampler.draw() {
                Some(batch) => {
                    mean_of_terms(objective, batch.iter().copied(), x.view(), g.view_mut())
                }
                None => objective.gradient(x.view(), g.view_mut()),
            };
            if let Some(reason) = watch.check(k, x.view(), loss, g.view()) {
                break reason;
            }
            k += 1;
            alpha = self.schedule.step_size(k, self.steps);
            x.scaled_add(T::of(-alpha), &g);
            if observer(&Step { k, step_size: alpha, loss, point: x.view() }).is_break() {
                break StopReason::Interrupted;
            }
        };
        Ok(Outcome { point: x, steps: k, step_size: alpha, stop })
    }

    fn validate<T: Real>(&self, objective: &impl FiniteSum<T>, coordinates: usize) -> Result<()> {
        if objective.terms() == 0 {
            return Err(Error::NoRows);
        }
        Error::require_size("coordinates in the start", objective.dimension(), coordinates)?;
        self.sampling.validate()?;
        self.schedule.validate()
    }
}
