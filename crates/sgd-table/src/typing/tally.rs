//! One column's cells, counted in a single pass before its kind is known.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::form::Form;
use super::grid::{reference, referent};
use super::role::{Role, RowRole, Wanted};
use crate::block::{Block, Cell};
use crate::faults::MOST_FAULTS;
use crate::limits::{CATEGORIES, CLASSES};
use crate::readers::Declared;
use crate::values::date::Stamp;
use crate::values::notation::{Notation, Value};

/// Past this many distinct cells, a column of numbers or dates stops keeping their spellings.
const SPELT: usize = 256;
/// Past this many, digits of one width are numbers, unless they have shown that they are codes.
const MOST_POSSIBLE_CODES: usize = 10_000;
/// A reference this large is to a stamp, and not to a word.
pub(crate) const FIRST_STAMP: usize = 1 << 30;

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
    /// One of the usual marks for a missing value. Among categories it may be one.
    Mark,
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
    /// The words that are dates.
    date_words: usize,
    pub form: Form,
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
            date_words: 0,
            form: Form::default(),
        }
    }

    /// The cells that are not missing.
    pub(crate) fn present(&self) -> usize {
        self.numbers + self.dashes + self.dates + self.texts
    }

    /// The distinct cells that are in some row, and are not missing.
    pub(crate) fn values(&self) -> impl Iterator<Item = (&str, &Word)> {
        let words = self.words.iter().map(|(text, word)| (&**text, word));
        words.filter(|(_, word)| word.count > 0 && !matches!(word.meaning, Meaning::Mark))
    }

    /// The least and the greatest number, where dashes are 0.
    pub(crate) fn range_with_dashes(&self) -> (f64, f64) {
        let (low, high) = self.range;
        if self.dashes > 0 { (low.min(0.0), high.max(0.0)) } else { (low, high) }
    }

    pub(crate) fn is_too_varied(&self) -> bool {
        self.state == State::TooVaried
    }

    pub(crate) fn distinct(&self) -> usize {
        self.values().count()
    }

    /// A stored cell's number; NaN if it is none.
    pub(crate) fn number(&self, stored: f64) -> f64 {
        let word = |index| self.words.get_index(index).map_or(f64::NAN, |(_, word)| word.number());
        referent(stored).map_or(stored, word)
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
        // Beside numbers with a unit, a bare one must be noticed.
        let is_bare = |tally: &Self| tally.state == State::Numeric && tally.form.unit.is_none();
        let is_whole = is_bare(self) && rows.len() == block.rows();
        if let Some((low, high)) = notation.plain_range(block, column).filter(|_| is_whole) {
            self.numbers += rows.len();
            self.cover(low);
            return self.cover(high);
        }
        self.latest.extend(rows.iter().map(|&row| block.number(row, column)));
        for (place, &row) in rows.iter().enumerate() {
            let number = self.latest[place];
            if is_bare(self) && notation.is_plain(number) {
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
    pub(super) fn cover(&mut self, number: f64) {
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
            Value::Mark => Meaning::Mark,
            Value::Number(number) => {
                self.form.observe(&text, number, line);
                Meaning::Number(number.value)
            }
            Value::Dash { is_zero } if is_zero || self.role.wanted == Wanted::Numbers => {
                Meaning::Dash
            }
            Value::Dash { .. } => Meaning::Text,
            Value::Text => self.meaning_of(&text, notation),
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
            _ => self.add_word(&text, Word { meaning, count: 0, first_line: line }, notation),
        }
    }

    fn meaning_of(&self, text: &str, notation: &Notation) -> Meaning {
        if let Some(unit) = self.form.unit.as_deref().filter(|_| self.form.is_measurement) {
            return notation.measurement_in(unit, text).map_or(Meaning::Text, Meaning::Number);
        }
        let may_be_date = self.role.wanted == Wanted::Anything
            && !self.role.is_target
            && self.state != State::Numeric;
        may_be_date.then(|| Stamp::parse(text)).flatten().map_or(Meaning::Text, Meaning::Date)
    }

    fn add_word(&mut self, text: &str, word: Word, notation: &Notation) -> f64 {
        let line = word.first_line;
        self.date_words += usize::from(matches!(word.meaning, Meaning::Date(_)));
        let (index, _) = self.words.insert_full(text.into(), word);
        let stored = self.count_word(index, line);
        if self.words.len() == SPELT {
            self.adopt_unit(notation);
        }
        let is_free = !self.role.is_categorical();
        if self.state == State::Spelt && self.words.len() > SPELT {
            let is_crowded = self.words.len() > MOST_POSSIBLE_CODES;
            let are_texts = matches!(self.role.declared, Declared::Texts | Declared::Strings);
            let are_codes = self.form.may_be_codes()
                && (!is_crowded || are_texts || self.form.leading_zero.is_some());
            let are_numbers = is_free && self.has_only_strays() && !are_codes;
            if are_numbers || (is_crowded && self.has_shares()) {
                self.state = State::Numeric;
                return stored;
            } else if self.holds_dates() {
                self.state = State::Dated;
            }
        }
        let most = if self.role.is_target { CLASSES } else { CATEGORIES };
        if self.words.len() > most && self.role.row_role != Some(RowRole::Group) {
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
            Meaning::Mark => {}
        }
        if self.words[word].is_text() && self.text_lines.len() <= MOST_FAULTS {
            self.text_lines.push(line);
        }
        reference(word)
    }

    /// Takes back a stored cell, which was on this `line`.
    pub(crate) fn forget(&mut self, stored: f64, line: u64) {
        self.text_lines.retain(|&other| other != line);
        match referent(stored) {
            None => self.numbers -= usize::from(!stored.is_nan()),
            Some(FIRST_STAMP..) => self.dates -= 1,
            Some(word) => {
                self.words[word].count -= 1;
                match self.words[word].meaning {
                    Meaning::Number(_) => self.numbers -= 1,
                    Meaning::Dash => self.dashes -= 1,
                    Meaning::Date(_) => self.dates -= 1,
                    Meaning::Text => self.texts -= 1,
                    Meaning::Mark => {}
                }
            }
        }
    }

    /// Whether nearly all its cells are dates, or all but a few words such as `never`.
    pub(crate) fn holds_dates(&self) -> bool {
        let others = self.present() - self.dates;
        let other_words = self.words.len() - self.date_words;
        self.state == State::Dated
            || (self.dates > 0 && 9 * others <= self.dates)
            || (self.dates > 0 && other_words <= 3 && self.date_words > 2 * other_words)
    }
}

impl Word {
    pub(super) fn is_text(&self) -> bool {
        matches!(self.meaning, Meaning::Text | Meaning::Date(_))
    }

    /// NaN if it is none.
    pub(super) fn number(&self) -> f64 {
        match self.meaning {
            Meaning::Number(number) => number,
            Meaning::Dash => 0.0,
            _ => f64::NAN,
        }
    }
}
