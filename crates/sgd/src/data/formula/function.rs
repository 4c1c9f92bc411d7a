//! What a formula computes from columns: a term, or the response.

use serde::{Deserialize, Serialize};
use sgd_expression::{Expression, Fault, Form, Operator, Syntax};

/// As it was typed.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Transform {
    pub name: String,
    pub arithmetic: Syntax,
    /// Of `poly`: the degree, and whether the powers are raw.
    pub poly: Option<(usize, bool)>,
}

/// Its variables are the features, or for a response the target alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Function {
    pub name: String,
    pub expression: Expression,
}

/// A column's place among the variables, and any categories that it has.
pub(super) type Column<'a> = (usize, Option<&'a [String]>);

impl Transform {
    /// Fails, before any table is read, if it cannot be computed whatever its columns hold.
    pub(super) fn require_arithmetic(&self) -> Result<(), Fault> {
        let meaning = &mut |part: &Syntax| {
            let is_leaf = matches!(part.form, Form::Name(_) | Form::Text(_));
            Ok(is_leaf.then(|| Expression::variable(0)))
        };
        Expression::new(&self.arithmetic, meaning).map(drop)
    }

    /// `find` gives the column that a name stands for.
    pub(super) fn function<'a>(
        &self,
        find: impl Fn(&str) -> Option<Column<'a>>,
    ) -> Result<Function, Fault> {
        let meaning = &mut |part: &Syntax| match part.name().map(&find) {
            Some(Some((place, None))) => Ok(Some(Expression::variable(place))),
            Some(_) => Err(part.fault(format!("{} needs a column of numbers", self.name))),
            None => test_of_category(part, &find),
        };
        let expression = Expression::new(&self.arithmetic, meaning)?;
        Ok(Function { name: self.name.clone(), expression })
    }
}

/// As in `sex == "male"`.
fn test_of_category<'a>(
    part: &Syntax,
    find: impl Fn(&str) -> Option<Column<'a>>,
) -> Result<Option<Expression>, Fault> {
    let Form::Chain(column, rest) = &part.form else { return Ok(None) };
    let [(operator @ (Operator::Equal | Operator::Unequal), level)] = &rest[..] else {
        return Ok(None);
    };
    let Some((place, Some(levels))) = column.name().and_then(find) else { return Ok(None) };
    let spelt = if let Form::Text(text) = &level.form { text.clone() } else { level.to_string() };
    let code = code_of(&column.to_string(), levels, &spelt).map_err(|cause| level.fault(cause))?;
    Ok(Some(Expression::variable(place).with(*operator, Expression::number(code as f64))))
}

/// A `level`'s place among those of a `column`.
pub(super) fn code_of(column: &str, levels: &[String], level: &str) -> Result<usize, String> {
    levels.iter().position(|other| other == level).ok_or_else(|| {
        let first = &levels[..levels.len().min(10)];
        format!("{column:?} has no level {level:?}; its first are {first:?}")
    })
}

impl Function {
    /// Predictions go back to the target's units, so it must have an inverse.
    pub(super) fn of_target(syntax: &Syntax) -> Result<Self, Fault> {
        let meaning = &mut |part: &Syntax| Ok(part.name().map(|_| Expression::variable(0)));
        let expression = Expression::new(syntax, meaning)?;
        match expression.inverse() {
            Some(_) => Ok(Self { name: syntax.to_string(), expression }),
            None => Err(syntax.fault(
                "the target must be one column, or a function of it that can be undone, such as \
                 log(y + 1); put any other in a column of its own",
            )),
        }
    }

    /// The values of its variables, if none is missing and yet the result is no number that can be squared.
    pub(crate) fn undefined_at(&self, variables: &[f64]) -> Option<Vec<f64>> {
        if self.expression.value(variables).abs() <= sgd_table::limits::LARGEST_NUMBER {
            return None;
        }
        let values = Vec::from_iter(self.expression.variables().map(|place| variables[place]));
        (!values.iter().any(|value| value.is_nan())).then_some(values)
    }

    /// The error for a `row` with such `values`.
    pub(crate) fn undefined(&self, row: usize, mut values: Vec<f64>) -> sgd_core::Error {
        values.dedup();
        let values = Vec::from_iter(values.iter().map(|value| format!("{value:?}"))).join(" and ");
        let cause = format!(
            "{} is not defined for {values}; leave such rows out, or change the formula",
            self.name
        );
        sgd_core::Error::Row { row, cause }
    }
}
