//! What the operators and functions of R's notation mean in a formula.

use sgd_expression::{Dialect, Fault, Form, Operator, Syntax};

use super::{Expression, Formula, Function, Offset, Transform, Variable};

const MOST_DEGREE: f64 = 10.0;

type Read<T> = Result<T, Fault>;

pub(super) fn parse(text: &str) -> Read<Formula> {
    let whole = Dialect::R.parse(text)?;
    let sides = match &whole.form {
        Form::Chain(target, rest) if rest.len() == 1 && rest[0].0 == Operator::Model => {
            Some((target, &rest[0].1))
        }
        _ => None,
    };
    let (left, right) = sides.ok_or_else(|| whole.fault("it needs one ~, as in y ~ a + b"))?;
    let target = variable(left)?;
    if target.reference.is_some() {
        return Err(left.fault("the target cannot be relevelled; choose its class with `positive`"));
    }
    let response = target.transform.as_ref().map(|_| Function::of_target(left)).transpose()?;
    let terms = Expression::Rest;
    let mut formula = Formula { target, response, terms, intercept: true, offset: None };
    let mut parts = Vec::new();
    for (is_added, part) in signed_parts(right) {
        match &part.form {
            &Form::Number(mark @ (0.0 | 1.0)) => formula.intercept = (mark == 1.0) == is_added,
            Form::Call(name, arguments)
                if name == "offset" && is_added && formula.offset.is_none() =>
            {
                formula.offset = Some(offset(part, arguments)?);
            }
            _ => parts.push((is_added, terms_of(part)?)),
        }
    }
    Ok(Formula { terms: Expression::Sum(parts), ..formula })
}

/// The parts of a sum, each with whether it is added. `a + -1` is common.
fn signed_parts(sum: &Syntax) -> Vec<(bool, &Syntax)> {
    match &sum.form {
        Form::Negative(inside) => vec![(false, inside)],
        Form::Chain(first, rest) if matches!(rest[0].0, Operator::Add | Operator::Subtract) => {
            let mut parts = signed_parts(first);
            for (operator, part) in rest {
                let is_added = *operator == Operator::Add;
                parts.extend(
                    signed_parts(part).into_iter().map(|(own, part)| (own == is_added, part)),
                );
            }
            parts
        }
        _ => vec![(true, sum)],
    }
}

fn terms_of(syntax: &Syntax) -> Read<Expression> {
    let sum = || {
        let part = |(is_added, part)| Ok((is_added, terms_of(part)?));
        signed_parts(syntax).into_iter().map(part).collect::<Read<_>>().map(Expression::Sum)
    };
    let (first, rest) = match &syntax.form {
        Form::Name(name) if name == "." => return Ok(Expression::Rest),
        Form::Bracket(inside) => return terms_of(inside),
        Form::Chain(first, rest) => (&**first, rest),
        _ => return variable(syntax).map(Expression::Variable),
    };
    let parts = || {
        let others = rest.iter().map(|(_, part)| part);
        std::iter::once(first).chain(others).map(terms_of).collect::<Read<_>>()
    };
    match &rest[..] {
        [(Operator::Add | Operator::Subtract, _), ..] => sum(),
        [(Operator::Interact, _), ..] => parts().map(Expression::Interaction),
        _ if rest.iter().all(|(operator, _)| *operator == Operator::Multiply) => {
            parts().map(Expression::Crossing)
        }
        // R would quietly take x^2 for x.
        [(Operator::Power, order)] if first.name().is_none_or(|name| name == ".") => {
            Ok(Expression::Power(terms_of(first)?.into(), degree(order)?))
        }
        _ => Err(syntax.fault(format!("arithmetic is not supported here; write I({syntax})"))),
    }
}

fn degree(syntax: &Syntax) -> Read<usize> {
    let is_degree = |number: &f64| number.fract() == 0.0 && (1.0..=MOST_DEGREE).contains(number);
    let degree = syntax.number().filter(is_degree).map(|number| number as usize);
    degree
        .ok_or_else(|| syntax.fault(format!("this must be a whole number from 1 to {MOST_DEGREE}")))
}

fn variable(syntax: &Syntax) -> Read<Variable> {
    let (name, arguments) = match &syntax.form {
        Form::Name(name) => return Ok(Variable { column: name.clone(), ..Variable::default() }),
        Form::Call(name, arguments) => (name.as_str(), &arguments[..]),
        _ => return Err(syntax.fault("expected a column's name, or a function of columns")),
    };
    match (name, arguments) {
        ("factor" | "as.factor" | "C", [(None, column)]) => factor(column, None),
        ("relevel", [(None, column), (_, level)]) => factor(column, Some(level)),
        ("C", [(None, column), (_, coding)]) => match &coding.form {
            Form::Call(name, levels) if name == "Treatment" => factor(column, Some(&levels[0].1)),
            _ => Err(coding.fault("the only coding is Treatment(\"level\")")),
        },
        ("poly", [(None, inside), (_, order), options @ ..]) => {
            let is_raw = match options {
                [] => false,
                [(Some(keyword), truth)] if keyword == "raw" => is_true(truth)?,
                [(_, other), ..] => return Err(other.fault("the only option is raw = TRUE")),
            };
            transformed(syntax, inside, Some((degree(order)?, is_raw)))
        }
        ("offset", _) => Err(syntax.fault("a formula takes one offset(), added by itself")),
        _ => transformed(syntax, syntax, None),
    }
}

fn is_true(truth: &Syntax) -> Read<bool> {
    match truth.name() {
        Some("TRUE" | "True" | "T") => Ok(true),
        Some("FALSE" | "False" | "F") => Ok(false),
        _ => Err(truth.fault("expected TRUE or FALSE")),
    }
}

fn transformed(whole: &Syntax, arithmetic: &Syntax, poly: Option<(usize, bool)>) -> Read<Variable> {
    let transform = Transform { name: whole.to_string(), arithmetic: arithmetic.clone(), poly };
    transform.require_arithmetic()?;
    let names = arithmetic.names();
    let column = names.first().ok_or_else(|| whole.fault("this holds no column"))?;
    Ok(Variable { column: (*column).into(), transform: Some(transform), ..Variable::default() })
}

fn factor(column: &Syntax, level: Option<&Syntax>) -> Read<Variable> {
    let variable = variable(column)?;
    if variable.transform.is_some() {
        return Err(column.fault("only a plain column can be taken as categories"));
    }
    // R would take a bare number as the level's place, which few people mean.
    let text = |level: &Syntax| match &level.form {
        Form::Text(text) => Ok(text.clone()),
        _ => Err(level.fault("expected the reference level in quotes")),
    };
    Ok(Variable { is_factor: true, reference: level.map(text).transpose()?, ..variable })
}

fn offset(call: &Syntax, arguments: &[(Option<String>, Syntax)]) -> Read<Offset> {
    let only = |arguments: &[(_, Syntax)]| match arguments {
        [(None, column)] => column.name().map(String::from),
        _ => None,
    };
    let offset = match &arguments[0].1.form {
        Form::Call(name, inner) if ["log", "np.log"].contains(&name.as_str()) => {
            only(inner).map(Offset::Exposure)
        }
        _ => only(arguments).map(Offset::Logarithm),
    };
    offset.ok_or_else(|| call.fault("write offset(column) or offset(log(column))"))
}
