//! Reads text with the precedence of mathematics, which is also R's: −x^2 is −(x²), and 2^3^2 is 2⁹.
//!
//! ```text
//! chain  = signed, {operator, signed}      with the operators of LEVELS, the loosest first
//! signed = ("+" | "-"), signed | power
//! power  = atom, ["^", signed]
//! atom   = number | text | name, ["(", arguments, ")"] | "(", chain, ")"
//! ```

use crate::Operator::{self, *};
use crate::{Call, Fault, Form, Syntax};

const MOST_BYTES: usize = 100_000;
/// Of brackets, signs and powers. It bounds every recursion over a [`Syntax`].
const MOST_DEPTH: usize = 40;

/// Of two signs that begin alike, the longer comes first.
const LEVELS: [&[Operator]; 7] = [
    &[Model],
    &[Or],
    &[And],
    &[AtMost, AtLeast, Less, Greater, Equal, Unequal],
    &[Add, Subtract],
    &[Multiply, Divide],
    &[Interact],
];

/// How a formula is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// As in `2x(y + 1)`, where no sign stands for a product.
    Blackboard,
    /// As in `y ~ a:b + log(c.d)`, with texts in quotes and any name in backticks.
    R,
}

type Parsed = Result<Syntax, Fault>;

impl Dialect {
    /// Reads a whole `text`.
    pub fn parse(self, text: &str) -> Parsed {
        if text.len() > MOST_BYTES {
            return Err(Fault::new(0, format!("it passes the limit of {MOST_BYTES} bytes")));
        }
        let mut parser = Parser { text, rest: text, dialect: self, depth: 0 };
        let syntax = parser.chain(0)?;
        match parser.peek() {
            None => Ok(syntax),
            Some(')') => Err(parser.fault("this ) closes nothing")),
            Some(_) => Err(parser.unexpected("one of + - * / ^")),
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    dialect: Dialect,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn chain(&mut self, level: usize) -> Parsed {
        let Some(operators) = LEVELS.get(level) else { return self.signed() };
        let first = self.chain(level + 1)?;
        let mut rest: Vec<(Operator, Syntax)> = Vec::new();
        loop {
            let operator = match operators.iter().find(|operator| self.take(operator.signs())) {
                Some(&operator) => operator,
                None if !operators.contains(&Multiply) || !self.is_at_factor() => break,
                None if matches!(rest.last(), Some((Divide, _))) => {
                    return Err(self.fault("this could be above or below the line; write * or ( )"));
                }
                None => Multiply,
            };
            rest.push((operator, self.chain(level + 1)?));
        }
        Ok(joined(first, rest))
    }

    /// As in 2x.
    fn is_at_factor(&mut self) -> bool {
        let is_factor = self.peek().is_some_and(|next| next == '(' || next.is_alphabetic());
        is_factor && self.dialect == Dialect::Blackboard
    }

    fn signed(&mut self) -> Parsed {
        let place = self.place();
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            return Err(self.fault(format!("its parts are nested more than {MOST_DEPTH} deep")));
        }
        let syntax = if self.take(Subtract.signs()) {
            Syntax { place, form: Form::Negative(self.signed()?.into()) }
        } else if self.take(Add.signs()) {
            self.signed()?
        } else {
            self.power()?
        };
        self.depth -= 1;
        Ok(syntax)
    }

    fn power(&mut self) -> Parsed {
        let base = self.atom()?;
        let place = self.place();
        let mut raised = [("²", 2.0), ("³", 3.0), ("⁴", 4.0)].into_iter();
        let exponent = match raised.find(|(sign, _)| self.take(&[sign])) {
            Some((_, number)) => Syntax { place, form: Form::Number(number) },
            None if self.take(Power.signs()) => self.signed()?,
            None => return Ok(base),
        };
        Ok(joined(base, vec![(Power, exponent)]))
    }

    fn atom(&mut self) -> Parsed {
        let place = self.place();
        let is_r = self.dialect == Dialect::R;
        let is_number = self.rest.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit());
        let form = match self.peek() {
            _ if is_number => self.number()?,
            _ if self.take(&["("]) => {
                let inside = self.chain(0)?;
                self.require(")")?;
                Form::Bracket(inside.into())
            }
            Some('`') if is_r => Form::Name(self.quoted('`')?),
            Some(quote @ ('"' | '\'')) if is_r => Form::Text(self.quoted(quote)?),
            Some(first) if self.is_in_name(first) => self.name_or_call()?,
            _ => return Err(self.unexpected("a number, a name, a function or (")),
        };
        Ok(Syntax { place, form })
    }

