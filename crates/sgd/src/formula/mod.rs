//! R's notation for the terms of a linear model.

mod parser;
mod terms;

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sgd_table::{Roles, Task};

use crate::{Error, Result, reworded};
pub(crate) use terms::Design;

/// A target and its terms, as in `y ~ a * b + log(c)`.
///
/// It takes R's `+ - : * .` and brackets; `- 1` or `+ 0`; `log(x)`, `sqrt(x)` and `I(x^2)`, also of the
/// target; `factor(x)` and `relevel(x, ref = "level")`; and names in backticks.
///
/// ```
/// use sgd::{Data, Model, Reading, defaults};
///
/// let reading = Reading::default().with_formula(Some("body_mass_g ~ sex * log(bill_length_mm)".parse()?));
/// let data = Data::open("tests/fixtures/penguins.csv", &reading.with_complete_rows(true))?;
/// let table = Model::train(&data, defaults::linear(&data))?.coefficients().unwrap();
/// assert_eq!(table[3].name, "sex=male:log(bill_length_mm)");
/// # Ok::<(), sgd::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    target: Variable,
    terms: Expression,
    intercept: bool,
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
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Variable {
    column: String,
    function: Option<Function>,
    is_factor: bool,
    reference: Option<String>,
}

/// What a formula may make of a column of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Function {
    Log,
    Sqrt,
    Power(f64),
}

impl Function {
    pub(crate) fn of(self, x: f64) -> f64 {
        match self {
            Self::Log => libm::log(x),
            Self::Sqrt => x.sqrt(),
            Self::Power(power) => libm::pow(x, power),
        }
    }

    /// As a formula writes it.
    pub(crate) fn name(self, column: &str) -> String {
        match self {
            Self::Log => format!("log({column})"),
            Self::Sqrt => format!("sqrt({column})"),
            Self::Power(power) => format!("I({column}^{power})"),
        }
    }

    /// Whether `x` is missing, or the result is a number that can be squared.
    pub(crate) fn is_defined(self, x: f64) -> bool {
        x.is_nan() || self.of(x).abs() <= sgd_table::limits::LARGEST_NUMBER
    }
}

impl FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let formula = parser::parse(text).map_err(refusal)?;
        let added = formula.terms.variables(true);
        let is_factor =
            |name: &str| added.iter().any(|other| other.is_factor && other.column == name);
        if let Some(both) = added.iter().find(|one| !one.is_factor && is_factor(&one.column)) {
            return Err(refusal(format!(
                "{:?} stands both inside factor() and outside; write it one way",
                both.column
            )));
        }
        if added.iter().any(|variable| variable.column == formula.target.column) {
            return Err(refusal(format!(
                "{:?} stands on both sides of the ~",
                formula.target.column
            )));
        }
        Ok(formula)
    }
}

/// The error for a `row` whose `value` has no finite image under the function called `name`.
pub(crate) fn undefined(row: usize, name: &str, value: f64) -> sgd_core::Error {
    let cause =
        format!("{name} is not defined for {value:?}; leave such rows out, or change the formula");
    sgd_core::Error::Row { row, cause }
}

fn refusal(cause: String) -> Error {
    Error::Usage(format!("in the formula, {cause}"))
}

impl Formula {
    /// Whether it keeps the intercept.
    pub fn has_intercept(&self) -> bool {
        self.intercept
    }

    /// The column that it models.
    pub fn target(&self) -> &str {
        &self.target.column
    }

    /// The function of the target that is modelled, if there is one.
    pub(crate) fn response(&self) -> Option<Function> {
        self.target.function
    }

    /// The reader's `error`, which takes its names for those of other settings.
    pub(crate) fn blamed(&self, mut error: sgd_table::Error) -> sgd_table::Error {
        let variables = self.terms.variables(false);
        let is_own = |name: &&str| {
            variables.iter().chain([&&self.target]).any(|own| format!("{:?}", own.column) == *name)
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
        let added = self.terms.variables(true);
        let name = |variable: &&Variable| variable.column.clone();
        let is_added = |name: &String| added.iter().any(|variable| variable.column == *name);
        let mut roles = given.clone().with_target(&self.target.column);
        roles.categorical.extend(added.iter().filter(|variable| variable.is_factor).map(name));
        roles
            .ignore
            .extend(self.terms.variables(false).iter().map(name).filter(|name| !is_added(name)));
        if !self.terms.has_rest() {
            roles.features = added.iter().chain([&&self.target]).map(name).collect();
            roles.keep_constants = true;
        }
        roles.keep_constants |= !self.intercept;
        match self.target {
            Variable { is_factor: true, .. } => roles.task = Some(Task::Classification),
            Variable { function: Some(_), .. } => roles.task = Some(Task::Regression),
            _ => {}
        }
        Ok(roles)
    }
}

impl Expression {
    /// Each part, with whether it is added.
    fn parts(&self) -> Vec<(bool, &Self)> {
        match self {
            Self::Variable(_) | Self::Rest => Vec::new(),
            Self::Sum(parts) => parts.iter().map(|(is_added, part)| (*is_added, part)).collect(),
            Self::Crossing(parts) | Self::Interaction(parts) => {
                parts.iter().map(|part| (true, part)).collect()
            }
        }
    }

    /// All its variables, or `only_added` those that stand behind no minus.
    fn variables(&self, only_added: bool) -> Vec<&Variable> {
        if let Self::Variable(variable) = self {
            return vec![variable];
        }
        let parts = self.parts().into_iter().filter(|(is_added, _)| *is_added || !only_added);
        parts.flat_map(|(_, part)| part.variables(only_added)).collect()
    }

    fn has_rest(&self) -> bool {
        *self == Self::Rest || self.parts().iter().any(|(_, part)| part.has_rest())
    }
}
