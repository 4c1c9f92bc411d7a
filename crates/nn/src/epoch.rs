use sgd_core::{Features, Schedule, Seed};

use crate::Distortion;
use crate::cost::Cost;

/// The examples and step sizes of one epoch, for either kernel.
pub(crate) struct Epoch<'a> {
    pub x: Features<'a>,
    pub cost: Cost<'a>,
    /// The rows, in the order of their steps.
    pub order: Vec<usize>,
    pub noise: Noise,
    pub schedule: Schedule,
    pub steps_before: u64,
    /// In the whole run.
    pub steps: u64,
}

/// What training does to an example and prediction does not.
#[derive(Clone, Copy)]
pub(crate) struct Noise {
    /// Each row has a branch of its own, so that its draws do not depend on its batch or thread.
    pub seed: Seed,
    pub distortion: Option<Distortion>,
}

impl Epoch<'_> {
    /// α for this epoch's step number `step`, from 0.
    #[inline(always)]
    pub(crate) fn step_size(&self, step: usize) -> f64 {
        self.schedule.step_size(self.steps_before + step as u64 + 1, self.steps)
    }
}
