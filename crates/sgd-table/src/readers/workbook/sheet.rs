//! The filled cells of one sheet, with their types.

use std::collections::{HashMap, HashSet};
use std::io::Cursor;

use calamine::{CellErrorType, Data, DataRef, Dimensions, Reader, Xls, Xlsx};
use sgd_support::cancel;

use super::Parsed;
use super::format::{Epoch, Format, padded};
use super::markup::{Hidden, Package};
use crate::datum::Datum;
use crate::readers::source::require_holdable;

const UNCALCULATED: &str = "holds a formula that was never calculated; open the workbook in a \
                            spreadsheet program, recalculate it and save it";
/// A time on a clock's face that runs past this many days is a date's.
const LONGEST_TIME: f64 = 366.0;

pub(super) struct Sheet {
    pub name: String,
    /// By row, and then by column.
    pub cells: Vec<Cell>,
    pub hidden: Hidden,
    text: String,
    epoch: Epoch,
}

/// Rows and columns count from 0.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub row: u32,
    pub column: u32,
    pub value: Value,
}

/// A text is a span of the sheet's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Value {
    Number(f64, Format),
    Boolean(bool),
    Text([u32; 2]),
    Error([u32; 2]),
    Uncalculated,
}

/// Why a cell has no value.
pub(super) enum Lack<'a> {
    /// Such as `#REF!`.
    Error(&'a str),
    Other(&'static str),
}

impl Cell {
    /// As in `B7`.
    pub(super) fn address(&self) -> String {
        let mut letters = String::new();
        let mut rest = u64::from(self.column) + 1;
        while rest > 0 {
            letters.insert(0, char::from(b'A' + ((rest - 1) % 26) as u8));
            rest = (rest - 1) / 26;
        }
        format!("{letters}{}", self.line())
    }

    pub(super) fn line(&self) -> u64 {
        u64::from(self.row) + 1
    }

    fn place(&self) -> (u32, u32) {
        (self.row, self.column)
    }
}

impl Sheet {
    fn new(name: &str, epoch: Epoch) -> Self {
        let hidden = Hidden::default();
        Self { name: name.into(), cells: Vec::new(), hidden, text: String::new(), epoch }
    }

    /// Cell by cell, since a range would hold every empty one up to the furthest that is filled.
    pub(super) fn of_xlsx(
        book: &mut Xlsx<Cursor<&[u8]>>,
        package: &mut Package,
        place: usize,
    ) -> Parsed<Self> {
        let name = &book.sheet_names()[place];
        let epoch = match (book.has_1904_epoch(), package.is_excels) {
            (true, _) => Epoch::Macintosh,
            (_, true) => Epoch::Excel,
            _ => Epoch::Standard,
        };
        let markup = package.markup(place)?;
        let mut sheet = Self { hidden: markup.hidden, ..Self::new(name, epoch) };
        let mut reader = book.worksheet_cells_reader(name)?;
        let styles = reader.styles().iter().map(|style| style.number_format.as_ref());
        let codes = Vec::from_iter(
            styles.map(|format| format.map_or(String::new(), |format| format.format_code.clone())),
        );
        let formats = Vec::from_iter(
            codes.iter().map(|code| [false, true].map(|is_temporal| Format::of(code, is_temporal))),
        );
        let mut placeholders = Placeholders::default();
        for index in 0.. {
            let Some((cell, style)) = reader.next_cell_with_style_id()? else { break };
            let (row, column) = cell.get_position();
            let [plain, temporal] = formats.get(style).copied().unwrap_or([Format::Number; 2]);
            let is_formula = markup.formulas.binary_search(&index).is_ok();
            let value = match cell.get_value() {
                DataRef::Empty if is_formula => Some(Value::Uncalculated),
                // This is how polars writes NaN.
                DataRef::Error(CellErrorType::Num) if is_formula && package.asks_recalculation => {
                    None
                }
                DataRef::DateTime(time) => Some(Value::Number(time.as_f64(), temporal)),
                &DataRef::Float(number) => {
                    match (plain == Format::Code).then(|| padded(&codes[style], number)).flatten() {
                        Some(code) => Some(Value::Text(sheet.keep(&code)?)),
                        None if plain == Format::Whole && !package.asks_recalculation => {
                            Some(Value::Number(number, Format::Number))
                        }
                        None => Some(Value::Number(number, plain)),
                    }
                }
                other => sheet.value(&other.clone().into())?,
            };
            if is_formula && package.asks_recalculation {
                placeholders.see(cell.get_position(), cell.get_value());
            }
            sheet.push(row, column, value);
        }
        drop(reader);
        // Of two cells in one place, the later counts.
        sheet.cells.extend(placeholders.cells());
        let merges =
            if markup.has_merges { book.merge_cells_by_sheet_name(name)? } else { Vec::new() };
        sheet.spell_mixed_currencies()?;
        sheet.finish(&merges)
    }

    /// An amount in another currency than its column's first gets its sign, and so does that first
    /// one, so that the column is refused as it would be in text.
    fn spell_mixed_currencies(&mut self) -> Parsed<()> {
        let mut firsts = HashMap::new();
        for place in 0..self.cells.len() {
            let Cell { column, value, .. } = self.cells[place];
            let Value::Number(amount, Format::Money(sign)) = value else { continue };
            let first = *firsts.entry(column).or_insert((place, sign, amount));
            if first.1 != sign {
                for (place, sign, amount) in [first, (place, sign, amount)] {
                    self.cells[place].value = Value::Text(self.keep(&format!("{sign}{amount}"))?);
                }
            }
        }
        Ok(())
    }

    pub(super) fn of_xls(book: &mut Xls<Cursor<&[u8]>>, place: usize) -> Parsed<Self> {
        let name = &book.sheet_names()[place];
        let mut sheet =
            Self::new(name, if book.has_1904_epoch() { Epoch::Macintosh } else { Epoch::Excel });
        let range = book.worksheet_range(name)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, data) in range.used_cells() {
            let value = sheet.value(data)?;
            sheet.push(top + row as u32, left + column as u32, value);
        }
        sheet.finish(&book.merge_cells_by_sheet_name(name)?)
    }

    /// `None` for an empty cell.
    fn value(&mut self, data: &Data) -> Parsed<Option<Value>> {
        Ok(Some(match data {
            Data::Empty => return Ok(None),
            Data::String(text) if text.is_empty() => return Ok(None),
            Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
                Value::Text(self.keep(text)?)
            }
            Data::Int(number) => Value::Number(*number as f64, Format::Number),
            Data::Float(number) => Value::Number(*number, Format::Number),
            Data::DateTime(time) if time.is_duration() => {
                Value::Number(time.as_f64(), Format::Duration)
            }
            Data::DateTime(time) => Value::Number(time.as_f64(), Format::DateTime),
            Data::Bool(truth) => Value::Boolean(*truth),
            Data::Error(error) => Value::Error(self.keep(&error.to_string())?),
        }))
    }

    fn keep(&mut self, text: &str) -> Parsed<[u32; 2]> {
        let start = self.text.len() as u32;
        self.text += text;
        require_holdable(self.text.len() as u64, "its text")?;
        Ok([start, self.text.len() as u32])
    }

    fn push(&mut self, row: u32, column: u32, value: Option<Value>) {
        if self.cells.len().is_multiple_of(1 << 12) {
            cancel::check();
        }
        self.cells.extend(value.map(|value| Cell { row, column, value }));
    }

    fn finish(mut self, merges: &[Dimensions]) -> Parsed<Self> {
        self.put_in_order();
        self.fill_down(merges)?;
        self.put_in_order();
        self.find_durations();
        Ok(self)
    }

    fn put_in_order(&mut self) {
        self.cells.sort_by_key(Cell::place);
        self.cells.dedup_by(|later, earlier| {
            let is_same = later.place() == earlier.place();
            if is_same {
                *earlier = *later;
            }
            is_same
        });
    }

    /// A cell that is merged over several rows belongs to each.
    fn fill_down(&mut self, merges: &[Dimensions]) -> Parsed<()> {
        let written = self.cells.len();
        let last_row = self.cells.last().map_or(0, |cell| cell.row);
        for merge in merges {
            let Ok(top) = self.cells[..written].binary_search_by_key(&merge.start, Cell::place)
            else {
                continue;
            };
            let top = self.cells[top];
            let below = (top.row..=merge.end.0.min(last_row)).skip(1);
            self.cells.extend(below.map(|row| Cell { row, ..top }));
            let copies = self.cells.len() - written;
            require_holdable((copies * size_of::<Cell>()) as u64, "its merged cells")?;
        }
        Ok(())
    }

    /// A column of times holds durations if one of them is, or is below 0 or over 24 hours.
    fn find_durations(&mut self) {
        let is_duration = |cell: &&Cell| match cell.value {
            Value::Number(days, Format::Time) => {
                days.abs() < LONGEST_TIME && !(0.0..1.0).contains(&days)
            }
            Value::Number(_, format) => format == Format::Duration,
            _ => false,
        };
        let columns = HashSet::<u32>::from_iter(
            self.cells.iter().filter(is_duration).map(|cell| cell.column),
        );
        self.take_as_durations(Format::Time, |column| columns.contains(&column));
    }

    /// Takes the numbers of this `format`, in some columns, for days that have elapsed.
    pub(super) fn take_as_durations(&mut self, format: Format, is_chosen: impl Fn(u32) -> bool) {
        for cell in &mut self.cells {
            if let Value::Number(_, own) = &mut cell.value
                && *own == format
                && is_chosen(cell.column)
            {
                *own = Format::Duration;
            }
        }
    }

    pub(super) fn datum(&self, cell: &Cell) -> Result<Datum<'_>, Lack<'_>> {
        let text = |[start, end]: [u32; 2]| &self.text[start as usize..end as usize];
        match cell.value {
            Value::Number(number, format) => format.datum(number, self.epoch).map_err(Lack::Other),
            Value::Boolean(truth) => Ok(Datum::Boolean(truth)),
            Value::Text(span) => Ok(Datum::Text(text(span))),
            Value::Error(span) => Err(Lack::Error(text(span))),
            Value::Uncalculated => Err(Lack::Other(UNCALCULATED)),
        }
    }

    /// The cells of each row that has any.
    pub(super) fn rows(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunk_by(|a, b| a.row == b.row)
    }
}

/// XlsxWriter saves 0 as a formula's value, unless it is given the true one. So a column whose
/// formulas are all 0 or empty, in a workbook that asks to be recalculated, has no values.
#[derive(Default)]
struct Placeholders {
    /// The rows of each column's formulas; `None` once one has a value.
    columns: HashMap<u32, Option<Vec<u32>>>,
}

impl Placeholders {
    fn see(&mut self, (row, column): (u32, u32), value: &DataRef) {
        let is_blank = match value {
            DataRef::Float(number) => *number == 0.0,
            DataRef::DateTime(time) => time.as_f64() == 0.0,
            DataRef::String(text) => text.is_empty(),
            DataRef::Empty | DataRef::Error(_) => return,
            _ => false,
        };
        match self.columns.entry(column).or_insert(Some(Vec::new())) {
            Some(rows) if is_blank => rows.push(row),
            rows => *rows = None,
        }
    }

    fn cells(self) -> impl Iterator<Item = Cell> {
        self.columns.into_iter().flat_map(|(column, rows)| {
            rows.into_iter().flatten().map(move |row| Cell {
                row,
                column,
                value: Value::Uncalculated,
            })
        })
    }
}
