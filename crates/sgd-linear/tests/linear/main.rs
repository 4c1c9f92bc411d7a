//! One binary for all the tests, since each binary costs seconds to build.

mod exact;
mod expectation;
mod optimality;
mod solvers;
mod sparse;
mod theorems;
