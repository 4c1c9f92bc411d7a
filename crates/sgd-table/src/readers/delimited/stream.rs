//! Half a megabyte of lines at a time, shared out among the threads.

use std::io::{self, Read};

use rayon::prelude::*;
use sgd_support::cancel;

use super::bytes::{Text, row_too_long};
use super::cut::{Cut, Dialect, Odds, Swallowed};
use super::header::Header;
use super::records::widen_spaces;
use crate::block::Block;
use crate::limits::ROW_BYTES;
use crate::readers::source::Source;
use crate::{Error, Options};

const FIRST_BYTES: usize = 1 << 20;
/// Little enough that its cells are still in the cache when they are typed.
const READ_BYTES: usize = 1 << 19;
/// The text of one task.
const PIECE_BYTES: usize = 1 << 15;
pub(super) const UNCLOSED: &str = "a quote in this row is never closed; close it or remove it";

/// The text that has been read and not yet cut.
pub(super) struct Buffer<'a> {
    text: Text<'a>,
    bytes: Vec<u8>,
    /// The number of the first line in `bytes`.
    line: u64,
    has_ended: bool,
}

impl<'a> Buffer<'a> {
    /// With the file's first megabyte, or its first line if that is longer.
    pub(super) fn new(text: Text<'a>) -> io::Result<Self> {
        let mut buffer = Self { text, bytes: Vec::new(), line: 1, has_ended: false };
        while buffer.whole_lines().trim_ascii().is_empty() && !buffer.has_ended {
            buffer.fill(FIRST_BYTES)?;
            if buffer.bytes.contains(&0) {
                return Err(io::Error::other(
                    "it holds zero bytes, so it is not UTF-8 text; save it as CSV, or for UTF-16 \
                     give `encoding = utf-16le`",
                ));
            }
        }
        Ok(buffer)
    }

    fn fill(&mut self, more: usize) -> io::Result<()> {
        if self.bytes.len() > ROW_BYTES {
            return Err(row_too_long());
        }
        self.bytes.reserve(more + 1);
        let read = self.text.by_ref().take(more as u64).read_to_end(&mut self.bytes)?;
        if read < more {
            self.has_ended = true;
            self.bytes.push(b'\n');
        }
        Ok(())
    }

    /// A final carriage return may be half of a line's end, so it waits.
    pub(super) fn whole_lines(&self) -> &[u8] {
        let bytes = self.bytes.strip_suffix(b"\r").unwrap_or(&self.bytes);
        &bytes[..memchr::memrchr2(b'\n', b'\r', bytes).map_or(0, |end| end + 1)]
    }

    pub(super) fn consume(&mut self, bytes: usize, lines: u64) {
        self.bytes.drain(..bytes);
        self.line += lines;
    }
}

pub(super) struct Stream<'a> {
    name: String,
    buffer: Buffer<'a>,
    dialect: Dialect,
    header: Header,
    /// Whoever names the lines to pass over has looked at the file.
    was_looked_at: bool,
    /// Whether an empty line is a missing cell, and those since the last row.
    counts_empty_lines: bool,
    empty_lines: Vec<u64>,
    warnings: Vec<String>,
}

