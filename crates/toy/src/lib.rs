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

mod quadratic;
mod trace;

pub use quadratic::Quadratic;
pub use trace::{gap_chart, path_chart, trace};
