//! R's notation for the terms of a linear model.

mod algebra;
mod function;
mod syntax;
mod terms;

use std::str::FromStr;

use sgd_support::wording::reworded;
use sgd_table::{Roles, Task};

use crate::error::{Error, Result};
use algebra::{Expansion, Term};
pub(crate) use function::Function;
use function::Transform;
pub(crate) use terms::{Design, Part};

/// A target and its terms, as in `y ~ a * b + log(c)`.
///
/// It takes R's `+ - : * ^ .` and brackets; `- 1` or `+ 0`; arithmetic and comparisons inside `I()` and
/// functions such as `log`; `poly(x, 2)`; `offset()`; `factor(x)`, `C(x)` and `relevel(x, ref = "level")`;
/// and names in backticks. As in R, a row that lacks one of its features is left out.
///
/// ```
/// use sgd::{Data, Model, Reading, defaults};
///
/// let reading = Reading::default().with_formula(Some("body_mass_g ~ sex * log(bill_length_mm)".parse()?));
/// let data = Data::open("tests/fixtures/penguins.csv", &reading)?;
/// let table = Model::train(&data, defaults::linear(&data))?.coefficients().unwrap();
/// assert_eq!(table[3].name, "sex=male:log(bill_length_mm)");
/// # Ok::<(), sgd::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    target: Variable,
    response: Option<Function>,
    terms: Expression,
    intercept: bool,
    offset: Option<Offset>,
}

/// A column that `offset()` names.
#[derive(Clone, Debug, PartialEq)]
enum Offset {
    Logarithm(String),
    Exposure(String),
}

#[derive(Clone, Debug, PartialEq)]
enum Expression {
    Variable(Variable),
    /// `.`
    Rest,
    /// Each part with whether it is added, or else taken away.
    Sum(Vec<(bool, Expression)>),
    /// `*`
    Crossing(Vec<Expression>),
    /// `:`
    Interaction(Vec<Expression>),
    /// `^`: crossed with itself, up to this order.
    Power(Box<Expression>, usize),
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Variable {
    /// The first that it names.
    column: String,
    transform: Option<Transform>,
    is_factor: bool,
    reference: Option<String>,
}

impl Variable {
    fn columns(&self) -> Vec<&str> {
        self.transform.as_ref().map_or(vec![&self.column], |transform| transform.arithmetic.names())
    }
}

impl FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let formula =
            syntax::parse(text).map_err(|fault| Error::Usage(fault.in_text(text).to_string()))?;
        if let Some(column) = formula.column_of_two_kinds()? {
            return Err(refusal(format!(
                "{column:?} stands both inside factor() and outside; write it one way, and take it away from any ."
            )));
        }
        if formula.used()?.iter().any(|variable| variable.columns().contains(&formula.target())) {
            return Err(refusal(format!(
                "{:?} stands on both sides of the ~",
                formula.target.column
            )));
        }
        Ok(formula)
    }
}

fn refusal(cause: String) -> Error {
    Error::Usage(format!("in the formula, {cause}"))
}

impl Formula {
    /// The column that it models.
    pub fn target(&self) -> &str {
        &self.target.column
    }

    /// Its terms, as far as they are known without the table: `.` stands for the columns that it
    /// names, and for one without a name.
    fn outline(&self) -> Result<Expansion> {
        let named = self.terms.variables().into_iter().flat_map(Variable::columns);
        let columns = named.filter(|&column| column != self.target.column).chain([""]);
        Expansion::new(&self.terms, &Vec::from_iter(columns))
    }

    /// The variables that it names, and that are still in some term after all is taken away.
    fn used(&self) -> Result<Vec<Variable>> {
        let outline = self.outline()?;
        let named = outline.used().filter(|(_, variable)| !variable.column.is_empty());
        Ok(named.map(|(_, variable)| variable.clone()).collect())
    }

