//! Exact Shapley values of the trees, as TreeSHAP defines them (Lundberg and others, 2020).
//!
//! A feature that is unknown sends a row down both sides of its splits, in the shares of the training
//! rows. On the way to a leaf of value v, let zⱼ be the product of those shares over the splits on
//! feature j, and oⱼ be 1 if the row itself passes them all, and otherwise 0. Then the leaf gives
//!
//! ```text
//! φᵢ = v·(oᵢ − zᵢ)·∫₀¹ Π_{j≠i} (zⱼ + t·(oⱼ − zⱼ)) dt
//! ```
//!
//! since Shapley's weight of s features out of n is ∫₀¹ tˢ(1 − t)ⁿ⁻¹⁻ˢ dt. The integrand is a
//! polynomial, so Gauss's quadrature is exact; and leaves share their products, so one pass serves all.

use ndarray::{Array1, Array3};
use rayon::prelude::*;
use sgd_core::{Error, Features, Result};

use crate::Model;
use crate::quadrature::gauss_legendre;
use crate::tree::{Branch, Tree};

impl Model {
    /// Each score's mean over the training rows, and each feature's Shapley value, by row, score
    /// and feature. Together they add up to the row's score: its value, or its log-odds.
    pub fn contributions<'x>(
        &self,
        x: impl Into<Features<'x>>,
    ) -> Result<(Array1<f64>, Array3<f64>)> {
        self.contributions_of(x.into())
    }

    fn contributions_of(&self, x: Features) -> Result<(Array1<f64>, Array3<f64>)> {
        let features = self.binnings.len();
        let scores = self.start.len();
        Error::require_size("features", features, x.columns())?;
        let expected = "known; give some data to `with_row_counts`";
        Error::require(self.has_row_counts(), "a leaf's count of rows", "unknown", expected)?;
        let games = Vec::from_iter(self.trees.iter().map(Game::new));
        let mut base = Array1::from(self.start.clone());
        games
            .iter()
            .enumerate()
            .for_each(|(index, game)| base[index % scores] += game.mean(game.root));

        let mut values = vec![0.0; x.rows() * scores * features];
        values.par_chunks_mut((scores * features).max(1)).enumerate().for_each(|(row, values)| {
            let bins =
                self.binnings.iter().enumerate().map(|(j, binning)| binning.bin(x.value(row, j)));
            let mut walk = Walk::new(bins.collect());
            for (index, game) in games.iter().enumerate() {
                walk.add(game, &mut values[index % scores * features..][..features]);
            }
        });
        let values = Array3::from_shape_vec((x.rows(), scores, features), values);
        Ok((base, values.expect("sized above")))
    }
}

/// A tree, with what is the same for every row.
struct Game<'a> {
    tree: &'a Tree,
    root: Branch,
    children: Vec<[Branch; 2]>,
    /// Of each split's rows, to the left and to the right.
    shares: Vec<[f64; 2]>,
    /// The quadrature's points t, with their weights.
    points: Vec<(f64, f64)>,
}

impl<'a> Game<'a> {
    fn new(tree: &'a Tree) -> Self {
        let (root, children) = tree.branches();
        let mut rows_and_height = vec![(0.0, 0); children.len()];
        let mut shares = vec![[0.5; 2]; children.len()];
        for split in (0..children.len()).rev() {
            let [left, right] = children[split].map(|child| match child {
                Branch::Split(split) => rows_and_height[split],
                Branch::Leaf(leaf) => (f64::from(tree.rows[leaf]), 0_usize),
            });
            let rows = left.0 + right.0;
            rows_and_height[split] = (rows, 1 + left.1.max(right.1));
            if rows > 0.0 {
                shares[split] = [left.0 / rows, right.0 / rows];
            }
        }
        // A path has no more features than splits, nor than the tree has.
        let mut features = Vec::from_iter(tree.splits.iter().map(|split| split.feature));
        features.sort_unstable();
        features.dedup();
        let most = rows_and_height.first().map_or(0, |&(_, height)| height.min(features.len()));
        Self { tree, root, children, shares, points: gauss_legendre(most.div_ceil(2)) }
    }

    /// The value when no feature is known.
    fn mean(&self, branch: Branch) -> f64 {
        match branch {
            Branch::Leaf(leaf) => self.tree.values[leaf],
            Branch::Split(split) => (0..2)
                .map(|side| self.shares[split][side] * self.mean(self.children[split][side]))
                .sum(),
        }
    }
}

/// A feature's z and o so far.
#[derive(Clone, Copy)]
struct Factor {
    zero: f64,
    one: f64,
}

impl Factor {
    fn at(self, t: f64) -> f64 {
        self.zero + t * (self.one - self.zero)
    }

    /// Turns the product over all features into this one's integrand.
    fn part(self, t: f64) -> f64 {
        (self.one - self.zero) / self.at(t)
    }
}

/// One row's way through every branch.
struct Walk {
    bins: Vec<u8>,
    factors: Vec<Factor>,
    /// For each level of the path and each point: the product of all factors down to there, and
    /// then the sum of v × product over the leaves below.
    stack: Vec<(f64, f64)>,
}

