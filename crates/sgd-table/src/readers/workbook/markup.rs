//! What an .xlsx file's XML says and the library does not: what is hidden, and what was never calculated.

use std::collections::HashMap;
use std::io::{BufReader, Cursor};
use std::ops::RangeInclusive;

use quick_xml::events::{BytesStart, Event};
use sgd_support::cancel;
use zip::ZipArchive;

use super::Parsed;

/// The parts of a workbook.
pub(super) struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// Each sheet's part.
    sheets: Vec<String>,
    /// Libraries set this, since they cannot calculate.
    pub asks_recalculation: bool,
    /// Whether Excel wrote it, or a program that imitates Excel.
    pub is_excels: bool,
}

/// Rows and columns count from 0.
#[derive(Default)]
pub(super) struct Hidden {
    pub rows: Vec<u32>,
    pub columns: Vec<RangeInclusive<u32>>,
}

/// What one sheet's XML says.
#[derive(Default)]
pub(super) struct Markup {
    pub hidden: Hidden,
    pub has_merges: bool,
    /// The places, among all its cells, of the formulas.
    pub formulas: Vec<usize>,
}

impl<'a> Package<'a> {
    pub(super) fn new(archive: ZipArchive<Cursor<&'a [u8]>>) -> Parsed<Self> {
        let mut package =
            Self { archive, sheets: Vec::new(), asks_recalculation: false, is_excels: false };
        let mut main = String::new();
        package.visit("_rels/.rels", |tag| {
            if attribute(tag, "Type").is_some_and(|kind| kind.ends_with("/officeDocument")) {
                main = attribute(tag, "Target").unwrap_or_default();
            }
        })?;
        let (folder, name) = main.split_at(main.rfind('/').map_or(0, |slash| slash + 1));
        let mut parts = HashMap::new();
        package.visit(&format!("{folder}_rels/{name}.rels"), |tag| {
            let whole =
                |part: String| if part.starts_with('/') { part } else { format!("{folder}{part}") };
            parts.extend(attribute(tag, "Id").zip(attribute(tag, "Target").map(whole)));
        })?;
        let (mut sheets, mut asks_recalculation, mut is_excels) = (Vec::new(), false, false);
        package.visit(&main, |tag| match tag.local_name().as_ref() {
            "sheet" => {
                let part = attribute(tag, "id").and_then(|id| parts.get(&id));
                sheets.push(part.cloned().unwrap_or_default());
            }
            "calcPr" => asks_recalculation = is_set(tag, "fullCalcOnLoad"),
            "fileVersion" => is_excels = attribute(tag, "appName").is_some_and(|name| name == "xl"),
            _ => {}
        })?;
        Ok(Self { sheets, asks_recalculation, is_excels, ..package })
    }

    /// That of the sheet at this `place`.
    pub(super) fn markup(&mut self, place: usize) -> Parsed<Markup> {
        let part = self.sheets.get(place).cloned().unwrap_or_default();
        let index =
            |tag: &BytesStart, name| attribute(tag, name)?.parse::<u32>().ok()?.checked_sub(1);
        let mut markup = Markup::default();
        let mut next_row = 0_u32;
        let mut cells = 0_usize;
        self.visit(&part, |tag| match tag.local_name().as_ref() {
            "c" => cells += 1,
            // Extensions, which follow the cells, have formulas of their own with a prefix.
            "f" if tag.name().as_ref() != "xm:f" => markup.formulas.extend(cells.checked_sub(1)),
            "row" => {
                cancel::check();
                let row = index(tag, "r").unwrap_or(next_row);
                markup.hidden.rows.extend(is_set(tag, "hidden").then_some(row));
                next_row = row.saturating_add(1);
            }
            "col" if is_set(tag, "hidden") => {
                let ends = index(tag, "min").zip(index(tag, "max"));
                markup.hidden.columns.extend(ends.map(|(first, last)| first..=last));
            }
            "mergeCell" => markup.has_merges = true,
            _ => {}
        })?;
        Ok(markup)
    }

    /// Shows `see` each opening tag of a `part`.
    fn visit(&mut self, part: &str, mut see: impl FnMut(&BytesStart)) -> Parsed<()> {
        let plain = |name: &str| name.replace('\\', "/").trim_start_matches('/').to_lowercase();
        let is_part = |name: &str| plain(name) == plain(part);
        let place =
            self.archive.file_names().position(|name| name.is_ok_and(|name| is_part(&name)));
        let file = self.archive.by_index(place.ok_or_else(|| format!("it lacks {part:?}"))?)?;
        let mut xml = quick_xml::Reader::from_reader(BufReader::new(file));
        xml.config_mut().check_end_names = false;
        let mut buffer = Vec::new();
        loop {
            match xml.read_event_into(&mut buffer)? {
                Event::Start(tag) | Event::Empty(tag) => see(&tag),
                Event::Eof => return Ok(()),
                _ => {}
            }
            buffer.clear();
        }
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut all = tag.attributes();
    let found =
        all.with_checks(false).flatten().find(|each| each.key.local_name().as_ref() == name);
    Some(found?.value.into_owned())
}

fn is_set(tag: &BytesStart, name: &str) -> bool {
    attribute(tag, name).is_some_and(|value| value == "1" || value == "true")
}