    /// A column is read either as numbers or as categories. `. + factor(a)` still has R's fit,
    /// since the categories cover the number.
    fn column_of_two_kinds(&self) -> Result<Option<String>> {
        let outline = self.outline()?;
        let written = self.terms.variables();
        for (place, factor) in outline.used().filter(|(_, variable)| variable.is_factor) {
            let is_other = |other: &Variable| !other.is_factor && other.column == factor.column;
            for (plain, other) in outline.used().filter(|(_, other)| is_other(other)) {
                let swapped = |&variable: &usize| if variable == plain { place } else { variable };
                let is_covered = |term: &Term| {
                    outline.terms.contains(&Term::from_iter(term.iter().map(swapped)))
                };
                let is_relevelled_rest = factor.reference.is_some() && !written.contains(&other);
                let is_harmless = is_relevelled_rest || outline.terms.iter().all(is_covered);
                if other.transform.is_some() || !is_harmless {
                    return Ok(Some(factor.column.clone()));
                }
            }
        }
        Ok(None)
    }

    /// The reader's `error`, which takes its names for those of other settings.
    pub(crate) fn blamed(&self, mut error: sgd_table::Error) -> sgd_table::Error {
        let variables = self.terms.variables();
        let is_own = |name: &&str| {
            let mut own =
                variables.iter().copied().chain([&self.target]).flat_map(|own| own.columns());
            own.any(|column| format!("{column:?}") == *name)
        };
        error.cause = reworded(&error.cause, |setting, name| {
            let names_columns = ["target", "features", "ignore", "categorical"].contains(&setting);
            let is_subject = error.cause.starts_with('`') && names_columns;
            name.filter(|name| is_subject && is_own(name))
                .map(|name| format!("the formula's {name}"))
        });
        error
    }

    /// The `given` roles, with the columns that it names.
    pub(crate) fn roles(&self, given: &Roles) -> Result<Roles> {
        if given.target.is_some() || !given.features.is_empty() {
            return Err(Error::Usage(
                "`formula` takes the place of `target` and `features`; leave those out".into(),
            ));
        }
        let used = self.used()?;
        let name = |variable: &Variable| variable.column.clone();
        let names =
            |variable: &Variable| Vec::from_iter(variable.columns().into_iter().map(String::from));
        let needed = Vec::from_iter(used.iter().chain([&self.target]).flat_map(names));
        let mut roles = given
            .clone()
            .with_target(&self.target.column)
            .with_plain_numbers(true)
            .with_leave_text_out(true)
            .with_keep_rare_categories(true);
        roles.factors.extend(used.iter().filter(|variable| variable.is_factor).map(name));
        let named = self.terms.variables().into_iter().flat_map(names);
        roles.ignore.extend(named.filter(|name| !needed.contains(name)));
        if !self.terms.has_rest() {
            roles.features = needed;
            roles.keep_constants = true;
        }
        roles.keep_constants |= !self.intercept;
        match self.offset.clone() {
            Some(_) if given.offset.is_some() || given.exposure.is_some() => {
                return Err(refusal(
                    "offset() stands in for `offset` and `exposure`; give one".into(),
                ));
            }
            Some(Offset::Logarithm(column)) => roles.offset = Some(column),
            Some(Offset::Exposure(column)) => roles.exposure = Some(column),
            None => {}
        }
        match self.target {
            Variable { is_factor: true, .. } => roles.task = Some(Task::Classification),
            Variable { transform: Some(_), .. } => roles.task = Some(Task::Regression),
            _ => {}
        }
        Ok(roles)
    }
}

impl Expression {
    fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Variable(_) | Self::Rest => Vec::new(),
            Self::Sum(parts) => parts.iter().map(|(_, part)| part).collect(),
            Self::Crossing(parts) | Self::Interaction(parts) => parts.iter().collect(),
            Self::Power(base, _) => vec![base],
        }
    }

    fn variables(&self) -> Vec<&Variable> {
        match self {
            Self::Variable(variable) => vec![variable],
            _ => self.parts().into_iter().flat_map(Self::variables).collect(),
        }
    }

    fn has_rest(&self) -> bool {
        *self == Self::Rest || self.parts().into_iter().any(Self::has_rest)
    }
}
