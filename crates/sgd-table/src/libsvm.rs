//! LIBSVM files: on each line a label, and then `index:value` for each feature that is not 0.

use std::io::{BufRead, BufReader, Read};

use crate::error::quoted;
use crate::limits::{LARGEST_NUMBER, ROW_BYTES};
use crate::readers::{Text, decoded};
use crate::{Error, Options};

/// A LIBSVM file, plain or gzipped, which is read a row at a time. An index is only its feature's
/// name, so it does not matter whether they start at 0 or 1.
///
/// ```
/// let text = "+1 7:0.5 2:1 # a comment\n".as_bytes();
/// let mut file = sgd_table::Libsvm::new("rows.svm", text, &Default::default())?;
/// let row = file.next_row()?.expect("there is a row");
/// assert_eq!((row.label, row.entries), (Some(1.0), &[(2, 1.0), (7, 0.5)][..]));
/// # Ok::<(), sgd_table::Error>(())
/// ```
pub struct Libsvm<'a> {
    name: String,
    text: BufReader<Text<'a>>,
    line: u64,
    bytes: Vec<u8>,
    entries: Vec<(u32, f64)>,
}

/// One line of such a file.
#[non_exhaustive]
pub struct LibsvmRow<'a> {
    /// Its number, from 1.
    pub line: u64,
    /// Its label, unless it starts with a feature.
    pub label: Option<f64>,
    /// Each index with its value, in rising order.
    pub entries: &'a [(u32, f64)],
}

impl<'a> Libsvm<'a> {
    /// Reads from anything; errors call it `name`.
    pub fn new(name: &str, bytes: impl Read + Send + 'a, options: &Options) -> Result<Self, Error> {
        let text = decoded(Box::new(bytes), options).map_err(|error| Error::new(name, error))?;
        let text = BufReader::with_capacity(1 << 16, text);
        Ok(Self { name: name.into(), text, line: 0, bytes: Vec::new(), entries: Vec::new() })
    }

    /// Whether a file's first bytes are those of a LIBSVM file, even of one with mistakes.
    pub fn starts(bytes: &[u8], options: &Options) -> bool {
        let mut text = Vec::new();
        // The bytes may stop anywhere, which is an error in a packed file.
        _ = decoded(Box::new(bytes), options)
            .and_then(|all| all.take(1 << 16).read_to_end(&mut text));
        let text = String::from_utf8_lossy(&text);
        let lines = text.lines().filter_map(|line| line.split('#').next());
        let lines = Vec::from_iter(lines.filter(|line| !line.trim().is_empty()).take(100));
        let is_labelled = |line: &str| {
            let first = line.split_whitespace().next().unwrap_or_default();
            first.split(',').all(|label| label.parse::<f64>().is_ok())
        };
        let has_entry = |line: &str| {
            let entry = line.split_whitespace().nth(1).and_then(|word| word.split_once(':'));
            entry.is_some_and(|(index, value)| {
                (index == "qid" || index.bytes().all(|byte| byte.is_ascii_digit()))
                    && !value.contains([':', ',', ';'])
            })
        };
        let is_told_otherwise = options.delimiter.is_some() || options.header.is_some();
        !is_told_otherwise
            && lines.first().is_some_and(|line| is_labelled(line))
            && lines.iter().any(|line| is_labelled(line) && has_entry(line))
    }

    /// An error on the line that was read last.
    pub fn error(&self, cause: impl ToString) -> Error {
        Error::new(&self.name, cause).on_line(self.line)
    }

