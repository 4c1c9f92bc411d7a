//! A function as a user types it. Dual numbers give its exact gradient.

mod parser;

use ndarray::{ArrayView1, ArrayViewMut1};
use num_dual::{Dual64, DualNum};
use sgd_core::FiniteSum;

pub use parser::SyntaxError;

/// A formula in x and y.
#[derive(Clone, Debug)]
pub(super) struct Formula {
    expression: Expression,
    pub dimension: usize,
}

#[derive(Clone, Debug)]
enum Expression {
    Number(f64),
    /// 0 for x, and 1 for y.
    Coordinate(usize),
    Call(Call, Box<Self>),
    Binary(Operator, Box<Self>, Box<Self>),
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

#[derive(Clone, Copy, Debug)]
enum Call {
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

impl Formula {
    /// With a `dimension` of 1, it may not hold y.
    pub(super) fn parse(text: &str, dimension: usize) -> Result<Self, SyntaxError> {
        Ok(Self { expression: parser::parse(text, dimension)?, dimension })
    }
}

impl Expression {
    fn at<N: DualNum<Primitive = f64> + Copy>(&self, point: &[N; 2]) -> N {
        match self {
            Self::Number(number) => N::from(*number),
            Self::Coordinate(axis) => point[*axis],
            Self::Call(call, argument) => call.of(argument.at(point)),
            // By exp(b·ln a), a negative a would have no square.
            Self::Binary(Operator::Power, base, exponent) if exponent.is_constant() => {
                base.at(point).powf(exponent.at(&[0.0; 2]))
            }
            Self::Binary(operator, left, right) => operator.of(left.at(point), right.at(point)),
        }
    }

    fn is_constant(&self) -> bool {
        match self {
            Self::Number(_) => true,
            Self::Coordinate(_) => false,
            Self::Call(_, argument) => argument.is_constant(),
            Self::Binary(_, left, right) => left.is_constant() && right.is_constant(),
        }
    }
}

impl Operator {
    fn of<N: DualNum>(self, a: N, b: N) -> N {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power => a.powd(b),
        }
    }
}

impl Call {
    fn of<N: DualNum>(self, a: N) -> N {
        match self {
            Self::Negate => -a,
            Self::Abs => a.abs(),
            Self::Atan => a.atan(),
            Self::Cos => a.cos(),
            Self::Cosh => a.cosh(),
            Self::Exp => a.exp(),
            Self::Ln => a.ln(),
            Self::Sin => a.sin(),
            Self::Sinh => a.sinh(),
            Self::Sqrt => a.sqrt(),
            Self::Tan => a.tan(),
            Self::Tanh => a.tanh(),
        }
    }
}

fn coordinates(point: ArrayView1<f64>) -> [f64; 2] {
    [point[0], point.get(1).copied().unwrap_or(0.0)]
}

impl FiniteSum for Formula {
    fn terms(&self) -> usize {
        1
    }

    fn dimension(&self) -> usize {
        self.dimension
    }

    fn add_term(&self, _: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        for axis in 0..self.dimension {
            let mut point = coordinates(x).map(Dual64::from_re);
            point[axis].eps = 1.0;
            gradient[axis] += self.expression.at(&point).eps;
        }
        self.value(x)
    }

    fn value(&self, x: ArrayView1<f64>) -> f64 {
        self.expression.at(&coordinates(x))
    }
}