impl<'a> Stream<'a> {
    pub(super) fn new(
        name: &str,
        buffer: Buffer<'a>,
        dialect: Dialect,
        header: Header,
        options: &Options,
    ) -> Self {
        // Python's `csv` ends lines so on Windows, unless it is told not to.
        let is_double_spaced =
            || memchr::memmem::find(buffer.bytes.trim_ascii_end(), b"\r\r\n").is_some();
        Self {
            counts_empty_lines: dialect.width == 1 && !is_double_spaced(),
            name: name.into(),
            buffer,
            dialect,
            header,
            was_looked_at: options.skip_lines.is_some(),
            empty_lines: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Each piece is cut as if it began a record, which holds until one ends inside a quote.
    fn cut(&self) -> Vec<Cut> {
        let text = self.buffer.whole_lines();
        let pieces = pieces(text);
        let dialect = self.dialect;
        let mut cuts: Vec<Cut> = pieces.par_iter().map(|piece| dialect.cut(piece)).collect();
        if let Some(open) = cuts.iter().zip(&pieces).position(|(cut, piece)| cut.used < piece.len())
        {
            cuts.truncate(open + 1);
            let used: usize = cuts.iter().map(|cut| cut.used).sum();
            cuts.push(self.dialect.cut(&text[used..]));
        }
        cuts
    }

    /// Gives a cut's lines their numbers in the file.
    fn place(&mut self, cut: Cut, first_line: u64) -> Result<Block, Error> {
        let Cut { mut block, swallowed, empty_lines, .. } = cut;
        swallowed.iter().try_for_each(|record| self.report(record, first_line))?;
        block.lines.iter_mut().for_each(|line| *line += first_line);
        block.ragged.iter_mut().for_each(|ragged| ragged.line += first_line);
        block.flaws.iter_mut().for_each(|flaw| flaw.line += first_line);
        self.header.find_repeats(&mut block);
        if !self.counts_empty_lines {
            return Ok(block);
        }
        self.empty_lines.extend(empty_lines.iter().map(|line| first_line + line));
        Ok(self.with_missing_cells(block))
    }

    fn report(&mut self, record: &Swallowed, first_line: u64) -> Result<(), Error> {
        let line = first_line + record.line;
        let cause = format!(
            "a quote on line {line} is closed only on line {}, which makes one row of all the lines \
             between; if they are rows of their own, remove or double both quotes",
            first_line + record.last_line
        );
        let cause = match record.odds {
            Odds::Certain => cause,
            Odds::Likely if !self.was_looked_at => cause + ", and if not, give `skip_lines = none`",
            _ => {
                self.warnings
                    .extend(self.warnings.is_empty().then(|| format!("in {}, {cause}", self.name)));
                return Ok(());
            }
        };
        Err(Error::new(&self.name, cause).on_line(line))
    }

    /// A table of one column has no delimiter to show a missing cell, so polars and R write an empty
    /// line. One that no row follows is only the file's end.
    fn with_missing_cells(&mut self, block: Block) -> Block {
        let followed = self.empty_lines.partition_point(|line| Some(line) < block.lines.last());
        if followed == 0 {
            return block;
        }
        let mut lines =
            Vec::from_iter(self.empty_lines.drain(..followed).chain(block.lines.iter().copied()));
        lines.sort_unstable();
        let mut whole = Block::blank(1, lines);
        for (row, line) in block.lines.iter().enumerate() {
            let place = whole.lines.partition_point(|other| other < line);
            whole.spans[place] = block.spans[row];
            whole.numbers[place] = block.numbers[row];
        }
        Block { text: block.text, ragged: block.ragged, flaws: block.flaws, ..whole }
    }

    fn error(&self, cause: impl ToString) -> Error {
        Error::new(&self.name, cause).on_line(self.buffer.line)
    }
}

impl Source for Stream<'_> {
    fn next_blocks(&mut self) -> Result<Vec<Block>, Error> {
        let mut blank_bytes = 0;
        while blank_bytes <= ROW_BYTES {
            cancel::check();
            if !self.buffer.has_ended {
                self.buffer.fill(READ_BYTES).map_err(|error| self.error(error))?;
            }
            widen_spaces(&mut self.buffer.bytes, self.dialect.delimiter);
            let mut blocks = Vec::new();
            let mut used = 0;
            let mut lines = 0;
            for cut in self.cut() {
                let first_line = self.buffer.line + lines;
                used += cut.used;
                lines += cut.lines;
                blocks.push(self.place(cut, first_line)?);
            }
            self.buffer.consume(used, lines);
            if self.buffer.has_ended && !self.buffer.bytes.is_empty() {
                return Err(self.error(UNCLOSED));
            }
            blocks.retain(|block| block.rows() + block.ragged.len() > 0);
            if !blocks.is_empty() || self.buffer.has_ended {
                return Ok(blocks);
            }
            blank_bytes += used;
        }
        Err(self.error(row_too_long()))
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }
}

/// Whole lines, in pieces of about [`PIECE_BYTES`].
fn pieces(mut text: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let from = PIECE_BYTES.min(text.len() - 1);
        let end = from + memchr::memchr2(b'\n', b'\r', &text[from..]).expect("the lines are whole");
        let (piece, rest) = text.split_at(end + 1 + usize::from(text[end..].starts_with(b"\r\n")));
        pieces.push(piece);
        text = rest;
    }
    pieces
}
