//! Small functions to watch descent on, such as the thesis's sums of quadratics, where the expected
//! gap of SGD is known exactly. The default Cargo feature, `race`, adds the module of that name.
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

mod double_well;
mod expectation;
mod line_fit;
mod quadratic;
#[cfg(feature = "race")]
pub mod race;
mod rippled;
mod runs;
mod trace;
mod valley;

pub use double_well::DoubleWell;
pub use expectation::{expectation, expectation_series};
pub use line_fit::LineFit;
pub use quadratic::Quadratic;
pub use rippled::Rippled;
pub use runs::mean_over_runs;
pub use trace::{gap_chart, path_chart, trace};
pub use valley::Valley;
