use std::fmt;

use serde::{Deserialize, Serialize};

/// Why an iteration ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StopReason {
    /// Every step, epoch or round that was asked for has been taken.
    Budget,
    /// The answer was computed directly.
    Solved,
    /// The gradient's norm fell to the tolerance, or the fit passed its test of optimality.
    Converged,
    /// The fit failed its test of optimality, and not for want of steps that the caller had limited.
    Unconverged,
    /// No step along the gradient lowers the objective: the arithmetic can do no better.
    Stalled,
    /// The objective rises where its gradient says that it falls.
    WrongGradient,
    /// The loss fell below the lower bound that Polyak's step was given.
    BelowLowerBound,
    /// Some rows' targets can be told for certain, so no finite coefficients are best.
    Separable,
    /// The validation loss stopped falling, and the model of the best round was kept.
    EarlyStopping,
    /// The observer asked to stop.
    Interrupted,
    /// The objective or the iterate blew up.
    Diverged,
    /// The objective or its gradient was NaN or infinite before any step was taken.
    NotFiniteAtStart,
}

impl fmt::Display for StopReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Budget => "it had taken all the steps it was given",
            Self::Solved => "it was solved directly",
            Self::Converged => "it converged",
            Self::Unconverged => "it gave up, without having reached the optimum",
            Self::Stalled => "no step lowers the objective any further",
            Self::WrongGradient => {
                "the objective rises where its gradient says it falls; check the gradient's sign"
            }
            Self::BelowLowerBound => {
                "the loss fell below the optimizer's lower_bound; give a lower one"
            }
            Self::Separable => {
                "some or all rows are perfectly separable, so some coefficients grow without end"
            }
            Self::EarlyStopping => "the validation loss no longer fell",
            Self::Interrupted => "it was interrupted",
            Self::Diverged => "it diverged",
            Self::NotFiniteAtStart => "the objective or its gradient is not finite at the start",
        })
    }
}
