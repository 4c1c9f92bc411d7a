//! Every loss and solver on badly scaled, nearly collinear designs.
//!
//! Mixing a design's columns does not change its least loss, so plain methods find that on the
//! unmixed columns.

use std::ops::ControlFlow::Continue;

use nalgebra::{Matrix3, Vector3};
use ndarray::{Array1, Array2, Axis, array, concatenate, s};
use sgd_core::{Error, Seed, StopReason};
use sgd_learn::{Examples, Targets};
use sgd_linear::{Fit, Loss, Model, Predict, Settings, Solver};

const ROWS: usize = 60;
const LOSSES: [Loss; 11] = [
    Loss::Squared,
    Loss::Absolute,
    Loss::Quantile(0.85),
    Loss::Huber(0.7),
    Loss::HUBER,
    Loss::Logistic,
    Loss::Multinomial,
    Loss::Poisson,
    Loss::Binomial,
    Loss::Gamma,
    Loss::Tweedie(1.4),
];

struct Case {
    /// A column of ones, and two of standard normals.
    tame: Array2<f64>,
    /// Those two, mixed, shifted and scaled.
    wild: Array2<f64>,
    y: Array1<f64>,
    labels: Array1<u32>,
    weights: Vec<f64>,
    loss: Loss,
}

impl Case {
    fn new(loss: Loss, seed: u64) -> Self {
        let mut normals = Seed::new(seed).normals();
        let mut draw = || normals.next().unwrap();
        let tame = Array2::from_shape_fn((ROWS, 3), |(_, j)| if j == 0 { 1.0 } else { draw() });
        let apart = 10_f64.powi(-2 - seed as i32 % 6);
        let mixing = array![[2e3, -5e2], [1.0, 1.0], [0.0, apart]];
        let units = array![(15.0 * draw()).exp(), (15.0 * draw()).exp()];
        let noisy = tame.dot(&array![0.5, 0.6, -0.9]).mapv(|score| score + 1.5 * draw());
        let y = noisy.mapv(|score| match loss {
            Loss::Logistic => f64::from(score > 0.0),
            Loss::Multinomial => score.clamp(0.0, 2.0).floor(),
            Loss::Gamma => (0.5 * score).exp(),
            Loss::Poisson | Loss::Tweedie(_) => (0.5 * score).exp().floor(),
            Loss::Binomial => (score + 3.0).clamp(0.0, 6.0).round() / 6.0,
            _ => score,
        });
        let weights = (0..ROWS).map(|row| 1.0 + (row as u64 * seed % 3) as f64).collect();
        let labels = y.mapv(|y| y as u32);
        Self { wild: tame.dot(&mixing) * units, tame, y, labels, weights, loss }
    }

    fn fit(&self, settings: Settings) -> Model {
        let y: Targets =
            if self.loss.is_for_classes() { (&self.labels).into() } else { (&self.y).into() };
        let examples = Examples::new(&self.wild, y).unwrap().with_weights(&self.weights).unwrap();
        settings.with_loss(self.loss).fit_examples(&examples, &mut |_| Continue(())).unwrap()
    }

    /// The mean loss of some scores, which it replaces by the gradients.
    fn differentiate(&self, loss: Loss, scores: &mut Array2<f64>) -> f64 {
        let total: f64 = self.weights.iter().sum();
        let mut mean = 0.0;
        for (row, mut scores) in scores.rows_mut().into_iter().enumerate() {
            let share = self.weights[row] / total;
            mean += share * loss.differentiate(self.y[row], scores.as_slice_mut().unwrap());
            scores *= share;
        }
        mean
    }

    fn loss_of(&self, model: &Model) -> f64 {
        let terms = concatenate![Axis(1), Array2::ones((ROWS, 1)), self.wild];
        let scores = terms.dot(&model.coefficients().t());
        self.differentiate(model.loss(), &mut scores.as_standard_layout().into_owned())
    }

