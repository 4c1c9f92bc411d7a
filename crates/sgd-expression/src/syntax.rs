//! What was typed, before any of it has a meaning.

use std::fmt;

use crate::Operator;

/// A part of the text.
#[derive(Clone, Debug)]
pub struct Syntax {
    /// Where it begins, in bytes.
    pub place: usize,
    /// What it is.
    pub form: Form,
}

/// The kinds of [`Syntax`].
#[derive(Clone, Debug)]
pub enum Form {
    /// A finite number.
    Number(f64),
    /// A variable or a column.
    Name(String),
    /// What stood in quotes.
    Text(String),
    /// A function's name and its arguments, each with any keyword before it.
    Call(String, Vec<(Option<String>, Syntax)>),
    /// After a minus sign.
    Negative(Box<Syntax>),
    /// In brackets.
    Bracket(Box<Syntax>),
    /// A first part and others, joined from the left by operators that bind equally.
    Chain(Box<Syntax>, Vec<(Operator, Syntax)>),
}

/// What is wrong at a place in the text.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub struct Fault {
    place: usize,
    cause: String,
}

/// What is wrong with a formula. It is shown with a mark under the place.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("at character {character} of the formula, {cause}\n  {before}{after}\n  {}^", " ".repeat(before.chars().count()))]
pub struct SyntaxError {
    character: usize,
    before: String,
    after: String,
    cause: String,
}

impl Fault {
    pub(crate) fn new(place: usize, cause: impl Into<String>) -> Self {
        Self { place, cause: cause.into() }
    }

    /// With the part of its `text` that lies near it.
    pub fn in_text(self, text: &str) -> SyntaxError {
        const SHOWN: usize = 70;
        let printable = |letter: char| if letter.is_control() { ' ' } else { letter };
        let (before, after) = text.split_at(self.place);
        let count = before.chars().count();
        SyntaxError {
            character: count + 1,
            before: before.chars().skip(count.saturating_sub(SHOWN)).map(printable).collect(),
            after: after.chars().take(SHOWN).map(printable).collect(),
            cause: self.cause,
        }
    }
}

impl Syntax {
    /// A fault at its start.
    pub fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault::new(self.place, cause)
    }

    /// The name that it is, if it is one.
    pub fn name(&self) -> Option<&str> {
        if let Form::Name(name) = &self.form { Some(name) } else { None }
    }

    /// The number that it is, if it is one.
    pub fn number(&self) -> Option<f64> {
        if let Form::Number(number) = self.form { Some(number) } else { None }
    }

    /// Every name in it, in order, but for those of functions.
    pub fn names(&self) -> Vec<&str> {
        match &self.form {
            Form::Number(_) | Form::Text(_) => Vec::new(),
            Form::Name(name) => vec![name],
            Form::Call(_, arguments) => arguments.iter().flat_map(|(_, one)| one.names()).collect(),
            Form::Negative(inside) | Form::Bracket(inside) => inside.names(),
            Form::Chain(first, rest) => {
                let others = rest.iter().flat_map(|(_, part)| part.names());
                first.names().into_iter().chain(others).collect()
            }
        }
    }
}

/// Two are equal if they are written alike, wherever they stand.
impl PartialEq for Syntax {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

/// With R's spacing.
impl fmt::Display for Syntax {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.form {
            Form::Number(number) => write!(f, "{number}"),
            Form::Name(name) => write!(f, "{name}"),
            Form::Text(text) => write!(f, "{text:?}"),
            Form::Negative(inside) => write!(f, "-{inside}"),
            Form::Bracket(inside) => write!(f, "({inside})"),
            Form::Call(name, arguments) => {
                let spelt = arguments.iter().map(|(keyword, value)| match keyword {
                    Some(keyword) => format!("{keyword} = {value}"),
                    None => value.to_string(),
                });
                write!(f, "{name}({})", Vec::from_iter(spelt).join(", "))
            }
            Form::Chain(first, rest) => {
                write!(f, "{first}")?;
                rest.iter().try_for_each(|(operator, part)| match operator {
                    Operator::Power | Operator::Divide | Operator::Interact => {
                        write!(f, "{}{part}", operator.signs()[0])
                    }
                    _ => write!(f, " {} {part}", operator.signs()[0]),
                })
            }
        }
    }
}
