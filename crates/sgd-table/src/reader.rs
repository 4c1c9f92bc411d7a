use std::io::Read;
use std::path::Path;

use crate::block::Block;
use crate::error::{listed, quoted};
use crate::readers::{self, Declared, Opened};
use crate::values::notation::Notation;
use crate::{Column, Error, Options, Schema, limits};

/// A table opened at its first row of data: delimited text, plain or gzipped; a workbook's sheet; a
/// Parquet file; or columns in memory.
pub struct Reader<'a> {
    pub(crate) file: String,
    pub(crate) options: Options,
    pub(crate) table: Opened<'a>,
    /// How each column is written.
    pub(crate) notations: Vec<Notation>,
    /// The marks for missing values that are for every column, and those for each alone.
    pub(crate) shared_marks: Vec<String>,
    pub(crate) own_marks: Vec<Vec<String>>,
    /// Blocks that were read to learn the notation, and are still to be given.
    first_blocks: Option<Vec<Block>>,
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
        Self::of(&name, options, readers::file(&name, path, options, schema)?)
    }

    /// Whether `path` is a folder of Parquet files, which [`Reader::open`] reads as one table.
    pub fn is_folder_of_parts(path: &Path) -> bool {
        readers::has_parts(path)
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
        let width = table.names.len();
        if !(1..=limits::COLUMNS).contains(&width) {
            let too_many = format!("it has {width} columns, and the limit is {}", limits::COLUMNS);
            return Err(Error::new(name, if width == 0 { "it has no columns" } else { &too_many }));
        }
        Ok(Self {
            file: name.into(),
            options: options.clone(),
            table,
            notations: Vec::new(),
            shared_marks: Vec::new(),
            own_marks: vec![Vec::new(); width],
            first_blocks: None,
        })
    }

    /// Learns how each column is written, before any row is taken.
    pub(crate) fn settle_notations(&mut self, schema: Option<&Schema>) -> Result<(), Error> {
        let blocks = self.next_blocks()?;
        if let Some(shown) = self.table.notation.shown_by(&blocks, &self.options, schema) {
            self.table.notation = shown;
        }
        self.first_blocks = Some(blocks);
        self.notations = vec![self.table.notation.clone(); self.names().len()];
        self.options.missing.clone().iter().try_for_each(|mark| self.add_mark(mark.trim()))
    }

    fn add_mark(&mut self, mark: &str) -> Result<(), Error> {
        let Some((name, text)) = mark.rsplit_once('=').filter(|(name, _)| !name.is_empty()) else {
            self.shared_marks.push(mark.into());
            return Ok(());
        };
        let column = self.find("missing", name)?;
        self.notations[column].add(&[text.into()], &[]);
        self.own_marks[column].push(text.trim().into());
        Ok(())
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.table.names
    }

    pub(crate) fn notation(&self) -> &Notation {
        &self.table.notation
    }

    /// The next few blocks; none at the end.
    pub(crate) fn next_blocks(&mut self) -> Result<Vec<Block>, Error> {
        sgd_support::cancel::check();
        if let Some(blocks) = self.first_blocks.take() {
            return Ok(blocks);
        }
        let blocks = self.table.source.next_blocks()?;
        blocks.iter().for_each(|block| self.table.doubts.observe(block));
        Ok(blocks)
    }

    /// Fails if a point in this column of numbers may as well separate thousands, and would then
    /// give a number that `is_plausible`.
    pub(crate) fn require_one_reading(
        &self,
        column: usize,
        is_plausible: impl Fn(f64) -> bool,
    ) -> Result<(), Error> {
        match self.table.doubts.in_column(column).filter(|doubt| is_plausible(doubt.as_thousands)) {
            Some(doubt) => Err(self.error_in(column, doubt.cause).on_line(doubt.line)),
            None => Ok(()),
        }
    }

    /// Fails if the column holds lists or records.
    pub(crate) fn require_flat(&self, column: usize) -> Result<(), Error> {
        if self.table.declared[column] != Declared::Nested {
            return Ok(());
        }
        Err(self.error_in(column, "it holds lists or records; give each value a column of its own"))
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
            "it passes the limit of {} rows, {} cells or {} GiB of text; train a linear model with `stream`, or train on a sample of it",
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