    fn least_loss(&self, loss: Loss) -> f64 {
        if loss.largest_hessian().is_none() {
            return self.least_loss_through_three_rows(loss);
        }
        let mut beta = Array2::zeros((3, loss.scores(3)));
        for _ in 0..3000 {
            let mut gradients = self.tame.dot(&beta);
            self.differentiate(loss, &mut gradients);
            beta.scaled_add(-0.2, &self.tame.t().dot(&gradients));
        }
        self.differentiate(loss, &mut self.tame.dot(&beta))
    }

    /// Some best plane passes through three of the rows.
    fn least_loss_through_three_rows(&self, loss: Loss) -> f64 {
        let triples =
            (0..ROWS).flat_map(|i| (0..i).flat_map(move |j| (0..j).map(move |k| [i, j, k])));
        let loss_through = |rows: [usize; 3]| {
            let x = Matrix3::from_fn(|i, j| self.tame[[rows[i], j]]);
            let beta = x.try_inverse()? * Vector3::from_fn(|i, _| self.y[rows[i]]);
            let mut scores = self.tame.dot(&array![[beta[0]], [beta[1]], [beta[2]]]);
            Some(self.differentiate(loss, &mut scores))
        };
        triples.filter_map(loss_through).fold(f64::INFINITY, f64::min)
    }
}

#[test]
fn every_loss_and_solver_reaches_the_least_loss() {
    for (loss, seed) in LOSSES.into_iter().flat_map(|loss| (0..6).map(move |seed| (loss, seed))) {
        let case = Case::new(loss, seed);
        let solvers = [(Solver::Newton, 1e-6), (Solver::Batch, 1e-4), (Solver::Stochastic, 1e-3)];
        let mut known = (Loss::HUBER, f64::NAN);
        for (solver, tolerance) in solvers {
            let model = case.fit(Settings::default().with_solver(solver));
            if known.0 != model.loss() {
                known = (model.loss(), case.least_loss(model.loss()));
            }
            let excess = case.loss_of(&model) / known.1 - 1.0;
            assert!(excess.abs() < tolerance, "{loss:?}, {solver:?}, seed {seed}: {excess:e}");
            assert_eq!(model.history().stop, StopReason::Converged, "{loss:?}, {solver:?}");
        }
    }
}

#[test]
fn descent_with_a_given_step_says_when_it_falls_short() {
    for loss in LOSSES {
        let case = Case::new(loss, 3);
        for solver in [Solver::Batch, Solver::Stochastic] {
            let settings = Settings::default().with_solver(solver).with_step_size(0.02);
            let model = case.fit(settings.clone());
            assert!(case.loss_of(&model) > 1.01 * case.least_loss(model.loss()));
            assert_eq!(model.history().stop, StopReason::Unconverged, "{loss:?}, {solver:?}");
            assert_eq!(model.glm_inference(), None);
            assert_eq!(case.fit(settings.with_epochs(5)).history().stop, StopReason::Budget);
        }
    }
}

