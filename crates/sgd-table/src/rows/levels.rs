//! A cell's place among the categories of training.

use std::collections::HashMap;

use foldhash::fast::RandomState;

use crate::Decimal;
use crate::error::quoted;
use crate::limits::CLASSES;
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
    is_target: bool,
    /// The numbers of the schema's levels, and of those with the ones that were learnt since.
    known: usize,
    count: usize,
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
            is_target,
            known: levels.len(),
            count: levels.len(),
            matched: Sightings::default(),
            unseen: Sightings::default(),
        }
    }

    /// A new cell becomes a level if there is `room` to learn.
    pub(super) fn code(&mut self, cell: &str, decimal: Decimal, room: Option<&mut usize>) -> f64 {
        if let Some(&code) = self.exact.get(cell) {
            return code as f64;
        }
        let code = self.loose.get(&canonical(cell, decimal)).copied().flatten();
        match (code, room) {
            (Some(code), _) => {
                self.matched.add(cell);
                code as f64
            }
            (None, Some(_)) if self.is_target && self.count < CLASSES => self.learn(cell),
            (None, Some(room @ 1..)) if !self.is_target => {
                *room -= 1;
                self.learn(cell)
            }
            (None, room) => {
                self.unseen.add(cell);
                // A label becomes a class that no prediction gives.
                if self.is_target && room.is_none() { self.count as f64 } else { f64::NAN }
            }
        }
    }

    fn learn(&mut self, cell: &str) -> f64 {
        self.exact.insert(cell.into(), self.count);
        self.count += 1;
        (self.count - 1) as f64
    }

    pub(super) fn into_new(self) -> Vec<String> {
        let mut new =
            Vec::from_iter(self.exact.into_iter().filter(|&(_, code)| code >= self.known));
        new.sort_unstable_by_key(|&(_, code)| code);
        new.into_iter().map(|(level, _)| level).collect()
    }

    pub(super) fn notes(&self, name: &str) -> Vec<String> {
        let fate = match !self.is_target {
            true => "were not seen in training, or too seldom, and count as missing",
            false => "were not seen in training, and count as wrong predictions",
        };
        let matched = self.matched.told(name, "were matched to a spelling seen in training");
        let unseen = self.unseen.told(name, fate);
        matched.into_iter().chain(unseen).collect()
    }
}
