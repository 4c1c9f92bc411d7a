//! Works out where a table begins, in a text file or a sheet, and whether a row names its columns.
//!
//! The row that holds the names given by the user or a model is the header. Only where there are no
//! such names is it guessed, as the first row that is no title.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::records::{Row, commonest_width};
use crate::block::{Block, Cell, Ragged};
use crate::readers::source::NOT_UTF8;
use crate::values::notation::Notation;
use crate::values::number::is_number_somewhere;
use crate::{Error, Options, Schema};

/// A header stands within this many rows of a title.
const NEAR: usize = 20;
/// What may stand before the first name of a file.
const MARKS: [char; 3] = ['\u{feff}', '#', ' '];

/// Where a table begins among the sampled rows.
pub(crate) struct Header {
    /// Rows of title or comment above it.
    pub titles: usize,
    pub has_header: bool,
    pub names: Vec<String>,
}

impl Header {
    /// The last of the sampled `rows` that is no data.
    pub(crate) fn last_row<'a>(&self, rows: &'a [Row]) -> Option<&'a Row> {
        rows[..self.titles + usize::from(self.has_header)].last()
    }

    pub(crate) fn describe(&self) -> impl Iterator<Item = String> {
        let lack = (!self.has_header).then(|| "with no header".into());
        let titles = (self.titles > 0).then(|| format!("below {} line(s) of title", self.titles));
        lack.into_iter().chain(titles)
    }

    /// Reports the rows that repeat it, as where files were joined. Among texts they would pass for data.
    pub(crate) fn find_repeats(&self, block: &mut Block) {
        let rules_out =
            |(name, range): (&String, &Option<_>)| range.is_some() && !is_number_somewhere(name);
        if !self.has_header
            || block.width < 2
            || self.names.iter().zip(&block.ranges).any(rules_out)
        {
            return;
        }
        let is_name = |cell: Cell, name: &str| match cell.number.is_nan() {
            true => cell.spelling().trim_start_matches(MARKS) == name.trim_start_matches(MARKS),
            false => name.parse() == Ok(cell.number),
        };
        let repeats = |&row: &usize| {
            self.names
                .iter()
                .enumerate()
                .all(|(column, name)| is_name(block.cell(row, column), name))
        };
        let cause = "the row repeats the header; remove it";
        let ragged = |row| Ragged { line: block.lines[row], cause: cause.into() };
        let found = Vec::from_iter((0..block.rows()).filter(repeats).map(ragged));
        block.ragged.extend(found);
    }
}

/// How well a table answers to the names that are sought. More is better.
#[cfg(feature = "workbooks")]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Evidence {
    pub names: usize,
    /// A sheet that explains the columns holds their names too, but not at its top or above numbers.
    pub is_at_top: bool,
    pub is_above_numbers: bool,
}

/// The first rows of a file or a sheet; at least one.
pub(crate) struct Start<'a> {
    rows: &'a [Row],
    notation: &'a Notation,
    options: &'a Options,
    schema: Option<&'a Schema>,
    /// The commonest number of cells, and how many of them are ever filled.
    cells: usize,
    width: usize,
}

impl<'a> Start<'a> {
    pub(crate) fn new(
        rows: &'a [Row],
        notation: &'a Notation,
        options: &'a Options,
        schema: Option<&'a Schema>,
    ) -> Self {
        let (_, cells) = commonest_width(rows);
        let usual = rows.iter().filter(|row| row.cells.len() == cells);
        let width = usual.map(Row::filled_width).max().unwrap_or(0);
        Self { rows, notation, options, schema, cells, width }
    }

