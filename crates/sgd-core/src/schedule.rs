use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The step size α_k for each step k = 1, 2, …
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// α, or β for decreasing steps.
    pub(crate) scale: f64,
    pub(crate) decay: Decay,
    pub(crate) warm_up: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Decay {
    Fixed,
    Decreasing { gamma: f64 },
    Step { factor: f64, every: u64 },
    Cosine,
}

impl Schedule {
    /// α_k = α.
    pub fn fixed(alpha: f64) -> Self {
        Self { scale: alpha, decay: Decay::Fixed, warm_up: 0.0 }
    }

    /// α_k = β/(γ + k). The thesis's 1/2, 1/3, 1/4, … is β = γ = 1.
    pub fn decreasing(beta: f64, gamma: f64) -> Self {
        Self { decay: Decay::Decreasing { gamma }, ..Self::fixed(beta) }
    }

    /// α, multiplied by `factor` after `every` steps, and again after as many more.
    pub fn step(alpha: f64, factor: f64, every: u64) -> Self {
        Self { decay: Decay::Step { factor, every }, ..Self::fixed(alpha) }
    }

    /// Half a cosine wave, from α down to 0 just after the run's last step.
    pub fn cosine(alpha: f64) -> Self {
        Self { decay: Decay::Cosine, ..Self::fixed(alpha) }
    }

    /// Spends this share of the run rising linearly to the first step size; the schedule then
    /// runs over the steps that are left.
    pub fn with_warm_up(self, share: f64) -> Self {
        Self { warm_up: share, ..self }
    }

    /// Its shape: `fixed`, `decreasing`, `step` or `cosine`.
    pub fn name(&self) -> &'static str {
        match self.decay {
            Decay::Fixed => "fixed",
            Decay::Decreasing { .. } => "decreasing",
            Decay::Step { .. } => "step",
            Decay::Cosine => "cosine",
        }
    }

    /// The largest step size, which is the first after any warm-up.
    pub fn peak(&self) -> f64 {
        self.decayed(1, 1)
    }

    /// The same shape, scaled to another [`Schedule::peak`].
    pub fn with_peak(self, alpha: f64) -> Self {
        Self { scale: alpha / Self { scale: 1.0, ..self }.peak(), ..self }
    }

    /// α_k in a run of `steps` steps.
    #[inline]
    pub fn step_size(&self, k: u64, steps: u64) -> f64 {
        let rising = (self.warm_up * steps as f64) as u64;
        if k <= rising {
            self.peak() * k as f64 / (rising + 1) as f64
        } else {
            self.decayed(k - rising, steps.saturating_sub(rising))
        }
    }

    #[inline]
    fn decayed(&self, k: u64, steps: u64) -> f64 {
        match self.decay {
            Decay::Fixed => self.scale,
            Decay::Decreasing { gamma } => self.scale / (gamma + k as f64),
            Decay::Step { factor, every } => {
                self.scale * libm::pow(factor, ((k - 1) / every.max(1)) as f64)
            }
            Decay::Cosine => {
                self.scale * 0.5 * (1.0 + libm::cos(PI * (k - 1) as f64 / steps as f64))
            }
        }
    }

    /// Fails unless the step sizes are positive, finite and, after any warm-up, never rise.
    pub fn validate(&self) -> Result<()> {
        Error::require_positive("the step size", self.scale)?;
        Error::require(
            (0.0..1.0).contains(&self.warm_up),
            "the warm-up share",
            self.warm_up,
            "at least 0 and below 1",
        )?;
        match self.decay {
            Decay::Fixed | Decay::Cosine => Ok(()),
            Decay::Decreasing { gamma } => Error::require_non_negative("the schedule's γ", gamma),
            Decay::Step { factor, every } => {
                Error::require(
                    factor > 0.0 && factor <= 1.0,
                    "the schedule's factor",
                    factor,
                    "above 0 and at most 1",
                )?;
                Error::require(every > 0, "the schedule's interval", every, "at least 1")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_sizes(schedule: Schedule, expected: &[f64]) {
        for (k, size) in (1..).zip(expected) {
            assert!(
                (schedule.step_size(k, expected.len() as u64) - size).abs() < 1e-15,
                "{schedule:?} at {k}"
            );
        }
    }

    #[test]
    fn schedules_have_their_shapes() {
        assert_sizes(Schedule::step(8.0, 0.5, 2), &[8.0, 8.0, 4.0, 4.0, 2.0]);
        assert_sizes(Schedule::cosine(1.0), &[1.0, 0.75, 0.25]);
        assert_sizes(Schedule::cosine(1.0).with_warm_up(0.5), &[0.25, 0.5, 0.75, 1.0, 0.75, 0.25]);
        assert_sizes(Schedule::decreasing(1.0, 1.0).with_peak(1.5), &[1.5, 1.0, 0.75]);
    }
}
