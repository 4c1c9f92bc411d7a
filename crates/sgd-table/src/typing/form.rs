//! How a column's numbers were written.

use crate::values::number::{self, Number};
use crate::values::unit::{PERCENT, SECONDS};

/// Each by its first example.
#[derive(Default)]
pub(crate) struct Form {
    /// A currency, `%`, or the unit of a measurement.
    pub unit: Option<String>,
    /// Whether that unit makes its cells texts in any other column.
    pub is_measurement: bool,
    /// With their lines: a cell in a second unit, and a number other than 0 that has none.
    other_unit: Option<(u64, String)>,
    bare: Option<(u64, String)>,
    pub grouped: Option<String>,
    pub leading_zero: Option<String>,
    /// The fewest and the most digits, while every number is only digits.
    digits: Option<(usize, usize)>,
    is_amount: bool,
}

impl Form {
    pub(super) fn observe(&mut self, text: &str, number: Number, line: u64) {
        let example = || (line, text.to_owned());
        if number.unit.is_empty() && number.value != 0.0 {
            self.bare.get_or_insert_with(example);
        }
        if !number.unit.is_empty()
            && self.unit.get_or_insert_with(|| number.unit.into()) != number.unit
        {
            self.other_unit.get_or_insert_with(example);
        }
        if number.is_grouped {
            self.grouped.get_or_insert_with(|| text.into());
        }
        if !text.bytes().all(|byte| byte.is_ascii_digit()) {
            self.is_amount = true;
            return;
        }
        let (fewest, most) = self.digits.unwrap_or((usize::MAX, 0));
        self.digits = Some((fewest.min(text.len()), most.max(text.len())));
        if number::has_leading_zero(text.as_bytes()) {
            self.leading_zero.get_or_insert_with(|| text.into());
        }
    }

    pub(super) fn measure_in(&mut self, unit: String) {
        self.unit = Some(unit);
        self.is_measurement = true;
        self.is_amount = true;
    }

    /// The first cell that is not in the column's unit, and its line. Beside 5%, a bare 7 may be 7% or 700%, and beside
    /// durations it may be in any unit.
    pub(super) fn misfit(&self) -> Option<&(u64, String)> {
        let bare =
            self.bare.as_ref().filter(|_| matches!(self.unit.as_deref(), Some(PERCENT | SECONDS)));
        self.other_unit.as_ref().or(bare)
    }

    pub(super) fn is_only_digits(&self) -> bool {
        !self.is_amount
    }

    pub(super) fn has_one_width(&self) -> bool {
        !self.is_amount && self.digits.is_some_and(|(fewest, most)| fewest == most)
    }

    /// Postal codes have one width, and may show their first leading zero late.
    pub(super) fn may_be_codes(&self) -> bool {
        self.has_one_width() || (self.is_only_digits() && self.leading_zero.is_some())
    }
}
