//! The `sgd` binary on the inputs that people bring, each made by its test.

mod boosting;
mod descent;
mod faults;
mod idx;
mod pictures;
mod predicting;
mod reports;
mod resuming;
mod support;
mod tables;
mod usage;
