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
mod batch;
mod cost;
mod distortion;
mod epoch;
mod lanes;
mod layer;
mod layer_list;
mod network;
mod one_sample;
mod persist;
mod piece;
pub mod plain;
mod plan;
mod products;
mod rows;
mod settings;
mod shard;
mod shared_gradient;
mod sparse;
mod state;
mod trainer;
mod unweighted;
mod weights;

pub use activation::Activation;
pub use cost::Output;
pub use distortion::Distortion;
pub use layer::{Layer, Shape, Window};
pub use network::{Architecture, Network};
pub use settings::Settings;
pub use sgd_core::{Fit, Loss, Predict};
pub use state::State;
pub use trainer::Trainer;
pub use weights::{Initialization, Weights};