#[test]
fn no_nudge_improves_a_penalized_fit() {
    for (loss, l2) in LOSSES.into_iter().flat_map(|loss| [(loss, 1e-7), (loss, 1e-3), (loss, 0.3)])
    {
        let mut case = Case::new(loss, 0);
        case.weights = vec![1.0; ROWS];
        let centres = case.wild.mean_axis(Axis(0)).unwrap();
        let spreads = case.wild.std_axis(Axis(0), 0.0);
        let z = concatenate![Axis(1), Array2::ones((ROWS, 1)), (&case.wild - &centres) / &spreads];
        for solver in [Solver::Newton, Solver::Batch] {
            let model = case.fit(Settings::default().with_solver(solver).with_l2(l2));
            assert_eq!(model.history().stop, StopReason::Converged, "{loss:?}, {solver:?}, {l2}");
            let beta = model.coefficients();
            let slopes = beta.slice(s![.., 1..]);
            let intercepts = (&beta.column(0) + slopes.dot(&centres)).insert_axis(Axis(1));
            let theta = concatenate![Axis(1), intercepts, &slopes * &spreads];
            let value = |theta: &Array2<f64>| {
                let mut scores = z.dot(&theta.t()).as_standard_layout().into_owned();
                let penalty = 0.5 * l2 * theta.slice(s![.., 1..]).pow2().sum();
                case.differentiate(model.loss(), &mut scores) + penalty
            };
            let mut normals = Seed::new(1).normals();
            for _ in 0..200 {
                let [a, b, c] = [(); 3].map(|()| 0.003 * normals.next().unwrap());
                // The two terms are nearly the same, so their difference is the flat direction.
                let mut nudged = theta.clone();
                nudged.row_mut(0).scaled_add(1.0, &array![a, b + 100.0 * c, -100.0 * c]);
                assert!(value(&nudged) > value(&theta) - 1e-6, "{loss:?}, {solver:?}, {l2}");
            }
        }
    }
}

#[test]
fn a_median_fit_survives_ties_perfect_fits_and_absurd_outliers() {
    let x = Array2::from_shape_fn((90, 2), |(row, level)| f64::from(row % 3 == level));
    let medians = Array1::from_shape_fn(90, |row| [4.0, 0.0, 7.0][row % 3]);
    for outlier in [0.0, 1.0, 1e9, 1e36] {
        let y = &medians + Array1::from_shape_fn(90, |row| outlier * f64::from(row % 7 == 0));
        for unit in [1e-80, 1.0, 1e80] {
            let model =
                Settings::default().with_loss(Loss::Absolute).fit(&x, &(&y * unit)).unwrap();
            assert_eq!(model.history().stop, StopReason::Converged, "{outlier:e}, {unit:e}");
            let errors = &model.predict(&x).unwrap().column(0) / unit - &medians;
            assert!(errors.iter().all(|error| error.abs() < 1e-9), "{outlier:e}, {unit:e}");
        }
    }
}

#[test]
fn small_counts_are_fitted_beside_huge_ones_and_in_any_unit() {
    let x = Array2::from_shape_fn((40, 1), |(row, _)| f64::from(row >= 20));
    for (small, large) in [(1.0, 1e11), (1e-15, 1e-14)] {
        let y = Array1::from_shape_fn(40, |row| [small, large][row / 20] * (row % 4) as f64);
        let model = Settings::default().with_loss(Loss::Poisson).fit(&x, &y).unwrap();
        assert_eq!(model.history().stop, StopReason::Converged);
        let means = model.predict(&array![[0.0], [1.0]]).unwrap();
        assert!((means[[0, 0]] / small - 1.5).abs() < 1e-3, "{means}");
        assert!((means[[1, 0]] / large - 1.5).abs() < 1e-9, "{means}");
    }
}

#[test]
fn one_far_row_does_not_hide_the_slope_of_the_others() {
    let Case { tame, labels, .. } = Case::new(Loss::Logistic, 0);
    let mut x = tame.slice(s![.., 1..]).to_owned();
    let far = labels.iter().position(|&label| label == 1).unwrap();
    let mut slope_with = |value: f64| {
        x[[far, 0]] = value;
        let model = Settings::default().fit(&x, &labels).unwrap();
        assert_eq!(model.history().stop, StopReason::Converged, "{value}");
        model.coefficients()[[0, 1]]
    };
    assert!((slope_with(1e8) / slope_with(1e3) - 1.0).abs() < 1e-4);
}

