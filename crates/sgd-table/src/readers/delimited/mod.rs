//! Delimited text. Its dialect is worked out from its start, and its lines are cut in parallel.

pub(super) mod bytes;
mod cut;
mod delimiter;
mod header;
mod records;
mod stream;

pub(crate) use header::unnamed;
#[cfg(feature = "workbooks")]
pub(super) use {
    header::{Evidence, Header, Start, loosely, sought},
    records::Row,
};

use super::source::{Declared, Opened};
use crate::values::doubt::Doubts;
use crate::values::notation::Notation;
use crate::{Decimal, Error, Options, Schema};
use bytes::Text;
use cut::Dialect;
use stream::{Buffer, Stream};

pub(super) fn open<'a>(
    name: &str,
    bytes: Text<'a>,
    options: &Options,
    schema: Option<&Schema>,
) -> Result<Opened<'a>, Error> {
    let fail = |cause: &dyn ToString| Error::new(name, cause.to_string());
    let mut buffer =
        bytes::text(bytes, options).and_then(Buffer::new).map_err(|error| fail(&error))?;
    let start = buffer.whole_lines();
    let delimiter = options.delimiter.unwrap_or_else(|| find_delimiter(start, schema));
    let rows = records::sample(start, delimiter);
    if rows.is_empty() {
        let is_blank = start.iter().all(|byte| byte.is_ascii_whitespace() || *byte == delimiter);
        return Err(fail(if is_blank { &"it is empty" } else { &stream::UNCLOSED }));
    }
    let cells = rows.iter().flat_map(|row| &row.cells).map(String::as_str);
    let notation = Notation::of_text(cells, delimiter, options, schema);
    let header = header::Start::new(&rows, &notation, options, schema).header(name)?;
    if let Some(row) = header.last_row(&rows) {
        buffer.consume(row.used, row.lines);
    }
    let dialect = Dialect { delimiter, decimal: notation.decimal, width: header.names.len() };
    Ok(Opened {
        description: describe(dialect, &header),
        declared: vec![Declared::Nothing; dialect.width],
        names: header.names.clone(),
        has_header: header.has_header,
        doubts: Doubts::new(dialect.width, delimiter, &notation),
        notation,
        rows: None,
        source: Box::new(Stream::new(name, buffer, dialect, header, options)),
    })
}

/// A file of a model's one column has no delimiter, though its cells may hold commas or spaces.
fn find_delimiter(start: &[u8], schema: Option<&Schema>) -> u8 {
    let line = start.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default().trim_ascii();
    let name = line.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(line);
    let mut features = schema.iter().flat_map(|schema| &schema.features);
    if features.any(|field| field.column().as_bytes() == name) {
        b';'
    } else {
        delimiter::find(start)
    }
}

fn describe(dialect: Dialect, header: &header::Header) -> Vec<String> {
    let mut phrases = vec![format!("separated by {}", delimiter::name(dialect.delimiter))];
    if dialect.decimal == Decimal::Comma {
        phrases.push("with decimal commas".into());
    }
    phrases.extend(header.describe());
    phrases
}
