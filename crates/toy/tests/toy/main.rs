//! One binary for all the tests, since each binary costs seconds to build.

mod command;
mod formula;
mod quadratic;
mod race;
mod theorems;
