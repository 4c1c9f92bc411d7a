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

use fearless_simd::dispatch;
use ndarray::{Array1, Array3};
use rayon::prelude::*;
use sgd_core::{Error, Result};
use sgd_learn::Features;
use sgd_support::{cancel, simd};

use crate::Model;
use crate::quadrature::gauss_legendre;
use crate::tree::{BLOCK, Tree};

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
        let features = self.features();
        let scores = self.start.len();
        Error::require_size("features", features, x.columns())?;
        let expected = "known; give some data to `with_row_counts`";
        Error::require(self.has_row_counts(), "a leaf's count of rows", "unknown", expected)?;
        let games: Vec<Game> = self.trees.par_iter().map(|tree| Game::new(self, tree)).collect();
        let mut base = Array1::from(self.start.clone());
        // Each place in a tree's leaves is a game of its own, for the next score.
        let places = |game| (0..self.leaf_width()).map(move |place| (game, place));
        let plays: Vec<(&Game, usize)> = games.iter().flat_map(places).collect();
        for (index, &(game, place)) in plays.iter().enumerate() {
            base[index % scores] += game.mean(0, place);
        }

        let width = (scores * features).max(1);
        let mut values = vec![0.0; x.rows() * scores * features];
        values.par_chunks_mut(BLOCK * width).enumerate().for_each(|(index, values)| {
            let mut walk = Walk::new(self.columns(&x, index), features);
            let mut phi = vec![[0.0; BLOCK]; width];
            for (index, &(game, place)) in plays.iter().enumerate() {
                cancel::check();
                walk.add(game, place, &mut phi[index % scores * features..]);
            }
            for (row, values) in values.chunks_mut(width).enumerate() {
                values.iter_mut().zip(&phi).for_each(|(value, phi)| *value = phi[row]);
            }
        });
        let values = Array3::from_shape_vec((x.rows(), scores, features), values);
        Ok((base, values.expect("sized above")))
    }
}

/// A tree, with what is the same for every row.
struct Game<'a> {
    tree: &'a Tree,
    /// Each split's feature. A statistic counts as the feature that it is of.
    players: Vec<usize>,
    /// Of each split's rows, to the left and to the right.
    shares: Vec<[f64; 2]>,
    /// The quadrature's points t, with their weights.
    points: Vec<(f64, f64)>,
}

impl<'a> Game<'a> {
    fn new(model: &Model, tree: &'a Tree) -> Self {
        let splits = tree.forks.len();
        let mut rows_and_height = vec![(0.0, 0_usize); splits];
        rows_and_height.extend(tree.rows.iter().map(|&rows| (f64::from(rows), 0)));
        let mut shares = vec![[0.5; 2]; splits];
        for (split, fork) in tree.forks.iter().enumerate().rev() {
            let [left, right] = fork.children.map(|child| rows_and_height[usize::from(child)]);
            let rows = left.0 + right.0;
            rows_and_height[split] = (rows, 1 + left.1.max(right.1));
            if rows > 0.0 {
                shares[split] = [left.0 / rows, right.0 / rows];
            }
        }
        let players =
            Vec::from_iter(tree.splits.iter().map(|split| model.feature_of(split.feature)));
        // A path has no more features than splits, nor than the tree has.
        let distinct = std::collections::BTreeSet::from_iter(&players).len();
        let most = rows_and_height[0].1.min(distinct);
        Self { tree, players, shares, points: gauss_legendre(most.div_ceil(2)) }
    }

    /// A node's value when no feature is known.
    fn mean(&self, node: usize, place: usize) -> f64 {
        let Some(fork) = self.tree.forks.get(node) else { return self.leaf(node, place) };
        let of_child = |side: usize| self.mean(fork.children[side].into(), place);
        (0..2).map(|side| self.shares[node][side] * of_child(side)).sum()
    }

    fn leaf(&self, node: usize, place: usize) -> f64 {
        self.tree.values[(node - self.tree.forks.len()) * self.tree.width() + place]
    }
}

/// A number for each row of a block.
type Lanes = [f64; BLOCK];

/// A feature's z so far, and each row's o.
#[derive(Clone, Copy)]
struct Factor {
    zero: f64,
    one: [bool; BLOCK],
}

impl Factor {
    /// Its value at t, where o is 0 and where it is 1.
    fn at(&self, t: f64) -> [f64; 2] {
        [0.0, 1.0].map(|one| self.zero + t * (one - self.zero))
    }

    /// What turns the product over all features into this one's integrand, for either o.
    fn part(&self, t: f64) -> [f64; 2] {
        [-1.0 / (1.0 - t), (1.0 - self.zero) / self.at(t)[1]]
    }

    /// For each row, one of three numbers: by whether its o fell to 0 earlier, did so on the way
    /// from `old` to here, or is still 1.
    #[inline(always)]
    fn choose(&self, old: &Self, [earlier, here, never]: [f64; 3]) -> impl Iterator<Item = f64> {
        let pairs = old.one.iter().zip(&self.one);
        pairs.map(move |(&old, &new)| {
            if new {
                never
            } else if old {
                here
            } else {
                earlier
            }
        })
    }
}

/// A block of rows' way through every branch.
struct Walk {
    columns: Vec<[u8; BLOCK]>,
    factors: Vec<Factor>,
    /// For each level of the path and each point: the product of all factors down to there, and
    /// then the sum of v × product over the leaves below.
    stack: Vec<(Lanes, Lanes)>,
    /// Of the value that counts, in each leaf.
    place: usize,
}

