//! What the model families share: the rows that they learn from, the losses that they minimise, and
//! the traits by which they fit, predict and are saved.
//!
//! ```
//! use sgd_learn::Loss;
//!
//! // The median is the constant of least absolute loss.
//! assert_eq!(Loss::Absolute.best_constant(&mut [1.0, 2.0, 90.0], None), 2.0);
//! ```

mod examples;
mod exp;
mod features;
mod fit;
mod link;
mod loss;
mod parts;
mod ranking;
mod sample;
mod sparse;
mod split;
mod tweedie;

pub use examples::Examples;
pub use features::{Features, Targets};
pub use fit::{Fit, History, Observer, Predict, Progress};
pub use link::Link;
pub use loss::Loss;
pub use parts::{Parts, Persist, Tensor};
pub use ranking::Ranking;
pub use sparse::{Sparse, SparseRow};
pub use split::{Dependence, Split};
