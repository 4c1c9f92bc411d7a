//! Reads a formula with the precedence of mathematics: −x^2 is −(x²), and 2^3^2 is 2⁹.
//!
//! ```text
//! sum     = product, {("+" | "-"), product}
//! product = signed, {("*" | "/"), signed | power}
//! signed  = ("+" | "-"), signed | power
//! power   = atom, ["^", signed]
//! atom    = number | name | [function], "(", sum, ")"
//! ```

use std::f64::consts::{E, PI};

use super::{Call, Expression, Operator};

/// This also bounds the depth of the recursion.
const MOST_LETTERS: usize = 500;

const CALLS: [(&str, Call); 12] = [
    ("abs", Call::Abs),
    ("atan", Call::Atan),
    ("cos", Call::Cos),
    ("cosh", Call::Cosh),
    ("exp", Call::Exp),
    ("ln", Call::Ln),
    ("log", Call::Ln),
    ("sin", Call::Sin),
    ("sinh", Call::Sinh),
    ("sqrt", Call::Sqrt),
    ("tan", Call::Tan),
    ("tanh", Call::Tanh),
];

/// What is wrong with a formula. It is shown with a mark under the place.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("at character {} of the formula, {cause}\n  {text}\n  {}^", place + 1, " ".repeat(*place))]
pub struct SyntaxError {
    text: String,
    /// In characters, from 0.
    place: usize,
    cause: String,
}

type Parsed = Result<Expression, SyntaxError>;

pub(super) fn parse(text: &str, dimension: usize) -> Parsed {
    let mut parser = Parser { text, rest: text, dimension };
    if let Some((end, _)) = text.char_indices().nth(MOST_LETTERS) {
        let long = Parser { text: &text[..end], rest: "", dimension };
        return Err(long.error(format!("it passes the limit of {MOST_LETTERS} characters")));
    }
    let expression = parser.sum()?;
    match parser.peek() {
        None => Ok(expression),
        Some(')') => Err(parser.error("this ) closes nothing")),
        Some(_) => Err(parser.unexpected("one of + - * / ^")),
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    dimension: usize,
}

impl<'a> Parser<'a> {
    fn sum(&mut self) -> Parsed {
        let mut sum = self.product()?;
        loop {
            if self.take(&["+"]) {
                sum = binary(Operator::Add, sum, self.product()?);
            } else if self.take(&["-", "−"]) {
                sum = binary(Operator::Subtract, sum, self.product()?);
            } else {
                return Ok(sum);
            }
        }
    }

    fn product(&mut self) -> Parsed {
        let mut product = self.signed()?;
        loop {
            if self.take(&["*", "·", "×"]) {
                product = binary(Operator::Multiply, product, self.signed()?);
            } else if self.take(&["/"]) {
                product = binary(Operator::Divide, product, self.signed()?);
                if self.is_at_factor() {
                    return Err(self.error("this could be above or below the line; write * or ( )"));
                }
            } else if self.is_at_factor() {
                product = binary(Operator::Multiply, product, self.power()?);
            } else {
                return Ok(product);
            }
        }
    }

    /// As in 2x, where no sign stands for the product.
    fn is_at_factor(&mut self) -> bool {
        self.peek().is_some_and(|next| next == '(' || next.is_alphabetic())
    }

    fn signed(&mut self) -> Parsed {
        if self.take(&["-", "−"]) {
            Ok(Expression::Call(Call::Negate, self.signed()?.into()))
        } else if self.take(&["+"]) {
            self.signed()
        } else {
            self.power()
        }
    }

    fn power(&mut self) -> Parsed {
        let base = self.atom()?;
        for (sign, exponent) in [("²", 2.0), ("³", 3.0), ("⁴", 4.0)] {
            if self.take(&[sign]) {
                return Ok(binary(Operator::Power, base, Expression::Number(exponent)));
            }
        }
        Ok(if self.take(&["^", "**"]) {
            binary(Operator::Power, base, self.signed()?)
        } else {
            base
        })
    }

    fn atom(&mut self) -> Parsed {
        match self.peek() {
            Some('(') => self.bracket(),
            Some('0'..='9' | '.') => self.number(),
            Some(letter) if letter.is_alphabetic() => self.name(),
            _ => Err(self.unexpected("a number, x, y, a function or (")),
        }
    }

    fn bracket(&mut self) -> Parsed {
        if !self.take(&["("]) {
            return Err(self.unexpected("( after a function's name"));
        }
        let inside = self.sum()?;
        if self.take(&[")"]) { Ok(inside) } else { Err(self.unexpected(")")) }
    }

    fn number(&mut self) -> Parsed {
        match fast_float2::parse_partial::<f64, _>(self.rest) {
            Ok((number, length)) if number.is_finite() => {
                self.rest = &self.rest[length..];
                Ok(Expression::Number(number))
            }
            _ => Err(self.error("this is no finite number")),
        }
    }

    fn name(&mut self) -> Parsed {
        let is_in_name = |letter: char| letter.is_alphabetic() || letter.is_ascii_digit();
        let after = self.rest.trim_start_matches(is_in_name);
        let name = &self.rest[..self.rest.len() - after.len()];
        if let Some(&(_, call)) = CALLS.iter().find(|(known, _)| *known == name) {
            self.rest = after;
            return Ok(Expression::Call(call, self.bracket()?.into()));
        }
        let value = match name {
            "x" => Expression::Coordinate(0),
            "y" if self.dimension == 1 => return Err(self.error("one dimension has no y")),
            "y" => Expression::Coordinate(1),
            "pi" | "π" => Expression::Number(PI),
            "e" => Expression::Number(E),
            _ => {
                let calls = CALLS.map(|(name, _)| name).join(", ");
                return Err(self.error(format!(
                    "{name:?} is unknown; a formula has x, y, products such as x*y, pi, e, {calls}"
                )));
            }
        };
        self.rest = after;
        Ok(value)
    }

    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
    }

    /// Passes over one of `signs`, if it comes next.
    fn take(&mut self, signs: &[&str]) -> bool {
        let rest: &'a str = self.rest.trim_start();
        let after = signs.iter().find_map(|sign| rest.strip_prefix(sign));
        self.rest = after.unwrap_or(rest);
        after.is_some()
    }

    fn unexpected(&mut self, expected: &str) -> SyntaxError {
        let found = self.peek().map_or("its end".into(), |next| format!("{next:?}"));
        self.error(format!("expected {expected}, but found {found}"))
    }

    fn error(&self, cause: impl Into<String>) -> SyntaxError {
        let place = self.text[..self.text.len() - self.rest.len()].chars().count();
        SyntaxError { text: self.text.replace(char::is_control, " "), place, cause: cause.into() }
    }
}

fn binary(operator: Operator, left: Expression, right: Expression) -> Expression {
    Expression::Binary(operator, left.into(), right.into())
}
