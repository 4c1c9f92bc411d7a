//! One sheet's cells, as text.

use std::fmt::Write;
use std::io::Cursor;

use calamine::{Data, DataRef, Dimensions, ExcelDateTime, Reader, Sheets, Xlsx};

use crate::Decimal;
use crate::error::quoted;
use crate::readers::source::require_holdable;

/// What a formula gives that was saved without its value. Like Excel's own errors, it stops a used column.
const UNCALCULATED: &str = "#FORMULA NEVER CALCULATED!";

pub(super) type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

/// The cells that are not empty.
#[derive(Default)]
pub(super) struct Sheet {
    pub name: String,
    text: String,
    cells: Vec<Cell>,
}

#[derive(Clone)]
struct Cell {
    row: u32,
    column: u32,
    span: std::ops::Range<u32>,
}

impl Sheet {
    pub(super) fn read(
        workbook: &mut Workbook,
        name: &str,
        decimal: Decimal,
    ) -> Result<Self, String> {
        let damaged = |error: &dyn ToString| {
            format!(
                "its sheet {} cannot be read ({}); save it again",
                quoted(name),
                error.to_string()
            )
        };
        let mut sheet = Self { name: name.into(), ..Self::default() };
        let merges = match workbook {
            Sheets::Xlsx(workbook) => {
                sheet.stream(workbook, decimal).map_err(|error| damaged(&error))?;
                workbook.merge_cells_by_sheet_name(name).map_err(|error| damaged(&error))?
            }
            other => {
                let range = other.worksheet_range(name).map_err(|error| damaged(&error))?;
                let (top, left) = range.start().unwrap_or_default();
                for (row, column, value) in range.used_cells() {
                    sheet.push((top + row as u32, left + column as u32), value, decimal)?;
                }
                let Sheets::Xls(workbook) = other else {
                    unreachable!("only these two are opened")
                };
                workbook.merge_cells_by_sheet_name(name).map_err(|error| damaged(&error))?
            }
        };
        sheet.fill_down(&merges)?;
        Ok(sheet)
    }

    /// Cell by cell, since a range would hold every empty one up to the furthest that is filled.
    fn stream(
        &mut self,
        workbook: &mut Xlsx<Cursor<&[u8]>>,
        decimal: Decimal,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let mut valueless = Vec::new();
        let mut cells = workbook.worksheet_cells_reader(&self.name)?;
        while let Some(cell) = cells.next_cell()? {
            valueless.extend((*cell.get_value() == DataRef::Empty).then(|| cell.get_position()));
            self.push(cell.get_position(), &cell.get_value().clone().into(), decimal)?;
        }
        drop(cells);
        if valueless.is_empty() {
            return Ok(());
        }
        valueless.sort_unstable();
        let mut formulas = workbook.worksheet_cells_reader(&self.name)?;
        while let Some(cell) = formulas.next_formula()? {
            if !cell.get_value().is_empty() && valueless.binary_search(&cell.get_position()).is_ok()
            {
                self.push(cell.get_position(), &Data::String(UNCALCULATED.into()), decimal)?;
            }
        }
        Ok(())
    }

    /// A cell that is merged over several rows belongs to each. It leaves the cells in order.
    fn fill_down(&mut self, merges: &[Dimensions]) -> Result<(), String> {
        let place = |cell: &Cell| (cell.row, cell.column);
        self.cells.sort_by_key(place);
        let written = self.cells.len();
        let last_row = self.cells.last().map_or(0, |cell| cell.row);
        for merge in merges {
            let Ok(top) = self.cells[..written].binary_search_by_key(&merge.start, place) else {
                continue;
            };
            let Cell { row, column, span } = self.cells[top].clone();
            let below = (row..=merge.end.0.min(last_row)).skip(1);
            self.cells.extend(below.map(|row| Cell { row, column, span: span.clone() }));
            require_holdable(size_of_val(&self.cells[..]) as u64, "a sheet's cells")?;
        }
        self.cells.sort_by_key(place);
        Ok(())
    }

    fn push(
        &mut self,
        (row, column): (u32, u32),
        value: &Data,
        decimal: Decimal,
    ) -> Result<(), String> {
        let start = self.text.len() as u32;
        match value {
            Data::Float(number) => self.text += &spelt(*number, decimal),
            Data::DateTime(time) if time.is_duration() => {
                self.text += &spelt(time.as_f64(), decimal)
            }
            Data::DateTime(time) => self.text += &iso(time),
            Data::Bool(truth) => self.text += if *truth { "TRUE" } else { "FALSE" },
            // A row of the sheet must stay one line, and so keep its number.
            Data::String(text) => self.text += &text.replace(['\r', '\n', '\0'], " "),
            other => write!(self.text, "{other}").expect("a string takes any text"),
        }
        require_holdable(self.text.len() as u64, "a sheet's text")?;
        let span = start..self.text.len() as u32;
        self.cells.extend((!span.is_empty()).then_some(Cell { row, column, span }));
        Ok(())
    }

    pub(super) fn filled(&self) -> usize {
        self.cells.len()
    }

    /// Whether it has several rows of several cells, unlike a cover or a page of notes.
    pub(super) fn has_table(&self) -> bool {
        let rows = self.cells.chunk_by(|a, b| a.row == b.row);
        rows.filter(|row| row.len() > 1).count() > 1
    }

    /// As CSV, from its first row and its first filled column.
    pub(super) fn to_text(&self) -> Result<Vec<u8>, String> {
        let columns = self.cells.iter().map(|cell| cell.column);
        let (Some(left), Some(right), Some(last)) =
            (columns.clone().min(), columns.max(), self.cells.last())
        else {
            return Err("it is empty".into());
        };
        let size = (u64::from(last.row) + 1).saturating_mul(u64::from(right - left) + 1);
        let extent = format!(
            "its sheet {}, filled as far as row {} and column {},",
            quoted(&self.name),
            u64::from(last.row) + 1,
            u64::from(right) + 1
        );
        let text: u64 = self.cells.iter().map(|cell| cell.span.len() as u64).sum();
        require_holdable(size.saturating_add(text), &extent)?;
        let mut csv = csv::Writer::from_writer(Vec::new());
        let mut cells = self.cells.iter().peekable();
        for row in 0..=last.row {
            let record = (left..=right).map(|column| {
                let here = std::iter::from_fn(|| {
                    cells.next_if(|cell| (cell.row, cell.column) == (row, column))
                });
                here.last()
                    .map_or("", |cell| &self.text[cell.span.start as usize..cell.span.end as usize])
            });
            csv.write_record(record).map_err(|error| error.to_string())?;
        }
        csv.into_inner().map_err(|error| error.to_string())
    }
}

fn spelt(number: f64, decimal: Decimal) -> String {
    let text = if number.abs() < 1e21 { number.to_string() } else { format!("{number:e}") };
    if decimal == Decimal::Point { text } else { text.replace('.', ",") }
}

fn iso(time: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let fraction = if milli > 0 { format!(".{milli:03}") } else { String::new() };
    let clock = format!("{hour:02}:{minute:02}:{second:02}{fraction}");
    match time.as_f64() {
        0.0..1.0 => clock,
        _ if clock == "00:00:00" => date,
        _ => format!("{date} {clock}"),
    }
}
