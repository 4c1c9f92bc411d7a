//! Text cut into records by `csv_core`, which knows quotes and line ends.

use std::borrow::Cow;

use csv_core::ReadFieldResult;

/// A record of any width.
#[derive(Default)]
pub(super) struct Record {
    text: String,
    ends: Vec<usize>,
    /// Its first and last lines, from 0 at the start of the text.
    pub line: u64,
    pub last_line: u64,
    /// The cells whose bytes were not UTF-8.
    pub garbled: Vec<usize>,
    /// Whether a cell of several lines goes on after its closing quote, as no program writes one.
    pub is_misquoted: bool,
}

impl Record {
    pub(super) fn cells(&self) -> impl ExactSizeIterator<Item = &str> {
        let start = |cell: usize| cell.checked_sub(1).map_or(0, |before| self.ends[before]);
        (0..self.ends.len()).map(move |cell| &self.text[start(cell)..self.ends[cell]])
    }

    fn push(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        if let Cow::Owned(_) = text {
            self.garbled.push(self.ends.len());
        }
        self.text.push_str(&text);
        self.ends.push(self.text.len());
    }
}

/// The records of some whole lines. Spaces before a cell are no part of it, and do not hide its quote.
pub(super) struct Records<'a> {
    bytes: &'a [u8],
    delimiter: u8,
    parser: csv_core::Reader,
    cell: Vec<u8>,
    /// The bytes and lines before the next record. Bytes are left at the end only if a quote is open.
    pub used: usize,
    pub lines: u64,
    /// The lines that were passed over with nothing at all on them.
    pub empty_lines: Vec<u64>,
}

impl<'a> Records<'a> {
    pub(super) fn new(bytes: &'a [u8], delimiter: u8) -> Self {
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        let cell = vec![0; bytes.len() + 1];
        Self { bytes, delimiter, parser, cell, used: 0, lines: 0, empty_lines: Vec::new() }
    }

    /// Reads the next record, if there is a whole one.
    pub(super) fn read(&mut self, record: &mut Record) -> bool {
        self.pass_blank_lines();
        record.text.clear();
        record.ends.clear();
        record.garbled.clear();
        record.is_misquoted = false;
        let mut rest = &self.bytes[self.used..];
        let mut breaks = 0;
        loop {
            rest = &rest[rest.iter().take_while(|&&byte| byte == b' ').count()..];
            if rest.is_empty() {
                return false;
            }
            let (result, read, written) = self.parser.read_field(rest, &mut self.cell);
            let ReadFieldResult::Field { record_end } = result else { return false };
            let raw = &rest[..read - 1];
            // Between runs of spaces, only quotes make an empty cell.
            if self.delimiter != b' ' || !raw.is_empty() {
                record.push(&self.cell[..written]);
            }
            if raw.starts_with(b"\"") {
                let inside = memchr::memchr2_iter(b'\n', b'\r', raw)
                    .filter(|&place| is_line_end(raw, place))
                    .count() as u64;
                record.is_misquoted |= inside > 0 && !raw.trim_ascii_end().ends_with(b"\"");
                breaks += inside;
            }
            let is_half_ended = record_end && rest[read - 1..].starts_with(b"\r\n");
            rest = &rest[read + usize::from(is_half_ended)..];
            if record_end {
                break;
            }
        }
        record.line = self.lines;
        record.last_line = self.lines + breaks;
        self.lines = record.last_line + 1;
        self.used = self.bytes.len() - rest.len();
        true
    }

    fn pass_blank_lines(&mut self) {
        let rest = &self.bytes[self.used..];
        let blank = rest.iter().take_while(|byte| b" \r\n".contains(byte)).count();
        for place in (0..blank).filter(|&place| is_line_end(rest, place)) {
            let line = rest[..place].strip_suffix(b"\r").unwrap_or(&rest[..place]);
            self.empty_lines.extend((!line.ends_with(b" ")).then_some(self.lines));
            self.lines += 1;
        }
        self.used += blank;
    }
}

fn is_line_end(bytes: &[u8], place: usize) -> bool {
    match bytes[place] {
        b'\n' => true,
        b'\r' => bytes.get(place + 1) != Some(&b'\n'),
        _ => false,
    }
}

/// A row near the start of a file or a sheet.
#[derive(Default)]
pub(crate) struct Row {
    /// Trimmed.
    pub cells: Vec<String>,
    pub is_garbled: bool,
    /// The bytes and lines up to its end.
    pub used: usize,
    pub lines: u64,
}

impl Row {
    /// The cells up to the last that is not empty.
    pub(crate) fn filled_width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether it starts as a comment does.
    pub(super) fn is_marked(&self) -> bool {
        self.cells[0].starts_with('#')
    }
}

/// The first rows of `text` that are not empty.
pub(super) fn sample(text: &[u8], delimiter: u8) -> Vec<Row> {
    const ROWS: usize = 2000;
    let mut text = text.to_vec();
    widen_spaces(&mut text, delimiter);
    let mut records = Records::new(&text, delimiter);
    let mut record = Record::default();
    let mut rows = Vec::new();
    while rows.len() < ROWS && records.read(&mut record) {
        let cells = record.cells().map(|cell| cell.trim().to_owned()).collect();
        let is_garbled = !record.garbled.is_empty();
        let row = Row { cells, is_garbled, used: records.used, lines: records.lines };
        rows.extend(Some(row).filter(|row| row.filled_width() > 0));
    }
    rows
}

/// Where spaces separate cells, tabs do too.
pub(super) fn widen_spaces(text: &mut [u8], delimiter: u8) {
    if delimiter == b' ' {
        text.iter_mut().for_each(|byte| *byte = if *byte == b'\t' { b' ' } else { *byte });
    }
}

/// How many rows have the commonest number of cells, and that number.
pub(super) fn commonest_width(rows: &[Row]) -> (usize, usize) {
    let mut counts = std::collections::BTreeMap::new();
    rows.iter().for_each(|row| *counts.entry(row.cells.len()).or_insert(0) += 1);
    counts.into_iter().map(|(width, count)| (count, width)).max().unwrap_or((0, 0))
}
