//! Stochastic gradient descent over finite sums, with its update rules and its theorems.
//!
//! Describe F(x) = (1/n) Σ fᵢ(x) by implementing [`FiniteSum`], then run [`Descent`] on it.
//!
//! ```
//! use ndarray::{ArrayView1, ArrayViewMut1, array};
//! use sgd_core::{Descent, FiniteSum, Schedule};
//!
//! /// fᵢ(x) = (x − aᵢ)², whose mean is least at the mean of the aᵢ.
//! struct Distances(Vec<f64>);
//!
//! impl FiniteSum for Distances {
//!     fn terms(&self) -> usize { self.0.len() }
//!     fn dimension(&self) -> usize { 1 }
//!     fn add_term(&self, i: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
//!         gradient[0] += 2.0 * (x[0] - self.0[i]);
//!         (x[0] - self.0[i]).powi(2)
//!     }
//! }
//!
//! let descent = Descent::new(Schedule::decreasing(1.0, 1.0), 10_000);
//! let outcome = descent.minimize(&Distances(vec![1.0, 2.0, 6.0]), array![0.0])?;
//! assert!((outcome.point[0] - 3.0).abs() < 0.1);
//! # Ok::<(), sgd_core::Error>(())
//! ```

pub mod algebra;
mod average;
pub mod bounds;
mod descent;
mod divergence;
mod error;
mod estimate;
mod first_step;
mod line_search;
pub mod methods;
pub mod metrics;
mod monitor;
mod objective;
mod optimizer;
mod real;
mod rule;
mod sampling;
mod schedule;
mod seed;
mod stop;
mod sweep;

pub use average::Average;
pub use descent::{Descent, Outcome, Step};
pub use divergence::Divergence;
pub use error::{Error, Name, Result};
pub use estimate::Estimate;
pub use line_search::LineSearch;
pub use objective::FiniteSum;
pub use optimizer::{Optimizer, Saved, Update};
pub use real::Real;
pub use rule::Rule;
pub use sampling::{Axis, Draws, Sampling, importance_weights};
pub use schedule::{Decay, Schedule};
pub use seed::Seed;
pub use stop::StopReason;
pub use sweep::{StepSize, Sweep, Trials};
