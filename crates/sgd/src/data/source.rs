//! A file whose first bytes are looked at, to tell a LIBSVM file from a table. It may be a pipe.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use sgd_table::{Libsvm, Options, Reader};

use crate::error::{Error, Result};

const START_BYTES: u64 = 1 << 16;

pub(crate) struct Source {
    pub name: String,
    start: Vec<u8>,
    rest: Box<dyn Read + Send>,
}

impl Source {
    /// `-` is standard input.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let unreadable = |error| Error::file(path, error);
        let (name, mut rest): (_, Box<dyn Read + Send>) = match path == Path::new("-") {
            true => ("standard input".into(), Box::new(io::stdin())),
            false => (path.display().to_string(), Box::new(File::open(path).map_err(unreadable)?)),
        };
        let mut start = Vec::new();
        rest.by_ref().take(START_BYTES).read_to_end(&mut start).map_err(unreadable)?;
        Ok(Self { name, start, rest })
    }

    pub(crate) fn is_libsvm(&self, options: &Options) -> bool {
        Libsvm::starts(&self.start, options)
    }

    pub(crate) fn bytes(self) -> impl Read + Send {
        Cursor::new(self.start).chain(self.rest)
    }

    pub(crate) fn libsvm(self, options: &Options) -> Result<Libsvm<'static>> {
        Ok(Libsvm::new(&self.name.clone(), self.bytes(), options)?)
    }

    /// A file is opened anew, since Parquet is read from its end.
    pub(crate) fn table(self, path: &Path, options: &Options) -> Result<Reader<'static>> {
        Ok(match path.is_file() {
            true => Reader::open(path, options, None)?,
            false => Reader::new(&self.name.clone(), self.bytes(), options)?,
        })
    }

    /// Fails at once if the rest of a text file, being like its start, would not fit in memory.
    pub(crate) fn require_holdable(&self, path: &Path, options: &Options) -> Result<()> {
        let is_text = !self.start.iter().any(|&byte| byte < b'\t');
        let size = path.metadata().map_or(0, |about| about.len()) as f64;
        let is_libsvm = self.is_libsvm(options);
        let ends_cell =
            |byte: &&u8| if is_libsvm { **byte == b':' } else { b",;\t|\n".contains(byte) };
        let share =
            self.start.iter().filter(ends_cell).count() as f64 / self.start.len().max(1) as f64;
        // Quoted texts have commas of their own, so those files are judged as they are read.
        let cells = if is_text && !self.start.contains(&b'"') { size * share } else { 0.0 };
        let most = sgd_support::pages::memory().map_or(f64::MAX, |bytes| bytes / 8.0);
        if cells <= most.min(1.2 * sgd_table::limits::CELLS as f64)
            && size <= sgd_table::limits::BYTES as f64
        {
            return Ok(());
        }
        Err(Error::file(
            path,
            format!(
                "at {:.1} GB it is too large for this machine's memory, or passes the limit of {} cells; train a linear model with `stream`, or train on a sample of it",
                size / 1e9,
                sgd_table::limits::CELLS
            ),
        ))
    }
}
