//! Vectors and matrix products. They know nothing of layers.

pub(crate) mod matmul;
pub(crate) mod matvec;
pub(crate) mod rows;
pub(crate) mod sparse;
pub(crate) mod sparse_row;
pub(crate) mod tiles;
mod transpose;
pub(crate) mod vector;

/// What it takes to write a kernel.
pub(crate) mod prelude {
    pub(crate) use fearless_simd::prelude::*;
    pub(crate) use fearless_simd_macros::simd;

    pub(crate) use super::transpose::transpose;
    pub(crate) use super::vector::*;
}
