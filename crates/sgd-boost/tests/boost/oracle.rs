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

/// Adds 0.3 times a tree of six leaves and at most three levels to `scores`.
fn add_tree(x: &Array2<f64>, derivatives: &[(f64, f64)], scores: &mut [f64]) {
    let mut leaves = vec![(Vec::from_iter(0..x.nrows()), 0)];
    while leaves.len() < 6 {
        let shallow = leaves.iter().enumerate().filter(|(_, leaf)| leaf.1 < 3);
        let splits =
            shallow.filter_map(|(index, leaf)| Some((index, best_split(x, &leaf.0, derivatives)?)));
        let Some((index, (_, sides))) = splits.max_by(|a, b| a.1.0.total_cmp(&b.1.0)) else {
            break;
        };
        let (_, depth) = leaves.remove(index);
        leaves.extend(sides.map(|rows| (rows, depth + 1)));
    }
    for (rows, _) in leaves {
        let (g, h) = sums(&rows, derivatives);
        rows.iter().for_each(|&row| scores[row] -= 0.3 * g / h);
    }
}

/// The scores after five rounds.
fn boost(x: &Array2<f64>, start: f64, derivatives: impl Fn(usize, f64) -> (f64, f64)) -> Vec<f64> {
    let mut scores = vec![start; x.nrows()];
    for _ in 0..5 {
        let derivatives: Vec<_> =
            scores.iter().enumerate().map(|(row, &score)| derivatives(row, score)).collect();
        add_tree(x, &derivatives, &mut scores);
    }
    scores
}

/// What the plain search does, as settings.
fn settings() -> Settings {
    Settings::default()
        .with_trees(5)
        .with_leaves(6)
        .with_depth(3)
        .with_min_leaf(LEAST)
        .with_l2(L2)
        .with_step_size(0.3)
}

/// 150 rows, with one feature that is coarse and often missing.
fn data(seed: u64) -> (Array2<f64>, Array1<f64>) {
    let (mut x, y) = sgd_boost::friedman(150, 6, seed);
    let mut rng = Seed::new(seed).rng();
    x.column_mut(3)
        .mapv_inplace(|x| if rng.random_bool(0.2) { f64::NAN } else { (8.0 * x).round() });
    (x, y)
}

