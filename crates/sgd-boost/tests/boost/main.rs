//! One binary for all the tests, since each binary costs seconds to build.

mod cases;
mod monotone;
mod oracle;
mod privacy;
