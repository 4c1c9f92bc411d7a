use fearless_simd::prelude::*;

use crate::lanes::{Vector, exp};

/// The function a = h(z) that a unit applies to its weighted sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activation {
    /// 1/(1 + e⁻ᶻ).
    Sigmoid,
}

impl Activation {
    #[inline(always)]
    pub(crate) fn apply<S: Simd>(self, simd: S, z: Vector<S>) -> Vector<S> {
        let one = Vector::splat(simd, 1.0);
        match self {
            Self::Sigmoid => one / (one + exp(simd, -z)),
        }
    }

    /// h′(z), from a = h(z).
    #[inline(always)]
    pub(crate) fn slope<S: Simd>(self, simd: S, a: Vector<S>) -> Vector<S> {
        let one = Vector::splat(simd, 1.0);
        match self {
            Self::Sigmoid => a * (one - a),
        }
    }
}
