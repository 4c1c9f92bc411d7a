//! What every reader gives: some rows of cells, whose columns have no type yet.

use std::borrow::Cow;
use std::fmt::{Display, Write};

/// A cell as its file holds it.
#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    /// Untrimmed. Empty for a number that was never text.
    pub text: &'a str,
    /// NaN unless the reader found a plain number.
    pub number: f64,
}

impl<'a> Cell<'a> {
    /// Its text without the spaces round it, or its number spelt out.
    #[inline]
    pub(crate) fn spelling(self) -> Cow<'a, str> {
        if self.text.is_empty() && !self.number.is_nan() {
            return self.number.to_string().into();
        }
        let bytes = self.text.as_bytes();
        let is_bare = |end: Option<&u8>| end.is_some_and(u8::is_ascii_graphic);
        if is_bare(bytes.first()) && is_bare(bytes.last()) { self.text } else { self.text.trim() }
            .into()
    }
}

/// A record that does not have a cell for each column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ragged {
    pub line: u64,
    pub cause: String,
}

/// A cell that has no value. It is an error only if its column is used.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Flaw {
    pub line: u64,
    pub column: usize,
    /// What is wrong, and what to do.
    pub cause: Cow<'static, str>,
}

/// Some records, small enough to stay in a core's cache.
#[derive(Debug, Default)]
pub(crate) struct Block {
    pub width: usize,
    pub text: String,
    /// Each cell's start and end in `text`, row by row.
    pub spans: Vec<[u32; 2]>,
    /// Each cell's [`Cell::number`], row by row.
    pub numbers: Vec<f64>,
    /// Each column's least and greatest number, where the reader has found that it holds only numbers.
    pub ranges: Vec<Option<(f64, f64)>>,
    /// The line on which each row begins.
    pub lines: Vec<u64>,
    /// The records that are not among the rows.
    pub ragged: Vec<Ragged>,
    pub flaws: Vec<Flaw>,
}

impl Block {
    pub(crate) fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    /// A missing cell in each column of each of these `lines`.
    pub(crate) fn blank(width: usize, lines: impl IntoIterator<Item = u64>) -> Self {
        let lines = Vec::from_iter(lines);
        let cells = lines.len() * width;
        Self {
            lines,
            spans: vec![[0, 0]; cells],
            numbers: vec![f64::NAN; cells],
            ..Self::new(width)
        }
    }

    pub(crate) fn rows(&self) -> usize {
        self.lines.len()
    }

    #[inline(always)]
    pub(crate) fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let index = row * self.width + column;
        let [start, end] = self.spans[index];
        Cell { text: &self.text[start as usize..end as usize], number: self.numbers[index] }
    }

    #[inline(always)]
    pub(crate) fn number(&self, row: usize, column: usize) -> f64 {
        self.numbers[row * self.width + column]
    }

    /// Sets `ranges` while the numbers are in the cache, which spares typing a look at each.
    #[inline(always)]
    pub(crate) fn find_ranges(&mut self) {
        let mut lows = vec![f64::INFINITY; self.width];
        let mut highs = vec![f64::NEG_INFINITY; self.width];
        // A NaN stays in a sum, though not in a minimum.
        let mut sums = vec![0.0; self.width];
        for row in self.numbers.chunks_exact(self.width) {
            for (((low, high), sum), &number) in
                lows.iter_mut().zip(&mut highs).zip(&mut sums).zip(row)
            {
                *low = low.min(number);
                *high = high.max(number);
                *sum += number;
            }
        }
        let range = |((low, high), sum): ((f64, f64), f64)| {
            (low <= high && !sum.is_nan()).then_some((low, high))
        };
        self.ranges = lows.into_iter().zip(highs).zip(sums).map(range).collect();
    }

    pub(crate) fn set_text(&mut self, index: usize, text: impl Display) {
        let start = self.text.len() as u32;
        write!(self.text, "{text}").expect("a string takes any text");
        self.spans[index] = [start, self.text.len() as u32];
        self.numbers[index] = f64::NAN;
    }
}
