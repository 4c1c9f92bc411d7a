//! Whole lines of text, cut into a block of cells.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x64};

use super::delimiter;
use super::records::{Record, Records};
use crate::Decimal;
use crate::block::{Block, Flaw, Ragged};
use crate::readers::source::NOT_UTF8;
use crate::values::digits::decimals;
use crate::values::notation::is_usual_mark;
use crate::values::number::{is_number_somewhere, plain};

/// How a file's records are written.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub decimal: Decimal,
    pub width: usize,
}

/// What came of some lines. Its lines count from 0 at their start.
pub(super) struct Cut {
    pub block: Block,
    /// The bytes and lines of the whole records. Any other bytes are inside an open quote.
    pub used: usize,
    pub lines: u64,
    /// Records whose quotes may have swallowed others.
    pub swallowed: Vec<Swallowed>,
    pub empty_lines: Vec<u64>,
}

pub(super) struct Swallowed {
    pub line: u64,
    pub last_line: u64,
    pub odds: Odds,
}

/// How sure it is that the lines of a cell are rows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Odds {
    /// Each has a cell for each column.
    Even,
    /// They also have numbers where the table has.
    Likely,
    /// The quotes are not as any program writes them.
    Certain,
}

impl Dialect {
    pub(super) fn cut(self, bytes: &[u8]) -> Cut {
        let is_plain = self.delimiter != b' ' && memchr::memchr(b'"', bytes).is_none();
        let text = is_plain.then(|| std::str::from_utf8(bytes).ok()).flatten();
        let mut cut =
            text.and_then(|text| self.cut_plain(text)).unwrap_or_else(|| self.cut_any(bytes));
        dispatch!(sgd_support::simd::level(), simd => find_numbers(simd, &mut cut.block, self.decimal.mark()));
        cut
    }

    fn cut_any(self, bytes: &[u8]) -> Cut {
        let mut block = Block::new(self.width);
        let mut swallowed = Vec::new();
        let mut records = Records::new(bytes, self.delimiter);
        let mut record = Record::default();
        while records.read(&mut record) {
            swallowed.extend(self.swallowed(&record));
            self.push(&record, &mut block);
        }
        Cut {
            block,
            used: records.used,
            lines: records.lines,
            swallowed,
            empty_lines: records.empty_lines,
        }
    }

    /// Adds a record that has a cell for each column, or nothing in any cell.
    fn push(self, record: &Record, block: &mut Block) {
        let found = record.cells().len();
        let spare = if found < self.width { 0 } else { self.width };
        if record.cells().skip(spare).any(|cell| !cell.trim().is_empty()) {
            let cause = format!(
                "expected {} cells between {}, but found {found}; correct the row, quote any cell \
                 that holds the delimiter, or give `delimiter`",
                self.width,
                delimiter::name(self.delimiter)
            );
            return block.ragged.push(Ragged { line: record.line, cause });
        }
        block.lines.push(record.line);
        let flaw = |&column: &usize| Flaw { line: record.line, column, cause: NOT_UTF8.into() };
        block.flaws.extend(record.garbled.iter().map(flaw));
        for cell in record.cells().chain(std::iter::repeat("")).take(self.width) {
            let start = block.text.len() as u32;
            block.text.push_str(cell);
            block.spans.push([start, block.text.len() as u32]);
        }
    }

    /// Two stray quotes make one cell of the rows between them, delimiters and all.
    fn swallowed(self, record: &Record) -> Option<Swallowed> {
        let Record { line, last_line, .. } = *record;
        if line == last_line {
            return None;
        }
        if record.is_misquoted || record.cells().len() < self.width {
            return Some(Swallowed { line, last_line, odds: Odds::Certain });
        }
        let delimiters = |text: &str| text.bytes().filter(|&byte| byte == self.delimiter).count();
        let holds_rows = |&(place, cell): &(usize, &str)| {
            let last = cell.rsplit(['\n', '\r']).next().unwrap_or_default();
            self.width > 1
                && delimiters(cell) == (last_line - line) as usize * (self.width - 1)
                && delimiters(last) == place
        };
        let (first, cell) = record.cells().enumerate().find(holds_rows)?;
        let is_numeric =
            Vec::from_iter(record.cells().map(|cell| is_number_somewhere(cell.trim())));
        let inside = cell.split([char::from(self.delimiter), '\n']).map(str::trim).zip(first..);
        let numeric = Vec::from_iter(inside.filter(|&(_, place)| is_numeric[place % self.width]));
        let fits = |text: &str| text.is_empty() || is_usual_mark(text) || is_number_somewhere(text);
        let odds = if numeric.is_empty() { Odds::Even } else { Odds::Likely };
        numeric.iter().all(|(text, _)| fits(text)).then_some(Swallowed { line, last_line, odds })
    }

