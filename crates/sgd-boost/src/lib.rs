//! Gradient boosting with histogram trees.
//!
//! ```
//! use ndarray::{Array1, Axis};
//! use sgd_boost::{Fit, Loss, Predict, Settings};
//!
//! let x = Array1::<f64>::linspace(-3.0, 3.0, 500);
//! let y = x.mapv(f64::sin);
//! let x = x.insert_axis(Axis(1));
//! let model = Settings::default().with_loss(Loss::HUBER).fit(&x, &y)?;
//! assert!(sgd_core::metrics::rmse(&model.predict(&x)?, &y)? < 0.02);
//! # Ok::<(), sgd_core::Error>(())
//! ```
//!
//! # Leaves
//!
//! Squared, logistic and multinomial losses are smooth: a leaf is Newton's step −Σg/(Σh + l2), and
//! a split's gain is the fall in that quadratic model of the loss. No tree moves a class's score by
//! more than 1.5.
//!
//! Absolute, quantile and Huber losses choose their splits by least squares on the gradient, and
//! then each leaf is the constant that minimises the loss of its rows' residuals: their median,
//! their quantile, or Huber's M-estimate. L2 then affects only the splits.

mod bins;
mod boosting;
mod friedman;
mod grower;
mod histogram;
mod learner;
mod member;
mod model;
mod monotone;
mod nodes;
mod partition;
mod persist;
mod predict;
mod quadrature;
mod scores;
mod settings;
mod shapley;
mod shared;
mod split;
mod statistics;
mod sums;
mod tree;
mod weights;

pub use friedman::friedman;
pub use model::Model;
pub use monotone::Direction;
pub use nodes::Node;
pub use settings::Settings;
pub use sgd_learn::{Fit, Loss, Predict};
pub use statistics::Statistic;
