//! From an expression's value back to its variable.

use crate::expression::Step;
use crate::{Call, Dual, Expression, Operator};

/// What undoes an expression in which one variable occurs once.
pub struct Inverse(Vec<Link>);

/// One thing that is done to the variable.
#[derive(Clone, Copy)]
enum Link {
    Call(Call),
    /// With a constant on the right, or on the left.
    Before(Operator, f64),
    After(f64, Operator),
}

impl Expression {
    /// `None` if some step cannot be undone.
    pub fn inverse(&self) -> Option<Inverse> {
        let mut links = Vec::new();
        // The constants so far, and `None` for whatever holds the variable.
        let mut stack: Vec<Option<Dual>> = Vec::new();
        for &step in &self.0 {
            let (result, link) = match step {
                Step::Number(number) => (Some(Dual::constant(number)), None),
                Step::Variable(_) => (None, None),
                Step::Call(call) => match stack.pop()? {
                    Some(constant) => (Some(call.of(constant)), None),
                    None => (None, Some(Link::Call(call))),
                },
                Step::Operator(operator) => match (stack.pop()?, stack.pop()?) {
                    (Some(right), Some(left)) => (Some(operator.of(left, right)), None),
                    (Some(right), None) => (None, Some(Link::Before(operator, right.value))),
                    (None, left) => (None, Some(Link::After(left?.value, operator))),
                },
            };
            stack.push(result);
            links.extend(link);
        }
        links.iter().all(|link| link.undo(1.0, 1.0).is_some()).then_some(Inverse(links))
    }
}

impl Inverse {
    /// The x of which this is the `image`, or that comes nearest. `typical` is the image of the data,
    /// whose sign tells the two sides of 1/x apart.
    pub fn of(&self, mut image: f64, mut typical: f64) -> f64 {
        for link in self.0.iter().rev() {
            [image, typical] = [image, typical].map(|y| link.undo(y, typical).unwrap_or(f64::NAN));
        }
        image
    }
}

impl Link {
    fn undo(self, y: f64, typical: f64) -> Option<f64> {
        use Operator::*;
        let root = |y: f64, power: f64| libm::pow(if y > 0.0 { y } else { 0.0 }, 1.0 / power);
        let one_sided = |power: f64| if typical < 0.0 { -root(-y, power) } else { root(y, power) };
        Some(match self {
            Self::Call(Call::Negate) => -y,
            Self::Call(Call::Log) => libm::exp(y),
            Self::Call(Call::Log1p) => libm::expm1(y),
            Self::Call(Call::Log2) => libm::exp2(y),
            Self::Call(Call::Log10) => libm::exp10(y),
            Self::Call(Call::Exp) => libm::log(y.max(0.0)),
            Self::Call(Call::Sqrt) => root(y, 0.5),
            Self::Before(Add, c) | Self::After(c, Add) => y - c,
            Self::Before(Subtract, c) => y + c,
            Self::After(c, Subtract) => c - y,
            Self::Before(Multiply, c) | Self::After(c, Multiply) => y / c,
            Self::Before(Divide, c) => y * c,
            Self::After(c, Divide) => c * one_sided(-1.0),
            Self::Before(Power, power) if power % 2.0 == 1.0 => root(y.abs(), power).copysign(y),
            Self::Before(Power, power) => one_sided(power),
            _ => return None,
        })
    }
}
