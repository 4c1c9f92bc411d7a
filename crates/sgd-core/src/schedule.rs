use crate::{Error, Result};

/// The step size α_k for each step k = 1, 2, …
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    pub(crate) decay: Decay,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Decay {
    Fixed { alpha: f64 },
    Decreasing { beta: f64, gamma: f64 },
}

impl Schedule {
    /// α_k = α.
    pub fn fixed(alpha: f64) -> Self {
        Self { decay: Decay::Fixed { alpha } }
    }

    /// α_k = β/(γ + k). The thesis's 1/2, 1/3, 1/4, … is β = γ = 1.
    pub fn decreasing(beta: f64, gamma: f64) -> Self {
        Self { decay: Decay::Decreasing { beta, gamma } }
    }

    /// α_k in a run of `steps` steps.
    #[inline]
    pub fn step_size(&self, k: u64, _steps: u64) -> f64 {
        match self.decay {
            Decay::Fixed { alpha } => alpha,
            Decay::Decreasing { beta, gamma } => beta / (gamma + k as f64),
        }
    }

    /// Fails unless every step size is positive and finite.
    pub fn validate(&self) -> Result<()> {
        match self.decay {
            Decay::Fixed { alpha } => Error::require_positive("the step size", alpha),
            Decay::Decreasing { beta, gamma } => {
                Error::require_positive("the schedule's β", beta)?;
                Error::require_non_negative("the schedule's γ", gamma)
            }
        }
    }
}