    /// Fails where the rows can be read in two ways, and nothing says which is right.
    pub(crate) fn header(&self, file: &str) -> Result<Header, Error> {
        let known = self.row_that_names().map(|(index, _)| index);
        let first = known.unwrap_or_else(|| self.titles(true));
        let has_header = match (self.options.header, self.schema) {
            (Some(stated), _) => stated,
            (None, Some(schema)) if schema.headerless_width.is_some() => {
                self.rows.len() > 1 && self.heads_known_numbers(first, schema)
            }
            _ => match self.doubt(first, known.is_some()) {
                Some(cause) => return Err(Error::new(file, cause)),
                None => true,
            },
        };
        if !has_header {
            let names = (0..self.width).map(unnamed).collect();
            return Ok(Header { titles: self.titles(false), has_header, names });
        }
        if self.rows[first].is_garbled {
            return Err(Error::new(file, NOT_UTF8).on_line(self.rows[first].lines));
        }
        Ok(Header { titles: first, has_header, names: self.names(first) })
    }

    #[cfg(feature = "workbooks")]
    pub(crate) fn evidence(&self) -> Evidence {
        let Some((index, names)) = self.row_that_names() else { return Evidence::default() };
        let is_at_top = index <= self.titles(true) && index + 1 < self.rows.len();
        Evidence { names, is_at_top, is_above_numbers: is_at_top || self.has_numbers() }
    }

    /// The row that holds the most of the names that are sought, and how many.
    fn row_that_names(&self) -> Option<(usize, usize)> {
        let sought = sought(self.options, self.schema, self.width);
        if sought.is_empty() {
            return None;
        }
        let count = |index: usize| {
            let words = self.name_cells(index).into_iter().map(loosely);
            HashSet::<String>::from_iter(words.filter(|word| sought.contains(word))).len()
        };
        let guess = self.titles(true);
        let is_wide = |&index: &usize| self.rows[index].cells.len() + 1 >= self.width;
        let mut found = Vec::new();
        for index in (0..self.rows.len()).filter(is_wide) {
            let count = count(index);
            found.extend((count > 0).then_some((index, count)));
            if found.len() == NEAR || (count == sought.len() && self.is_full(index)) {
                break;
            }
        }
        // A name may also be a cell of the data, or stand in a title or a band, which has gaps.
        found.retain(|&(index, _)| index <= guess || !self.looks_like_data(index));
        found.into_iter().min_by_key(|&(index, count)| (Reverse(count), !self.is_full(index)))
    }

    /// Why the row may not be the header, or not the whole of it, and how to say.
    fn doubt(&self, index: usize, holds_names: bool) -> Option<String> {
        let line = self.rows[index].lines;
        let skipping = |line| self.options.skip_lines.clone().unwrap_or_default().and([line]);
        if self.has_second_row(index) {
            return Some(format!(
                "its header leaves columns unnamed, and line {next} looks like the rest of it; pass \
                 over that line with `skip_lines = {}`, or keep it as data with `header = true`",
                skipping(line + 1),
                next = line + 1
            ));
        }
        if holds_names {
            return None;
        }
        if self.looks_like_data(index) {
            return Some(
                "its first row looks like data, not like the columns' names; say which it is with \
                 `header = false` or `header = true`"
                    .into(),
            );
        }
        let has_rival = index + 1 < self.rows.len() && self.is_heading(index + 1);
        (self.rows[index].is_marked() && has_rival).then(|| {
            format!(
                "line {line} starts with #, and could be a comment or the header; pass over it with \
                 `skip_lines = {}`, or take it with `header = true`",
                skipping(line)
            )
        })
    }

