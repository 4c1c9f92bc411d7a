//! Vectors and matrix products. They know nothing of layers.

pub(crate) mod matmul;
pub(crate) mod matvec;
pub(crate) mod sparse;
pub(crate) mod tiles;
pub(crate) mod vector;
