use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use crate::{Error, Name, Result};

/// The step size α_k for each step k = 1, 2, …
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// α, or β for decreasing steps.
    pub(crate) scale: f64,
    #[serde(rename = "decay")]
    pub(crate) form: Form,
    pub(crate) warm_up: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Form {
    Fixed,
    Decreasing { gamma: f64 },
    Step { factor: f64, every: u64 },
    Cosine,
    Sqrt,
}

/// A kind of [`Schedule`], as users choose it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Decay {
    /// The step size does not change.
    Fixed,
    /// β/(γ + k), as in Theorem 3.7.
    Decreasing,
    /// Divided by 10 after each third of the run.
    Step,
    /// Half a cosine wave down to 0.
    Cosine,
    /// α/√k.
    Sqrt,
}

impl Decay {
    /// The schedule of this kind that starts at `alpha`, for a run of so many `steps`. Decreasing
    /// steps are the thesis's 1/(γ + k), or α/k if α is above 1.
    pub fn schedule(self, alpha: f64, steps: u64) -> Schedule {
        match self {
            Self::Fixed => Schedule::fixed(alpha),
            Self::Decreasing if alpha <= 1.0 => Schedule::decreasing(1.0, 1.0 / alpha - 1.0),
            Self::Decreasing => Schedule::decreasing(alpha, 0.0),
            Self::Step => Schedule::step(alpha, 0.1, steps.div_ceil(3)),
            Self::Cosine => Schedule::cosine(alpha),
            Self::Sqrt => Schedule::sqrt(alpha),
        }
    }
}

impl Schedule {
    /// α_k = α.
    pub fn fixed(alpha: f64) -> Self {
        Self { scale: alpha, form: Form::Fixed, warm_up: 0.0 }
    }

    /// α_k = β/(γ + k). The thesis's 1/2, 1/3, 1/4, … is β = γ = 1.
    pub fn decreasing(beta: f64, gamma: f64) -> Self {
        Self { form: Form::Decreasing { gamma }, ..Self::fixed(beta) }
    }

    /// α, multiplied by `factor` after `every` steps, and again after as many more.
    pub fn step(alpha: f64, factor: f64, every: u64) -> Self {
        Self { form: Form::Step { factor, every }, ..Self::fixed(alpha) }
    }

    /// Half a cosine wave, from α down to 0 just after the run's last step.
    pub fn cosine(alpha: f64) -> Self {
        Self { form: Form::Cosine, ..Self::fixed(alpha) }
    }

    /// α_k = α/√k, which needs neither strong convexity nor smoothness.
    pub fn sqrt(alpha: f64) -> Self {
        Self { form: Form::Sqrt, ..Self::fixed(alpha) }
    }

    /// Spends this share of the run rising linearly to the first step size; the schedule then
    /// runs over the steps that are left.
    pub fn with_warm_up(self, share: f64) -> Self {
        Self { warm_up: share, ..self }
    }

    /// Its form: `fixed`, `decreasing`, `step`, `cosine` or `sqrt`.
    pub fn name(&self) -> &'static str {
        match self.form {
            Form::Fixed => "fixed",
            Form::Decreasing { .. } => "decreasing",
            Form::Step { .. } => "step",
            Form::Cosine => "cosine",
            Form::Sqrt => "sqrt",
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
        if self.warm_up == 0.0 {
            return self.decayed(k, steps);
        }
        let rising = (self.warm_up * steps as f64) as u64;
        if k <= rising {
            self.peak() * k as f64 / (rising + 1) as f64
        } else {
            self.decayed(k - rising, steps.saturating_sub(rising))
        }
    }

    #[inline]
    fn decayed(&self, k: u64, steps: u64) -> f64 {
        match self.form {
            Form::Fixed => self.scale,
            Form::Sqrt => self.scale / (k as f64).sqrt(),
            Form::Decreasing { gamma } => self.scale / (gamma + k as f64),
            Form::Step { factor, every } => {
                self.scale * libm::pow(factor, ((k - 1) / every.max(1)) as f64)
            }
            Form::Cosine => {
                self.scale * 0.5 * (1.0 + libm::cos(PI * (k - 1) as f64 / steps as f64))
            }
        }
    }

    /// Fails unless the step sizes are positive, finite and, after any warm-up, never rise.
    pub(crate) fn validate(&self) -> Result<()> {
        Error::require_positive(Name::STEP_SIZE, self.scale)?;
        Error::require(
            (0.0..1.0).contains(&self.warm_up),
            Name::option("the warm-up share", "warm_up"),
            self.warm_up,
            "at least 0 and below 1",
        )?;
        match self.form {
            Form::Fixed | Form::Cosine | Form::Sqrt => Ok(()),
            Form::Decreasing { gamma } => Error::require_non_negative("the schedule's γ", gamma),
            Form::Step { factor, every } => {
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
        assert_sizes(Schedule::sqrt(2.0), &[2.0, 2_f64.sqrt(), 2.0 / 3_f64.sqrt(), 1.0]);
        assert_sizes(Schedule::cosine(1.0), &[1.0, 0.75, 0.25]);
        assert_sizes(Schedule::cosine(1.0).with_warm_up(0.5), &[0.25, 0.5, 0.75, 1.0, 0.75, 0.25]);
        assert_sizes(Schedule::decreasing(1.0, 1.0).with_peak(1.5), &[1.5, 1.0, 0.75]);
    }
}
