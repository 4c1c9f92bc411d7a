//! Arithmetic that is ready to compute.

use serde::{Deserialize, Serialize};
use strum::VariantNames;

use crate::{Call, Dual, Fault, Form, Operator, Syntax};

/// The steps of a computation on numbered variables, in postfix order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expression(pub(crate) Vec<Step>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    Number(f64),
    Variable(usize),
    Call(Call),
    Operator(Operator),
}

/// Gives the meaning of a name, and of any other part that arithmetic alone does not explain.
type Meaning<'a> = &'a mut dyn FnMut(&Syntax) -> Result<Option<Expression>, Fault>;

impl Expression {
    /// What the `syntax` computes. `meaning` is asked about each part first.
    pub fn new(syntax: &Syntax, meaning: Meaning) -> Result<Self, Fault> {
        if let Some(known) = meaning(syntax)? {
            return Ok(known);
        }
        match &syntax.form {
            Form::Number(number) => Ok(Self::number(*number)),
            Form::Name(_) | Form::Text(_) => Err(syntax.fault(format!("{syntax} is no number"))),
            Form::Bracket(inside) => Self::new(inside, meaning),
            Form::Negative(inside) => Ok(Self::new(inside, meaning)?.then(Call::Negate)),
            Form::Call(name, arguments) => match (name.trim_start_matches("np."), &arguments[..]) {
                ("I", [(None, inside)]) => Self::new(inside, meaning),
                (name, [(None, inside)]) => {
                    let call = name.parse().map_err(|_| unsupported(syntax, name))?;
                    Ok(Self::new(inside, meaning)?.then(call))
                }
                _ => Err(unsupported(syntax, name)),
            },
            Form::Chain(_, rest) if rest.len() > 1 && rest[1].0.compares() => {
                Err(rest[1].1.fault("comparisons cannot be chained; write as in 0 < a & a < 1"))
            }
            Form::Chain(first, rest) => {
                let mut expression = Self::new(first, meaning)?;
                for (operator, part) in rest {
                    if matches!(operator, Operator::Model | Operator::Interact) {
                        let sign = operator.signs()[0];
                        return Err(part.fault(format!("the {sign} before this is no arithmetic")));
                    }
                    expression = expression.with(*operator, Self::new(part, meaning)?);
                }
                Ok(expression)
            }
        }
    }

    /// A constant.
    pub fn number(number: f64) -> Self {
        Self(vec![Step::Number(number)])
    }

    /// The variable at this place.
    pub fn variable(place: usize) -> Self {
        Self(vec![Step::Variable(place)])
    }

    /// A function of it.
    #[must_use]
    pub fn then(mut self, call: Call) -> Self {
        self.0.push(Step::Call(call));
        self
    }

    /// It, an operator and another.
    #[must_use]
    pub fn with(mut self, operator: Operator, right: Self) -> Self {
        self.0.extend(right.0);
        self.0.push(Step::Operator(operator));
        self
    }

    /// The places of its variables, as often as they occur.
    pub fn variables(&self) -> impl Iterator<Item = usize> {
        let place =
            |step: &Step| if let Step::Variable(place) = *step { Some(place) } else { None };
        self.0.iter().filter_map(place)
    }

    /// Its value for these `variables`.
    pub fn value(&self, variables: &[f64]) -> f64 {
        self.at(|place| Dual::constant(variables.get(place).copied().unwrap_or(f64::NAN))).value
    }

    /// Its value and slope. Steps that make no sense, as a damaged file may hold, give NaN.
    pub fn at(&self, variable: impl Fn(usize) -> Dual) -> Dual {
        let mut stack = Vec::with_capacity(8);
        let pop = |stack: &mut Vec<Dual>| stack.pop().unwrap_or(Dual::constant(f64::NAN));
        for &step in &self.0 {
            let result = match step {
                Step::Number(number) => Dual::constant(number),
                Step::Variable(place) => variable(place),
                Step::Call(call) => call.of(pop(&mut stack)),
                Step::Operator(operator) => {
                    let right = pop(&mut stack);
                    operator.of(pop(&mut stack), right)
                }
            };
            stack.push(result);
        }
        pop(&mut stack)
    }
}

fn unsupported(call: &Syntax, name: &str) -> Fault {
    let known = Call::VARIANTS.join(", ");
    call.fault(format!("{name}() is not supported in this way; these take one number: {known}"))
}
