use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use csv::StringRecord;
use encoding_rs::Encoding;

use crate::dialect::{self, Row};
use crate::error::{listed, quoted};
use crate::number::{Notation, prevailing_decimal};
use crate::text::{self, Metered};
use crate::{Decimal, Error, Options, Schema, limits};

const SAMPLED_BYTES: u64 = 1 << 20;

/// A delimited text file, plain or gzipped, opened at its first row of data.
pub struct Reader<'a> {
    pub(crate) file: String,
    pub(crate) names: Vec<String>,
    pub(crate) has_header: bool,
    pub(crate) notation: Notation,
    delimiter: u8,
    titles: usize,
    parser: csv::Reader<Metered<Box<dyn Read + Send + 'a>>>,
    record: StringRecord,
}

impl<'a> Reader<'a> {
    /// Opens a file; `-` is standard input. With the `schema` of a model, what the file leaves in
    /// doubt is taken to be as in the training file.
    pub fn open(path: &Path, options: &Options, schema: Option<&Schema>) -> Result<Self, Error> {
        if path == Path::new("-") {
            return Self::start("standard input", Box::new(std::io::stdin()), options, schema);
        }
        let name = path.display().to_string();
        Self::start(
            &name,
            Box::new(File::open(path).map_err(|error| Error::new(&name, error))?),
            options,
            schema,
        )
    }

    /// Reads from anything; errors call it `name`.
    pub fn new(name: &str, bytes: impl Read + Send + 'a, options: &Options) -> Result<Self, Error> {
        Self::start(name, Box::new(bytes), options, None)
    }

