//! What a column holds, and whether it is of use as a feature.

use serde::Serialize;

use crate::column::Content;
use crate::error::listed;

/// A column as it was understood.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Its name.
    pub name: String,
    /// `number`, `category` or `text`; `ignored` if it was not read.
    pub kind: &'static str,
    /// Its missing cells.
    pub missing: usize,
    /// Its range or its first categories.
    pub values: String,
    /// Why it is no feature, if it is none.
    pub left_out: Option<&'static str>,
}

impl Summary {
    pub(crate) fn ignored(name: &str) -> Self {
        let left_out = Some("as asked");
        Self { name: name.into(), kind: "ignored", missing: 0, values: String::new(), left_out }
    }
}

pub(crate) fn summarize(
    name: &str,
    content: &Content,
    (present, rows): (usize, usize),
    forced: bool,
    values: impl Fn() -> Vec<f64>,
) -> Summary {
    let summary = |kind, missing, values, left_out| Summary {
        name: name.into(),
        kind,
        missing,
        values,
        left_out,
    };
    let is_unnamed = name.is_empty() || name.starts_with("Unnamed: ") || name == "rownames";
    match content {
        Content::FreeText => summary("text", 0, String::new(), Some("free text or identifiers")),
        &Content::Numbers((low, high), _) => {
            let left_out = match () {
                _ if low > high => Some("empty"),
                _ if low == high => Some("constant"),
                _ if (is_unnamed || is_named_like_an_id(name))
                    && are_distinct_whole_numbers(values()) =>
                {
                    Some("identifiers")
                }
                _ => None,
            };
            summary(
                "number",
                rows - present,
                if low > high { String::new() } else { format!("{low:?} to {high:?}") },
                left_out,
            )
        }
        Content::Categories(levels) => {
            let is_prose = levels.iter().map(|level| level.split(' ').count()).sum::<usize>()
                > 4 * levels.len()
                && 2 * present < rows;
            let left_out = match () {
                _ if levels.len() < 2 && present == rows => Some("constant"),
                _ if forced => None,
                _ if levels.iter().all(|level| is_date(level)) => Some("dates"),
                _ if is_prose
                    || (2 * levels.len() > present && levels.len() > 20)
                    || (levels.len() == present && (present > 5 || is_unnamed)) =>
                {
                    Some("free text or identifiers")
                }
                _ => None,
            };
            summary(
                "category",
                rows - present,
                format!("{}: {}", levels.len(), listed(levels.iter().take(5))),
                left_out,
            )
        }
    }
}

fn is_named_like_an_id(name: &str) -> bool {
    let lower = name.to_lowercase();
    matches!(lower.rsplit([' ', '_', '.', '-']).next(), Some("id"))
        || matches!(lower.as_str(), "index" | "row")
        || name.ends_with("Id")
        || name.ends_with("ID")
}

fn are_distinct_whole_numbers(mut sorted: Vec<f64>) -> bool {
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.iter().all(|value| value.fract() == 0.0) && sorted.is_sorted_by(|a, b| a < b)
}

/// 2007-11-11 or 11/11/2007, perhaps with a time after it.
fn is_date(text: &str) -> bool {
    let lengths: Option<Vec<usize>> = text
        .split([' ', 'T'])
        .next()
        .unwrap_or(text)
        .split(['-', '/', '.'])
        .map(|part| part.parse::<u16>().ok().map(|_| part.len()))
        .collect();
    matches!(lengths.as_deref(), Some([4, 1..=2, 1..=2] | [1..=2, 1..=2, 4]))
}
