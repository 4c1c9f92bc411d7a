//! R's notation for the terms of a linear model.

mod algebra;
mod parser;
mod terms;

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sgd_support::wording::reworded;
use sgd_table::{Roles, Task};

use crate::error::{Error, Result};
use algebra::{Expansion, Term};
pub(crate) use terms::Design;

/// A target and its terms, as in `y ~ a * b + log(c)`.
///
/// It takes R's `+ - : * .` and brackets; `- 1` or `+ 0`; `log(x)`, `sqrt(x)` and `I(x^2)`, also of the
/// target; `factor(x)` and `relevel(x, ref = "level")`; and names in backticks. As in R, a row that lacks
/// one of its features is left out.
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

    /// The x of which this is the `image`, or that comes nearest. `typical` is the image of the data,
    /// whose sign tells the two sides of 1/x apart.
    pub(crate) fn inverse(self, image: f64, typical: f64) -> f64 {
        let root =
            |image: f64, power: f64| libm::pow(if image > 0.0 { image } else { 0.0 }, 1.0 / power);
        match self {
            Self::Log => libm::exp(image),
            Self::Sqrt => root(image, 0.5),
            Self::Power(power) if power % 2.0 == 1.0 => root(image.abs(), power).copysign(image),
            Self::Power(power) if typical < 0.0 => -root(-image, power),
            Self::Power(power) => root(image, power),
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
        if let Some(column) = formula.column_of_two_kinds()? {
            return Err(refusal(format!(
                "{column:?} stands both inside factor() and outside; write it one way, and take it away from any ."
            )));
        }
        if formula.used()?.iter().any(|variable| variable.column == formula.target.column) {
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
    /// The column that it models.
    pub fn target(&self) -> &str {
        &self.target.column
    }

    /// The function of the target that is modelled, if there is one.
    pub(crate) fn response(&self) -> Option<Function> {
        self.target.function
    }

    /// Its terms, as far as they are known without the table: `.` stands for the columns that it
    /// names, and for one without a name.
    fn outline(&self) -> Result<Expansion> {
        let named = self.terms.variables().into_iter().map(|variable| variable.column.as_str());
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
                if other.function.is_some() || !is_harmless {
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
        let used = self.used()?;
        let name = |variable: &Variable| variable.column.clone();
        let needed = Vec::from_iter(used.iter().chain([&self.target]).map(name));
        let mut roles = given
            .clone()
            .with_target(&self.target.column)
            .with_plain_numbers(true)
            .with_leave_text_out(true)
            .with_keep_rare_categories(true);
        roles.factors.extend(used.iter().filter(|variable| variable.is_factor).map(name));
        let named = self.terms.variables().into_iter().map(name);
        roles.ignore.extend(named.filter(|name| !needed.contains(name)));
        if !self.terms.has_rest() {
            roles.features = needed;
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
    fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Variable(_) | Self::Rest => Vec::new(),
            Self::Sum(parts) => parts.iter().map(|(_, part)| part).collect(),
            Self::Crossing(parts) | Self::Interaction(parts) => parts.iter().collect(),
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
