//! A column's cells as categories: which spellings are one, and in which order they stand.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::grid::referent;
use super::tally::Tally;
use crate::error::quoted;
use crate::values::spelling::{canonical, folded, truth};
use crate::{Decimal, rare};

/// The target is compared only between spellings of at least this many rows.
const LEAST_ROWS_TO_COMPARE: f64 = 5.0;

/// What two cells must share to be one category.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sameness {
    Spelling,
    /// Their spelling, but 1.0 is 1. The labels 2.1 and 2.10 may well differ.
    WholeNumber,
    /// The number that they spell.
    Value,
    /// All but what typing varies, unless the column shows that this matters.
    Typing,
}

pub(crate) struct Categories {
    pub levels: Vec<String>,
    /// Each level's rows.
    pub counts: Vec<usize>,
    /// For each of the column's words, its place among the levels; NaN if it is missing.
    pub codes: Vec<f64>,
    /// Says so, if some spellings were merged.
    pub note: Option<String>,
}

/// What else is known of a column.
pub(crate) struct Context<'a> {
    pub name: &'a str,
    pub rows: usize,
    pub decimal: Decimal,
    /// The order that its file gives its categories.
    pub order: Vec<String>,
    /// Each row's stored cell, with its target.
    pub outcomes: &'a dyn Fn() -> Vec<(f64, f64)>,
}

impl Categories {
    pub(crate) fn new(tally: &Tally, sameness: Sameness, context: &Context) -> Self {
        let text = |word: usize| &**tally.words.get_index(word).expect("it is a word").0;
        let is_level = |&word: &usize| tally.is_a_value(text(word), context.rows);
        let words = Vec::from_iter((0..tally.words.len()).filter(is_level));
        let mut usual =
            usual_spellings(tally, &words, |word| sameness.key(text(word), context.decimal));
        let is_merged = |word: &&usize| usual[**word] != **word;
        if sameness == Sameness::Typing
            && words.iter().any(|word| is_merged(&word))
            && typing_matters(tally, &words, &usual, context)
        {
            usual = (0..usual.len()).collect();
        }

        let mut levels = Vec::from_iter(words.iter().copied().filter(|&word| usual[word] == word));
        let declared: HashMap<&str, usize> =
            context.order.iter().map(|level| level.trim()).zip(0..).collect();
        let rank = |word: usize| declared.get(text(word)).copied().unwrap_or(usize::MAX);
        let are_numbers = tally.texts + tally.dates == 0;
        let number = |word: usize| if are_numbers { tally.words[word].number() + 0.0 } else { 0.0 };
        levels.sort_by(|&a, &b| {
            rank(a).cmp(&rank(b)).then(number(a).total_cmp(&number(b))).then(text(a).cmp(text(b)))
        });

        let places: HashMap<usize, usize> = levels.iter().copied().zip(0..).collect();
        let mut codes = vec![f64::NAN; usual.len()];
        let mut counts = vec![0; levels.len()];
        for &word in &words {
            codes[word] = places[&usual[word]] as f64;
            counts[places[&usual[word]]] += tally.words[word].count;
        }
        let merged = words.iter().find(|&&word| usual[word] != word);
        let note = merged.map(|&word| merging(context.name, text(word), text(usual[word])));
        Self {
            levels: levels.into_iter().map(|word| text(word).into()).collect(),
            counts,
            codes,
            note,
        }
    }
}

impl Sameness {
    fn key(self, text: &str, decimal: Decimal) -> String {
        match self {
            Self::Spelling => text.into(),
            Self::WholeNumber => text.strip_suffix(".0").unwrap_or(text).into(),
            Self::Value => canonical(text, decimal),
            Self::Typing => truth(text).map_or_else(|| folded(text), |bit| bit.to_string()),
        }
    }
}

/// For each word, the commonest of the `words` with its `key`; of equals, the first.
fn usual_spellings(tally: &Tally, words: &[usize], key: impl Fn(usize) -> String) -> Vec<usize> {
    let mut commonest_first = words.to_vec();
    commonest_first.sort_by_key(|&word| Reverse(tally.words[word].count));
    let mut commonest = HashMap::new();
    let mut usual = Vec::from_iter(0..tally.words.len());
    for word in commonest_first {
        usual[word] = *commonest.entry(key(word)).or_insert(word);
    }
    usual
}

/// Letter case is a code's own in `Aa` and `aa`, and wherever nothing else varies. Otherwise the target must show it.
fn typing_matters(tally: &Tally, words: &[usize], usual: &[usize], context: &Context) -> bool {
    let are_short = tally.values().all(|(text, _)| folded(text).chars().count() <= 2);
    let are_all_alike = words.iter().all(|&word| usual[word] == usual[words[0]]);
    let is_common = |&&word: &&usize| tally.words[word].count >= rare::LEAST_ROWS;
    let are_no_slips = words.iter().filter(is_common).count() > 1;
    are_short || (are_all_alike && are_no_slips) || target_differs(usual, &(context.outcomes)())
}

#[derive(Clone, Copy, Default)]
struct Sums {
    rows: f64,
    total: f64,
    squares: f64,
}

impl Sums {
    fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.total += other.total;
        self.squares += other.squares;
    }

    /// The sum of squares about the mean.
    fn scatter(&self) -> f64 {
        self.squares - self.total * self.total / self.rows
    }
}

/// An analysis of variance between the spellings of each category, which chance passes about once in 100,000 times.
fn target_differs(usual: &[usize], outcomes: &[(f64, f64)]) -> bool {
    let mut spellings = vec![Sums::default(); usual.len()];
    for &(cell, target) in outcomes {
        let y = target - outcomes[0].1;
        if let Some(word) = referent(cell) {
            spellings[word].add(Sums { rows: 1.0, total: y, squares: y * y });
        }
    }
    let mut categories = vec![Sums::default(); usual.len()];
    let is_common = |sums: &&Sums| sums.rows >= LEAST_ROWS_TO_COMPARE;
    for (sums, &category) in spellings.iter().zip(usual).filter(|(sums, _)| is_common(sums)) {
        categories[category].add(*sums);
    }
    let unexplained = |groups: &[Sums]| -> (f64, f64) {
        let groups = groups.iter().filter(is_common);
        (groups.clone().map(Sums::scatter).sum(), groups.map(|sums| sums.rows - 1.0).sum())
    };
    let (within, within_freedom) = unexplained(&spellings);
    let (merged, merged_freedom) = unexplained(&categories);
    let freedom = merged_freedom - within_freedom;
    let critical = freedom + 6.0 * (2.0 * freedom).sqrt() + 10.0;
    freedom > 0.0 && merged - within > critical * within / within_freedom + 1e-9 * merged
}

fn merging(name: &str, rare: &str, usual: &str) -> String {
    let [name, rare, usual] = [name, rare, usual].map(quoted);
    format!(
        "In {name}, spellings such as {rare} count as {usual}; `categorical = {name}` keeps them apart."
    )
}
