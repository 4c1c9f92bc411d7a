//! A file's bytes as a stream of text.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::error::quoted;
use crate::limits::ROW_BYTES;
use crate::{Lines, Options};

pub(crate) type Text<'a> = Box<dyn Read + Send + 'a>;

/// Unpacks and decodes, and blanks the lines to pass over, so that the others keep their numbers.
pub(crate) fn text<'a>(mut bytes: Text<'a>, options: &Options) -> io::Result<Text<'a>> {
    let mut magic = Vec::new();
    bytes.by_ref().take(2).read_to_end(&mut magic)?;
    let is_gzip = magic == [0x1f, 0x8b];
    let bytes = Cursor::new(magic).chain(bytes);
    let bytes: Text = if is_gzip { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
    let encoding = options.encoding.as_deref().map(encoding).transpose()?;
    let encoding = encoding.filter(|&encoding| encoding != encoding_rs::UTF_8);
    // UTF-8 passes through as it is, so that an error in it can be placed.
    let text = DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .utf8_passthru(encoding.is_none())
        .bom_override(true)
        .strip_bom(true)
        .build(bytes);
    Ok(match &options.skip_lines {
        Some(lines) => Box::new(Blanking::new(text, lines.clone())),
        None => Box::new(text),
    })
}

fn encoding(label: &str) -> io::Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        let label = quoted(label);
        io::Error::other(format!(
            "`encoding = {label}` is unknown; try latin1, windows-1250 or utf-16le"
        ))
    })
}

pub(super) fn row_too_long() -> io::Error {
    io::Error::other(format!(
        "a row is longer than the limit of {} MiB; is this a table, and is every quote closed?",
        ROW_BYTES >> 20
    ))
}

/// Text in which some lines are empty.
struct Blanking<R> {
    text: BufReader<R>,
    lines: Lines,
    /// Lines that may yet prove to be among the last.
    held: VecDeque<Vec<u8>>,
    /// How many of them, at the end, are blank.
    blank: usize,
    released: u64,
    ready: VecDeque<u8>,
}

impl<R: Read> Blanking<R> {
    fn new(text: R, lines: Lines) -> Self {
        let text = BufReader::new(text);
        Self { text, lines, held: VecDeque::new(), blank: 0, released: 0, ready: VecDeque::new() }
    }

    /// The next line with its end; empty after the last.
    fn next_line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        while !matches!(line.last(), Some(b'\n' | b'\r')) {
            let available = self.text.fill_buf()?;
            let taken =
                memchr::memchr2(b'\n', b'\r', available).map_or(available.len(), |end| end + 1);
            if taken == 0 {
                break;
            }
            line.extend(&available[..taken]);
            self.text.consume(taken);
            if line.len() + self.blank > ROW_BYTES {
                return Err(row_too_long());
            }
        }
        if line.ends_with(b"\r") && self.text.fill_buf()?.starts_with(b"\n") {
            line.push(b'\n');
            self.text.consume(1);
        }
        Ok(line)
    }

    fn release(&mut self, from_end: Option<u64>) {
        let Some(line) = self.held.pop_front() else { return };
        self.released += 1;
        let is_skipped = self.lines.contains(self.released, from_end);
        // The space tells it from an empty line, which may be a missing cell.
        self.ready.extend(if is_skipped { &b" \r\n"[..] } else { &line });
    }
}

impl<R: Read> Read for Blanking<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let reach = self.lines.reach_from_end();
        while self.ready.len() < buffer.len() {
            let line = self.next_line()?;
            if line.is_empty() {
                let filled = self.held.len() - std::mem::take(&mut self.blank);
                (1..=filled as u64).rev().for_each(|from_end| self.release(Some(from_end)));
                self.held.clear();
                break;
            }
            self.blank = if line.trim_ascii().is_empty() { self.blank + 1 } else { 0 };
            self.held.push_back(line);
            while self.held.len() > reach + self.blank {
                self.release(None);
            }
        }
        self.ready.read(buffer)
    }
}
