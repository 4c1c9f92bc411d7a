//! A reader for each format. Each gives names and blocks of cells, and types nothing.

#[cfg(feature = "arrow")]
mod arrow;
mod delimited;
pub(crate) mod memory;
#[cfg(feature = "parquet")]
mod parquet;
mod source;
#[cfg(feature = "workbooks")]
mod workbook;

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

pub(crate) use delimited::bytes::{Text, text as decoded};
pub(crate) use delimited::unnamed;
pub use source::is_catching_panics;
pub(crate) use source::{Declared, Opened, Source};

use crate::{Error, Options, Schema};

/// A file is known by its first bytes, whatever its name.
#[derive(Clone, Copy, PartialEq)]
enum Format {
    Delimited,
    Workbook,
    Parquet,
}

impl Format {
    fn of(start: &[u8]) -> Self {
        match start {
            [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::Workbook,
            // A text file may start with these letters, but not go on with a control code.
            [b'P', b'A', b'R', b'1', 0x15, ..] => Self::Parquet,
            _ => Self::Delimited,
        }
    }
}

/// Whether it is a folder of Parquet files.
pub(crate) fn has_parts(_path: &Path) -> bool {
    #[cfg(feature = "parquet")]
    return _path.is_dir() && parquet::parts::files(_path).is_ok_and(|files| !files.is_empty());
    #[cfg(not(feature = "parquet"))]
    false
}

/// Like [`stream`], but Parquet on disk need not be held whole, and may be a folder of parts.
pub(crate) fn file<'a>(
    name: &str,
    path: &Path,
    options: &Options,
    schema: Option<&Schema>,
) -> Result<Opened<'a>, Error> {
    #[cfg(feature = "parquet")]
    if path.is_dir() {
        return parquet::open_folder(path, options);
    }
    let mut file = File::open(path).map_err(|error| Error::new(name, error))?;
    let start = start_of(name, &mut file)?;
    #[cfg(feature = "parquet")]
    if Format::of(&start) == Format::Parquet && file.metadata().is_ok_and(|about| about.is_file()) {
        return parquet::open(name, || File::open(path), options);
    }
    stream(name, Cursor::new(start).chain(file), options, schema)
}

pub(crate) fn stream<'a>(
    name: &str,
    mut bytes: impl Read + Send + 'a,
    options: &Options,
    schema: Option<&Schema>,
) -> Result<Opened<'a>, Error> {
    let start = start_of(name, &mut bytes)?;
    let format = Format::of(&start);
    open(name, format, Box::new(Cursor::new(start).chain(bytes)), options, schema)
}

fn open<'a>(
    name: &str,
    format: Format,
    bytes: Box<dyn Read + Send + 'a>,
    options: &Options,
    schema: Option<&Schema>,
) -> Result<Opened<'a>, Error> {
    #[cfg(not(all(feature = "workbooks", feature = "parquet")))]
    let unbuilt =
        |feature| Error::new(name, format!("reading it needs the Cargo feature {feature}"));
    match format {
        Format::Delimited => delimited::open(name, bytes, options, schema),
        #[cfg(feature = "workbooks")]
        Format::Workbook => workbook::open(name, source::whole(name, bytes)?, options, schema),
        #[cfg(not(feature = "workbooks"))]
        Format::Workbook => Err(unbuilt("workbooks")),
        #[cfg(feature = "parquet")]
        Format::Parquet => {
            let bytes = bytes::Bytes::from(source::whole(name, bytes)?);
            parquet::open(name, || Ok(bytes.clone()), options)
        }
        #[cfg(not(feature = "parquet"))]
        Format::Parquet => Err(unbuilt("parquet")),
    }
}

fn start_of(name: &str, bytes: &mut impl Read) -> Result<Vec<u8>, Error> {
    let mut start = Vec::new();
    bytes.take(8).read_to_end(&mut start).map_err(|error| Error::new(name, error))?;
    Ok(start)
}