    fn start(
        file: &str,
        bytes: Box<dyn Read + Send + 'a>,
        options: &Options,
        schema: Option<&Schema>,
    ) -> Result<Self, Error> {
        let fail = |cause: &dyn ToString| Error::new(file, cause.to_string());
        let encoding = options.encoding.as_ref().map(|label| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                fail(&format!(
                    "--encoding {} is unknown; try latin1, windows-1250 or utf-16le",
                    quoted(label)
                ))
            })
        });
        let mut stream =
            text::decode(bytes, encoding.transpose()?).map_err(|error| fail(&error))?;
        let start = text::start_of(&mut stream, SAMPLED_BYTES).map_err(|error| fail(&error))?;
        if start.contains(&0) {
            return Err(fail(
                &"it holds zero bytes, so it is not UTF-8 text; save a spreadsheet as CSV, or for \
                  UTF-16 give --encoding utf-16le",
            ));
        }
        let mut swaps = if start.contains(&b'\n') { Vec::new() } else { vec![(b'\r', b'\n')] };
        let mut sampled = String::from_utf8_lossy(&start).into_owned();
        if !swaps.is_empty() {
            sampled = sampled.replace('\r', "\n");
        }
        if start.len() as u64 == SAMPLED_BYTES {
            sampled.truncate(sampled.rfind('\n').unwrap_or(sampled.len()));
        }

        let is_one_known_column =
            schema.zip(sampled.lines().next()).is_some_and(|(schema, line)| {
                schema.features.iter().any(|field| field.name == line.trim())
            });
        let delimiter = options.delimiter.unwrap_or_else(|| {
            if is_one_known_column { b';' } else { dialect::delimiter(&sampled) }
        });
        swaps.extend((delimiter == b' ').then_some((b'\t', b' ')));
        let rows = dialect::sample(&sampled, delimiter);
        let remembered = schema.map(|schema| schema.decimal).filter(|_| delimiter != b',');
        let decimal = options
            .decimal
            .or_else(|| prevailing_decimal(rows.iter().flatten().map(String::as_str)))
            .or(remembered)
            .unwrap_or(Decimal::Point);
        let missing = options
            .missing
            .iter()
            .chain(schema.iter().flat_map(|schema| &schema.missing))
            .map(|text| text.trim().to_owned())
            .collect();
        let notation = Notation { decimal, grouped: options.decimal.is_some(), missing };

        // The last newline tells a row that ends from a quote that does not.
        let text = Metered {
            text: Box::new(Cursor::new(start).chain(stream).chain(&b"\n"[..]))
                as Box<dyn Read + Send>,
            swaps,
            used: 0,
            ended: false,
        };
        let parser = dialect::parser(delimiter).from_reader(text);
        let mut reader = Self {
            file: file.into(),
            names: Vec::new(),
            has_header: true,
            notation,
            delimiter,
            titles: 0,
            parser,
            record: StringRecord::new(),
        };
        reader.read_header(&rows, options.header, schema)?;
        Ok(reader)
    }

    fn read_header(
        &mut self,
        rows: &[Row],
        stated: Option<bool>,
        schema: Option<&Schema>,
    ) -> Result<(), Error> {
        if rows.is_empty() {
            return Err(self.error("it is empty"));
        }
        let is_data = |has_header| {
            dialect::looks_like_data(
                &rows[dialect::start(rows, has_header, &self.notation).skipped..],
                &self.notation,
            )
        };
        let names_a_feature = |schema: &Schema| {
            rows.iter()
                .take(20)
                .any(|row| schema.features.iter().all(|field| row.contains(&field.name)))
        };
        self.has_header = match (stated, schema) {
            (Some(stated), _) => stated,
            (None, Some(schema)) if schema.headerless_width.is_some() => {
                !is_data(true) && rows.len() > 1
            }
            (None, Some(schema)) if names_a_feature(schema) => true,
            _ if is_data(true) => {
                return Err(self.error(
                    "its first row looks like data, not like the columns' names; say which it is \
                     with --no-header or --header",
                ));
            }
            _ => true,
        };
        let start = dialect::start(rows, self.has_header, &self.notation);
        if start.width > limits::COLUMNS {
            return Err(self.error(format!(
                "it has {} columns, and the limit is {}",
                start.width,
                limits::COLUMNS
            )));
        }
        self.titles = start.skipped;
        for _ in 0..start.skipped + usize::from(self.has_header) {
            self.advance()?;
        }
        self.names = if self.has_header {
            let names = start
                .lacks_first_name
                .then_some("")
                .into_iter()
                .chain(dialect::cells(&self.record, self.delimiter));
            names
                .map(String::from)
                .chain(std::iter::repeat(String::new()))
                .take(start.width)
                .collect()
        } else {
            (1..=start.width).map(|position| format!("column {position}")).collect()
        };
        Ok(())
    }

    /// Moves to the next row that is not empty, if there is one.
    pub(crate) fn advance(&mut self) -> Result<bool, Error> {
        self.parser.get_mut().used = 0;
        loop {
            match self.parser.read_record(&mut self.record) {
                Ok(true) if self.parser.get_ref().ended => {
                    let line = self.record.position().map_or(1, |position| position.line());
                    return Err(self
                        .error("a quote in this row is never closed; close it or remove it")
                        .on_line(line));
                }
                Ok(true) if dialect::cells(&self.record, self.delimiter).all(str::is_empty) => {}
                Ok(more) => return Ok(more),
                Err(error) if error.is_io_error() => {
                    return Err(self.error(error).on_line(self.line() + 1));
                }
                Err(_) => {
                    return Err(self
                        .error("this is not UTF-8 text; name its encoding, as in --encoding latin1")
                        .on_line(self.line()));
                }
            }
        }
    }

    pub(crate) fn is_missing(&self, column: usize) -> bool {
        let mut cells = dialect::cells(&self.record, self.delimiter);
        let cell = if self.delimiter == b' ' {
            cells.nth(column)
        } else {
            self.record.get(column).map(dialect::trim)
        };
        cell.is_some_and(|cell| self.notation.is_missing(cell))
    }

    /// Shows `visit` each cell of this row with its column. It fails with what is wrong with a cell.
    #[inline]
    pub(crate) fn visit(
        &self,
        mut visit: impl FnMut(usize, &str, &Notation) -> Result<(), String>,
    ) -> Result<(), Error> {
        let (mut cells, width) = (dialect::cells(&self.record, self.delimiter), self.names.len());
        let mut seen = 0;
        for cell in cells.by_ref().take(width) {
            visit(seen, cell, &self.notation).map_err(|cause| {
                self.error(cause).on_line(self.line()).in_column(seen, &self.names[seen])
            })?;
            seen += 1;
        }
        if seen < width || cells.any(|cell| !cell.is_empty()) {
            let (found, between) =
                (dialect::cells(&self.record, self.delimiter).count(), self.delimiter_name());
            return Err(self
                .error(format!(
                    "expected {width} cells between {between}, but found {found}; correct the \
                     row, quote any cell that holds the delimiter, or give --delimiter"
                ))
                .on_line(self.line()));
        }
        Ok(())
    }

    /// This row, untrimmed, if it has a field for each column and no others.
    pub(crate) fn regular_record(&self) -> Option<&StringRecord> {
        Some(&self.record)
            .filter(|record| self.delimiter != b' ' && record.len() == self.names.len())
    }

    /// The line on which the last row ended.
    pub(crate) fn line(&self) -> u64 {
        self.parser.position().line() - 1
    }

    /// Fails if holding this many rows and columns passes a limit.
    #[inline]
    pub(crate) fn require_within_limits(&self, rows: usize, columns: usize) -> Result<(), Error> {
        let (rows_limit, cells, bytes) = (limits::ROWS, limits::CELLS, limits::BYTES);
        if rows <= rows_limit && rows * columns <= cells && self.parser.position().byte() <= bytes {
            return Ok(());
        }
        Err(self
            .error(format!(
                "it passes the limit of {rows_limit} rows, {cells} cells or {} GiB of text; train \
                 on a sample of it",
                bytes >> 30
            ))
            .on_line(self.line()))
    }

    pub(crate) fn error(&self, cause: impl ToString) -> Error {
        Error::new(&self.file, cause)
    }

    /// The columns that are named `name`, exactly or else in another letter case.
    pub(crate) fn named(&self, name: &str) -> Vec<usize> {
        let matching = |same: &dyn Fn(&str) -> bool| {
            (0..self.names.len()).filter(|&index| same(&self.names[index])).collect::<Vec<_>>()
        };
        let (exact, lower) = (matching(&|other| other == name), name.to_lowercase());
        if exact.is_empty() { matching(&|other| other.to_lowercase() == lower) } else { exact }
    }

    /// The column that a user means by a name or a position.
    pub(crate) fn find(&self, flag: &str, wanted: &str) -> Result<usize, Error> {
        let position =
            wanted.trim().parse().ok().filter(|position| (1..=self.names.len()).contains(position));
        match (&self.named(wanted.trim())[..], position) {
            (&[index], _) => Ok(index),
            ([], Some(position)) => Ok(position - 1),
            ([], None) => Err(self.error(format!(
                "{flag} {} is no column's name or position; the columns are {}",
                quoted(wanted),
                listed(&self.names)
            ))),
            (several, _) => Err(self.error(format!(
                "{flag} {} could be column {} or {}; give its position",
                quoted(wanted),
                several[0] + 1,
                several[1] + 1
            ))),
        }
    }

    fn delimiter_name(&self) -> String {
        let known = [(b',', "commas"), (b';', "semicolons"), (b'\t', "tabs"), (b' ', "spaces")]
            .into_iter()
            .find(|&(byte, _)| byte == self.delimiter);
        known.map_or(format!("{:?}", char::from(self.delimiter)), |(_, name)| name.into())
    }

    /// How the file was understood, in words.
    pub(crate) fn describe(&self) -> String {
        let titles = format!(", below {} line(s) of title", self.titles);
        let remarks = [
            (self.notation.decimal == Decimal::Comma, ", with decimal commas"),
            (!self.has_header, ", with no header"),
            (self.titles > 0, &titles),
        ];
        remarks
            .iter()
            .filter(|(holds, _)| *holds)
            .fold(format!("separated by {}", self.delimiter_name()), |text, (_, remark)| {
                text + remark
            })
    }
}
