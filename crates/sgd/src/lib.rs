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
//! `streams`, `workbooks` and `parquet`.

// Some of what the lower layers offer is only for reports or streams.
#![cfg_attr(not(all(feature = "reports", feature = "streams")), allow(dead_code))]

// The way of the data. Each module imports only from those above it.
mod error;

mod data;

pub mod defaults;

mod encoder;

mod families;

pub mod choices;

mod model;

mod evaluate;

mod train;

pub mod theory;

#[cfg(feature = "reports")]
mod report;

#[cfg(feature = "pictures")]
pub use data::pictures_in;
pub use data::{
    Data, Formula, Framing, ImageLayout, Layout, Reading, SparseBatch, SparseLayout, SparseRows,
};
pub use error::{Error, Result};
pub use evaluate::{
    ClassScores, Coefficient, Contributions, Evaluation, Explainer, FitStatistics, Scores, Words,
};
pub use families::{Estimator, Method};
pub use mnist_io::Idx;
pub use model::{FileKind, Model};
#[cfg(feature = "reports")]
pub use report::Report;
pub use sgd_core::{Decay, Rule, Schedule, StopReason, metrics};
pub use sgd_learn::{Examples, Features, Fit, Loss, Predict, Progress};
#[cfg(feature = "reports")]
pub use train::Comparison;
pub use train::{
    Candidate, Checkpoint, CrossValidation, Guarantee, Incremental, Trained, Training,
};
#[cfg(feature = "streams")]
pub use train::{Stage, Stream, Streamed};
pub use {nn, sgd_boost as boost, sgd_linear as linear, sgd_table as table};
