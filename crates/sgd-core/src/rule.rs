use derive_setters::Setters;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// How a gradient g moves the parameters x, for a step size α. The defaults and the equations are
/// PyTorch's. An [`Optimizer`](crate::Optimizer) applies a rule.
#[derive(Clone, Copy, Debug, PartialEq, Setters, Serialize, Deserialize)]
#[setters(prefix = "with_")]
pub struct Rule {
    #[setters(skip)]
    pub(crate) kind: Kind,
    /// β₁: how much of the past direction m remains.
    pub(crate) momentum: f64,
    /// β₂: how much of the past mean square v remains.
    pub(crate) square_decay: f64,
    /// ε, which keeps divisions by √v finite.
    pub(crate) epsilon: f64,
    /// λ: every rule but AdamW first adds λx to g.
    pub(crate) weight_decay: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Sgd,
    Momentum,
    Nesterov,
    AdaGrad,
    RmsProp,
    Adam,
    AdamW,
}

impl Rule {
    /// x ← x − αg (Robbins and Monro).
    pub const SGD: Self = Self {
        kind: Kind::Sgd,
        momentum: 0.9,
        square_decay: 0.999,
        epsilon: 1e-8,
        weight_decay: 0.0,
    };
    /// m ← β₁m + g; x ← x − αm, with β₁ = 0.9 (Polyak's heavy ball).
    pub const MOMENTUM: Self = Self { kind: Kind::Momentum, ..Self::SGD };
    /// m ← β₁m + g; x ← x − α(g + β₁m), with β₁ = 0.9 (Nesterov).
    pub const NESTEROV: Self = Self { kind: Kind::Nesterov, ..Self::SGD };
    /// v ← v + g²; x ← x − αg/(√v + ε), with ε = 10⁻¹⁰ (Duchi, Hazan and Singer).
    pub const ADAGRAD: Self = Self { kind: Kind::AdaGrad, epsilon: 1e-10, ..Self::SGD };
    /// v ← β₂v + (1 − β₂)g²; x ← x − αg/(√v + ε), with β₂ = 0.99 (Tieleman and Hinton).
    pub const RMSPROP: Self = Self { kind: Kind::RmsProp, square_decay: 0.99, ..Self::SGD };
    /// m ← β₁m + (1 − β₁)g; v ← β₂v + (1 − β₂)g²; x ← x − αm̂/(√v̂ + ε), where m̂ = m/(1 − β₁ᵏ) and
    /// v̂ = v/(1 − β₂ᵏ), with β₁ = 0.9 and β₂ = 0.999 (Kingma and Ba).
    pub const ADAM: Self = Self { kind: Kind::Adam, ..Self::SGD };
    /// x ← (1 − αλ)x and then Adam's step, with λ = 0.01 (Loshchilov and Hutter).
    pub const ADAMW: Self = Self { kind: Kind::AdamW, weight_decay: 0.01, ..Self::SGD };

    /// Every rule, with its defaults.
    pub const ALL: &[Self] = &[
        Self::SGD,
        Self::MOMENTUM,
        Self::NESTEROV,
        Self::ADAGRAD,
        Self::RMSPROP,
        Self::ADAM,
        Self::ADAMW,
    ];

    /// Its name in lower case, such as `adamw`.
    pub fn name(&self) -> &'static str {
        match self.kind {
            Kind::Sgd => "sgd",
            Kind::Momentum => "momentum",
            Kind::Nesterov => "nesterov",
            Kind::AdaGrad => "adagrad",
            Kind::RmsProp => "rmsprop",
            Kind::Adam => "adam",
            Kind::AdamW => "adamw",
        }
    }

    /// The rule of this [name](Rule::name), in any letter case.
    pub fn named(name: &str) -> Result<Self> {
        let rule = Self::ALL.iter().find(|rule| name.eq_ignore_ascii_case(rule.name()));
        let names = || Vec::from_iter(Self::ALL.iter().map(Self::name)).join(", ");
        rule.copied().ok_or_else(|| {
            Error::setting(
                "the optimizer",
                format_args!("{name:?}"),
                format_args!("one of {}", names()),
            )
        })
    }

    /// λ, by which the weights shrink.
    pub fn weight_decay(&self) -> f64 {
        self.weight_decay
    }

    /// Whether this is x ← x − αg and nothing more, as the theorems assume.
    pub fn is_plain(&self) -> bool {
        self.kind == Kind::Sgd && self.weight_decay == 0.0
    }

    /// Fails if a constant is out of range.
    pub fn validate(&self) -> Result<()> {
        for (name, decay) in
            [("the momentum", self.momentum), ("the decay of the mean square", self.square_decay)]
        {
            Error::require((0.0..1.0).contains(&decay), name, decay, "at least 0 and below 1")?;
        }
        Error::require_positive("epsilon", self.epsilon)?;
        Error::require_non_negative("the weight decay", self.weight_decay)
    }
}
