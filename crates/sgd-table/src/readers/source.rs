//! What a reader must give.

use crate::block::Block;
use crate::values::doubt::Doubts;
use crate::values::notation::Notation;
use crate::{Error, Options};

pub(crate) const NOT_UTF8: &str =
    "this is not UTF-8 text; name its encoding, as in `encoding = latin1`";

/// The records of a table, in order.
pub(crate) trait Source: Send {
    /// The next few blocks; none at the end.
    fn next_blocks(&mut self) -> Result<Vec<Block>, Error>;

    /// What was doubtful in the records so far.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// The order that a column gives its categories, if it gives one.
    fn order(&self, _column: usize) -> Vec<String> {
        Vec::new()
    }

    /// What a warning calls the record on this `line`.
    fn name_of(&self, line: u64) -> String {
        format!("line {line}")
    }
}

/// What a file says that a column holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Declared {
    Nothing,
    /// A workbook's texts. Digits are then codes.
    #[cfg_attr(not(feature = "workbooks"), expect(dead_code))]
    Texts,
    /// Texts in a format that has nulls of its own, so that `NA` is a category like any other.
    Strings,
    Categories,
    Times(chrono_tz::Tz),
    /// Lists or records, which cannot be used.
    Nested,
}

impl Declared {
    pub(crate) fn has_nulls_of_its_own(self) -> bool {
        matches!(self, Self::Strings | Self::Categories)
    }
}

/// A table at its first row of data.
pub(crate) struct Opened<'a> {
    pub names: Vec<String>,
    pub has_header: bool,
    pub declared: Vec<Declared>,
    pub notation: Notation,
    pub doubts: Doubts,
    /// How it was understood, in phrases to follow its name. The first tells its format.
    pub description: Vec<String>,
    /// The number of rows, if the file states it. It then has no lines to pass over.
    pub rows: Option<usize>,
    pub source: Box<dyn Source + 'a>,
}

impl<'a> Opened<'a> {
    /// For a format whose columns have names and types of their own.
    pub(crate) fn typed(
        name: &str,
        columns: Vec<(String, Declared)>,
        rows: usize,
        options: &Options,
        source: impl Source + 'a,
    ) -> Result<Self, Error> {
        if options.skip_lines.as_ref().is_some_and(|lines| *lines != Default::default()) {
            return Err(Error::new(name, "it has no lines to pass over; leave `skip_lines` out"));
        }
        let (names, declared) = columns.into_iter().unzip();
        Ok(Self {
            names,
            has_header: true,
            declared,
            notation: Notation::typed(options),
            doubts: Doubts::none(),
            description: vec!["with types of its own".into()],
            rows: Some(rows),
            source: Box::new(source),
        })
    }
}

/// All the bytes, for a format whose index is at its end.
#[cfg(any(feature = "workbooks", feature = "parquet"))]
pub(super) fn whole(name: &str, bytes: impl std::io::Read) -> Result<Vec<u8>, Error> {
    use std::io::Read;

    let mut all = Vec::new();
    let most = crate::limits::HELD_BYTES;
    bytes.take(most + 1).read_to_end(&mut all).map_err(|error| Error::new(name, error))?;
    require_holdable(all.len() as u64, "it").map_err(|cause| Error::new(name, cause))?;
    Ok(all)
}

#[cfg(any(feature = "workbooks", feature = "parquet"))]
pub(super) fn require_holdable(bytes: u64, what: &str) -> Result<(), String> {
    let most = crate::limits::HELD_BYTES;
    if bytes <= most {
        return Ok(());
    }
    Err(format!("{what} passes the limit of {} GiB; save the table as CSV", most >> 30))
}

thread_local! {
    static IS_CATCHING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Whether a panic on this thread will become an error, so that a panic hook may keep quiet.
#[doc(hidden)]
pub fn is_catching_panics() -> bool {
    IS_CATCHING.get()
}

/// Runs a format's library, which may panic on a damaged file.
#[cfg(any(feature = "workbooks", feature = "parquet"))]
pub(super) fn guarded<T>(name: &str, read: impl FnOnce() -> Result<T, String>) -> Result<T, Error> {
    IS_CATCHING.set(true);
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(read));
    IS_CATCHING.set(false);
    let outcome = outcome.unwrap_or_else(|_| Err("it is damaged; save or copy it again".into()));
    outcome.map_err(|cause| Error::new(name, cause))
}
