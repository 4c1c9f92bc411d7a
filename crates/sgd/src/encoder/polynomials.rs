//! R's `poly`: polynomials that are orthonormal over the training rows.

use sgd_expression::{Expression, Operator};
use sgd_learn::Examples;

use super::Input;
use super::columns::{computed, values_of};
use crate::data::formula::Function;
use crate::error::{Error, Result};

/// An input for each degree of the `function`, from 1. If they are `raw`, they are its powers.
pub(super) fn inputs(
    examples: &Examples,
    feature: usize,
    function: &Function,
    (degree, is_raw): (usize, bool),
) -> Result<Vec<Input>> {
    let Function { name, expression } = function;
    let power = |power| expression.clone().with(Operator::Power, Expression::number(power as f64));
    let polynomials = match is_raw {
        true => (1..=degree).map(power).collect(),
        false => {
            orthonormal(expression, &values_of(examples, function), degree).ok_or_else(|| {
                Error::Usage(format!(
                    "in the formula, {name} needs more than {degree} distinct values"
                ))
            })?
        }
    };
    let input = |(degree, expression): (usize, _)| {
        computed(examples, feature, Function { name: format!("{name}{degree}"), expression })
    };
    Ok((1..).zip(polynomials).map(input).collect())
}

/// By Stieltjes's recurrence, in z = (x − mean)/deviation, where the coefficients keep their digits.
fn orthonormal(x: &Expression, values: &[f64], degree: usize) -> Option<Vec<Expression>> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let deviation = (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count).sqrt();
    let z = Vec::from_iter(values.iter().map(|x| (x - mean) / deviation));
    let inner = |p: &[f64], q: &[f64]| z.iter().map(|&z| horner(p, z) * horner(q, z)).sum::<f64>();
    // Each one's coefficients, from the constant up.
    let mut polynomials = vec![vec![count.sqrt().recip()]];
    for done in 0..degree {
        let mut next = [&[0.0], &polynomials[done][..]].concat();
        for earlier in polynomials.iter().rev().take(2) {
            let shared = inner(&next, earlier);
            next.iter_mut().zip(earlier).for_each(|(own, other)| *own -= shared * other);
        }
        let norm = Some(inner(&next, &next).sqrt()).filter(|&norm| norm > 1e-7)?;
        polynomials.push(next.iter().map(|coefficient| coefficient / norm).collect());
    }
    let z = x.clone().with(Operator::Subtract, Expression::number(mean));
    let z = z.with(Operator::Divide, Expression::number(deviation));
    let spelt = |coefficients: &Vec<f64>| {
        coefficients.iter().rev().fold(Expression::number(0.0), |sum, &coefficient| {
            let product = sum.with(Operator::Multiply, z.clone());
            product.with(Operator::Add, Expression::number(coefficient))
        })
    };
    Some(polynomials[1..].iter().map(spelt).collect())
}

fn horner(coefficients: &[f64], z: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * z + coefficient)
}
