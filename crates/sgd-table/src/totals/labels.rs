//! Rows that call themselves totals or means, and whose numbers bear that out.

use std::collections::BTreeMap;

use super::Numbers;
use crate::block::Block;

const SUMS: [&str; 14] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "soma",
    "suma",
    "summe",
    "gesamt",
    "insgesamt",
    "totale",
    "totaal",
    "totales",
    "totaux",
    "gesamtergebnis",
];
/// These name a sum only if they are the whole cell.
const WHOLES: [&str; 4] = ["all", "overall", "world", "mundo"];
const MEANS: [&str; 8] =
    ["mean", "average", "avg", "média", "media", "moyenne", "mittelwert", "promedio"];
/// These are believed only at the table's end, beside a total or a mean.
const OTHERS: [&str; 9] =
    ["median", "std", "sd", "stdev", "min", "max", "minimum", "maximum", "count"];
/// A label stands in one of the first columns that hold text.
const COLUMNS_SEARCHED: usize = 3;
const LONGEST_LABEL: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Label {
    Sum,
    Mean,
    Other,
}

impl Label {
    /// A sum's may have more words, as in `Grand total` and `Total North`.
    fn of(cell: &str) -> Option<Self> {
        let cell = cell.trim().trim_end_matches([':', '.']);
        let is_among = |labels: &[&str], word: &str| {
            labels.iter().any(|label| label.eq_ignore_ascii_case(word))
        };
        let first = cell.split_once(' ').map_or(cell, |(first, _)| first);
        let last = cell.rsplit_once(' ').map_or("", |(_, last)| last);
        if is_among(&SUMS, first) || is_among(&SUMS, last) || is_among(&WHOLES, cell) {
            Some(Self::Sum)
        } else if is_among(&MEANS, cell) {
            Some(Self::Mean)
        } else {
            is_among(&OTHERS, cell).then_some(Self::Other)
        }
    }
}

/// Whether a cell could label a total.
pub(crate) fn is_label(cell: &str) -> bool {
    Label::of(cell).is_some()
}

/// The labels of a block's rows, in any column that `may_hold` one, whether or not it is used.
pub(crate) fn in_block(block: &Block, may_hold: impl Fn(usize) -> bool) -> BTreeMap<usize, Label> {
    let holds_text = |&column: &usize| block.ranges.get(column).is_none_or(Option::is_none);
    let mut labels = BTreeMap::new();
    let searched = (0..block.width).filter(holds_text).take(COLUMNS_SEARCHED);
    for column in searched.filter(|&column| may_hold(column)) {
        let cells = (0..block.rows()).map(|row| (row, block.cell(row, column)));
        let words = cells.filter(|(_, cell)| {
            cell.number.is_nan() && (2..=LONGEST_LABEL).contains(&cell.text.len())
        });
        labels.extend(words.filter_map(|(row, cell)| Some((row, Label::of(cell.text)?))));
    }
    labels
}

/// Those of the `labelled` rows that sum up others, rising.
pub(super) fn borne_out(numbers: &Numbers, labelled: &BTreeMap<usize, Label>) -> Vec<usize> {
    let is_labelled = |row: &usize| labelled.contains_key(row);
    let head = (0..numbers.rows).take_while(is_labelled);
    let foot = (0..numbers.rows).rev().take_while(is_labelled);
    let ends = [Vec::from_iter(head), Vec::from_iter(foot)];
    if ends[0].len() + 2 > numbers.rows {
        return Vec::new();
    }
    let is_at_an_end = |row: &usize| ends.iter().any(|end| end.contains(row));
    let within = Vec::from_iter(labelled.keys().copied().filter(|row| !is_at_an_end(row)));
    let mut found = subtotals(numbers, labelled, &within);
    // A label that ordinary rows have too is a category, as Average is among ratings.
    let is_category = |label| {
        within.iter().any(|row| labelled[row] == label && found.binary_search(row).is_err())
    };
    let is_summary =
        |row: &usize| !is_category(labelled[row]) && sums_up_all(numbers, labelled, *row);
    let ends =
        Vec::from_iter(ends.iter().filter(|end| !found.is_empty() || end.iter().any(is_summary)));
    found.extend(ends.into_iter().flatten());
    found.sort_unstable();
    found
}

/// The sums among the rows `within`, if they are few and each adds up the rows next to it.
fn subtotals(numbers: &Numbers, labelled: &BTreeMap<usize, Label>, within: &[usize]) -> Vec<usize> {
    let sums = Vec::from_iter(within.iter().copied().filter(|row| labelled[row] == Label::Sum));
    let adds_up = |&row: &usize| {
        let above = labelled.range(..row).next_back().map_or(0, |(&other, _)| other + 1);
        let below = labelled.range(row + 1..).next().map_or(numbers.rows, |(&other, _)| other);
        let is_sum_of = |parts: std::ops::Range<usize>, column| {
            let sum =
                parts.map(|part| numbers.at(part, column)).filter(|part| !part.is_nan()).sum();
            super::is_near(sum, numbers.at(row, column)) && sum != 0.0
        };
        (0..numbers.columns)
            .any(|column| is_sum_of(above..row, column) || is_sum_of(row + 1..below, column))
    };
    if 3 * sums.len() < numbers.rows && sums.iter().all(adds_up) { sums } else { Vec::new() }
}

/// Whether a row is the sum or the mean of all the unlabelled ones. A sum may be of more rows than are left.
fn sums_up_all(numbers: &Numbers, labelled: &BTreeMap<usize, Label>, row: usize) -> bool {
    let agrees = |&column: &usize| {
        let rows = (0..numbers.rows).filter(|row| !labelled.contains_key(row));
        let parts =
            Vec::from_iter(rows.map(|row| numbers.at(row, column)).filter(|part| !part.is_nan()));
        let sum: f64 = parts.iter().sum();
        let mean = sum / parts.len() as f64;
        let farthest =
            |from: f64| parts.iter().fold(0.0, |most: f64, part| most.max((part - from).abs()));
        let own = numbers.at(row, column);
        match labelled[&row] {
            Label::Sum => {
                (super::is_near(sum, own) && sum != 0.0)
                    || (own > 0.8 * sum && own > 2.0 * farthest(0.0))
            }
            Label::Mean => (own - mean).abs() <= 0.02 * farthest(mean),
            Label::Other => false,
        }
    };
    let filled = numbers.filled_columns(row);
    let needed = if labelled[&row] == Label::Sum { 1 } else { filled.len().div_ceil(2).max(1) };
    filled.iter().filter(|column| agrees(column)).take(needed).count() == needed
}