#[test]
fn past_newtons_limit_descent_reaches_the_same_probabilities() {
    // 35 classes × 31 terms. The columns are nearly the same, but they span the groups' indicators.
    let group = |row: usize| row % 31;
    let x = Array2::from_shape_fn((31 * 36, 30), |(row, j)| {
        group(row) as f64 + 1e-4 * f64::from(j > 0 && group(row) == j)
    });
    let labels = Array1::from_shape_fn(31 * 36, |row| match row / 31 {
        35 => group(row) as u32,
        class => class as u32,
    });
    let model = Settings::default().fit(&x, &labels).unwrap();
    assert_eq!(model.history().stop, StopReason::Converged);
    for ((row, class), p) in model.predict(&x).unwrap().indexed_iter() {
        assert!((36.0 * p - 1.0 - f64::from(class == group(row))).abs() < 1e-4, "{p}");
    }
}

#[test]
fn what_the_arithmetic_cannot_hold_is_refused() {
    let x = array![[1.0], [2.0], [4.0]];
    let y = array![1.0, 3.0, 2.0];
    let blamed = |settings: Settings, x: Array2<f64>, y: Array1<f64>| match settings.fit(&x, &y) {
        Err(Error::Setting { name, .. }) => name.words,
        other => panic!("{other:?}"),
    };
    let plain = Settings::default;
    assert_eq!(blamed(plain().with_l2(1e308), x.clone(), y.clone()), "the L2 penalty");
    assert_eq!(blamed(plain().with_l2(1e100), &x * 1e140, y.clone()), "a coefficient");
    assert_eq!(blamed(plain(), &x * 1e-300, y.clone()), "a term's spread");
    assert_eq!(blamed(plain(), x, y * 1e-300), "every target");
}

#[test]
fn gradient_descents_curve_holds_the_loss_after_each_pass() {
    // On one standardised term, each step of 1/2 halves the error.
    let x = array![[-1.0], [1.0]];
    let settings = Settings::default().with_solver(Solver::Batch).with_step_size(0.5);
    for epochs in [1, 3] {
        let model = settings.clone().with_epochs(epochs).fit(&x, &array![-4.0, 4.0]).unwrap();
        let losses = Vec::from_iter(model.history().curve.iter().map(|progress| progress.loss));
        assert_eq!(losses, [2.0, 0.5, 0.125][..epochs]);
    }
}

#[test]
fn a_far_quantile_of_many_rows_converges() {
    let mut normals = Seed::new(2).normals();
    let x = Array2::from_shape_simple_fn((20_000, 4), || normals.next().unwrap());
    let y =
        x.sum_axis(Axis(1)).mapv(|sum| sum + (1.0 + sum.abs()) * normals.next().unwrap().powi(3));
    let model = Settings::default().with_loss(Loss::Quantile(0.99)).fit(&x, &y).unwrap();
    assert_eq!(model.history().stop, StopReason::Converged);
    // 1% of the rows are above the best plane, less any of the five that it passes through.
    let above = model.predict(&x).unwrap().iter().zip(&y).filter(|(p, y)| **y > **p + 1e-6).count();
    assert!((195..=200).contains(&above), "{above}");
}

#[test]
fn many_classes_reach_a_point_where_the_gradient_vanishes() {
    // 40 classes of 9 terms are too many to factor their hessian.
    let mut normals = Seed::new(0).normals();
    let x = Array2::from_shape_simple_fn((4000, 8), || normals.next().unwrap());
    let class = |row: ndarray::ArrayView1<f64>| {
        (4.0 * (row[0] + row[1] + normals.next().unwrap()) + 420.0) as u32 % 40
    };
    let labels = Array1::from_iter(x.rows().into_iter().map(class));
    let model = Settings::default().fit(&x, &labels).unwrap();
    assert_eq!(model.history().stop, StopReason::Converged);
    let mut errors = model.predict(&x).unwrap();
    labels.iter().enumerate().for_each(|(row, &label)| errors[[row, label as usize]] -= 1.0);
    let gradient = concatenate![Axis(1), Array2::ones((4000, 1)), x].t().dot(&errors) / 4000.0;
    assert!(gradient.iter().all(|part| part.abs() < 1e-7));
}