#[test]
fn trees_are_those_of_an_exact_search() {
    let settings = settings();
    for seed in 0..4 {
        let (x, y) = data(seed);
        let exact = boost(&x, y.mean().unwrap(), |row, score| (score - y[row], 1.0));
        let ours = settings.fit(&x, &y).unwrap().predict(&x).unwrap();
        assert!(
            ours.iter().zip(exact).all(|(ours, exact)| (ours - exact).abs() < 1e-6),
            "seed {seed}"
        );

        let labels = y.mapv(|y| u32::from(y > 14.0));
        let sigmoid = |score: f64| 1.0 / (1.0 + (-score).exp());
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

/// From a row of scores for each class.
fn softmax(scores: &Array2<f64>) -> Array2<f64> {
    scores.exp() / scores.exp().sum_axis(Axis(0))
}

/// Friedman's K-class algorithm: all of a round's trees see the probabilities at its start, and the
/// hessians have his factor K/(K − 1).
#[test]
fn multiclass_rounds_are_those_of_an_exact_search() {
    for (seed, classes) in [(0, 3), (1, 3), (2, 4), (3, 5)] {
        let (x, y) = data(seed);
        let labels =
            y.mapv(|y| (((y - 5.0) / 18.0 * classes as f64) as usize).min(classes - 1) as u32);
        let is = |class: usize, row: usize| f64::from(labels[row] as usize == class);
        let count = |class| (0..150).map(|row| is(class, row)).sum::<f64>();
        let factor = classes as f64 / (classes - 1) as f64;
        let mut scores = Array2::from_shape_fn((classes, 150), |(class, _)| count(class).ln());
        let model = settings().fit(&x, &labels).unwrap();
        assert_eq!(model.rounds(), 5);
        for ours in model.predict_each_round(&x).unwrap() {
            for (class, p) in softmax(&scores).outer_iter().enumerate() {
                let derivatives = |row| (p[row] - is(class, row), factor * p[row] * (1.0 - p[row]));
                let derivatives: Vec<_> = (0..150).map(derivatives).collect();
                add_tree(&x, &derivatives, scores.row_mut(class).into_slice().unwrap());
            }
            let errors = ours - softmax(&scores).t();
            assert!(errors.iter().all(|error| error.abs() < 1e-6), "seed {seed}");
        }
    }
}

/// Each row's prediction is the mean of its side; the bits of `set` are the categories on the left.
fn side_means(categories: &[u32], y: &Array1<f64>, set: u32) -> Array1<f64> {
    let side = |row: usize| set >> categories[row] & 1;
    let means = [0, 1].map(|wanted| {
        let rows: Vec<usize> = (0..y.len()).filter(|&row| side(row) == wanted).collect();
        y.select(Axis(0), &rows).mean().unwrap()
    });
    (0..y.len()).map(|row| means[side(row) as usize]).collect()
}

/// With leaves of one row allowed, nothing is smoothed, so Fisher's method must find the best set.
#[test]
fn a_categorical_split_is_the_best_of_all_subsets() {
    let stump = Settings::default()
        .with_trees(1)
        .with_leaves(2)
        .with_min_leaf(1)
        .with_step_size(1.0)
        .with_categorical(vec![0]);
    for seed in 0..36 {
        let count = 2 + seed % 9;
        let mut rng = Seed::new(seed.into()).rng();
        // Sizes differ, so that the order of the means is not that of the sums.
        let categories: Vec<u32> =
            (0..count).flat_map(|category| vec![category; rng.random_range(3..30)]).collect();
        let effects: Vec<f64> = Seed::new(seed.into()).normals().take(count as usize).collect();
        let y: Array1<f64> = categories
            .iter()
            .map(|&category| effects[category as usize] + rng.random::<f64>())
            .collect();
        // A missing value is one more category.
        let code = |category| if category == 0 { f64::NAN } else { f64::from(category) };
        let x = Array2::from_shape_fn((y.len(), 1), |(row, _)| code(categories[row]));

        // Of up to four categories, only one at a time is tried against the others.
        let sets = (1..(1_u32 << count) - 1).filter(|set| count > 4 || set.count_ones() == 1);
        let error = |predicted: &Array1<f64>| (predicted - &y).pow2().sum();
        let fits = sets.map(|set| side_means(&categories, &y, set));
        let exact = fits.min_by(|a, b| error(a).total_cmp(&error(b))).unwrap();
        let ours = stump.fit(&x, &y).unwrap().predict(&x).unwrap();
        assert!((exact - ours.column(0)).iter().all(|error| error.abs() < 1e-6), "seed {seed}");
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

#[test]
fn a_shared_stump_takes_the_split_that_gains_most_over_all_classes() {
    for (seed, classes) in [(0, 3), (1, 12), (2, 20)] {
        let (x, y) = sgd_boost::friedman(150, 5, seed);
        let labels = y.mapv(|y| (y * 2.0).abs() as u32 % classes as u32);
        let is = |class: usize, row: usize| f64::from(labels[row] as usize == class);
        let shares = Vec::from_iter(
            (0..classes).map(|class| (0..150).map(|row| is(class, row) / 150.0).sum::<f64>()),
        );
        let factor = classes as f64 / (classes - 1) as f64;
        let side = |class: usize, rows: &[usize]| {
            let p = shares[class];
            sums(
                rows,
                &Vec::from_iter((0..150).map(|row| (p - is(class, row), factor * p * (1.0 - p)))),
            )
        };
        let gain = |sides: &[Vec<usize>; 2]| -> f64 {
            let each =
                (0..classes).flat_map(|class| sides.iter().map(move |rows| side(class, rows)));
            each.map(|(g, h)| g * g / h).sum()
        };
        let splits = x.indexed_iter().map(|((_, feature), &threshold)| {
            <[Vec<usize>; 2]>::from((0..150).partition(|&row| x[[row, feature]] <= threshold))
        });
        let allowed = splits.filter(|sides| sides.iter().all(|rows| rows.len() >= LEAST));
        let best = allowed
            .map(|sides| (gain(&sides), sides))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap()
            .1;
        let scores = Array2::from_shape_fn((classes, 150), |(class, row)| {
            let (g, h) = side(class, &best[usize::from(!best[0].contains(&row))]);
            shares[class].ln() - 0.3 * g / h
        });
        let model = settings()
            .with_shared_trees(true)
            .with_trees(1)
            .with_leaves(2)
            .fit(&x, &labels)
            .unwrap();
        let errors = model.predict(&x).unwrap() - softmax(&scores).t();
        assert!(errors.iter().all(|error| error.abs() < 1e-5), "seed {seed}");
    }
}
