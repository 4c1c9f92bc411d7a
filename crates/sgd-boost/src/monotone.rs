//! Trees that only rise, or only fall, with a feature.
//!
//! The search takes only the splits that go the right way. That is not enough, since the leaves below
//! one side may overtake those below the other; so each such split also sets a bound between its sides.

use serde::{Deserialize, Serialize};

use crate::tree::Tree;

/// The way that a prediction may move when a feature grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// It never falls.
    Up,
    /// It never rises.
    Down,
}

impl Direction {
    /// The other.
    #[must_use]
    pub fn reversed(self) -> Self {
        if self == Self::Up { Self::Down } else { Self::Up }
    }

    /// Whether a split may have these values on its `left` and its `right`.
    pub(crate) fn allows(self, left: f64, right: f64) -> bool {
        if self == Self::Up { left <= right } else { left >= right }
    }
}

pub(crate) fn direction(constraints: &[(usize, Direction)], feature: usize) -> Option<Direction> {
    constraints.iter().find(|(own, _)| *own == feature).map(|&(_, direction)| direction)
}

/// Clamps the leaves below each constrained split, at the value halfway between its sides' means.
pub(crate) fn enforce(constraints: &[(usize, Direction)], tree: &mut Tree) {
    if constraints.is_empty() {
        return;
    }
    let means = means(tree);
    let mut bounds = vec![[f64::NEG_INFINITY, f64::INFINITY]; means.len()];
    for (node, fork) in tree.forks.iter().enumerate() {
        let [low, high] = bounds[node];
        let [left, right] = fork.children.map(usize::from);
        let middle = means[left].midpoint(means[right]).max(low).min(high);
        [bounds[left], bounds[right]] = match direction(constraints, fork.feature as usize) {
            Some(Direction::Up) => [[low, middle], [middle, high]],
            Some(Direction::Down) => [[middle, high], [low, middle]],
            None => [[low, high]; 2],
        };
    }
    for (value, [low, high]) in tree.values.iter_mut().zip(&bounds[tree.forks.len()..]) {
        *value = value.max(*low).min(*high);
    }
}

/// Each node's mean value over its rows.
fn means(tree: &Tree) -> Vec<f64> {
    let mut sums = vec![(0.0, 0.0); tree.forks.len()];
    let leaves = tree.rows.iter().zip(&tree.values);
    sums.extend(leaves.map(|(&rows, value)| (f64::from(rows), f64::from(rows) * value)));
    for (node, fork) in tree.forks.iter().enumerate().rev() {
        let [left, right] = fork.children.map(|child| sums[usize::from(child)]);
        sums[node] = (left.0 + right.0, left.1 + right.1);
    }
    sums.into_iter().map(|(rows, total)| total / rows).collect()
}
