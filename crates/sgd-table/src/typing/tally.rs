//! One column's cells, counted in a single pass before its kind is known.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::grid::reference;
use super::role::{Duty, Role, Wanted};
use crate::block::{Block, Cell};
use crate::faults::MOST_FAULTS;
use crate::limits::CATEGORIES;
use crate::values::date::Stamp;
use crate::values::notation::{Notation, Value};
use crate::values::number::{self, Number};

/// Past this many distinct cells, a column of numbers or dates stops keeping their spellings.
const SPELT: usize = 256;
/// Longer cells are prose, not categories.
const LONGEST_CATEGORY: usize = 1000;
/// A reference this large is to a stamp, and not to a word.
pub(crate) const FIRST_STAMP: usize = 1 << 20;

/// A distinct cell.
pub(crate) struct Word {
    pub meaning: Meaning,
    pub count: usize,
    pub first_line: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    Number(f64),
    /// Zero among numbers, and text among texts.
    Dash,
    Date(Stamp),
    Text,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum State {
    /// Every distinct cell is a word.
    #[default]
    Spelt,
    Numeric,
    Dated,
    TooVaried,
}

/// How a column's numbers were written, each by its first example.
#[derive(Default)]
pub(crate) struct Dress {
    pub currency: Option<String>,
    /// With its line.
    pub other_currency: Option<(u64, String)>,
    pub grouped: Option<String>,
    pub leading_zero: Option<String>,
    /// The fewest and the most digits, while every number is only digits.
    digits: Option<(usize, usize)>,
    is_amount: bool,
}

pub(crate) struct Tally {
    pub role: Role,
    pub state: State,
    /// The latest cells, each a number or a [`reference`]. NaN is missing. Empty where their
    /// block's own numbers will do.
    pub latest: Vec<f64>,
    pub words: IndexMap<Box<str>, Word, RandomState>,
    /// The dates that are no words.
    pub stamps: Vec<Stamp>,
    /// The least and the greatest number.
    pub range: (f64, f64),
    /// Cells of each kind.
    pub numbers: usize,
    pub dashes: usize,
    pub dates: usize,
    pub texts: usize,
    /// The lines of the first texts.
    pub text_lines: Vec<u64>,
    pub dress: Dress,
}

impl Tally {
    pub(crate) fn new(role: Role) -> Self {
        Self {
            role,
            state: State::Spelt,
            latest: Vec::new(),
            words: IndexMap::default(),
            stamps: Vec::new(),
            range: (f64::INFINITY, f64::NEG_INFINITY),
            numbers: 0,
            dashes: 0,
            dates: 0,
            texts: 0,
            text_lines: Vec::new(),
            dress: Dress::default(),
        }
    }

    /// The cells that are not missing.
    pub(crate) fn present(&self) -> usize {
        self.numbers + self.dashes + self.dates + self.texts
    }

    /// Makes these `rows` of a block's `column` the latest cells.
    pub(crate) fn take(
        &mut self,
        block: &Block,
        column: usize,
        rows: &[usize],
        notation: &Notation,
    ) {
        self.latest.clear();
        let is_whole = self.state == State::Numeric && rows.len() == block.rows();
        if let Some((low, high)) = notation.plain_range(block, column).filter(|_| is_whole) {
            self.numbers += rows.len();
            self.cover(low);
            return self.cover(high);
        }
        self.latest.extend(rows.iter().map(|&row| block.number(row, column)));
        for (place, &row) in rows.iter().enumerate() {
            let number = self.latest[place];
            if self.state == State::Numeric && notation.is_plain(number) {
                self.count_number(number);
            } else {
                self.latest[place] =
                    self.take_cell(block.cell(row, column), block.lines[row], notation);
            }
        }
    }

    #[inline(always)]
    fn count_number(&mut self, number: f64) {
        self.numbers += 1;
        self.cover(number);
    }

    #[inline(always)]
    fn cover(&mut self, number: f64) {
        if number < self.range.0 {
            self.range.0 = number;
        }
        if number > self.range.1 {
            self.range.1 = number;
        }
    }

    /// Returns what to store for the cell.
    #[inline(never)]
    fn take_cell(&mut self, cell: Cell, line: u64, notation: &Notation) -> f64 {
        if self.state == State::TooVaried {
            return f64::NAN;
        }
        let text = cell.spelling();
        if let Some(word) = self.words.get_index_of(&*text) {
            return self.count_word(word, line);
        }
        let meaning = match notation.value(cell, &text) {
            Value::Missing => return f64::NAN,
            Value::Number(number) => {
                self.dress.observe(&text, number, line);
                Meaning::Number(number.value)
            }
            Value::Dash { is_zero } if is_zero || self.role.wanted == Wanted::Numbers => {
                Meaning::Dash
            }
            Value::Dash { .. } => Meaning::Text,
            Value::Text => self.date(&text).map_or(Meaning::Text, Meaning::Date),
        };
        match (self.state, meaning) {
            (State::Numeric, Meaning::Number(number)) => {
                self.count_number(number);
                number
            }
            (State::Dated, Meaning::Date(stamp)) => {
                self.dates += 1;
                self.stamps.push(stamp);
                reference(FIRST_STAMP + self.stamps.len() - 1)
            }
            _ => self.add_word(&text, Word { meaning, count: 0, first_line: line }),
        }
    }

