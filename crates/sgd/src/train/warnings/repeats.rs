//! Rows that are copies of others, which make held-out scores too good.

use std::collections::HashSet;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use rayon::prelude::*;
use sgd_core::Seed;
use sgd_support::cancel;

use crate::data::{Data, Layout};
use crate::encoder::text;
use crate::train::Trained;

/// Fewer copies than this share of the rows hardly move a score.
const LEAST_SHARE: f64 = 0.02;
const LEAST_COPIES: usize = 3;
/// A table of fewer different rows is a list of kinds, and its kinds recur.
const LEAST_DISTINCT_ROWS: usize = 20;
/// Rows that agree in their features by chance often differ in their targets. Copies never do.
const LEAST_AGREEMENT: f64 = 0.9;

/// Hashes of a row's features, and of those with its target.
#[derive(Clone, Copy)]
struct Key {
    features: u64,
    whole: u64,
}

pub(super) fn warning(trained: &Trained, data: &Data, test: Option<&Data>) -> Option<String> {
    let Layout::Table(_) = data.layout() else { return None };
    let is_split_at_random = super::is_split_at_random(trained, data);
    let given = data.given_validation();
    if test.is_none() && given.is_empty() && !is_split_at_random {
        return None;
    }
    let all = keys(data);
    let (own, of_given) = all.split_at(data.rows() - given.len());
    let mut seen = Seen::default();
    let earlier = Vec::from_iter(own.iter().map(|&key| seen.add(key)));
    let distinct = Vec::from_iter((0..own.len()).filter(|&row| !earlier[row].is_copy));
    let of_given =
        copies(of_given.iter().map(|&key| seen.find(key))).map(|count| (count, "validation"));
    let of_test = test.and_then(|test| copies(keys(test).into_iter().map(|key| seen.find(key))));
    let of_split = copies(earlier.into_iter()).filter(|_| is_split_at_random);
    let warning = match (of_test.map(|count| (count, "test")).or(of_given), of_split) {
        (Some((count, part)), _) => format!(
            "{count} of the {part} rows repeat training rows exactly, which flatters the {part} scores; \
             remove them from one of the two"
        ),
        (_, Some(count)) => format!(
            "{count} of the {} rows are exact copies of others, so held-out rows repeat training \
             rows, which flatters their scores; remove the copies, or name a column that they share \
             in `group`",
            data.rows()
        ),
        _ => return None,
    };
    (!repeat_by_chance(data, &distinct)).then_some(warning)
}

fn keys(data: &Data) -> Vec<Key> {
    let x = data.features();
    let y = data.targets();
    let mix = |hash: u64, value: f64| Seed::new(hash).nth(value.to_bits()).value();
    let key = |row| {
        cancel::check();
        let cell = |column| match data.layout().is_text(column) {
            true => f64::from_bits(FixedState::default().hash_one(text(x, row, column))),
            false => x.value(row, column),
        };
        let features = (0..x.columns()).map(cell).fold(0, mix);
        Key { features, whole: mix(features, y.value(row)) }
    };
    (0..data.rows()).into_par_iter().map(key).collect()
}

#[derive(Default)]
struct Seen {
    features: HashSet<u64>,
    wholes: HashSet<u64>,
}

/// How a row is like some row that was seen.
#[derive(Clone, Copy)]
struct Likeness {
    shares_features: bool,
    is_copy: bool,
}

impl Seen {
    fn find(&self, key: Key) -> Likeness {
        let shares_features = self.features.contains(&key.features);
        Likeness { shares_features, is_copy: self.wholes.contains(&key.whole) }
    }

    /// Gives its likeness to the rows before it.
    fn add(&mut self, key: Key) -> Likeness {
        let shares_features = !self.features.insert(key.features);
        Likeness { shares_features, is_copy: !self.wholes.insert(key.whole) }
    }
}

/// How many of the rows are copies, if that is enough to matter.
fn copies(rows: impl Iterator<Item = Likeness>) -> Option<usize> {
    let rows = Vec::from_iter(rows);
    let copies = rows.iter().filter(|row| row.is_copy).count();
    let alike = rows.iter().filter(|row| row.shares_features).count();
    let are_many = copies >= LEAST_COPIES && copies as f64 >= LEAST_SHARE * rows.len() as f64;
    (are_many && copies as f64 >= LEAST_AGREEMENT * alike as f64).then_some(copies)
}

/// Whether the columns take so few values that, were they independent, many a row would have a twin.
fn repeat_by_chance(data: &Data, distinct: &[usize]) -> bool {
    let x = data.features();
    let of_target = agreement(distinct, |row| data.targets().value(row));
    let of_features =
        (0..x.columns()).map(|column| agreement(distinct, |row| x.value(row, column)));
    let twins = data.rows() as f64 * of_target * of_features.product::<f64>();
    distinct.len() < LEAST_DISTINCT_ROWS || twins > LEAST_SHARE / 2.0
}

/// The chance that two different `rows` have the same `value`.
fn agreement(rows: &[usize], value: impl Fn(usize) -> f64) -> f64 {
    cancel::check();
    let mut values = Vec::from_iter(rows.iter().map(|&row| value(row).to_bits()));
    values.sort_unstable();
    let pairs = |count: usize| count as f64 * (count as f64 - 1.0);
    values.chunk_by(u64::eq).map(|same| pairs(same.len())).sum::<f64>() / pairs(rows.len())
}
