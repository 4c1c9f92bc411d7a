//! Works out where a file's table begins, and whether a row names its columns.

use std::collections::HashSet;

use super::records::{Row, commonest_width};
use crate::values::notation::Notation;
use crate::values::number::is_number_somewhere;
use crate::{Field, Schema};

/// A header stands within this many rows of a title.
const NEAR: usize = 20;

/// Where a table begins among the sampled rows.
pub(super) struct Header {
    /// Rows of title or comment above it.
    pub titles: usize,
    pub has_header: bool,
    pub names: Vec<String>,
}

/// A file's first rows.
pub(super) struct Start<'a> {
    rows: &'a [Row],
    notation: &'a Notation,
    /// The commonest number of cells, and how many of them are ever filled.
    cells: usize,
    width: usize,
}

impl<'a> Start<'a> {
    pub(super) fn new(rows: &'a [Row], notation: &'a Notation) -> Self {
        let (_, cells) = commonest_width(rows);
        let usual = rows.iter().filter(|row| row.cells.len() == cells);
        Self { rows, notation, cells, width: usual.map(Row::filled_width).max().unwrap_or(0) }
    }

    /// `None` if the first row could as well be data, and nothing says which it is.
    pub(super) fn header(&self, stated: Option<bool>, schema: Option<&Schema>) -> Option<Header> {
        let known = schema.and_then(|schema| self.row_that_names(schema));
        let first = known.unwrap_or_else(|| self.titles(true));
        let has_header = match (stated, schema) {
            (Some(stated), _) => stated,
            (None, Some(schema)) if schema.headerless_width.is_some() => {
                self.rows.len() > 1 && self.heads_known_numbers(first, schema)
            }
            _ if known.is_none() && self.looks_like_data(first) => return None,
            _ => true,
        };
        let titles = if has_header { first } else { self.titles(false) };
        let names =
            if has_header { self.names(titles) } else { (0..self.width).map(unnamed).collect() };
        Some(Header { titles, has_header, names })
    }

    /// The row that holds the names of all a model's columns.
    fn row_that_names(&self, schema: &Schema) -> Option<usize> {
        let holds_all = |row: &Row| {
            let holds = |field: &Field| row.cells.iter().any(|cell| cell == field.column());
            row.cells.len() + 1 >= self.width
                && schema.features.iter().any(holds)
                && schema.features.iter().all(|field| field.is_date_part() || holds(field))
        };
        let has_names = schema.headerless_width.is_none();
        self.rows.iter().take(NEAR).position(holds_all).filter(|_| has_names)
    }

    /// Whether the row has text wherever a model without names expects a number.
    fn heads_known_numbers(&self, index: usize, schema: &Schema) -> bool {
        let numeric = schema.fields().filter(|field| field.is_number());
        let names = self.names(index);
        let cells =
            numeric.filter_map(|field| names.get(schema.place_without_names(field, names.len())?));
        let mut cells = cells.peekable();
        let is_filled = self.rows[index].cells.iter().filter(|cell| cell.is_empty()).count() < 2;
        is_filled && cells.peek().is_some() && cells.all(|cell| self.is_word(cell))
    }

    fn titles(&self, has_header: bool) -> usize {
        let is_title = |&index: &usize| {
            if self.rows[index].cells[0].starts_with('#') && self.is_commented_header(index) {
                return !has_header;
            }
            self.is_comment(index)
                || self.is_lone_text(index, has_header)
                || (has_header && (self.is_short_of_a_header(index) || self.is_band(index)))
        };
        (0..self.rows.len().saturating_sub(1)).take_while(is_title).count()
    }

    /// As NumPy writes the names: in a comment just above the numbers.
    fn is_commented_header(&self, index: usize) -> bool {
        let names = uncommented(&self.rows[index]);
        let next = &self.rows[index + 1];
        names.len() == self.cells
            && names.iter().all(|name| !is_number_somewhere(name))
            && !next.cells[0].starts_with('#')
            && !self.is_heading(index + 1)
    }

    fn is_comment(&self, index: usize) -> bool {
        let is_marked = |&index: &usize| self.rows[index].cells[0].starts_with('#');
        let heading = || (index..self.rows.len()).find(|index| !is_marked(index));
        is_marked(&index)
            && (self.rows[index].cells.len() != self.cells
                || heading().is_some_and(|index| self.is_heading(index) && self.has_numbers()))
    }

    fn is_lone_text(&self, index: usize, has_header: bool) -> bool {
        let row = &self.rows[index];
        row.filled_width() == 1
            && self.width > 1
            && self.is_word(&row.cells[0])
            && (row.cells.len() == 1 || has_header)
            && (self.width > 2 || !has_header || self.header_follows(index))
    }

    fn is_short_of_a_header(&self, index: usize) -> bool {
        let row = &self.rows[index];
        (row.filled_width() < self.width || row.cells.len() != self.cells)
            && self.header_follows(index)
    }

