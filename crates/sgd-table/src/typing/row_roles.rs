//! The columns that give each row's weight, offset, group or time.

use std::collections::HashMap;

use super::content::Content;
use super::dates::{Dates, are_compact};
use super::gather::Gathered;
use super::grid::resolved;
use super::role::RowRole;
use super::tally::Tally;
use crate::values::spelling::canonical;
use crate::{Decimal, Error, Origins, Reader};

impl RowRole {
    /// Why its column is no feature.
    pub(crate) fn purpose(self) -> &'static str {
        match self {
            Self::Weights => "the weights",
            Self::Offset => "the offset",
            Self::Exposure => "the exposure",
            Self::Group => "the groups",
            Self::Time => "the time",
        }
    }

    /// A number for each row, from the column at `position`.
    pub(crate) fn values(
        self,
        reader: &Reader,
        gathered: &Gathered,
        position: usize,
    ) -> Result<Vec<f64>, Error> {
        let tally = gathered.tally(position);
        let numbers = gathered.numbers(position);
        let values = match tally.content(0) {
            _ if self == Self::Group => {
                let groups = groups(tally, reader.notation().decimal);
                gathered.cells(position).map(|cell| resolved(cell, &groups)).collect()
            }
            Content::Numbers if self != Self::Time || !are_compact(numbers.clone()) => {
                numbers.collect()
            }
            Content::Numbers | Content::Dates => Dates::new(reader, gathered, position)?.instants(),
            // Periods that are stored as text, or padded with zeros, still have an order.
            _ if tally.numbers == tally.present() && !tally.is_too_varied() => numbers.collect(),
            _ => {
                let cause = format!(
                    "it cannot be the `{}`, since it holds neither dates nor numbers",
                    self.setting()
                );
                return Err(reader.error_in(position, cause));
            }
        };
        self.require_usable(&values, &gathered.origins, reader, position)?;
        Ok(values)
    }

    pub(crate) fn require_usable(
        self,
        values: &[f64],
        origins: &Origins,
        reader: &Reader,
        position: usize,
    ) -> Result<(), Error> {
        let is_unusable = |&value: &f64| match self {
            _ if value.is_nan() => true,
            Self::Weights => value < 0.0,
            Self::Exposure => value <= 0.0,
            _ => false,
        };
        let Some(row) = values.iter().position(is_unusable) else { return Ok(()) };
        let what = if self == Self::Weights { "weight" } else { self.setting() };
        let cause = match values[row] {
            value if value.is_nan() => {
                format!("the {what} is missing; fill it in, or remove the row")
            }
            value if self == Self::Exposure => {
                format!(
                    "the exposure is {value:?}, but must be above 0; correct it, or remove the row"
                )
            }
            value => format!(
                "the weight {value:?} is negative; correct it, or give 0 to leave the row out"
            ),
        };
        Err(reader.error_in(position, cause).on_line(origins.line(row)))
    }
}

/// Each word's group. Spellings that may be one are, since to part them would let a group cross a split.
fn groups(tally: &Tally, decimal: Decimal) -> Vec<f64> {
    let mut firsts = HashMap::new();
    let group = |(word, text): (usize, &str)| match tally.is_a_value(text, 0) {
        true => *firsts.entry(canonical(text, decimal)).or_insert(word as f64),
        false => f64::NAN,
    };
    tally.words.keys().map(|text| &**text).enumerate().map(group).collect()
}
