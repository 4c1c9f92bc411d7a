//! Least squares and other linear models, solved directly or by descent.
//!
//! ```
//! use ndarray::array;
//! use sgd_linear::{Fit, Predict, Settings};
//!
//! let x = array![[1.0], [2.0], [3.0], [4.0]];
//! let y = array![10.1, 12.9, 15.9, 19.1];
//! let model = Settings::default().fit(&x, &y)?;
//! assert!((model.predict(&array![[5.0]])?[[0, 0]] - 22.0).abs() < 1e-12);
//! assert!(model.inference().is_some_and(|table| table.p_values[1] < 0.001));
//! # Ok::<(), sgd_core::Error>(())
//! ```

mod basis;
mod conjugate;
mod descent;
mod design;
mod direct;
mod expectation;
mod extended;
mod fit;
mod glm;
mod hessian;
mod inference;
mod influence;
mod interior;
mod iterative;
mod least_squares;
mod model;
mod newton;
mod objective;
mod one_sample;
mod online;
mod parts;
mod penalty;
mod persist;
mod qr;
mod regression;
mod sandwich;
mod separation;
mod settings;
mod sparse;
mod steps;
mod vector;

pub use design::Term;
pub use expectation::Expectation;
pub use glm::GlmInference;
pub use inference::Inference;
pub use influence::Influence;
pub use least_squares::LeastSquares;
pub use model::Model;
pub use online::Online;
pub use parts::Query;
pub use regression::{Regression, Simulation};
pub use sandwich::Covariance;
pub use settings::{AutoL2, Errors, Settings, Solver};
pub use sgd_learn::{Fit, Loss, Predict, Sparse};
pub use sparse::Path;
