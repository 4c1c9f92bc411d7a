//! Rows that add up others, with no label to say so.

use std::collections::BTreeMap;

use super::{Numbers, is_near};

/// Fewer parts than this add up by chance, unless they do so in two columns.
const CONVINCING_PARTS: usize = 8;
const LEAST_PARTS: usize = 3;
/// Rows such as a mean or a count that may follow a total.
const MOST_FOLLOWERS: usize = 4;

/// A row's index and its number, which is neither missing nor 0.
type Entry = (usize, f64);

/// The rows of totals, rising. Among many columns one adds up by chance, so a quarter must agree.
pub(super) fn find(numbers: &Numbers) -> Vec<usize> {
    let mut votes = BTreeMap::<Vec<usize>, Vec<usize>>::new();
    for column in 0..numbers.columns {
        let cells = (0..numbers.rows).map(|row| (row, numbers.at(row, column)));
        let entries = cells.filter(|&(_, cell)| cell.abs() > 0.0);
        let found = totals_after(entries.clone().rev())
            .or_else(|| totals_after(entries.clone()))
            .or_else(|| total_with_followers(entries.clone().rev()));
        let Some(mut rows) = found else { continue };
        rows.sort_unstable();
        let groups = rows.chunk_by(|row, next| row + 1 == *next).count();
        let parts = (entries.count() - rows.len()) / groups;
        votes.entry(rows).or_default().extend(Some(parts).filter(|&parts| parts >= LEAST_PARTS));
    }
    let is_convincing = |(rows, parts): &(Vec<usize>, Vec<usize>)| {
        let is_no_chance = parts.len() > 1 || parts.iter().any(|&parts| parts >= CONVINCING_PARTS);
        is_no_chance && 4 * parts.len() >= numbers.filled_columns(rows[0]).len()
    };
    let best = votes.into_iter().filter(is_convincing).max_by_key(|(_, parts)| parts.len());
    best.map(|(rows, _)| rows).unwrap_or_default()
}

/// The totals, if the first entry is one: of all the others, or of the first of several groups.
fn totals_after(entries: impl Iterator<Item = Entry> + Clone) -> Option<Vec<usize>> {
    let mut rest = entries.clone();
    let (row, total) = rest.next()?;
    let mut sum = 0.0;
    let mut largest = 0.0_f64;
    for (_, part) in rest.clone() {
        sum += part;
        largest = largest.max(part.abs());
        if largest >= total.abs() {
            return subtotals(entries);
        }
    }
    // In a column that doubles, each number is the sum of those before.
    if is_near(sum, total) && !is_near(2.0 * largest, total.abs()) {
        return Some(vec![row]);
    }
    let beneath = is_near(sum, 2.0 * total).then(|| subtotals(rest)).flatten();
    beneath.map(|rows| [rows, vec![row]].concat()).or_else(|| subtotals(entries))
}

/// The first few entries, if the last of them is the total of many others.
fn total_with_followers(entries: impl Iterator<Item = Entry> + Clone) -> Option<Vec<usize>> {
    entries.clone().nth(MOST_FOLLOWERS + 2 * CONVINCING_PARTS)?;
    let is_total = |&place: &usize| {
        totals_after(entries.clone().skip(place)).is_some_and(|rows| rows.len() == 1)
    };
    let followers = (1..=MOST_FOLLOWERS).find(is_total)?;
    Some(entries.take(followers + 1).map(|(row, _)| row).collect())
}

/// The first of each group, if the entries fall into several groups whose first is the others' sum.
fn subtotals(mut entries: impl Iterator<Item = Entry>) -> Option<Vec<usize>> {
    let mut found: Vec<Entry> = Vec::new();
    while let Some((row, total)) = entries.next() {
        let mut sum = 0.0;
        while (sum - total).abs() > 1e-9 * total.abs() {
            sum += entries.next().filter(|(_, part)| part.abs() <= total.abs())?.1;
        }
        found.push((row, total));
    }
    // A column such as 1, 2, 3, 6, 1, 2, 3, 6 only repeats.
    let varies = found.iter().any(|&(_, total)| total != found[0].1);
    varies.then(|| found.into_iter().map(|(row, _)| row).collect())
}
