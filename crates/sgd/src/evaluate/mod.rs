//! What a model makes of some rows: its scores, its tests and intervals, and its explanations.

pub(crate) mod evaluation;
pub(crate) mod explanation;
mod inference;
pub(crate) mod intervals;
pub(crate) mod predictions;
pub(crate) mod scores;
pub(crate) mod words;

pub use evaluation::Evaluation;
pub use explanation::{Contributions, Explainer};
pub use inference::{Coefficient, FitStatistics};
pub use scores::{ClassScores, Scores};
pub use words::Words;
