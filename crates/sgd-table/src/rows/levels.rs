//! A cell's place among the categories of training.

use std::collections::HashMap;

use foldhash::fast::RandomState;

use crate::Decimal;
use crate::error::quoted;
use crate::values::spelling::canonical;

/// How many cells were of some kind, and the first of them.
#[derive(Default)]
pub(super) struct Sightings {
    count: usize,
    first: String,
}

impl Sightings {
    pub(super) fn add(&mut self, cell: &str) {
        if self.count == 0 {
            self.first = quoted(cell);
        }
        self.count += 1;
    }

    pub(super) fn told(&self, name: &str, fate: &str) -> Option<String> {
        (self.count > 0).then(|| {
            format!("{} cell(s) of {}, such as {}, {fate}", self.count, quoted(name), self.first)
        })
    }
}

pub(super) struct Levels {
    exact: HashMap<String, usize, RandomState>,
    /// `None` where two levels are alike.
    loose: HashMap<String, Option<usize>>,
    /// For a target, a class that no prediction gives; for a feature, missing.
    unseen_code: f64,
    matched: Sightings,
    unseen: Sightings,
}

impl Levels {
    pub(super) fn new(levels: &[String], decimal: Decimal, is_target: bool) -> Self {
        let mut loose = HashMap::new();
        for (code, level) in levels.iter().enumerate() {
            loose
                .entry(canonical(level, decimal))
                .and_modify(|earlier| *earlier = None)
                .or_insert(Some(code));
        }
        Self {
            exact: levels.iter().cloned().zip(0..).collect(),
            loose,
            unseen_code: if is_target { levels.len() as f64 } else { f64::NAN },
            matched: Sightings::default(),
            unseen: Sightings::default(),
        }
    }

    pub(super) fn code(&mut self, cell: &str, decimal: Decimal) -> f64 {
        if let Some(&code) = self.exact.get(cell) {
            return code as f64;
        }
        let code = self.loose.get(&canonical(cell, decimal)).copied().flatten();
        if code.is_some() { &mut self.matched } else { &mut self.unseen }.add(cell);
        code.map_or(self.unseen_code, |code| code as f64)
    }

    pub(super) fn notes(&self, name: &str) -> Vec<String> {
        let fate = match self.unseen_code.is_nan() {
            true => "were not seen in training, or too seldom, and count as missing",
            false => "were not seen in training, and count as wrong predictions",
        };
        let matched = self.matched.told(name, "were matched to a spelling seen in training");
        let unseen = self.unseen.told(name, fate);
        matched.into_iter().chain(unseen).collect()
    }
}
