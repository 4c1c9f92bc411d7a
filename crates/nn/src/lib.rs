//! Neural networks trained by stochastic gradient descent.
//!
//! [`Settings`] describe a network and its training; [`Fit::fit`] makes a [`Network`]. [`plain`]
//! holds the same step written as the thesis's appendix B writes it.
//!
//! ```
//! use ndarray::array;
//! use nn::{Fit, Predict, Settings};
//! use sgd_core::{Schedule, metrics};
//!
//! let x = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
//! let exclusive_or = array![0_u32, 1, 1, 0];
//! let settings = Settings::thesis(&[8]).with_schedule(Schedule::fixed(1.0)).with_epochs(2000);
//! let network = settings.fit(&x, &exclusive_or)?;
//! assert_eq!(metrics::classes(&network.predict(&x)?), exclusive_or);
//! # Ok::<(), sgd_core::Error>(())
//! ```

mod activation;
mod lanes;
mod layer;
mod network;
mod one_sample;
pub mod plain;
mod plan;
mod rows;
mod settings;
mod sparse;
mod trainer;

pub use activation::Activation;
pub use layer::Layer;
pub use network::{Network, Weights};
pub use settings::Settings;
pub use sgd_core::{Fit, Predict};
pub use trainer::Trainer;