impl Walk {
    fn new(bins: Vec<u8>) -> Self {
        let factors = vec![Factor { zero: 1.0, one: 1.0 }; bins.len()];
        Self { bins, factors, stack: Vec::new() }
    }

    fn add(&mut self, game: &Game, phi: &mut [f64]) {
        self.stack.clear();
        self.stack.resize(game.points.len(), (1.0, 0.0));
        self.visit(game, game.root, phi);
    }

    /// Fills in the sums of the stack's last level, which is that of `branch`.
    fn visit(&mut self, game: &Game, branch: Branch, phi: &mut [f64]) {
        let level = self.stack.len() - game.points.len();
        let number = match branch {
            Branch::Split(number) => number,
            Branch::Leaf(leaf) => {
                let value = game.tree.values[leaf];
                return self.stack[level..]
                    .iter_mut()
                    .for_each(|(product, sum)| *sum = value * *product);
            }
        };
        let split = &game.tree.splits[number];
        let taken = usize::from(split.test.goes_right(self.bins[split.feature]));
        let old = self.factors[split.feature];
        for side in 0..2 {
            let zero = old.zero * game.shares[number][side];
            let new = Factor { zero, one: old.one * f64::from(side == taken) };
            if new.zero == 0.0 && new.one == 0.0 {
                continue;
            }
            for (point, &(t, _)) in game.points.iter().enumerate() {
                self.stack.push((self.stack[level + point].0 * new.at(t) / old.at(t), 0.0));
            }
            self.factors[split.feature] = new;
            self.visit(game, game.children[number][side], phi);
            // An earlier split on this feature counts these leaves with the old factor.
            for (point, &(t, weight)) in game.points.iter().enumerate().rev() {
                let (_, below) = self.stack.pop().expect("the child's level");
                phi[split.feature] += weight * below * (new.part(t) - old.part(t));
                self.stack[level + point].1 += below;
            }
        }
        self.factors[split.feature] = old;
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};
    use sgd_core::{Fit, Predict};

    use super::*;
    use crate::Settings;

    /// The tree's mean value when only the features in the set `known` are.
    fn worth(tree: &Tree, bins: &[u8], known: usize) -> f64 {
        let mut rows = Vec::from_iter(tree.rows.iter().map(|&rows| f64::from(rows)));
        let mut values = tree.values.clone();
        for (number, split) in tree.splits.iter().enumerate().rev() {
            let [left, right] = [usize::from(split.leaf), number + 1];
            let total = rows[left] + rows[right];
            let to_right = if known >> split.feature & 1 == 1 {
                f64::from(split.test.goes_right(bins[split.feature]))
            } else if total > 0.0 {
                rows[right] / total
            } else {
                0.5
            };
            values[left] += to_right * (values[right] - values[left]);
            rows[left] = total;
        }
        values[0]
    }

    fn assert_shapley_values(model: &Model, x: &Array2<f64>) {
        let factorial = |n: u32| (1..=n).map(f64::from).product::<f64>();
        let (_, found) = model.contributions(x).unwrap();
        for ((row, score, feature), found) in found.indexed_iter() {
            let bins =
                Vec::from_iter(model.binnings.iter().zip(x.row(row)).map(|(b, &x)| b.bin(x)));
            let trees = || model.trees.iter().skip(score).step_by(model.start.len());
            let worth = |known| trees().map(|tree| worth(tree, &bins, known)).sum::<f64>();
            let gain = |known: usize| {
                let weight = factorial(known.count_ones()) * factorial(5 - known.count_ones());
                weight / factorial(6) * (worth(known | 1 << feature) - worth(known))
            };
            let expected: f64 = (0..64).filter(|known| known >> feature & 1 == 0).map(gain).sum();
            assert!((found - expected).abs() < 1e-12, "{found} against {expected}");
        }
    }

    #[test]
    fn they_are_the_shapley_values_of_enumeration() {
        let (mut x, y) = crate::friedman(400, 6, 1);
        x.column_mut(3).mapv_inplace(|x| if x < 0.2 { f64::NAN } else { (8.0 * x).round() });
        let settings = Settings::default().with_trees(3).with_leaves(60).with_min_leaf(2);
        let settings = settings.with_categorical(vec![3]);
        let few = x.slice(s![..6, ..]).to_owned();
        let model = settings.fit(&x, &y).unwrap();
        assert_shapley_values(&model, &few);
        assert_shapley_values(&settings.fit(&x, &y.mapv(|y| y as u32 / 10)).unwrap(), &few);
        // Other rows leave most leaves empty.
        assert_shapley_values(
            &model.clone().with_row_counts(x.slice(s![10..30, ..])).unwrap(),
            &few,
        );

        let (base, values) = model.contributions(&x).unwrap();
        let sums = values.sum_axis(ndarray::Axis(2)) + &base;
        assert!((sums - model.predict(&x).unwrap()).iter().all(|error| error.abs() < 1e-12));
        assert!((base[0] - y.mean().unwrap()).abs() < 1e-6);
        assert_eq!(model.clone().with_row_counts(&x).unwrap(), model);
    }
}
