//! A cell as a number in the unit that training had.

use crate::Field;
use crate::error::quoted;
use crate::span::Span;
use crate::values::notation::{Notation, Value};
use crate::values::number::{Number, is_currency, other_unit};
use crate::values::spelling::truth;
use crate::values::unit::{PERCENT, SECONDS};

pub(super) struct Numbers {
    unit: Option<String>,
    dash_is_zero: bool,
    /// `None` in a model of format 1 or 2, and for a constant.
    span: Option<Span>,
}

impl Numbers {
    pub(super) fn new(field: &Field) -> Self {
        Self { unit: field.unit.clone(), dash_is_zero: field.dash_is_zero, span: field.span.0 }
    }

    /// For a duration it could be in any unit, and for a percentage it must be the fraction.
    #[inline]
    pub(super) fn takes_bare(&self, number: f64) -> bool {
        match self.unit.as_deref() {
            Some(SECONDS) => number == 0.0,
            Some(PERCENT) => self.span.is_none_or(|span| span.is_near(number)),
            _ => true,
        }
    }

    /// Whether training's numbers make this one plausible.
    pub(super) fn expects(&self, number: f64) -> bool {
        self.span.is_some_and(|span| span.is_near(number))
    }

    /// It fails with what is wrong with the cell.
    pub(super) fn convert(
        &mut self,
        text: &str,
        value: Value,
        notation: &Notation,
    ) -> Result<f64, String> {
        match value {
            Value::Missing | Value::Mark => Ok(f64::NAN),
            Value::Number(number) => self.in_own_unit(text, number),
            Value::Dash { is_zero } if is_zero || self.dash_is_zero => Ok(0.0),
            _ => {
                let measured =
                    self.unit.as_ref().and_then(|unit| notation.measurement_in(unit, text));
                measured.or_else(|| truth(text)).ok_or_else(|| self.complaint(text, notation))
            }
        }
    }

    fn in_own_unit(
        &mut self,
        text: &str,
        Number { value, unit, .. }: Number,
    ) -> Result<f64, String> {
        match self.unit.as_deref() {
            Some(own) if own == unit => Ok(value),
            _ if unit.is_empty() && self.takes_bare(value) => Ok(value),
            Some(SECONDS) => Err(format!(
                "{} is a bare number, but the model learnt from durations; write it as one, as in 0:01:30",
                quoted(text)
            )),
            Some(PERCENT) if unit.is_empty() => Err(format!(
                "{} is far from training's percentages if it is a fraction; write it with a %",
                quoted(text)
            )),
            Some(own) => Err(other_unit(text, own)),
            None if is_currency(unit) => {
                self.unit = Some(unit.into());
                Ok(value)
            }
            None if self.span.is_none_or(|span| is_fraction_of(span, value)) => Ok(value),
            None => Err(unitless(text)),
        }
    }

    fn complaint(&self, text: &str, notation: &Notation) -> String {
        match (notation.measurement(text), &self.unit) {
            (None, _) => notation.complaint(text),
            (Some(_), Some(own)) => other_unit(text, own),
            (Some(_), None) => unitless(text),
        }
    }
}

/// Whether training's numbers fit a percentage as a `fraction`, and not as it is written.
fn is_fraction_of(span: Span, fraction: f64) -> bool {
    fraction == 0.0
        || (span.is_near(fraction) && (span.is_of_fractions() || !span.is_near(100.0 * fraction)))
}

fn unitless(text: &str) -> String {
    format!(
        "{} has a unit, but the model learnt from numbers that had none; write it as a bare number in \
         their unit, or train again on cells like this",
        quoted(text)
    )
}
