//! What a column holds, and whether it is of use as a feature.

use serde::Serialize;

use super::tally::Tally;
use crate::error::listed;

pub(crate) const CONSTANT: &str = "constant";
pub(crate) const FREE_TEXT: &str = "free text or identifiers";
pub(crate) const TARGET: &str = "the target";

/// A column as it was understood.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Its name.
    pub name: String,
    /// `number`, `category`, `date` or `text`; `ignored` if it was not read.
    pub kind: &'static str,
    /// Its missing cells.
    pub missing: usize,
    /// Its range or its first categories.
    pub values: String,
    /// Why it is no feature, if it is none.
    pub left_out: Option<&'static str>,
}

impl Summary {
    pub(crate) fn unused(name: &str, kind: &'static str, why: &'static str) -> Self {
        Self { name: name.into(), kind, missing: 0, values: String::new(), left_out: Some(why) }
    }

    /// `values` is called only for a column that is named like an identifier.
    pub(crate) fn of_numbers(
        column: Named,
        tally: &Tally,
        rows: usize,
        values: impl Fn() -> Vec<f64>,
    ) -> Self {
        let (mut low, mut high) = tally.range;
        if tally.dashes > 0 {
            low = low.min(0.0);
            high = high.max(0.0);
        }
        let left_out = match () {
            _ if low > high => Some("empty"),
            _ if low == high => Some(CONSTANT),
            _ if !tally.role.is_named && column.holds_identifiers(values) => Some("identifiers"),
            _ => None,
        };
        let values = if low > high { String::new() } else { format!("{low:?} to {high:?}") };
        Self {
            name: column.name.into(),
            kind: "number",
            missing: rows - tally.present(),
            values,
            left_out,
        }
    }

    pub(crate) fn of_categories(
        column: Named,
        tally: &Tally,
        rows: usize,
        levels: &[String],
    ) -> Self {
        let present = tally.present();
        let words: usize = levels.iter().map(|level| level.split(' ').count()).sum();
        let is_prose = words > 4 * levels.len() && 2 * present < rows;
        let hardly_repeats = 2 * levels.len() > present && levels.len() > 20;
        let never_repeats = levels.len() == present && (present > 5 || column.is_unnamed());
        let left_out = match () {
            _ if levels.len() < 2 && present == rows => Some(CONSTANT),
            _ if tally.role.is_categorical() => None,
            _ if is_prose || hardly_repeats || never_repeats => Some(FREE_TEXT),
            _ => None,
        };
        let values = format!("{}: {}", levels.len(), listed(levels.iter().take(5)));
        Self {
            name: column.name.into(),
            kind: "category",
            missing: rows - present,
            values,
            left_out,
        }
    }
}

/// A column's name, and whether its file left it blank.
#[derive(Clone, Copy)]
pub(crate) struct Named<'a> {
    pub name: &'a str,
    pub is_blank: bool,
}

impl Named<'_> {
    /// As the row labels of R and pandas are.
    fn is_unnamed(self) -> bool {
        self.is_blank
            || self.name == "rownames"
            || ["Unnamed: ", "__index_level_"].iter().any(|start| self.name.starts_with(start))
    }

    fn holds_identifiers(self, values: impl Fn() -> Vec<f64>) -> bool {
        let lower = self.name.to_lowercase();
        // PAID and BID end so too.
        let is_in_capitals = !self.name.contains(char::is_lowercase);
        let is_clear = self.is_unnamed()
            || lower.rsplit([' ', '_', '.', '-']).next() == Some("id")
            || matches!(lower.as_str(), "index" | "row")
            || self.name.ends_with("Id")
            || (self.name.ends_with("ID") && !is_in_capitals);
        if !is_clear && !self.name.ends_with("ID") {
            return false;
        }
        let mut sorted = values();
        sorted.sort_unstable_by(f64::total_cmp);
        let counts_rows = sorted[sorted.len() - 1] - sorted[0] < 1.2 * sorted.len() as f64;
        (is_clear || counts_rows)
            && sorted.iter().all(|value| value.fract() == 0.0)
            && sorted.is_sorted_by(|a, b| a < b)
    }
}
