//! Rows that add up the others. Fitted as data, one of them outweighs the whole table.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2};

use crate::error::quoted;
use crate::typing::gather::Gathered;
use crate::values::spelling::folded;
use crate::{Error, Origins, Reader, Schema};

/// A total is summed before its parts are rounded for show.
const TOLERANCE: f64 = 1e-3;
/// Fewer parts than this add up by chance, unless they do so in two columns.
const CONVINCING_PARTS: usize = 8;
const LEAST_PARTS: usize = 3;
/// Rows such as a mean or a count that may follow a total.
const MOST_FOLLOWERS: usize = 4;
const LABELS: &str = "total|totals|grand total|subtotal|sum|mean|average|median|\
                      soma|suma|summe|gesamt|insgesamt|totale|totaal|total geral|média|moyenne";

/// A row's index and its number, which is neither missing nor 0.
type Entry = (usize, f64);

/// The error that names any rows of totals among `x` and `y`.
pub(crate) fn find(
    reader: &Reader,
    schema: &Schema,
    x: &Array2<f64>,
    y: &Array1<f64>,
    origins: &Origins,
) -> Option<Error> {
    let columns = x.columns().into_iter().chain([y.view()]).zip(schema.fields());
    let mut votes = BTreeMap::new();
    for (column, _) in columns.filter(|(_, field)| field.is_number()) {
        let entries =
            (0..column.len()).map(|row| (row, column[row])).filter(|&(_, cell)| cell.abs() > 0.0);
        let found = totals_after(entries.clone().rev())
            .or_else(|| totals_after(entries.clone()))
            .or_else(|| total_with_followers(entries.clone().rev()));
        let Some(mut rows) = found else { continue };
        rows.sort_unstable();
        let groups = rows.chunk_by(|row, next| row + 1 == *next).count();
        let parts = (entries.count() - rows.len()) / groups;
        let is_convincing = parts >= CONVINCING_PARTS;
        *votes.entry(rows).or_insert(0) +=
            usize::from(parts >= LEAST_PARTS) + usize::from(is_convincing);
    }
    let (rows, _) =
        votes.into_iter().filter(|&(_, votes)| votes >= 2).max_by_key(|&(_, votes)| votes)?;
    let lines = Vec::from_iter(rows.iter().map(|&row| origins.line(row)));
    let (cause, them) = match lines.len() {
        1 => ("this row holds the totals of the others".into(), "it"),
        count => (format!("this row and {} more hold totals of the others", count - 1), "them"),
    };
    let remedy = match reader.skipping(lines.iter().copied()) {
        Some(skipping) => format!("pass over {them} with {skipping}"),
        None => format!("remove {them}"),
    };
    Some(reader.error(format!("{cause}; {remedy}")).on_line(lines[0]))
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

/// The warning for any of the last rows that alone is labelled as a summary, though it is no sum.
pub(crate) fn labelled(reader: &Reader, gathered: &Gathered) -> Option<String> {
    let last_lines = gathered.origins.line(gathered.grid.rows.saturating_sub(MOST_FOLLOWERS + 1));
    let words = gathered.tallies.iter().flatten().flat_map(|tally| &tally.words);
    let is_label =
        |text: &str| LABELS.split('|').any(|label| label == folded(text.trim_end_matches(':')));
    let labels = words
        .filter(|(text, word)| word.count == 1 && word.first_line >= last_lines && is_label(text));
    let labels = BTreeMap::from_iter(labels.map(|(text, word)| (word.first_line, text)));
    let (&line, label) = labels.first_key_value()?;
    let remedy = reader.skipping(labels.keys().copied());
    let remedy = remedy.map_or("remove it".into(), |skipping| format!("give {skipping}"));
    let cause =
        format!("the row {} is used as data; if it sums up the others, {remedy}", quoted(label));
    Some(format!("in {}, {}: {cause}", reader.file, reader.name_of(line)))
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

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= TOLERANCE * b.abs()
}
