//! Each operation with its derivative. They use `libm`, since the system's functions differ in their
//! last bits from one machine to another.

use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

/// A value, and its derivative in one direction.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "they are what they are called")]
pub struct Dual {
    pub value: f64,
    pub slope: f64,
}

/// What joins two parts. A comparison gives 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the others are what they are called")]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    And,
    Or,
    /// R's `~`, which computes nothing.
    Model,
    /// R's `:`, which computes nothing.
    Interact,
}

/// A function of one number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "they are what they are called")]
pub enum Call {
    Abs,
    Atan,
    Cos,
    Cosh,
    Exp,
    #[strum(serialize = "ln", serialize = "log")]
    Log,
    Log1p,
    Log2,
    Log10,
    Negate,
    Sin,
    Sinh,
    Sqrt,
    Tan,
    Tanh,
}

impl Dual {
    /// One whose slope is 0.
    pub fn constant(value: f64) -> Self {
        Self { value, slope: 0.0 }
    }

    /// The chain rule. A constant adds nothing, even where the outer `derivative` is undefined, as that
    /// of xᵇ by b is for a negative x.
    fn times(self, derivative: impl FnOnce() -> f64) -> f64 {
        if self.slope == 0.0 { 0.0 } else { self.slope * derivative() }
    }
}

impl Operator {
    /// The ways to type it, the usual one first.
    pub(crate) fn signs(self) -> &'static [&'static str] {
        match self {
            Self::Add => &["+"],
            Self::Subtract => &["-", "−"],
            Self::Multiply => &["*", "·", "×"],
            Self::Divide => &["/"],
            Self::Power => &["^", "**"],
            Self::Less => &["<"],
            Self::AtMost => &["<="],
            Self::Greater => &[">"],
            Self::AtLeast => &[">="],
            Self::Equal => &["=="],
            Self::Unequal => &["!="],
            Self::And => &["&"],
            Self::Or => &["|"],
            Self::Model => &["~"],
            Self::Interact => &[":"],
        }
    }

    pub(crate) fn of(self, left: Dual, right: Dual) -> Dual {
        let (a, b) = (left.value, right.value);
        let truth =
            |holds: bool| (if a.is_nan() || b.is_nan() { f64::NAN } else { holds.into() }, 0.0);
        let (value, slope) = match self {
            Self::Add => (a + b, left.slope + right.slope),
            Self::Subtract => (a - b, left.slope - right.slope),
            Self::Multiply => (a * b, left.slope * b + right.slope * a),
            Self::Divide => (a / b, (left.slope - right.slope * (a / b)) / b),
            Self::Power => {
                let power = libm::pow(a, b);
                let by_base = || if b == 0.0 { 0.0 } else { b * libm::pow(a, b - 1.0) };
                (power, left.times(by_base) + right.times(|| power * libm::log(a)))
            }
            Self::Less => truth(a < b),
            Self::AtMost => truth(a <= b),
            Self::Greater => truth(a > b),
            Self::AtLeast => truth(a >= b),
            Self::Equal => truth(a == b),
            Self::Unequal => truth(a != b),
            Self::And => truth(a != 0.0 && b != 0.0),
            Self::Or => truth(a != 0.0 || b != 0.0),
            Self::Model | Self::Interact => (f64::NAN, 0.0),
        };
        Dual { value, slope }
    }

    pub(crate) fn compares(self) -> bool {
        matches!(
            self,
            Self::Less | Self::AtMost | Self::Greater | Self::AtLeast | Self::Equal | Self::Unequal
        )
    }
}

impl Call {
    pub(crate) fn of(self, argument: Dual) -> Dual {
        type Function = fn(f64) -> f64;
        let (function, derivative): (Function, Function) = match self {
            Self::Negate => (|a| -a, |_| -1.0),
            Self::Abs => (f64::abs, f64::signum),
            Self::Atan => (libm::atan, |a| 1.0 / (1.0 + a * a)),
            Self::Cos => (libm::cos, |a| -libm::sin(a)),
            Self::Cosh => (libm::cosh, libm::sinh),
            Self::Exp => (libm::exp, libm::exp),
            Self::Log => (libm::log, f64::recip),
            Self::Log1p => (libm::log1p, |a| 1.0 / (1.0 + a)),
            Self::Log2 => (libm::log2, |a| std::f64::consts::LOG2_E / a),
            Self::Log10 => (libm::log10, |a| std::f64::consts::LOG10_E / a),
            Self::Sin => (libm::sin, libm::cos),
            Self::Sinh => (libm::sinh, libm::cosh),
            Self::Sqrt => (f64::sqrt, |a| 0.5 / a.sqrt()),
            Self::Tan => (libm::tan, |a| libm::cos(a).powi(-2)),
            Self::Tanh => (libm::tanh, |a| libm::cosh(a).powi(-2)),
        };
        let a = argument.value;
        Dual { value: function(a), slope: argument.times(|| derivative(a)) }
    }
}