    /// Whether its names span groups of columns, which the next line tells apart as years do.
    fn has_second_row(&self, index: usize) -> bool {
        let row = &self.rows[index];
        let Some(next) = self.rows.get(index + 1).filter(|next| next.lines == row.lines + 1) else {
            return false;
        };
        let [names, below] = [&row.cells, &next.cells];
        let starts_group = |&column: &usize| {
            let [name, after] = [&names[column - 1], &names[column]];
            !name.is_empty() && (after.is_empty() || after == name) && !below[column].is_empty()
        };
        let groups = (1..names.len().min(below.len())).filter(starts_group).count();
        let shares_stub = below[0].is_empty() || below[0] == names[0];
        groups > 1 || (groups == 1 && (shares_stub || self.is_years(index + 1)))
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

    /// How many rows at the top are no part of the table.
    fn titles(&self, has_header: bool) -> usize {
        let is_title = |&index: &usize| {
            let row = &self.rows[index];
            let is_lone_text = row.filled_width() == 1 && self.is_word(&row.cells[0]);
            if !has_header {
                let is_misfit = row.cells.len() != self.cells;
                return (is_lone_text && is_misfit)
                    || (row.is_marked() && (is_misfit || self.is_heading(index)));
            }
            // R's header for one column and its row names is a lone text too.
            (is_lone_text && self.width > 2)
                || (row.is_marked() && self.name_cells(index).len() != self.cells)
                || ((row.is_marked() || !self.is_full(index)) && self.header_follows(index))
        };
        (0..self.rows.len() - 1).take_while(is_title).count()
    }

    /// Whether it could name every column. pandas and R leave the first unnamed.
    fn is_full(&self, index: usize) -> bool {
        let cells = self.name_cells(index);
        cells.len() == self.cells
            && cells.iter().take(self.width).skip(1).all(|cell| !cell.is_empty())
    }

    /// Whether the next full row is one of names, above some numbers.
    fn header_follows(&self, index: usize) -> bool {
        let full = (index + 1..self.rows.len()).take(NEAR).find(|&index| self.is_full(index));
        full.is_some_and(|index| self.is_heading(index)) && self.has_numbers()
    }

    fn has_numbers(&self) -> bool {
        let mut cells = self.rows.iter().rev().take(NEAR).flat_map(|row| &row.cells);
        cells.any(|cell| is_number_somewhere(cell))
    }

    fn is_heading(&self, index: usize) -> bool {
        let mut filled = self.rows[index].cells.iter().filter(|cell| !cell.is_empty());
        filled.all(|cell| self.is_word(cell)) || self.is_years(index)
    }

    /// Whether its numbers are several years, in columns that hold none below. Statistics offices
    /// name columns so.
    fn is_years(&self, index: usize) -> bool {
        let is_year = |cell: &String| cell.parse().is_ok_and(|year| (1700..=2200).contains(&year));
        let cells = &self.rows[index].cells;
        let numbers =
            Vec::from_iter((0..cells.len()).filter(|&column| is_number_somewhere(&cells[column])));
        let holds_years =
            |row: &Row| numbers.iter().all(|&column| row.cells.get(column).is_some_and(is_year));
        let mut below = self.rows[index + 1..].iter().take(NEAR);
        numbers.len() > 1 && holds_years(&self.rows[index]) && !below.any(holds_years)
    }

    /// Whether the row could as well be one of those below it.
    fn looks_like_data(&self, index: usize) -> bool {
        if self.is_years(index) {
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

    /// Without the `#` that NumPy puts before the names.
    fn name_cells(&self, index: usize) -> Vec<&str> {
        let mut cells = Vec::from_iter(self.rows[index].cells.iter().map(String::as_str));
        match cells[0].strip_prefix("# ") {
            Some(name) if !name.starts_with("of ") => cells[0] = name.trim_start(),
            _ if cells[0] == "#" && cells.len() > self.cells => _ = cells.remove(0),
            _ => {}
        }
        cells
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

/// The names, [loosely] spelt, that a table of this `width` must have. A model's target is not
/// among them, since new rows lack it.
pub(crate) fn sought(options: &Options, schema: Option<&Schema>, width: usize) -> HashSet<String> {
    let is_position = |name: &str| name.trim().parse().is_ok_and(|place: usize| place <= width);
    let given = options.sought.iter().map(String::as_str).filter(|name| !is_position(name));
    let named = schema.into_iter().filter(|schema| schema.headerless_width.is_none());
    let remembered = named.flat_map(|schema| &schema.features).map(|field| field.column());
    given.chain(remembered).map(loosely).filter(|name| !name.is_empty()).collect()
}

/// A name but for its letter case, its spacing and any `#` before it.
pub(crate) fn loosely(name: &str) -> String {
    let name = name.strip_prefix('#').filter(|rest| !rest.is_empty()).unwrap_or(name);
    Vec::from_iter(name.split_whitespace()).join(" ").to_lowercase()
}

/// What a column without a name is called.
pub(crate) fn unnamed(column: usize) -> String {
    format!("column {}", column + 1)
}