    fn date(&self, text: &str) -> Option<Stamp> {
        let may_be_dates = matches!(self.role.wanted, Wanted::Anything | Wanted::Texts)
            && !self.role.is_target
            && self.state != State::Numeric;
        may_be_dates.then(|| Stamp::parse(text)).flatten()
    }

    fn add_word(&mut self, text: &str, word: Word) -> f64 {
        let line = word.first_line;
        let (index, _) = self.words.insert_full(text.into(), word);
        let stored = self.count_word(index, line);
        let is_free = !self.role.is_categorical();
        let is_crowded = self.words.len() > CATEGORIES && self.role.duty != Some(Duty::Group);
        if self.state == State::Spelt && is_free && self.words.len() > SPELT {
            if self.has_only_strays() && (is_crowded || !self.dress.may_be_codes()) {
                self.state = State::Numeric;
                return stored;
            } else if self.holds_dates() {
                self.state = State::Dated;
            }
        }
        if is_crowded || (is_free && text.len() > LONGEST_CATEGORY && self.state == State::Spelt) {
            self.state = State::TooVaried;
        }
        stored
    }

    fn count_word(&mut self, word: usize, line: u64) -> f64 {
        self.words[word].count += 1;
        match self.words[word].meaning {
            Meaning::Number(number) => self.count_number(number),
            Meaning::Dash => self.dashes += 1,
            Meaning::Date(_) => self.dates += 1,
            Meaning::Text => self.texts += 1,
        }
        if self.words[word].is_text() && self.text_lines.len() <= MOST_FAULTS {
            self.text_lines.push(line);
        }
        reference(word)
    }

    /// Whether its texts are so few that they must be mistakes among numbers.
    fn has_only_strays(&self) -> bool {
        let texts = self.texts + self.dates;
        10 * texts <= self.numbers || (texts == 1 && self.numbers > 1)
    }

    pub(crate) fn holds_dates(&self) -> bool {
        let others = self.present() - self.dates;
        self.state == State::Dated
            || (self.dates > 0 && 9 * others <= self.dates)
            || (others == 1 && self.dates > 2)
    }

    /// The line and the cell of the first text in what should be a column of numbers.
    pub(crate) fn stray(&self, name: &str) -> Option<(u64, &str)> {
        let texts = || self.words.iter().filter(|(_, word)| word.is_text());
        let miswritten =
            texts().filter(|(text, _)| number::is_miswritten(text) || ***text == *name);
        let miswritten: usize = miswritten.map(|(_, word)| word.count).sum();
        // A few texts among many different numbers are marks for missing values.
        let are_marks =
            texts().count() <= 3 && (self.state == State::Numeric || self.words.len() > 20);
        let is_suspect = self.role.wanted == Wanted::Numbers
            || self.has_only_strays()
            || (self.state != State::Dated && are_marks)
            || 2 * miswritten > self.texts + self.dates;
        let first = texts().next().filter(|_| is_suspect && !self.role.is_categorical());
        first.map(|(text, word)| (word.first_line, &**text))
    }
}

impl Word {
    fn is_text(&self) -> bool {
        matches!(self.meaning, Meaning::Text | Meaning::Date(_))
    }
}

impl Dress {
    fn observe(&mut self, text: &str, number: Number, line: u64) {
        if !number.currency.is_empty()
            && self.currency.get_or_insert_with(|| number.currency.into()) != number.currency
        {
            self.other_currency.get_or_insert_with(|| (line, text.into()));
        }
        if number.is_grouped {
            self.grouped.get_or_insert_with(|| text.into());
        }
        if !text.bytes().all(|byte| byte.is_ascii_digit()) {
            self.is_amount = true;
            return;
        }
        let (fewest, most) = self.digits.unwrap_or((usize::MAX, 0));
        self.digits = Some((fewest.min(text.len()), most.max(text.len())));
        if number::has_leading_zero(text.as_bytes()) {
            self.leading_zero.get_or_insert_with(|| text.into());
        }
    }

    pub(crate) fn is_only_digits(&self) -> bool {
        !self.is_amount
    }

    pub(crate) fn has_one_width(&self) -> bool {
        !self.is_amount && self.digits.is_some_and(|(fewest, most)| fewest == most)
    }

    /// Postal codes have one width, and may show their first leading zero late.
    fn may_be_codes(&self) -> bool {
        self.has_one_width() || (self.is_only_digits() && self.leading_zero.is_some())
    }
}
