use std::fmt;

/// Why an iteration ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// Every step, epoch or round that was asked for has been taken.
    Budget,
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
            Self::Budget => "the budget was used up",
            Self::Interrupted => "it was interrupted",
            Self::Diverged => "it diverged",
            Self::NotFiniteAtStart => "the objective or its gradient is not finite at the start",
        })
    }
}
