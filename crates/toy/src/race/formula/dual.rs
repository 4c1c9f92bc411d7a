//! Each operation with its derivative. They use `libm`, since the system's functions differ in their
//! last bits from one machine to another.

/// A value, and its derivative in one direction.
#[derive(Clone, Copy)]
pub(super) struct Dual {
    pub value: f64,
    pub slope: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Call {
    Negate,
    Abs,
    Atan,
    Cos,
    Cosh,
    Exp,
    Ln,
    Sin,
    Sinh,
    Sqrt,
    Tan,
    Tanh,
}

impl Dual {
    pub(super) fn constant(value: f64) -> Self {
        Self { value, slope: 0.0 }
    }

    /// The chain rule. A constant adds nothing, even where the outer `derivative` is undefined, as that
    /// of xᵇ by b is for a negative x.
    fn times(self, derivative: impl FnOnce() -> f64) -> f64 {
        if self.slope == 0.0 { 0.0 } else { self.slope * derivative() }
    }
}

impl Operator {
    pub(super) fn of(self, left: Dual, right: Dual) -> Dual {
        let (a, b) = (left.value, right.value);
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
        };
        Dual { value, slope }
    }
}

impl Call {
    pub(super) fn of(self, argument: Dual) -> Dual {
        type Function = fn(f64) -> f64;
        let (function, derivative): (Function, Function) = match self {
            Self::Negate => (|a| -a, |_| -1.0),
            Self::Abs => (f64::abs, f64::signum),
            Self::Atan => (libm::atan, |a| 1.0 / (1.0 + a * a)),
            Self::Cos => (libm::cos, |a| -libm::sin(a)),
            Self::Cosh => (libm::cosh, libm::sinh),
            Self::Exp => (libm::exp, libm::exp),
            Self::Ln => (libm::log, f64::recip),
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
