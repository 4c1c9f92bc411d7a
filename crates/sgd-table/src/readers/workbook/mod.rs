//! Excel workbooks. Cells keep their types. People lay a sheet out as they do a text file, with
//! titles and notes, so its header is found in the same way.

mod format;
mod markup;
mod region;
mod sheet;
mod table;

use std::io::Cursor;

use calamine::{Reader, SheetType, SheetVisible, Xls, Xlsx};

use super::delimited::{Evidence, Start, loosely, sought};
use super::source::{Opened, guarded, require_holdable};
use crate::error::{listed, quoted};
use crate::values::notation::Notation;
use crate::{Error, Options, Schema};
use markup::Package;
use region::Region;
use sheet::Sheet;

type Parsed<T> = Result<T, Box<dyn std::error::Error>>;

#[expect(clippy::large_enum_variant, reason = "there is only one")]
enum Workbook<'a> {
    Xlsx(Xlsx<Cursor<&'a [u8]>>, Package<'a>),
    Xls(Xls<Cursor<&'a [u8]>>),
}

pub(super) fn open(
    name: &str,
    bytes: Vec<u8>,
    options: &Options,
    schema: Option<&Schema>,
) -> Result<Opened<'static>, Error> {
    let (region, names) = guarded(name, || {
        let mut workbook = Workbook::new(&bytes)?;
        let names = Vec::from_iter(workbook.sheets().iter().map(|about| about.name.clone()));
        let region = match &options.sheet {
            Some(wanted) => workbook.region(place_of(wanted, &names)?, options, schema)?,
            None => workbook.likeliest_region(options, schema)?,
        };
        Ok((region, names))
    })?;
    let mut sheet = format!("in the sheet {}", quoted(&region.sheet.name));
    if names.len() > 1 && options.sheet.is_none() {
        sheet += &format!(" (`sheet` chooses among {})", listed(&names));
    }
    table::open(name, region, sheet, options, schema)
}

fn place_of(wanted: &str, names: &[String]) -> Result<usize, String> {
    let by_name = names.iter().position(|name| loosely(name) == loosely(wanted));
    let by_position = || wanted.parse::<usize>().ok()?.checked_sub(1);
    by_name.or_else(by_position).filter(|&place| place < names.len()).ok_or_else(|| {
        format!(
            "`sheet = {}` is no sheet's name or position; the sheets are {}",
            quoted(wanted),
            listed(names)
        )
    })
}

impl<'a> Workbook<'a> {
    fn new(bytes: &'a [u8]) -> Result<Self, String> {
        let foreign = |error: &dyn ToString| {
            format!(
                "it is no whole Excel workbook ({}); save the table as .xlsx or CSV, with no password",
                error.to_string()
            )
        };
        if !bytes.starts_with(b"PK") {
            return Xls::new(Cursor::new(bytes)).map(Self::Xls).map_err(|error| foreign(&error));
        }
        let mut archive =
            zip::ZipArchive::new(Cursor::new(bytes)).map_err(|error| foreign(&error))?;
        // The library refuses a member that outgrows its stated size.
        let sizes = (0..archive.len())
            .map(|member| archive.by_index_raw(member).map_or(0, |file| file.size()));
        require_holdable(sizes.fold(0, u64::saturating_add), "unpacked, it")?;
        let book = Xlsx::new(Cursor::new(bytes)).map_err(|error| foreign(&error))?;
        Ok(Self::Xlsx(book, Package::new(archive).map_err(|error| foreign(&error))?))
    }

    fn sheets(&self) -> &[calamine::Sheet] {
        match self {
            Self::Xlsx(book, _) => book.sheets_metadata(),
            Self::Xls(book) => book.sheets_metadata(),
        }
    }

    fn region(
        &mut self,
        place: usize,
        options: &Options,
        schema: Option<&Schema>,
    ) -> Result<Region, String> {
        let sheet = match self {
            Self::Xlsx(book, package) => Sheet::of_xlsx(book, package, place),
            Self::Xls(book) => Sheet::of_xls(book, place),
        };
        let sheet = sheet.map_err(|error| {
            let name = quoted(&self.sheets()[place].name);
            format!("its sheet {name} cannot be read ({error}); save it again")
        })?;
        let sought = sought(options, schema, 0);
        let skipped = options.skip_lines.clone().unwrap_or_default();
        Ok(Region::new(sheet, skipped, |text| sought.contains(&loosely(text))))
    }

    /// Of the visible sheets, the first that holds the most of the names that are sought; or else
    /// the first with a table; or else the fullest.
    fn likeliest_region(
        &mut self,
        options: &Options,
        schema: Option<&Schema>,
    ) -> Result<Region, String> {
        let notation = Notation::typed(options);
        let mut best: Option<((Evidence, usize), Region)> = None;
        for (place, about) in self.sheets().to_vec().into_iter().enumerate() {
            if about.typ != SheetType::WorkSheet || about.visible != SheetVisible::Visible {
                continue;
            }
            let region = self.region(place, options, schema)?;
            let rows = region.sample();
            if rows.is_empty() {
                continue;
            }
            let evidence = Start::new(&rows, &notation, options, schema).evidence();
            let holds_all = evidence.names == sought(options, schema, region.columns.len()).len();
            if holds_all && (evidence.is_at_top || (evidence.names == 0 && region.has_table())) {
                return Ok(region);
            }
            let merit =
                (evidence, if region.has_table() { usize::MAX } else { region.sheet.cells.len() });
            if best.as_ref().is_none_or(|(best, _)| merit > *best) {
                best = Some((merit, region));
            }
        }
        best.map(|(_, region)| region).ok_or_else(|| "it is empty".into())
    }
}
