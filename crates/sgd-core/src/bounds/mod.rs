//! Convergence theorems, as functions of a problem's constants.
//!
//! The thesis's three theorems belong to [`Constants`]. Their iterates count from k = 1, the start,
//! so iterate k follows k − 1 steps.
//!
//! ```
//! use sgd_core::bounds::{Constants, Violation};
//! use sgd_core::{Descent, Schedule};
//!
//! let constants = Constants::new(2.0, 2.0, 1.0, 1.0);
//! let bound = constants.theorem_3_6(&Descent::new(Schedule::fixed(0.1), 100), 1.0)?;
//! assert_eq!(bound.limit(), 0.05);
//! let too_bold = constants.theorem_3_6(&Descent::new(Schedule::fixed(0.9), 100), 1.0);
//! assert!(matches!(too_bold, Err(Violation::StepTooLarge { .. })));
//! # Ok::<(), Violation>(())
//! ```
//!
//! Every other theorem stands beside its [method](crate::methods). [`Facts::guarantee`] finds the
//! one that applies to a run.

mod facts;
mod guarantee;
pub(crate) mod plain;
mod thesis;
mod violation;

pub use facts::{AveragingConstants, Facts, Noise};
pub use guarantee::{Guarantee, Measure};
pub use thesis::{Bound, Constants};
pub use violation::Violation;
pub(crate) use violation::{at_most, fixed_step, last_iterate_step, require};
