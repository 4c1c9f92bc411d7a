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

pub(crate) fn summarize(name: &str, content: Option<&Content>, forced: bool) -> Summary {
    let summary = |kind, cells: &[f64], values, left_out| Summary {
        name: name.into(),
        kind,
        missing: cells.iter().filter(|cell| cell.is_nan()).count(),
        values,
        left_out,
    };
    let is_unnamed = name.is_empty() || name.starts_with("Unnamed: ") || name == "rownames";
    match content {
        None => summary("ignored", &[], String::new(), Some("as asked")),
        Some(Content::FreeText) => {
            summary("text", &[], String::new(), Some("free text or identifiers"))
        }
        Some(Content::Numbers(values, _)) => {
            let widen = |(low, high), &value: &f64| {
                (if value < low { value } else { low }, if value > high { value } else { high })
            };
            let (low, high) = values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen);
            let left_out = match () {
                _ if low > high => Some("empty"),
                _ if low == high => Some("constant"),
                _ if (is_unnamed || is_named_like_an_id(name))
                    && are_distinct_whole_numbers(values) =>
                {
                    Some("identifiers")
                }
                _ => None,
            };
            summary(
                "number",
                values,
                if low > high { String::new() } else { format!("{low:?} to {high:?}") },
                left_out,
            )
        }
        Some(Content::Categories(codes, levels)) => {
            let present = codes.iter().filter(|code| !code.is_nan()).count();
            let is_prose = levels.iter().map(|level| level.split(' ').count()).sum::<usize>()
                > 4 * levels.len()
                && 2 * present < codes.len();
            let left_out = match () {
                _ if levels.len() < 2 && present == codes.len() => Some("constant"),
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
                codes,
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

fn are_distinct_whole_numbers(values: &[f64]) -> bool {
    let mut sorted = values.to_vec();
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
