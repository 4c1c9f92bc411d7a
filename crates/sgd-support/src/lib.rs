//! Plumbing that the sgd crates share. It holds no mathematics, and is not meant for other programs.

pub mod atomic;
pub mod cancel;
pub mod pages;
pub mod simd;
pub mod wording;
