//! Excel workbooks. People lay a sheet out as they do a text file, with titles and notes, so it is
//! written out as one, and its header is found in the same way.

mod sheet;

use std::io::Cursor;

use calamine::{Reader, SheetType, SheetVisible, Sheets, Xls, Xlsx};

use super::delimited;
use super::source::{Opened, guarded, require_holdable};
use crate::error::{listed, quoted};
use crate::values::doubt::Doubts;
use crate::values::notation::Notation;
use crate::{Decimal, Error, Options, Schema};
use sheet::{Sheet, Workbook};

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
        if sheet.filled() > fallback.filled() {
            fallback = sheet;
        }
    }
    Ok(fallback)
}
