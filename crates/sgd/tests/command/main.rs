//! The `sgd` binary on the inputs that people bring, each made by its test.

mod boosting;
mod descent;
mod determinism;
mod explaining;
mod faults;
mod idx;
mod inference;
mod judging;
mod layers;
mod limits;
mod optimizers;
mod outputs;
mod pictures;
mod predicting;
mod reading;
mod reports;
mod resuming;
mod small_tables;
mod support;
mod tables;
mod theory;
mod usage;
mod verdicts;
mod weights;
