//! What a column holds, and whether it is of use as a feature.

use std::cmp::Ordering;

use serde::{Serialize, Serializer};
use strum::Display;

use super::categories::Categories;
use super::tally::Tally;
use crate::error::listed;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it")]
pub enum Kind {
    Number,
    Category,
    Date,
    Text,
    /// It was not read.
    Ignored,
}

/// Why a column is no feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is given in words")]
pub enum LeftOut {
    #[strum(to_string = "as asked")]
    AsAsked,
    #[strum(to_string = "empty")]
    Empty,
    #[strum(to_string = "constant")]
    Constant,
    #[strum(to_string = "identifiers")]
    Identifiers,
    #[strum(to_string = "free text or identifiers")]
    FreeText,
    #[strum(to_string = "lists or records")]
    Nested,
    #[strum(to_string = "the target")]
    Target,
    /// It holds the weights, the offsets, the groups or the times.
    #[strum(to_string = "{0}")]
    OtherRole(&'static str),
}

impl Serialize for LeftOut {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A column as it was understood.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// Its missing cells.
    pub missing: usize,
    /// Its range or its first categories.
    pub values: String,
    /// Why it is no feature, if it is none.
    pub left_out: Option<LeftOut>,
}

impl Summary {
    pub(crate) fn unused(name: &str, kind: Kind, why: LeftOut) -> Self {
        Self { name: name.into(), kind, missing: 0, values: String::new(), left_out: Some(why) }
    }

    pub(crate) fn of_numbers(name: &str, tally: &Tally, rows: usize) -> Self {
        let (low, high) = tally.range_with_dashes();
        let (values, left_out) = match low.partial_cmp(&high) {
            Some(Ordering::Greater) => (String::new(), Some(LeftOut::Empty)),
            order => (
                format!("{low:?} to {high:?}"),
                (order == Some(Ordering::Equal)).then_some(LeftOut::Constant),
            ),
        };
        Self {
            name: name.into(),
            kind: Kind::Number,
            missing: rows - tally.present(),
            values,
            left_out,
        }
    }

    pub(crate) fn of_categories(name: &str, categories: &Categories, rows: usize) -> Self {
        let Categories { levels, counts, .. } = categories;
        let missing = rows - counts.iter().sum::<usize>();
        let left_out = match levels.len() {
            0 => Some(LeftOut::Empty),
            1 if missing == 0 => Some(LeftOut::Constant),
            _ => None,
        };
        let values = format!("{}: {}", levels.len(), listed(levels.iter().take(5)));
        Self { name: name.into(), kind: Kind::Category, missing, values, left_out }
    }
}
