//! Categories of many levels, as numbers.
//!
//! A level becomes the shrunken mean of its rows' negative gradients at the best constant. A row that
//! helped to make its own number would give its target away, so in training each row takes its
//! number from the other folds.

use sgd_learn::Examples;
use sgd_support::cancel;

use crate::Settings;
use crate::bins::LEAST_CATEGORY_ROWS;
use crate::scores::Scores;
use crate::weights::Weights;

const FOLDS: usize = 5;
/// A level is shrunk as if it had so many more rows, at the overall mean.
const PRIOR_ROWS: f64 = 5.0;
/// With more classes, only the commonest get a statistic.
const MOST_SCORES: usize = 8;

/// A number for each category of a feature, which the trees take as one more feature. It is missing
/// for any other category.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Statistic {
    /// The feature's column.
    pub feature: usize,
    /// In rising order.
    pub categories: Vec<f64>,
    /// One for each category.
    pub values: Vec<f64>,
}

impl Statistic {
    #[inline]
    pub(crate) fn of(&self, category: f64) -> f64 {
        place(&self.categories, category).map_or(f64::NAN, |place| self.values[place])
    }

    /// Those of the categorical features that have enough levels, each with every row's value.
    pub(crate) fn learn(
        settings: &Settings,
        examples: &Examples,
        weights: &Weights,
        start: &Scores,
    ) -> (Vec<Self>, Vec<Vec<f64>>) {
        let least = settings.statistics_from.unwrap_or(usize::MAX).min(settings.bins + 1);
        let columns = settings.categorical.iter().map(|&feature| Levels::new(examples, feature));
        let mut columns = columns.filter(|levels| levels.categories.len() >= least).peekable();
        if columns.peek().is_none() {
            return Default::default();
        }
        // An ensemble's folds are these too, so a member's held-out rows take only its own rows' targets.
        let count = if settings.members > 1 { settings.members } else { FOLDS };
        let folds = examples.up_to_folds(count, settings.seed);
        let mut found = Vec::new();
        for levels in columns {
            for score in commonest_scores(examples, start.width()) {
                cancel::check();
                let means = |rows: &[usize]| {
                    // A fold's means are then shrunk as much as those of all the rows are.
                    let prior =
                        PRIOR_ROWS * rows.len() as f64 / examples.split().train.len() as f64;
                    levels.means(rows, weights, prior, |row| -start.gradient(row, score))
                };
                found.push(levels.cross_fitted(examples, &folds, means));
            }
        }
        found.into_iter().unzip()
    }
}

fn place(categories: &[f64], category: f64) -> Option<usize> {
    let place = categories.partition_point(|&other| other < category);
    (categories.get(place) == Some(&category)).then_some(place)
}

fn commonest_scores(examples: &Examples, scores: usize) -> Vec<usize> {
    let shares = examples.mean_targets();
    let mut order = Vec::from_iter(0..scores);
    order.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
    order.truncate(MOST_SCORES);
    order
}

/// A feature's categories that have enough training rows, and every row's place among them.
struct Levels {
    feature: usize,
    categories: Vec<f64>,
    places: Vec<Option<u32>>,
}

impl Levels {
    fn new(examples: &Examples, feature: usize) -> Self {
        cancel::check();
        let x = examples.x();
        let cells = examples.split().train.iter().map(|&row| x.value(row, feature));
        let mut cells = Vec::from_iter(cells.filter(|cell| !cell.is_nan()));
        cells.sort_unstable_by(f64::total_cmp);
        let common = cells.chunk_by(f64::eq).filter(|same| same.len() >= LEAST_CATEGORY_ROWS);
        let categories = Vec::from_iter(common.map(|same| same[0]));
        let places = (0..x.rows()).map(|row| place(&categories, x.value(row, feature)));
        let places = places.map(|place| place.map(|place| place as u32)).collect();
        Self { feature, categories, places }
    }

    /// Each level's mean `value` over `rows`, and `prior` more of 0; NaN if it has no row.
    fn means(
        &self,
        rows: &[usize],
        weights: &Weights,
        prior: f64,
        value: impl Fn(usize) -> f64,
    ) -> Vec<f64> {
        let mut sums = vec![(0.0, 0.0); self.categories.len()];
        for &row in rows {
            if let Some(place) = self.places[row] {
                let (total, weight) = &mut sums[place as usize];
                *total += weights.of(row) * value(row);
                *weight += weights.of(row);
            }
        }
        let mean = |(total, weight)| if weight > 0.0 { total / (weight + prior) } else { f64::NAN };
        sums.into_iter().map(mean).collect()
    }

    fn cross_fitted(
        &self,
        examples: &Examples,
        folds: &[Examples],
        means: impl Fn(&[usize]) -> Vec<f64>,
    ) -> (Statistic, Vec<f64>) {
        let mut column = vec![f64::NAN; self.places.len()];
        let mut fill = |examples: &Examples| {
            let values = means(&examples.split().train);
            for &row in &examples.split().validation {
                column[row] = self.places[row].map_or(f64::NAN, |place| values[place as usize]);
            }
            values
        };
        folds.iter().for_each(|fold| drop(fill(fold)));
        let values = fill(examples);
        (Statistic { feature: self.feature, categories: self.categories.clone(), values }, column)
    }
}
