//! What a column holds, and whether it is of use as a feature.

use std::cmp::Ordering;

use serde::Serialize;

use super::categories::Categories;
use super::tally::Tally;
use crate::error::listed;

pub(crate) const CONSTANT: &str = "constant";
pub(crate) const FREE_TEXT: &str = "free text or identifiers";
pub(crate) const IDENTIFIERS: &str = "identifiers";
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

    pub(crate) fn of_numbers(name: &str, tally: &Tally, rows: usize) -> Self {
        let (low, high) = tally.range_with_dashes();
        let (values, left_out) = match low.partial_cmp(&high) {
            Some(Ordering::Greater) => (String::new(), Some("empty")),
            order => (
                format!("{low:?} to {high:?}"),
                (order == Some(Ordering::Equal)).then_some(CONSTANT),
            ),
        };
        Self {
            name: name.into(),
            kind: "number",
            missing: rows - tally.present(),
            values,
            left_out,
        }
    }

    pub(crate) fn of_categories(name: &str, categories: &Categories, rows: usize) -> Self {
        let Categories { levels, counts, .. } = categories;
        let missing = rows - counts.iter().sum::<usize>();
        let left_out = match levels.len() {
            0 => Some("empty"),
            1 if missing == 0 => Some(CONSTANT),
            _ => None,
        };
        let values = format!("{}: {}", levels.len(), listed(levels.iter().take(5)));
        Self { name: name.into(), kind: "category", missing, values, left_out }
    }
}
