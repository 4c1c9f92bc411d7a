//! Histogram trees against a plain exact search, on features with fewer values than bins.

use ndarray::{Array1, Array2, Axis};
use rand::Rng;
use sgd_boost::{Fit, Loss, Predict, Settings};
use sgd_core::Seed;

const L2: f64 = 0.5;
const LEAST: usize = 7;

/// Σg and Σh.
fn sums(rows: &[usize], derivatives: &[(f64, f64)]) -> (f64, f64) {
    rows.iter().fold((0.0, L2), |(g, h), &row| (g + derivatives[row].0, h + derivatives[row].1))
}

/// The gain and the two sides of the first best of all splits of `rows`.
fn best_split(
    x: &Array2<f64>,
    rows: &[usize],
    derivatives: &[(f64, f64)],
) -> Option<(f64, [Vec<usize>; 2])> {
    let score = |rows: &[usize]| sums(rows, derivatives).0.powi(2) / sums(rows, derivatives).1;
    let mut best = None;
    for column in x.columns() {
        let mut thresholds: Vec<f64> = rows.iter().map(|&row| column[row]).collect();
        thresholds.sort_by(f64::total_cmp);
        for (threshold, missing_left) in
            thresholds.into_iter().flat_map(|threshold| [(threshold, false), (threshold, true)])
        {
            let (left, right): (Vec<_>, Vec<_>) = rows.iter().partition(|&&row| {
                if column[row].is_nan() { missing_left } else { column[row] <= threshold }
            });
            let gain = score(&left) + score(&right) - score(rows);
            if left.len().min(right.len()) >= LEAST
                && gain > best.as_ref().map_or(0.0, |(most, _)| *most + 1e-9)
            {
                best = Some((gain, [left, right]));
            }
        }
    }
    best
}

/// The scores after five rounds with trees of six leaves and at most three levels.
fn boost(x: &Array2<f64>, start: f64, derivatives: impl Fn(usize, f64) -> (f64, f64)) -> Vec<f64> {
    let mut scores = vec![start; x.nrows()];
    for _ in 0..5 {
        let derivatives: Vec<_> =
            scores.iter().enumerate().map(|(row, &score)| derivatives(row, score)).collect();
        let mut leaves = vec![(Vec::from_iter(0..x.nrows()), 0)];
        while leaves.len() < 6 {
            let splits =
                leaves.iter().enumerate().filter(|(_, leaf)| leaf.1 < 3).filter_map(
                    |(index, leaf)| Some((index, best_split(x, &leaf.0, &derivatives)?)),
                );
            let Some((index, (_, sides))) = splits.max_by(|a, b| a.1.0.total_cmp(&b.1.0)) else {
                break;
            };
            let (_, depth) = leaves.remove(index);
            leaves.extend(sides.map(|rows| (rows, depth + 1)));
        }
        for (rows, _) in leaves {
            let (g, h) = sums(&rows, &derivatives);
            rows.iter().for_each(|&row| scores[row] -= 0.3 * g / h);
        }
    }
    scores
}

#[test]
fn trees_are_those_of_an_exact_search() {
    let settings = Settings::default()
        .with_trees(5)
        .with_leaves(6)
        .with_depth(3)
        .with_min_leaf(LEAST)
        .with_l2(L2)
        .with_step_size(0.3);
    for seed in 0..4 {
        let ((mut x, y), mut rng) = (sgd_boost::friedman(150, 6, seed), Seed::new(seed).rng());
        x.column_mut(3)
            .mapv_inplace(|x| if rng.random_bool(0.2) { f64::NAN } else { (8.0 * x).round() });
        let exact = boost(&x, y.mean().unwrap(), |row, score| (score - y[row], 1.0));
        let ours = settings.fit(&x, &y).unwrap().predict(&x).unwrap();
        assert!(
            ours.iter().zip(exact).all(|(ours, exact)| (ours - exact).abs() < 1e-6),
            "seed {seed}"
        );

        let (labels, sigmoid) =
            (y.mapv(|y| u32::from(y > 14.0)), |score: f64| 1.0 / (1.0 + (-score).exp()));
        let share = f64::from(labels.sum()) / 150.0;
        let exact = boost(&x, (share / (1.0 - share)).ln(), |row, score| {
            (sigmoid(score) - f64::from(labels[row]), sigmoid(score) * sigmoid(-score))
        });
        let ours = settings.fit(&x, &labels).unwrap().predict(&x).unwrap();
        assert!(
            ours.column(1)
                .iter()
                .zip(exact)
                .all(|(ours, exact)| (ours - sigmoid(exact)).abs() < 1e-6),
            "seed {seed}"
        );
    }
}

#[test]
fn robust_leaves_minimise_the_loss_itself() {
    let x = Array1::from_iter((0..10).map(|row| f64::from(row / 5))).insert_axis(Axis(1));
    let y = ndarray::array![1.0, 2.0, 3.0, 4.0, -900.0, 50.0, 60.0, 70.0, 80.0, 9000.0];
    for (loss, expected) in [
        (Loss::Absolute, [2.0, 70.0]),
        (Loss::Quantile(0.7), [3.0, 80.0]),
        (Loss::Huber(2.0), [2.0, 70.0]),
    ] {
        let ours = Settings::default()
            .with_loss(loss)
            .with_trees(1)
            .with_step_size(1.0)
            .fit(&x, &y)
            .unwrap()
            .predict(&x)
            .unwrap();
        assert!(
            (ours[[0, 0]] - expected[0]).abs() + (ours[[9, 0]] - expected[1]).abs() < 1e-6,
            "{loss:?}: {ours}"
        );
    }
}

#[test]
fn two_scores_of_softmax_move_like_one_logistic_score() {
    let (x, y) = sgd_boost::friedman(300, 5, 1);
    let labels = y.mapv(|y| u32::from(y > 14.0));
    let [one, two] = [Loss::Logistic, Loss::Multinomial].map(|loss| {
        Settings::default()
            .with_loss(loss)
            .with_trees(3)
            .with_leaves(3)
            .fit(&x, &labels)
            .unwrap()
            .predict(&x)
            .unwrap()
    });
    assert!((one - two).iter().all(|difference| difference.abs() < 1e-6));
}
