//! A sheet's table, as blocks of typed cells.

use sgd_support::cancel;

use super::format::Format;
use super::region::Region;
use super::sheet::{Cell, Lack, Value};
use crate::block::{Block, Flaw};
use crate::datum::Datum;
use crate::error::{listed, quoted};
use crate::readers::delimited::{Header, Start, loosely};
use crate::readers::source::{Declared, Opened, Source};
use crate::values::doubt::Doubts;
use crate::values::notation::Notation;
use crate::values::unit::SECONDS;
use crate::{Error, Lines, Options, Schema};

const CELLS_AT_ONCE: usize = 1 << 15;
/// With more empty rows than this for each filled one, they are a gap and not missing values.
const MOST_EMPTY_ROWS: usize = 100;

struct Table {
    region: Region,
    header: Header,
    /// The texts that were given as missing.
    missing: Vec<String>,
    warnings: Vec<String>,
    /// The line of each record, and the first record and cell that are still to be given.
    lines: Vec<u64>,
    next_record: usize,
    next_cell: usize,
}

/// `sheet` is the phrase that says which was read.
pub(super) fn open(
    file: &str,
    mut region: Region,
    sheet: String,
    options: &Options,
    schema: Option<&Schema>,
) -> Result<Opened<'static>, Error> {
    let rows = region.sample();
    if rows.is_empty() {
        return Err(Error::new(file, "it is empty"));
    }
    let notation = Notation::typed(options);
    let mut header = Start::new(&rows, &notation, options, schema).header(file)?;
    // A column may have its first cell below the sample.
    let unnamed = (header.names.len()..region.columns.len()).map(crate::readers::unnamed);
    header.names.extend(unnamed);
    let above = header.last_row(&rows).map(|row| row.lines);
    region.sheet.cells.retain(|cell| Some(cell.line()) > above);
    region.strays.retain(|cell| Some(cell.line()) >= above);
    if let Some(schema) = schema {
        take_durations(&mut region, &header.names, schema);
    }
    let remembered = schema.iter().flat_map(|schema| &schema.missing);
    let mut table = Table {
        lines: record_lines(&region, above.map_or(rows[0].lines, |line| line + 1)),
        missing: options.missing.iter().chain(remembered).map(|mark| mark.trim().into()).collect(),
        region,
        header,
        warnings: Vec::new(),
        next_record: 0,
        next_cell: 0,
    };
    let hidden =
        [table.hidden_rows(options), table.hidden_columns(options).filter(|_| schema.is_none())];
    table
        .warnings
        .extend(hidden.into_iter().flatten().map(|warning| format!("in {file}, {warning}")));
    Ok(Opened {
        names: table.header.names.clone(),
        has_header: table.header.has_header,
        declared: table.declared(),
        notation,
        doubts: Doubts::none(),
        description: [sheet]
            .into_iter()
            .chain(table.header.describe())
            .chain(table.strays())
            .collect(),
        rows: None,
        source: Box::new(table),
    })
}

/// pandas writes a duration as its days in the format `0`, which only a model's knowledge of the
/// column tells from a number.
fn take_durations(region: &mut Region, names: &[String], schema: &Schema) {
    let durations = schema.fields().filter(|field| field.unit() == Some(SECONDS));
    let durations = Vec::from_iter(durations.map(|field| loosely(field.column())));
    let named =
        region.columns.iter().zip(names).filter(|(_, name)| durations.contains(&loosely(name)));
    let columns = Vec::from_iter(named.map(|(&column, _)| column));
    region.sheet.take_as_durations(Format::Whole, |column| columns.contains(&column));
}

/// An empty row is a record of missing cells, so that each row of a sheet gets its prediction.
fn record_lines(region: &Region, first: u64) -> Vec<u64> {
    let filled = Vec::from_iter(region.sheet.rows().map(|row| row[0].line()));
    let all = first..=filled.last().copied().unwrap_or(0);
    if all.end().saturating_sub(first) > (MOST_EMPTY_ROWS * filled.len()) as u64 {
        return filled;
    }
    all.filter(|&line| !region.is_skipped(line)).collect()
}

impl Table {
    fn cells(&self) -> &[Cell] {
        &self.region.sheet.cells
    }