    /// Whether it names groups of the columns, each once, above a row that names them all.
    fn is_band(&self, index: usize) -> bool {
        let cells = |index: usize| self.rows[index].cells.iter().take(self.width);
        cells(index).skip(1).any(String::is_empty)
            && cells(index + 1).all(|cell| self.is_word(cell))
            && self.header_follows(index)
    }

    /// Whether the next full row is one of names, above some numbers.
    fn header_follows(&self, index: usize) -> bool {
        let mut later = (index + 1..self.rows.len()).take(NEAR);
        let full = later.find(|&index| self.rows[index].filled_width() >= self.width);
        full.is_some_and(|index| self.is_heading(index)) && self.has_numbers()
    }

    fn has_numbers(&self) -> bool {
        self.rows.iter().rev().take(3).any(|row| !is_text(row))
    }

    /// Whether the row is text, or a run of years such as no row below it is.
    fn is_heading(&self, index: usize) -> bool {
        let row = &self.rows[index];
        let below = &self.rows[index + 1..];
        is_text(row) || (is_run_of_years(row) && !below.iter().take(NEAR).any(holds_only_years))
    }

    /// Whether the row could as well be one of those below it.
    fn looks_like_data(&self, index: usize) -> bool {
        let row = &self.rows[index];
        if is_run_of_years(row) && self.is_heading(index) {
            return false;
        }
        let mut alike = false;
        for (column, name) in self.name_cells(index).into_iter().enumerate() {
            if self.notation.is_missing(name) {
                continue;
            }
            let below = self.rows[index + 1..].iter().filter_map(|row| row.cells.get(column));
            let below = Vec::from_iter(below.filter(|cell| !self.notation.is_missing(cell)));
            let numbers = below.iter().filter(|cell| is_number_somewhere(cell)).count();
            if 2 * numbers > below.len() && !is_number_somewhere(name) {
                return false;
            }
            alike |= is_number_somewhere(name) || below.iter().any(|cell| *cell == name);
        }
        alike
    }

    fn is_word(&self, cell: &str) -> bool {
        !is_number_somewhere(cell) && !self.notation.is_missing(cell)
    }

    fn name_cells(&self, index: usize) -> Vec<&str> {
        let row = &self.rows[index];
        let cells = uncommented(row);
        if cells.len() == self.cells {
            cells
        } else {
            row.cells.iter().map(String::as_str).collect()
        }
    }

    /// Whether no two rows below the header begin alike.
    fn has_row_names(&self, header: usize) -> bool {
        let mut seen = HashSet::new();
        self.rows[header + 1..].iter().all(|row| seen.insert(&row.cells[0]))
    }

    fn names(&self, index: usize) -> Vec<String> {
        let mut names = Vec::from_iter(self.name_cells(index).into_iter().map(String::from));
        let filled = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if names.len() + 1 == self.width && self.has_row_names(index) {
            // R's `write.table` gives the column of row names no cell in the header.
            names.insert(0, String::new());
        } else if names.len() < self.width {
            names.truncate(filled);
        } else {
            names.truncate(filled.max(self.width));
        }
        if names.iter().filter(|name| name.is_empty()).count() > 1 {
            let blank = names.iter_mut().enumerate().filter(|(_, name)| name.is_empty());
            blank.for_each(|(column, name)| *name = unnamed(column));
        }
        names
    }
}

/// What a column without a name is called.
pub(crate) fn unnamed(column: usize) -> String {
    format!("column {}", column + 1)
}

/// The row's cells without a leading `# `, unless that is short for "number of".
fn uncommented(row: &Row) -> Vec<&str> {
    let mut cells = Vec::from_iter(row.cells.iter().map(String::as_str));
    match cells[0].strip_prefix("# ") {
        Some(name) if !name.starts_with("of ") => cells[0] = name.trim_start(),
        _ if cells[0] == "#" => _ = cells.remove(0),
        _ => {}
    }
    cells
}

fn is_text(row: &Row) -> bool {
    row.cells.iter().all(|cell| !is_number_somewhere(cell))
}

/// The row's numbers, if they are all years.
fn years(row: &Row) -> Option<Vec<i32>> {
    let numbers = row.cells.iter().filter(|cell| is_number_somewhere(cell));
    numbers.map(|cell| cell.parse().ok().filter(|year| (1700..=2200).contains(year))).collect()
}

fn holds_only_years(row: &Row) -> bool {
    years(row).is_some_and(|years| !years.is_empty())
}

/// Years in order: at least three, or two that are neighbours or a census apart.
fn is_run_of_years(row: &Row) -> bool {
    match years(row).as_deref() {
        None | Some([] | [_]) => false,
        Some([first, second]) => [1, 5, 10].contains(&first.abs_diff(*second)),
        Some(years) => years.is_sorted_by(|a, b| a < b) || years.is_sorted_by(|a, b| a > b),
    }
}
