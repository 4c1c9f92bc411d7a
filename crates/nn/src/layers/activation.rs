use serde::{Deserialize, Serialize};

use crate::kernels::prelude::*;

/// The function a = h(z) that a unit applies to its weighted sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Activation {
    /// 1/(1 + e⁻ᶻ).
    Sigmoid,
    /// tanh z.
    Tanh,
    /// max(z, 0).
    Relu,
    /// z.
    Identity,
}

impl Activation {
    /// Every activation.
    pub(crate) const ALL: &[Self] = &[Self::Sigmoid, Self::Tanh, Self::Relu, Self::Identity];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sigmoid => "sigmoid",
            Self::Tanh => "tanh",
            Self::Relu => "relu",
            Self::Identity => "identity",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|activation| activation.name() == name)
    }

    /// Replaces each z by a = h(z).
    #[inline(always)]
    pub(crate) fn forward<S: Simd>(self, simd: S, values: &mut [Block]) {
        for value in values {
            value.store(self.of(simd, value.load(simd)));
        }
    }

    /// h(z).
    #[inline(always)]
    pub(crate) fn of<S: Simd>(self, simd: S, z: Vector<S>) -> Vector<S> {
        let one = Vector::splat(simd, 1.0);
        match self {
            Self::Sigmoid => one / (one + exp(simd, -z)),
            Self::Tanh => (one + one) / (one + exp(simd, z * -2.0)) - one,
            // Unlike `max`, this treats NaN and −0 alike on every CPU.
            Self::Relu => z.simd_le(0.0).select(Vector::splat(simd, 0.0), z),
            Self::Identity => z,
        }
    }

    /// h′(z), from a = h(z).
    #[inline(always)]
    pub(crate) fn derivative<S: Simd>(self, simd: S, a: Vector<S>) -> Vector<S> {
        let one = Vector::splat(simd, 1.0);
        match self {
            Self::Sigmoid => a * (one - a),
            Self::Tanh => one - a * a,
            Self::Relu => a.simd_gt(0.0).select(one, Vector::splat(simd, 0.0)),
            Self::Identity => one,
        }
    }
}
