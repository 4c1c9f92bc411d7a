//! Networks, linear models and boosted trees, from a data file to a model file.
//!
//! ```
//! use sgd::{Data, Model, Reading, defaults};
//!
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! # std::fs::write("penguins.csv", include_str!("../tests/fixtures/penguins.csv"))?;
//! let data = Data::open("penguins.csv", &Reading::for_target("species"))?;
//! let model = Model::train(&data, defaults::boost(&data).with_trees(50))?;
//! model.save("penguins.safetensors")?;
//! let evaluation = Model::load("penguins.safetensors")?.evaluate(&data)?;
//! assert!(evaluation.scores.accuracy > evaluation.baseline.accuracy);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Data::from_columns`] takes a table that is in memory, and [`choices`] gives the settings that
//! the command would for the same flags. For bare arrays, fit the settings of [`nn`], [`linear`] or
//! [`boost`] directly.
//!
//! The default Cargo feature, `command`, brings in all the others: `mnist`, `pictures`, `reports`,
//! `workbooks` and `parquet`.

mod checkpoint;
pub mod choices;
#[cfg(feature = "reports")]
mod comparison;
mod cross_validation;
mod data;
pub mod defaults;
mod encoder;
mod error;
mod evaluation;
mod explanation;
mod family;
mod file;
mod formula;
mod framing;
mod guarantee;
mod inference;
mod layout;
mod model;
mod notes;
mod onnx;
mod predictions;
mod refusals;
#[cfg(feature = "reports")]
mod report;
mod scores;
pub mod theory;
mod training;
mod warnings;

pub use checkpoint::Checkpoint;
#[cfg(feature = "reports")]
pub use comparison::Comparison;
pub use cross_validation::{Candidate, CrossValidation};
pub use data::{Data, Reading};
pub use error::{Error, Result};
pub use evaluation::{Evaluation, called};
pub use explanation::{Contributions, Explainer};
pub use family::{Estimator, Method};
pub use file::FileKind;
pub use formula::Formula;
pub use framing::Framing;
pub use guarantee::Guarantee;
pub use inference::{Coefficient, FitStatistics};
pub use layout::{ImageLayout, Layout};
pub use mnist_io::Idx;
pub use model::Model;
#[cfg(feature = "reports")]
pub use report::Report;
pub use scores::{ClassScores, Scores};
pub use sgd_core::wording::{reworded, rounded};
pub use sgd_core::{Examples, Fit, Loss, Predict, Progress, Rule, Schedule, StopReason, metrics};
pub use training::{Trained, Training};
pub use {nn, sgd_boost as boost, sgd_linear as linear, sgd_table as table};
