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

// `training` imports `network`, which imports `layers`, which imports `kernels`, and never back.
mod kernels;
mod layers;
mod network;
pub mod plain;
mod training;

pub use layers::{Activation, Layer, Shape, Window};
pub use network::Network;
pub use network::architecture::{Architecture, Output};
pub use network::trace::Trace;
pub use network::weights::{Initialization, Weights};
pub use sgd_learn::{Fit, Loss, Predict};
pub use training::distortion::Distortion;
pub use training::settings::Settings;
pub use training::state::State;
pub use training::trainer::Trainer;