    /// The same as [`Dialect::cut_any`] and several times quicker, for text without quotes. `None`
    /// unless every line has a cell for each column.
    fn cut_plain(self, text: &str) -> Option<Cut> {
        let bytes = text.as_bytes();
        let mut block = Block::new(self.width);
        let ends =
            dispatch!(sgd_support::simd::level(), simd => cell_ends(simd, bytes, self.delimiter));
        block.spans.reserve(ends.len());
        let mut ends = &ends[..];
        let mut start = 0;
        let mut line_end_bytes = 0;
        let mut has_indents = memchr::memmem::find(bytes, &[self.delimiter, b' ']).is_some();
        while !ends.is_empty() {
            let (row, rest) = ends.split_at_checked(self.width)?;
            let line_end = *row.last()?;
            let is_regular = bytes[line_end as usize] != self.delimiter
                && (self.width > 1 || !text[start as usize..line_end as usize].trim().is_empty());
            if !is_regular {
                return None;
            }
            has_indents |= bytes[start as usize] == b' ';
            block
                .spans
                .extend(row.iter().map(|&end| [std::mem::replace(&mut start, end + 1), end]));
            block.lines.push(block.lines.len() as u64);
            let is_half_ended = bytes[line_end as usize..].starts_with(b"\r\n");
            start += u32::from(is_half_ended);
            line_end_bytes += 1 + usize::from(is_half_ended);
            ends = &rest[usize::from(is_half_ended)..];
        }
        // Any other line end was taken for a delimiter.
        let count = |end| memchr::memchr_iter(end, bytes).count();
        if count(b'\n') + count(b'\r') != line_end_bytes {
            return None;
        }
        if has_indents {
            block.spans.iter_mut().for_each(|[start, _]| {
                while bytes[*start as usize] == b' ' {
                    *start += 1;
                }
            });
        }
        block.text = text.into();
        Some(Cut {
            used: bytes.len(),
            lines: block.rows() as u64,
            block,
            swallowed: Vec::new(),
            empty_lines: Vec::new(),
        })
    }
}

#[inline(always)]
fn find_numbers<S: Simd>(simd: S, block: &mut Block, mark: u8) {
    let text = block.text.as_bytes();
    block.numbers = decimals(simd, text, &block.spans, mark);
    for (number, &[start, end]) in block.numbers.iter_mut().zip(&block.spans) {
        if number.is_nan() {
            *number = plain(&text[start as usize..end as usize], mark);
        }
    }
    block.find_ranges();
}

/// The places of all delimiters and line ends.
#[inline(always)]
fn cell_ends<S: Simd>(simd: S, bytes: &[u8], delimiter: u8) -> Vec<u32> {
    let (whole, rest) = bytes.as_chunks::<64>();
    let mut last = [b'0'; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut ends = Vec::with_capacity(bytes.len() / 4);
    for (index, chunk) in whole.iter().chain([&last]).enumerate() {
        let chunk = u8x64::from_slice(simd, chunk);
        let found = chunk.simd_eq(delimiter) | chunk.simd_eq(b'\n') | chunk.simd_eq(b'\r');
        let mut bits = found.to_bitmask();
        ends.extend((0..bits.count_ones()).map(|_| {
            let place = 64 * index as u32 + bits.trailing_zeros();
            bits &= bits - 1;
            place
        }));
    }
    ends
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn short_lines_that_add_up_to_a_row_are_not_one() {
        let dialect = Dialect { delimiter: b',', decimal: Decimal::Point, width: 3 };
        assert!(dialect.cut_plain("1,2\n3\n").is_none());
        assert!(dialect.cut_plain("1\r\n2\r\n").is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(0),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn the_quick_cut_is_the_librarys(text in "(([ a1é]{0,9},){2}[ a1é]{0,9}(\n|\r\n|\r)){1,12}") {
            let dialect = Dialect { delimiter: b',', decimal: Decimal::Point, width: 3 };
            let [quick, general] = [dialect.cut_plain(&text).unwrap(), dialect.cut_any(text.as_bytes())].map(|cut| {
                let Block { text, spans, lines, .. } = cut.block;
                let cells = spans.iter().map(|&[start, end]| text[start as usize..end as usize].to_owned());
                (Vec::from_iter(cells), lines, cut.lines, cut.used)
            });
            prop_assert_eq!(quick, general);
        }
    }
}
