use sgd_core::{Schedule, Seed};
use sgd_learn::Features;

use super::cost::Cost;
use super::distortion::Distortion;

/// The examples and step sizes of one epoch, for either path.
pub(super) struct Epoch<'a> {
    pub x: Features<'a>,
    pub cost: Cost<'a>,
    /// The rows, in the order of their steps.
    pub order: Vec<usize>,
    /// For dropout and distortion. Each row has a branch of its own, so that its draws do not
    /// depend on its batch or thread.
    pub noise: Seed,
    pub distortion: Option<Distortion>,
    pub schedule: Schedule,
    pub steps_before: u64,
    /// In the whole run.
    pub steps: u64,
}

impl Epoch<'_> {
    /// α for this epoch's step number `step`, from 0.
    #[inline(always)]
    pub(super) fn step_size(&self, step: usize) -> f64 {
        self.schedule.step_size(self.steps_before + step as u64 + 1, self.steps)
    }
}