    /// The next line that is neither blank nor a comment.
    pub fn next_row(&mut self) -> Result<Option<LibsvmRow<'_>>, Error> {
        loop {
            self.bytes.clear();
            self.line += 1;
            let read = self.text.by_ref().take(ROW_BYTES as u64).read_until(b'\n', &mut self.bytes);
            match read.map_err(|error| self.error(error))? {
                0 => return Ok(None),
                ROW_BYTES => {
                    return Err(
                        self.error(format!("it passes the limit of {} MiB", ROW_BYTES >> 20))
                    );
                }
                _ if self.line.is_multiple_of(4096) => sgd_support::cancel::check(),
                _ => {}
            }
            let words = self.bytes.trim_ascii_start();
            if !is_over(words) {
                let label = parse(words, &mut self.entries).map_err(|cause| self.error(cause))?;
                return Ok(Some(LibsvmRow { line: self.line, label, entries: &self.entries }));
            }
        }
    }
}

fn is_over(rest: &[u8]) -> bool {
    matches!(rest.first(), None | Some(b'#'))
}

fn ends_word(rest: &[u8]) -> bool {
    rest.first().is_none_or(|byte| byte.is_ascii_whitespace() || *byte == b'#')
}

fn first_word(rest: &[u8]) -> &[u8] {
    &rest[..(0..rest.len()).find(|&end| ends_word(&rest[end..])).unwrap_or(rest.len())]
}

/// The label, and the `entries`.
fn parse(mut rest: &[u8], entries: &mut Vec<(u32, f64)>) -> Result<Option<f64>, String> {
    entries.clear();
    let mut label = None;
    if let Some((value, after)) = number(rest) {
        (label, rest) = (Some(value), after.trim_ascii_start());
    } else if !first_word(rest).contains(&b':') {
        let word = quoted(&String::from_utf8_lossy(first_word(rest)));
        return Err(format!(
            "the label {word} is not one finite number; give each line one, such as 1 or -1"
        ));
    }
    if rest.starts_with(b"qid:") {
        rest = rest[first_word(rest).len()..].trim_ascii_start();
    }
    while !is_over(rest) {
        let (index, value, after) = entry(rest).ok_or_else(|| complaint(first_word(rest)))?;
        entries.push((index, value));
        rest = after.trim_ascii_start();
    }
    if !entries.is_sorted_by(|a, b| a.0 < b.0) {
        entries.sort_unstable_by_key(|entry| entry.0);
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(format!("the index {} is repeated; give each feature once", pair[0].0));
        }
    }
    Ok(label)
}

/// An index and its value at the start of `text`, and what follows.
#[inline(always)]
fn entry(text: &[u8]) -> Option<(u32, f64, &[u8])> {
    let mut index = 0_u64;
    let mut digits = 0;
    while let Some(digit) = text.get(digits).filter(|byte| byte.is_ascii_digit()) {
        index = (10 * index + u64::from(digit - b'0')).min(u32::MAX.into());
        digits += 1;
    }
    let (value, rest) = number(text[digits..].strip_prefix(b":")?)?;
    (digits > 0 && index < u32::MAX.into()).then_some((index as u32, value, rest))
}

/// A word that is a number, and what follows.
#[inline(always)]
fn number(text: &[u8]) -> Option<(f64, &[u8])> {
    if let [digit @ b'0'..=b'9', b' ' | b'\n', ..] = text {
        return Some((f64::from(digit - b'0'), &text[1..]));
    }
    let (value, length): (f64, _) = fast_float2::parse_partial(text).ok()?;
    (ends_word(&text[length..]) && value.abs() <= LARGEST_NUMBER)
        .then_some((value, &text[length..]))
}

fn complaint(word: &[u8]) -> String {
    let word = String::from_utf8_lossy(word);
    let cause = match word.split_once(':') {
        None | Some((_, "")) => "has no value; write it as index:value",
        Some((index, _))
            if index.parse().is_ok_and(|index: u32| index < u32::MAX)
                && !index.starts_with('+') =>
        {
            "has a value that is not a finite number within ±1e140; correct it, or leave it out"
        }
        _ => "has an index that is not a whole number from 0 to 4,294,967,294; correct it",
    };
    format!("{} {cause}", quoted(&word))
}