impl Walk {
    fn new(columns: Vec<[u8; BLOCK]>, features: usize) -> Self {
        let factors = vec![Factor { zero: 1.0, one: [true; BLOCK] }; features];
        Self { columns, factors, stack: Vec::new(), place: 0 }
    }

    fn add(&mut self, game: &Game, place: usize, phi: &mut [Lanes]) {
        self.place = place;
        self.make_room(game.points.len());
        self.stack[..game.points.len()].iter_mut().for_each(|level| level.0 = [1.0; BLOCK]);
        self.visit(game, 0, 0, phi);
    }

    fn make_room(&mut self, length: usize) {
        self.stack.resize(length.max(self.stack.len()), ([0.0; BLOCK], [0.0; BLOCK]));
    }

    /// Fills in the sums of a node, whose place in the stack starts at `level`.
    fn visit(&mut self, game: &Game, node: usize, level: usize, phi: &mut [Lanes]) {
        let below = level + game.points.len();
        let Some(fork) = game.tree.forks.get(node) else {
            let value = game.leaf(node, self.place);
            return self.stack[level..below].iter_mut().for_each(|(products, sums)| {
                sums.iter_mut().zip(products).for_each(|(sum, product)| *sum = value * *product);
            });
        };
        self.make_room(below + game.points.len());
        self.stack[level..below].iter_mut().for_each(|level| level.1 = [0.0; BLOCK]);
        let player = game.players[node];
        let sides = self.columns[fork.feature as usize].map(|bin| fork.side(bin) as u8);
        let old = self.factors[player];
        for side in 0..2 {
            let share = game.shares[node][side];
            let one = std::array::from_fn(|row| old.one[row] & (sides[row] == side as u8));
            let step = Step { old, new: Factor { zero: old.zero * share, one }, share };
            dispatch!(simd::level(), _ => step.down(game, &mut self.stack[level..]));
            self.factors[player] = step.new;
            self.visit(game, fork.children[side].into(), below, phi);
            dispatch!(simd::level(), _ => step.up(game, &mut self.stack[level..], &mut phi[player]));
        }
        self.factors[player] = old;
    }
}

/// What one side of a split does to its feature's factor.
struct Step {
    old: Factor,
    new: Factor,
    share: f64,
}

impl Step {
    /// From the parent's products, at the start of the `stack`, to the child's.
    #[inline(always)]
    fn down(&self, game: &Game, stack: &mut [(Lanes, Lanes)]) {
        let (parent, child) = stack.split_at_mut(game.points.len());
        for ((parent, child), &(t, _)) in parent.iter().zip(child).zip(&game.points) {
            let [fallen, kept] = self.new.at(t).map(|new| new / self.old.at(t)[1]);
            let ratios = self.new.choose(&self.old, [self.share, fallen, kept]);
            let products = child.0.iter_mut().zip(&parent.0);
            products.zip(ratios).for_each(|((child, parent), ratio)| *child = parent * ratio);
        }
    }

    /// Adds the child's sums to the parent's. An earlier split on this feature counts these leaves
    /// with the old factor, so `phi` gets the difference.
    #[inline(always)]
    fn up(&self, game: &Game, stack: &mut [(Lanes, Lanes)], phi: &mut Lanes) {
        let (parent, child) = stack.split_at_mut(game.points.len());
        for ((parent, child), &(t, weight)) in parent.iter_mut().zip(child).zip(&game.points) {
            let [fallen, kept] = self.new.part(t).map(|new| weight * (new - self.old.part(t)[1]));
            let parts = self.new.choose(&self.old, [0.0, fallen, kept]);
            phi.iter_mut()
                .zip(&child.1)
                .zip(parts)
                .for_each(|((phi, sum), part)| *phi += sum * part);
            parent.1.iter_mut().zip(&child.1).for_each(|(parent, child)| *parent += child);
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};
    use sgd_learn::{Fit, Predict};

    use super::*;
    use crate::Settings;

    /// The tree's mean value when only the features in the set `known` are.
    fn worth(model: &Model, (tree, place): (&Tree, usize), bins: &[u8], known: usize) -> f64 {
        let mut rows = Vec::from_iter(tree.rows.iter().map(|&rows| f64::from(rows)));
        let mut values = Vec::from_iter(tree.values.chunks(tree.width()).map(|leaf| leaf[place]));
        for (number, split) in tree.splits.iter().enumerate().rev() {
            let [left, right] = [usize::from(split.leaf), number + 1];
            let total = rows[left] + rows[right];
            let to_right = if known >> model.feature_of(split.feature) & 1 == 1 {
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
            let bin = |column| model.bin(column, &x.row(row).to_vec());
            let bins = Vec::from_iter((0..model.binnings.len()).map(bin));
            let places = |tree| (0..model.leaf_width()).map(move |place| (tree, place));
            let trees =
                || model.trees.iter().flat_map(places).skip(score).step_by(model.start.len());
            let worth = |known| trees().map(|tree| worth(model, tree, &bins, known)).sum::<f64>();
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
        let shared = settings.clone().with_shared_trees(true);
        assert_shapley_values(&shared.fit(&x, &y.mapv(|y| y as u32 / 10)).unwrap(), &few);
        let with_statistic = settings.clone().with_statistics_from(3).with_members(2);
        assert_shapley_values(&with_statistic.fit(&x, &y).unwrap(), &few);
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