    /// Digits that are kept as text are labels, unless the sheet keeps all its numbers so.
    fn declared(&self) -> Vec<Declared> {
        let mut declared = vec![Declared::Texts; self.region.columns.len()];
        let mut has_numbers = false;
        for cell in self.cells() {
            if let Value::Number(..) | Value::Boolean(_) = cell.value {
                declared[self.region.column_of(cell)] = Declared::Nothing;
            }
            has_numbers |= matches!(
                cell.value,
                Value::Number(_, Format::Number | Format::Whole | Format::Percent)
            );
        }
        if has_numbers { declared } else { vec![Declared::Nothing; declared.len()] }
    }

    fn strays(&self) -> Option<String> {
        let Region { strays, .. } = &self.region;
        let first = strays.first()?.address();
        Some(format!("without {} cell(s) that stand apart from it, such as {first}", strays.len()))
    }

    fn hidden_rows(&self, options: &Options) -> Option<String> {
        let is_filled =
            |row: &&u32| self.cells().binary_search_by_key(*row, |cell| cell.row).is_ok();
        let rows = self.region.sheet.hidden.rows.iter().filter(is_filled);
        let lines = Vec::from_iter(rows.map(|&row| u64::from(row) + 1));
        let first = lines.first()?;
        let skipped: Lines = options.skip_lines.clone().unwrap_or_default();
        let remedy = match skipped.and(lines.iter().copied()).to_string() {
            all if all.len() <= 80 => format!("give `skip_lines = {all}`"),
            _ => "copy the visible rows to a sheet of their own".into(),
        };
        Some(format!(
            "{} hidden row(s), from row {first} on, are read like the others; to leave them out, {remedy}",
            lines.len()
        ))
    }

    /// Those that the user has not named, and so may not know of.
    fn hidden_columns(&self, options: &Options) -> Option<String> {
        let Region { sheet, columns, .. } = &self.region;
        let is_hidden = |column| sheet.hidden.columns.iter().any(|range| range.contains(column));
        let is_known =
            |name: &str| options.sought.iter().any(|given| loosely(given) == loosely(name));
        let named = columns.iter().zip(&self.header.names);
        let unknown = named.filter(|(column, name)| is_hidden(column) && !is_known(name));
        let names = Vec::from_iter(unknown.map(|(_, name)| name));
        let first = quoted(names.first()?);
        Some(format!(
            "the hidden column(s) {} are read like the others; leave one out as in `ignore = {first}`",
            listed(names)
        ))
    }

    /// The error says what is wrong with the cell, and what to do.
    fn datum(&self, cell: &Cell, column: usize) -> Result<Datum<'_>, String> {
        let name = &self.header.names[column];
        let is_missing = |error: &str| {
            let is_given = |mark: &String| match mark.strip_suffix(error) {
                Some(rest) => rest.is_empty() || loosely(rest) == loosely(&format!("{name}=")),
                None => false,
            };
            error == "#N/A" || self.missing.iter().any(is_given)
        };
        match self.region.sheet.datum(cell) {
            Ok(datum) => Ok(datum),
            Err(Lack::Error(error)) if is_missing(error) => Ok(Datum::Null),
            Err(Lack::Error(error)) => Err(format!(
                "the cell {} holds the error {}; correct it, or give `missing = {1}` if it means missing",
                cell.address(),
                quoted(error)
            )),
            Err(Lack::Other(cause)) => Err(format!("the cell {} {cause}", cell.address())),
        }
    }
}

impl Source for Table {
    fn next_blocks(&mut self) -> Result<Vec<Block>, Error> {
        cancel::check();
        let width = self.region.columns.len();
        let lines = self.lines[self.next_record..].iter().take(CELLS_AT_ONCE.div_ceil(width));
        let mut block = Block::blank(width, lines.copied());
        let mut next_cell = self.next_cell;
        for row in 0..block.rows() {
            let line = block.lines[row];
            for cell in self.cells()[next_cell..].iter().take_while(|cell| cell.line() == line) {
                let column = self.region.column_of(cell);
                match self.datum(cell, column) {
                    Ok(datum) => block.set(row, column, datum),
                    Err(cause) => block.flaws.push(Flaw { line, column, cause: cause.into() }),
                }
                next_cell += 1;
            }
        }
        self.next_cell = next_cell;
        self.next_record += block.rows();
        block.find_ranges();
        self.header.find_repeats(&mut block);
        Ok(Vec::from_iter((block.rows() > 0).then_some(block)))
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }
}
