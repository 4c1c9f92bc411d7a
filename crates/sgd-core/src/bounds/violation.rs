//! The hypotheses that the theorems share, and how they fail.

use sgd_support::wording::rounded;

use crate::schedule::Form;
use crate::{Descent, Schedule};

/// The hypothesis that fails, and so why there is no bound.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message describes its variant")]
pub enum Violation {
    #[error("the first step is larger than μ/(L·M_G) = {}", rounded(*largest, 3))]
    StepTooLarge { step_size: f64, largest: f64 },
    #[error("the step is larger than {limit} = {}", rounded(*largest, 3))]
    StepAbove { limit: &'static str, largest: f64 },
    #[error("the step is smaller than {limit} = {}", rounded(*least, 3))]
    StepBelow { limit: &'static str, least: f64 },
    #[error("the momentum β is smaller than {limit} = {}", rounded(*least, 3))]
    MomentumBelow { limit: &'static str, least: f64 },
    #[error("β is {beta}, but must be larger than 1/(cμ) = {least}")]
    BetaTooSmall { beta: f64, least: f64 },
    #[error("shuffled epochs draw without replacement, but the theorem needs independent draws")]
    DrawsWithoutReplacement,
    #[error("the objective is not strongly convex")]
    NotStronglyConvex,
    #[error("the theorem needs {0}, with no warm-up")]
    WrongSchedule(&'static str),
    #[error(
        "the theorems are about the iterates of plain SGD: no momentum, decay, averaging or line \
         search"
    )]
    NotPlainSgd,
    #[error("the theorem needs {0}")]
    Needs(&'static str),
    #[error("none of our theorems covers the optimizer")]
    NoTheorem,
    #[error("{0} is out of range")]
    OutOfRange(&'static str),
}

/// Fails unless the hypothesis `what` holds.
pub(crate) fn require(holds: bool, what: &'static str) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err(Violation::Needs(what)) }
}

/// Fails if the step `alpha` passes the `largest`, whose formula is `limit`, by more than rounding.
pub(crate) fn at_most(alpha: f64, largest: f64, limit: &'static str) -> Result<(), Violation> {
    if alpha <= largest * (1.0 + 1e-12) {
        return Ok(());
    }
    Err(Violation::StepAbove { limit, largest })
}

/// α, if it is fixed.
pub(crate) fn fixed_step(descent: &Descent) -> Result<f64, Violation> {
    match descent.schedule {
        Schedule { scale, form: Form::Fixed, warm_up: 0.0 } => Ok(scale),
        _ => Err(Violation::WrongSchedule("a fixed step")),
    }
}

/// α, if it is fixed and the iterates are not averaged.
pub(crate) fn last_iterate_step(descent: &Descent) -> Result<f64, Violation> {
    require(descent.average_from.is_none(), "the last iterate, and not an average")?;
    fixed_step(descent)
}
