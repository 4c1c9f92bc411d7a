//! Excel workbooks. People lay a sheet out as they do a text file, with titles and notes, so it is
//! written out as one, and its header is found in the same way.

use std::fmt::Write;
use std::io::Cursor;

use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsx};

use super::delimited;
use super::source::{Opened, guarded, require_holdable};
use crate::error::{listed, quoted};
use crate::values::doubt::Doubts;
use crate::values::notation::Notation;
use crate::{Decimal, Error, Options, Schema};

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

pub(super) fn open(
    name: &str,
    bytes: Vec<u8>,
    options: &Options,
    schema: Option<&Schema>,
) -> Result<Opened<'static>, Error> {
    let notation = Notation::typed(options);
    let (text, description) = guarded(name, || {
        let mut workbook = workbook(&bytes)?;
        let names = workbook.sheet_names();
        let sheet = chosen_sheet(&mut workbook, options.sheet.as_deref(), notation.decimal)?;
        let mut description = format!("in the sheet {}", quoted(&sheet.name));
        if names.len() > 1 && options.sheet.is_none() {
            description += &format!(" (`sheet` chooses among {})", listed(&names));
        }
        Ok((sheet.to_text()?, description))
    })?;
    let mut as_text = options.clone().with_delimiter(b',').with_decimal(notation.decimal);
    as_text.encoding = None;
    let mut table = delimited::open(name, Box::new(Cursor::new(text)), &as_text, schema)?;
    table.notation = notation;
    table.doubts = Doubts::none();
    table.description[0] = description;
    Ok(table)
}

fn workbook(bytes: &[u8]) -> Result<Workbook<'_>, String> {
    let foreign = |error: &dyn ToString| {
        format!(
            "it is no whole Excel workbook ({}); save the table as .xlsx or CSV, with no password",
            error.to_string()
        )
    };
    if !bytes.starts_with(b"PK") {
        return Xls::new(Cursor::new(bytes)).map(Sheets::Xls).map_err(|error| foreign(&error));
    }
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|error| foreign(&error))?;
    // The library refuses a member that outgrows its stated size.
    let sizes =
        (0..archive.len()).map(|member| archive.by_index_raw(member).map_or(0, |file| file.size()));
    require_holdable(sizes.fold(0, u64::saturating_add), "unpacked, it")?;
    Xlsx::new(Cursor::new(bytes)).map(Sheets::Xlsx).map_err(|error| foreign(&error))
}

/// The sheet that is `wanted`; or else the first visible one with a table, or with anything.
fn chosen_sheet(
    workbook: &mut Workbook,
    wanted: Option<&str>,
    decimal: Decimal,
) -> Result<Sheet, String> {
    let names = workbook.sheet_names();
    if let Some(wanted) = wanted {
        let by_name =
            names.iter().find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
        let by_position = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        let name = by_name.or_else(by_position).ok_or_else(|| {
            format!(
                "`sheet = {}` is no sheet's name or position; the sheets are {}",
                quoted(wanted),
                listed(&names)
            )
        })?;
        return Sheet::read(workbook, name, decimal);
    }
    let mut fallback = Sheet::default();
    for about in workbook.sheets_metadata().to_vec() {
        if about.typ != SheetType::WorkSheet || about.visible != SheetVisible::Visible {
            continue;
        }
        let sheet = Sheet::read(workbook, &about.name, decimal)?;
        if sheet.has_table() {
            return Ok(sheet);
        }
        if sheet.cells.len() > fallback.cells.len() {
            fallback = sheet;
        }
    }
    Ok(fallback)
}

/// The cells that are not empty.
#[derive(Default)]
struct Sheet {
    name: String,
    text: String,
    cells: Vec<Cell>,
}

struct Cell {
    row: u32,
    column: u32,
    span: std::ops::Range<u32>,
}

impl Sheet {
    fn read(workbook: &mut Workbook, name: &str, decimal: Decimal) -> Result<Self, String> {
        let damaged = |error: &dyn ToString| {
            format!(
                "its sheet {} cannot be read ({}); save it again",
                quoted(name),
                error.to_string()
            )
        };
        let mut sheet = Self { name: name.into(), ..Self::default() };
        if let Sheets::Xlsx(workbook) = workbook {
            // A range would hold every empty cell up to the furthest that is filled.
            let mut cells =
                workbook.worksheet_cells_reader(name).map_err(|error| damaged(&error))?;
            while let Some(cell) = cells.next_cell().map_err(|error| damaged(&error))? {
                sheet.push(cell.get_position(), &cell.get_value().clone().into(), decimal)?;
            }
        } else {
            let range = workbook.worksheet_range(name).map_err(|error| damaged(&error))?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                sheet.push((top + row as u32, left + column as u32), value, decimal)?;
            }
        }
        sheet.cells.sort_by_key(|cell| (cell.row, cell.column));
        Ok(sheet)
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

    /// Whether it has several rows of several cells, unlike a cover or a page of notes.
    fn has_table(&self) -> bool {
        let rows = self.cells.chunk_by(|a, b| a.row == b.row);
        rows.filter(|row| row.len() > 1).count() > 1
    }

    /// As CSV, from its first row and its first filled column.
    fn to_text(&self) -> Result<Vec<u8>, String> {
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
        require_holdable(size.saturating_add(self.text.len() as u64), &extent)?;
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
