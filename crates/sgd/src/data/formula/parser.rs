//! From a formula's text to its tree. `:` binds closest, then `*`, then `+` and `-`.

use super::{Expression, Formula, Function, Variable};

const MOST_BYTES: usize = 100_000;
const MOST_BRACKETS: usize = 20;
const SUPPORTED: &str = "a formula takes + - : * . and brackets, - 1, log(x), sqrt(x), I(x^2), factor(x), \
                         relevel(x, ref = \"level\") and names in backticks";

/// The error is a cause, with its place.
type Parsed<T> = Result<T, String>;

pub(super) fn parse(text: &str) -> Parsed<Formula> {
    if text.len() > MOST_BYTES {
        return Err(format!(
            "there are more than {MOST_BYTES} bytes; write . for all the other columns"
        ));
    }
    let mut parser = Parser { text, rest: text, depth: 0, intercept: true };
    let target = parser.variable()?;
    if target.reference.is_some() {
        return Err(
            "the target cannot be relevelled: its second class is always the one predicted".into(),
        );
    }
    parser.require('~')?;
    let terms = parser.sum()?;
    match parser.peek() {
        None => Ok(Formula { target, terms, intercept: parser.intercept }),
        Some(_) => Err(parser.unexpected("+ or the end")),
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    /// Of brackets.
    depth: usize,
    intercept: bool,
}

impl<'a> Parser<'a> {
    fn sum(&mut self) -> Parsed<Expression> {
        let mut parts = Vec::new();
        let mut is_added = !self.eat('-');
        loop {
            match self.intercept_mark() {
                Some(is_one) => self.intercept = is_one == is_added,
                None => parts.push((is_added, self.crossing()?)),
            }
            is_added = self.eat('+');
            if !is_added && !self.eat('-') {
                return Ok(Expression::Sum(parts));
            }
            // `a + -1` is common.
            is_added = is_added && !self.eat('-');
        }
    }

    /// Takes a 1 or a 0 outside all brackets, and says whether it was 1.
    fn intercept_mark(&mut self) -> Option<bool> {
        let before = self.rest;
        let word = self.word();
        if self.depth == 0 && ["0", "1"].contains(&word) {
            return Some(word == "1");
        }
        self.rest = before;
        None
    }

    fn crossing(&mut self) -> Parsed<Expression> {
        self.joined_by('*', Self::interaction).map(Expression::Crossing)
    }

    fn interaction(&mut self) -> Parsed<Expression> {
        self.joined_by(':', Self::atom).map(Expression::Interaction)
    }

    fn joined_by(
        &mut self,
        sign: char,
        part: fn(&mut Self) -> Parsed<Expression>,
    ) -> Parsed<Vec<Expression>> {
        let mut parts = vec![part(self)?];
        while self.eat(sign) {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn atom(&mut self) -> Parsed<Expression> {
        let before = self.rest;
        if self.word() == "." {
            return Ok(Expression::Rest);
        }
        self.rest = before;
        if !self.eat('(') {
            return self.variable().map(Expression::Variable);
        }
        self.bracketed(Self::sum)
    }

    /// After an opening bracket.
    fn bracketed<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth += 1;
        if self.depth > MOST_BRACKETS {
            return Err(format!("brackets are nested more than {MOST_BRACKETS} deep"));
        }
        let parsed = inside(self)?;
        self.depth -= 1;
        self.require(')').map(|()| parsed)
    }

    fn variable(&mut self) -> Parsed<Variable> {
        let name = self.name()?;
        if !self.eat('(') {
            return Ok(Variable { column: name.into(), ..Variable::default() });
        }
        self.bracketed(|parser| match name {
            "log" => parser.function(|_| Ok(Function::Log)),
            "sqrt" => parser.function(|_| Ok(Function::Sqrt)),
            "I" => parser.function(Self::power),
            "factor" | "as.factor" => {
                Ok(Variable { column: parser.column()?, is_factor: true, ..Variable::default() })
            }
            "relevel" => parser.relevelled(),
            "offset" => Err(
                "offset() is not supported; put the offset in a column, and name it with `offset`"
                    .into(),
            ),
            _ => Err(format!("{name}() is not supported; {SUPPORTED}")),
        })
    }

    fn function(&mut self, rest: fn(&mut Self) -> Parsed<Function>) -> Parsed<Variable> {
        let column = self.column()?;
        Ok(Variable { column, function: Some(rest(self)?), ..Variable::default() })
    }

    /// A name that no bracket follows.
    fn column(&mut self) -> Parsed<String> {
        let name = self.name()?;
        if self.peek() == Some('(') {
            return Err(format!("{name}() is not supported inside another function; {SUPPORTED}"));
        }
        Ok(name.into())
    }

    fn power(&mut self) -> Parsed<Function> {
        self.require('^')?;
        let sign = if self.eat('-') { -1.0 } else { 1.0 };
        let before = self.rest;
        match self.word().parse::<f64>() {
            Ok(power) if power.is_finite() => Ok(Function::Power(sign * power)),
            _ => {
                self.rest = before;
                Err(self.unexpected("a number"))
            }
        }
    }

    fn relevelled(&mut self) -> Parsed<Variable> {
        let variable = self.variable()?;
        if variable.function.is_some() {
            return Err("relevel() takes a column, or factor() of one".into());
        }
        self.require(',')?;
        let before = self.rest;
        if self.word() != "ref" || !self.eat('=') {
            self.rest = before;
        }
        // R would take a bare number as the level's place, which few people mean.
        let level = match self.peek() {
            Some(quote @ ('"' | '\'')) => self.quoted(quote)?,
            _ => return Err(self.unexpected("the reference level in quotes")),
        };
        Ok(Variable { is_factor: true, reference: Some(level.into()), ..variable })
    }

    fn name(&mut self) -> Parsed<&'a str> {
        match self.peek() {
            Some('`') => self.quoted('`'),
            Some(first) if first.is_alphabetic() || first == '.' || first == '_' => Ok(self.word()),
            _ => Err(self.unexpected("a column's name")),
        }
    }

    fn quoted(&mut self, quote: char) -> Parsed<&'a str> {
        let Some((inside, rest)) = self.rest[1..].split_once(quote) else {
            return Err(format!("the quote at character {} is never closed", self.place()));
        };
        self.rest = rest;
        Ok(inside)
    }

    fn word(&mut self) -> &'a str {
        self.peek();
        let is_inside = |c: char| c.is_alphanumeric() || c == '.' || c == '_';
        let (word, rest) =
            self.rest.split_at(self.rest.find(|c| !is_inside(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        word
    }

    /// The next character that is no space.
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
    }

    fn eat(&mut self, sign: char) -> bool {
        let is_next = self.peek() == Some(sign);
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    fn require(&mut self, sign: char) -> Parsed<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.unexpected(&sign.to_string())) }
    }

    fn place(&self) -> usize {
        1 + self.text[..self.text.len() - self.rest.len()].chars().count()
    }

    fn unexpected(&mut self, wanted: &str) -> String {
        let Some(first) = self.peek() else {
            return format!("{wanted} is missing at the end; write it as in y ~ a + b");
        };
        let place = self.place();
        let found = match self.word() {
            "" if self.rest.starts_with("%in%") => "%in%".into(),
            "" => first.to_string(),
            word => word.into(),
        };
        format!(
            "{found:?} at character {place} is not supported, where {wanted} should be; {SUPPORTED}"
        )
    }
}
