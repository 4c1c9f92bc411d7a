//! A function as a user types it. Dual numbers give its exact gradient.

use std::f64::consts::{E, PI};

use ndarray::{ArrayView1, ArrayViewMut1};
use sgd_core::FiniteSum;
pub use sgd_expression::SyntaxError;
use sgd_expression::{Dialect, Dual, Expression, Fault, Syntax};

/// A formula in x and y.
#[derive(Clone, Debug)]
pub(super) struct Formula {
    expression: Expression,
    pub dimension: usize,
}

impl Formula {
    /// With a `dimension` of 1, it may not hold y.
    pub(super) fn parse(text: &str, dimension: usize) -> Result<Self, SyntaxError> {
        let compile = |syntax| Expression::new(&syntax, &mut |part| meaning(part, dimension));
        let expression = Dialect::Blackboard.parse(text).and_then(compile);
        Ok(Self { expression: expression.map_err(|fault| fault.in_text(text))?, dimension })
    }
}

fn meaning(part: &Syntax, dimension: usize) -> Result<Option<Expression>, Fault> {
    let of_name = |name| {
        match name {
        "x" => Ok(Expression::variable(0)),
        "y" if dimension == 1 => Err(part.fault("one dimension has no y")),
        "y" => Ok(Expression::variable(1)),
        "pi" | "π" => Ok(Expression::number(PI)),
        "e" => Ok(Expression::number(E)),
        _ => Err(part.fault(format!(
            "{name:?} is unknown; a formula has x, y, products such as x*y, pi, e, and functions such \
             as abs, exp, log, sin, sqrt and tanh"
        ))),
    }
    };
    part.name().map(of_name).transpose()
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
            let coordinate = |place: usize| Dual { value: x[place], slope: (place == axis).into() };
            gradient[axis] += self.expression.at(coordinate).slope;
        }
        self.value(x)
    }

    fn value(&self, x: ArrayView1<f64>) -> f64 {
        self.expression.at(|place| Dual::constant(x[place])).value
    }
}
