//! The thesis's sums of quadratics, on which the expected gap of SGD is known exactly.
//!
//! ```
//! use ndarray::array;
//! use sgd_core::{Descent, Schedule};
//! use toy::Quadratic;
//!
//! let descent = Descent::new(Schedule::fixed(0.1), 100);
//! let outcome = descent.minimize(&Quadratic::LINE, array![1.0])?;
//! assert!(Quadratic::gap(outcome.point.view()) < 0.5);
//! # Ok::<(), sgd_core::Error>(())
//! ```

mod expectation;
mod quadratic;
mod rippled;
mod runs;
mod trace;

pub use expectation::{expectation, expectation_series};
pub use quadratic::Quadratic;
pub use rippled::Rippled;
pub use runs::{Estimate, mean_over_runs};
pub use trace::{gap_chart, path_chart, trace};