    fn number(&mut self) -> Result<Form, Fault> {
        match fast_float2::parse_partial::<f64, _>(self.rest) {
            Ok((number, length)) if number.is_finite() => {
                self.rest = &self.rest[length..];
                Ok(Form::Number(number))
            }
            _ => Err(self.fault("this is no finite number")),
        }
    }

    fn quoted(&mut self, quote: char) -> Result<String, Fault> {
        let (inside, rest) = self.rest[1..]
            .split_once(quote)
            .ok_or_else(|| self.fault("this quote is never closed"))?;
        self.rest = rest;
        Ok(inside.into())
    }

    fn is_in_name(&self, letter: char) -> bool {
        let is_joiner = self.dialect == Dialect::R && ['.', '_'].contains(&letter);
        letter.is_alphabetic() || letter.is_ascii_digit() || is_joiner
    }

    fn word(&mut self) -> &'a str {
        self.peek();
        let length = self.rest.find(|letter| !self.is_in_name(letter)).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(length);
        self.rest = rest;
        word
    }

    fn name_or_call(&mut self) -> Result<Form, Fault> {
        let name = self.word();
        let is_call = match self.dialect {
            Dialect::Blackboard => name.parse::<Call>().is_ok(),
            Dialect::R => self.peek() == Some('('),
        };
        if !is_call {
            return Ok(Form::Name(name.into()));
        }
        self.require("(")?;
        let mut arguments = vec![(self.keyword(), self.chain(0)?)];
        while self.take(&[","]) {
            arguments.push((self.keyword(), self.chain(0)?));
        }
        self.require(")")?;
        Ok(Form::Call(name.into(), arguments))
    }

    /// As in `ref = `.
    fn keyword(&mut self) -> Option<String> {
        let before = self.rest;
        let word = self.word();
        if !word.is_empty() && !self.take(Equal.signs()) && self.take(&["="]) {
            return Some(word.into());
        }
        self.rest = before;
        None
    }

    /// The next character that is no space.
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
    }

    fn place(&mut self) -> usize {
        self.peek();
        self.text.len() - self.rest.len()
    }

    /// Passes over one of `signs`, if it comes next.
    fn take(&mut self, signs: &[&str]) -> bool {
        let rest: &'a str = self.rest.trim_start();
        let after = signs.iter().find_map(|sign| rest.strip_prefix(sign));
        self.rest = after.unwrap_or(rest);
        after.is_some()
    }

    fn require(&mut self, sign: &str) -> Result<(), Fault> {
        if self.take(&[sign]) { Ok(()) } else { Err(self.unexpected(sign)) }
    }

    fn unexpected(&mut self, expected: &str) -> Fault {
        let found = self.peek().map_or("its end".into(), |next| format!("{next:?}"));
        self.fault(format!("expected {expected}, but found {found}"))
    }

    fn fault(&mut self, cause: impl Into<String>) -> Fault {
        Fault::new(self.place(), cause)
    }
}

fn joined(first: Syntax, rest: Vec<(Operator, Syntax)>) -> Syntax {
    if rest.is_empty() {
        first
    } else {
        Syntax { place: first.place, form: Form::Chain(first.into(), rest) }
    }
}
