//! Works out from a file's start what separates its cells, and where its table begins.

use std::collections::BTreeMap;

use crate::number::{Notation, is_number_somewhere};

/// Rows that are looked at.
pub(crate) const SAMPLED_ROWS: usize = 2000;

pub(crate) type Row = Vec<String>;

/// A row's cells, trimmed. Between runs of spaces there are no empty cells.
#[inline]
pub(crate) fn cells(record: &csv::StringRecord, delimiter: u8) -> impl Iterator<Item = &str> {
    record.iter().map(trim).filter(move |cell| delimiter != b' ' || !cell.is_empty())
}

#[inline]
pub(crate) fn trim(cell: &str) -> &str {
    let plain = |byte: &u8| (b'#'..=b'~').contains(byte);
    if cell.as_bytes().first().is_some_and(plain) && cell.as_bytes().last().is_some_and(plain) {
        return cell;
    }
    // A space before a quote hides the quote from the CSV parser.
    let trimmed = cell.trim();
    let unquoted = trimmed
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|_| cell.starts_with(' '));
    unquoted.map_or(trimmed, str::trim)
}

pub(crate) fn parser(delimiter: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .terminator(csv::Terminator::Any(b'\n'))
        .buffer_capacity(1 << 16);
    builder
}

/// The first rows of `text` that are not empty.
pub(crate) fn sample(text: &str, delimiter: u8) -> Vec<Row> {
    let text = if delimiter == b' ' { text.replace('\t', " ") } else { text.to_owned() };
    let records =
        parser(delimiter).from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    let rows = records.map(|record| cells(&record, delimiter).map(String::from).collect::<Row>());
    rows.filter(|row| filled_width(row) > 0).take(SAMPLED_ROWS).collect()
}

fn filled_width(row: &Row) -> usize {
    row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// How many rows have the commonest number of cells, and that number.
fn commonest_width(rows: &[Row]) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    rows.iter().for_each(|row| *counts.entry(row.len()).or_insert(0) += 1);
    counts.into_iter().map(|(width, count)| (count, width)).max().unwrap_or((0, 0))
}

/// The delimiter that gives the most rows one width.
pub(crate) fn delimiter(text: &str) -> u8 {
    let judge = |delimiter: u8| {
        let rows = sample(text, delimiter);
        let (agreeing, width) = commonest_width(&rows);
        let numbers = rows.iter().flatten().filter(|cell| is_number_somewhere(cell)).count();
        // Decimal commas cut rows evenly too, but leave the real delimiter inside cells.
        let leftovers =
            rows.iter().filter(|row| row.iter().any(|cell| cell.contains([';', '\t']))).count();
        let plausible = width > 1
            && (delimiter != b' '
                || !rows
                    .iter()
                    .skip(1)
                    .any(|row| row.len() == width && row[0].ends_with([',', ';'])));
        (
            if plausible { agreeing } else { 0 },
            numbers,
            delimiter == b',' && leftovers > agreeing.max(2) - 1,
        )
    };
    let [tab, semicolon, bar, comma, space] = [b'\t', b';', b'|', b',', b' '].map(judge);
    let comma_rows =
        if comma.2 { comma.0.min(tab.0.max(semicolon.0).max(comma.0 / 2)) } else { comma.0 };
    // Of equals the last wins, and the rarer a mark is in text, the likelier it is the delimiter.
    let marks = [
        (b',', comma_rows, comma.1),
        (b'|', bar.0, bar.1),
        (b';', semicolon.0, semicolon.1),
        (b'\t', tab.0, tab.1),
    ];
    let (mark, rows, numbers) =
        marks.into_iter().max_by_key(|&(_, rows, _)| rows).expect("there are marks");
    let spaces_win =
        2 * rows < space.0 || (mark == b',' && space.0 > 0 && space.0 >= rows && space.1 > numbers);
    if spaces_win {
        b' '
    } else if rows > 0 {
        mark
    } else {
        b','
    }
}

/// Where a table begins among some rows.
pub(crate) struct Start {
    /// Rows of title above it.
    pub skipped: usize,
    pub width: usize,
    /// R's `write.table` gives the column of row names no cell in the header.
    pub lacks_first_name: bool,
}

pub(crate) fn start(rows: &[Row], has_header: bool, notation: &Notation) -> Start {
    let (_, cells) = commonest_width(rows);
    let width = rows.iter().filter(|row| row.len() == cells).map(filled_width).max().unwrap_or(0);
    let is_text = |row: &Row| row.iter().all(|cell| !is_number_somewhere(cell));
    let is_title = |index: usize| {
        let (row, later) = (&rows[index], &rows[index + 1..]);
        let names = row.iter().filter(|cell| !cell.is_empty()).count();
        let header_follows =
            later.iter().take(20).any(|row| filled_width(row) >= width && is_text(row))
                && later.last().is_some_and(|last| !is_text(last));
        let is_comment = row[0].starts_with('#') && row.len() != cells;
        let lone = names == 1
            && !row[0].is_empty()
            && width > 1
            && is_text(row)
            && !notation.is_missing(&row[0]);
        is_comment
            || (lone
                && (row.len() == 1 || has_header)
                && (width > 2 || header_follows || !has_header))
            || (has_header
                && header_follows
                && (filled_width(row) < width || row.len() != cells)
                && later
                    .iter()
                    .take(20)
                    .find(|row| filled_width(row) >= width)
                    .is_some_and(is_text))
    };
    let skipped = (0..rows.len().saturating_sub(1)).take_while(|&index| is_title(index)).count();
    let first = rows.get(skipped).map_or(0, filled_width);
    let lacks_first_name =
        has_header && rows.get(skipped).is_some_and(|row| row.len() + 1 == width);
    Start {
        skipped,
        width: if has_header && !lacks_first_name && first < width && rows[skipped].len() < width {
            first
        } else {
            width.max(if has_header { first } else { 0 })
        },
        lacks_first_name,
    }
}

/// Whether the first of `rows` could as well be one of the others.
pub(crate) fn looks_like_data(rows: &[Row], notation: &Notation) -> bool {
    let Some((first, rest)) = rows.split_first() else { return false };
    let (mut alike, mut unlike) = (false, false);
    for (index, name) in first.iter().enumerate().filter(|(_, name)| !notation.is_missing(name)) {
        let below = || {
            rest.iter().filter_map(|row| row.get(index)).filter(|cell| !notation.is_missing(cell))
        };
        let holds_numbers =
            2 * below().filter(|cell| is_number_somewhere(cell)).count() > below().count();
        alike |= is_number_somewhere(name) || below().any(|cell| cell == name);
        unlike |= holds_numbers && !is_number_somewhere(name);
    }
    alike && !unlike
}
