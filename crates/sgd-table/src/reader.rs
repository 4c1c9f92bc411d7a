use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::block::Block;
use crate::error::{listed, quoted};
use crate::readers::{self, Opened};
use crate::values::notation::Notation;
use crate::{Column, Error, Options, Schema, limits};

/// A table opened at its first row of data: delimited text, plain or gzipped; a workbook's sheet; a
/// Parquet file; or columns in memory.
pub struct Reader<'a> {
    pub(crate) file: String,
    pub(crate) options: Options,
    pub(crate) table: Opened<'a>,
}

impl<'a> Reader<'a> {
    /// Opens a file; `-` is standard input. With the `schema` of a model, what the file leaves in
    /// doubt is taken to be as in the training file.
    pub fn open(path: &Path, options: &Options, schema: Option<&Schema>) -> Result<Self, Error> {
        if path == Path::new("-") {
            let name = "standard input";
            return Self::of(
                name,
                options,
                readers::stream(name, std::io::stdin(), options, schema)?,
            );
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| Error::new(&name, error))?;
        Self::of(&name, options, readers::file(&name, file, options, schema)?)
    }

    /// Reads from anything; errors call it `name`.
    pub fn new(name: &str, bytes: impl Read + Send + 'a, options: &Options) -> Result<Self, Error> {
        Self::of(name, options, readers::stream(name, bytes, options, None)?)
    }

    /// Reads columns that are in memory. Errors call them `name`, and count their rows as lines.
    pub fn from_columns(
        name: &str,
        columns: Vec<Column<'a>>,
        options: &Options,
    ) -> Result<Self, Error> {
        Self::of(name, options, readers::memory::open(name, columns, options)?)
    }

    fn of(name: &str, options: &Options, table: Opened<'a>) -> Result<Self, Error> {
        let reader = Self { file: name.into(), options: options.clone(), table };
        match reader.names().len() {
            0 => Err(reader.error("it has no columns")),
            1..=limits::COLUMNS => Ok(reader),
            width => Err(reader
                .error(format!("it has {width} columns, and the limit is {}", limits::COLUMNS))),
        }
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.table.names
    }

    pub(crate) fn notation(&self) -> &Notation {
        &self.table.notation
    }

    /// The next few blocks; none at the end.
    pub(crate) fn next_blocks(&mut self) -> Result<Vec<Block>, Error> {
        let blocks = self.table.source.next_blocks()?;
        blocks.iter().for_each(|block| self.table.doubts.observe(block));
        Ok(blocks)
    }

    /// What was doubtful so far, in the file or in these columns of numbers.
    pub(crate) fn warnings(&self, numeric: impl IntoIterator<Item = usize>) -> Vec<String> {
        let doubt =
            numeric.into_iter().filter(|_| !self.notation().is_settled).find_map(|column| {
                Some(format!("in {}", self.error_in(column, self.table.doubts.warning(column)?)))
            });
        self.table.source.warnings().into_iter().chain(doubt).collect()
    }

    /// What a warning calls the record on this `line`.
    pub(crate) fn name_of(&self, line: u64) -> String {
        self.table.source.name_of(line)
    }

    pub(crate) fn error(&self, cause: impl ToString) -> Error {
        Error::new(&self.file, cause)
    }

    pub(crate) fn error_in(&self, column: usize, cause: impl ToString) -> Error {
        self.error(cause).in_column(column, &self.names()[column])
    }

    /// Fails if holding this many rows, of so many columns and bytes of text, passes a limit.
    pub(crate) fn require_within_limits(&self, rows: usize, bytes: u64) -> Result<(), Error> {
        let rows = rows.max(self.table.rows.unwrap_or(0));
        let cells = rows.saturating_mul(self.names().len());
        if rows <= limits::ROWS && cells <= limits::CELLS && bytes <= limits::BYTES {
            return Ok(());
        }
        Err(self.error(format!(
            "it passes the limit of {} rows, {} cells or {} GiB of text; train on a sample of it",
            limits::ROWS,
            limits::CELLS,
            limits::BYTES >> 30
        )))
    }

    /// Fails if a cell of a column that `is_used` has a flaw.
    pub(crate) fn require_flawless(
        &self,
        block: &Block,
        is_used: impl Fn(usize) -> bool,
    ) -> Result<(), Error> {
        match block.flaws.iter().find(|flaw| is_used(flaw.column)) {
            Some(flaw) => Err(self.error_in(flaw.column, &flaw.cause).on_line(flaw.line)),
            None => Ok(()),
        }
    }

    /// The remedy that passes over these `lines`, beside those that already are. `None` for a
    /// format that has no lines.
    pub(crate) fn skipping(&self, lines: impl IntoIterator<Item = u64>) -> Option<String> {
        let lines = self.options.skip_lines.clone().unwrap_or_default().and(lines);
        self.table.rows.is_none().then(|| format!("`skip_lines = {lines}`"))
    }

    /// The columns that are named `name`: exactly, or else but for letter case, spacing and the `#`
    /// that NumPy puts before the first.
    pub(crate) fn named(&self, name: &str) -> Vec<usize> {
        let matching = |same: &dyn Fn(&str) -> bool| {
            Vec::from_iter((0..self.names().len()).filter(|&column| same(&self.names()[column])))
        };
        let loosely = |name: &str| {
            let name = name.strip_prefix('#').filter(|rest| !rest.is_empty()).unwrap_or(name);
            Vec::from_iter(name.split_whitespace()).join(" ").to_lowercase()
        };
        let exact = matching(&|other| other == name);
        let loose = loosely(name);
        if exact.is_empty() { matching(&|other| loosely(other) == loose) } else { exact }
    }

    /// The column that a user means by a name or a position, given for this `setting`.
    pub(crate) fn find(&self, setting: &str, wanted: &str) -> Result<usize, Error> {
        let positions = 1..=self.names().len();
        let position = wanted.trim().parse().ok().filter(|position| positions.contains(position));
        let given = format!("`{setting} = {}`", quoted(wanted));
        match (&self.named(wanted.trim())[..], position) {
            (&[column], _) => Ok(column),
            ([], Some(position)) => Ok(position - 1),
            ([], None) => Err(self.error(format!(
                "{given} is no column's name or position; the columns are {}",
                listed(self.names())
            ))),
            (several, _) => Err(self.error(format!(
                "{given} could be column {} or {}; give its position",
                several[0] + 1,
                several[1] + 1
            ))),
        }
    }

    pub(crate) fn find_all(&self, setting: &str, wanted: &[String]) -> Result<Vec<usize>, Error> {
        wanted.iter().map(|name| self.find(setting, name)).collect()
    }
}
