//! [`trainer`] runs the epochs, each through [`one_sample`] or [`mini_batch`].

mod cost;
pub(crate) mod distortion;
mod epoch;
mod mini_batch;
mod one_sample;
mod parameter_range;
pub(crate) mod settings;
pub(crate) mod state;
mod tracing;
pub(crate) mod trainer;
mod worker;
