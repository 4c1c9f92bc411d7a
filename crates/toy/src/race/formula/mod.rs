//! A function as a user types it. Dual numbers give its exact gradient.

mod dual;
mod parser;

use ndarray::{ArrayView1, ArrayViewMut1};
use sgd_core::FiniteSum;

use dual::{Call, Dual, Operator};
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

impl Formula {
    /// With a `dimension` of 1, it may not hold y.
    pub(super) fn parse(text: &str, dimension: usize) -> Result<Self, SyntaxError> {
        Ok(Self { expression: parser::parse(text, dimension)?, dimension })
    }
}

impl Expression {
    fn at(&self, point: &[Dual; 2]) -> Dual {
        match self {
            Self::Number(number) => Dual::constant(*number),
            Self::Coordinate(axis) => point[*axis],
            Self::Call(call, argument) => call.of(argument.at(point)),
            Self::Binary(operator, left, right) => operator.of(left.at(point), right.at(point)),
        }
    }
}

fn coordinates(point: ArrayView1<f64>) -> [Dual; 2] {
    [point[0], point.get(1).copied().unwrap_or(0.0)].map(Dual::constant)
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
            let mut point = coordinates(x);
            point[axis].slope = 1.0;
            gradient[axis] += self.expression.at(&point).slope;
        }
        self.value(x)
    }

    fn value(&self, x: ArrayView1<f64>) -> f64 {
        self.expression.at(&coordinates(x)).value
    }
}
