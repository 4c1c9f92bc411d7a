//! The columns that give each row's weight, offset, group or time.

use super::content::Content;
use super::dates::Dates;
use super::gather::Gathered;
use super::grid::{referent, resolved};
use super::role::Duty;
use super::tally::Tally;
use crate::{Error, Origins, Reader};

impl Duty {
    /// Why its column is no feature.
    pub(crate) fn purpose(self) -> &'static str {
        match self {
            Self::Weights => "the weights",
            Self::Offset => "the offset",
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
        tally: &Tally,
    ) -> Result<Vec<f64>, Error> {
        let refusal = |why| {
            reader.error_in(position, format!("it cannot be the `{}`, since {why}", self.setting()))
        };
        let stored = || gathered.grid.column(position);
        let values = if self == Self::Group {
            stored()
                .into_iter()
                .map(|cell| referent(cell).map_or(f64::NAN, |word| word as f64))
                .collect()
        } else {
            let typed = tally.typed("", 0);
            match typed.content {
                Content::Numbers => {
                    stored().into_iter().map(|cell| resolved(cell, &typed.values)).collect()
                }
                Content::Dates => Dates::new(tally, &stored(), reader.options.date_order)
                    .map_err(refusal)?
                    .instants(),
                _ => return Err(refusal("it holds neither dates nor numbers".into())),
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
        let is_unusable = |value: &f64| value.is_nan() || (self == Self::Weights && *value < 0.0);
        let Some(row) = values.iter().position(is_unusable) else { return Ok(()) };
        let what = if self == Self::Weights { "weight" } else { self.setting() };
        let cause = match values[row] {
            value if value.is_nan() => {
                format!("the {what} is missing; fill it in, or remove the row")
            }
            value => format!(
                "the weight {value:?} is negative; correct it, or give 0 to leave the row out"
            ),
        };
        Err(reader.error_in(position, cause).on_line(origins.line(row)))
    }
}
