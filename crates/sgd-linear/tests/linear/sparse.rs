//! The sparse solvers and the online learner, against plain dense arithmetic.

use ndarray::{Array1, Array2, Axis, s};
use sgd_core::{Seed, StopReason};
use sgd_learn::{Examples, Features, Targets};
use sgd_linear::{Fit, Loss, Model, Online, Predict, Settings, Solver, Sparse};

/// A share of the cells is not 0. The first column is dense and far from 0, and the third nearly repeats the second.
fn design(rows: usize, columns: usize, share: f64) -> Array2<f64> {
    let mut normals = Seed::new(columns as u64).normals();
    let mut draw = || normals.next().unwrap();
    let mut x = Array2::from_shape_fn((rows, columns), |_| {
        if (draw() * 1e6).abs().fract() < share { draw() + 1.0 } else { 0.0 }
    });
    x.column_mut(0).mapv_inplace(|_| 2000.0 + draw());
    let twin = x.column(1).mapv(|value| value * (1.0 + 0.01 * draw()));
    x.column_mut(2).assign(&twin);
    x
}

fn signal(x: &Array2<f64>) -> Array1<f64> {
    let noise = Array1::from_iter(Seed::new(9).normals().take(x.nrows()));
    (&x.column(0) - 2000.0) * 0.5 + x.column(1) - x.column(4) + noise * 0.5
}

fn with_targets(loss: Loss, signal: &Array1<f64>, job: impl FnOnce(Targets)) {
    match loss {
        Loss::Logistic => job((&signal.mapv(|y| u32::from(y > 0.0))).into()),
        Loss::Multinomial => {
            job((&signal.mapv(|y| u32::from(y > -0.4) + u32::from(y > 0.4))).into())
        }
        Loss::Poisson => job((&signal.mapv(|y| (0.5 * y).exp().round())).into()),
        Loss::Binomial => job((&signal.mapv(|y| 1.0 / (1.0 + (-y).exp()))).into()),
        _ => job(signal.into()),
    }
}

/// The most by which a coefficient breaks its condition of optimality, over the L1 penalty or 0.01.
fn violation(
    model: &Model,
    x: &Array2<f64>,
    y: Targets,
    weights: &Array1<f64>,
    is_standardized: bool,
) -> f64 {
    let weights = weights / weights.sum();
    let beta = model.coefficients();
    let mut slopes = x.dot(&beta.slice(s![.., 1..]).t()) + beta.column(0);
    for (row, mut scores) in slopes.rows_mut().into_iter().enumerate() {
        let mut own = scores.to_vec();
        model.loss().differentiate(y.value(row), &mut own);
        scores.assign(&(Array1::from(own) * weights[row]));
    }
    let centred = x - &weights.dot(x);
    let spreads = weights
        .dot(&centred.pow2())
        .mapv(|square| if is_standardized && square > 0.0 { square.sqrt() } else { 1.0 });
    let gradients = slopes.t().dot(&centred) / &spreads;
    let of_term = |((score, column), &gradient): ((usize, usize), &f64)| match beta
        [[score, 1 + column]]
        * spreads[column]
    {
        0.0 => (gradient.abs() - model.l1()).max(0.0),
        theta => (gradient + model.l2() * theta + model.l1() * theta.signum()).abs(),
    };
    let of_intercepts = slopes.sum_axis(Axis(0)).mapv(f64::abs);
    gradients.indexed_iter().map(of_term).chain(of_intercepts).fold(0.0, f64::max)
        / model.l1().max(0.01)
}

const LOSSES: [Loss; 6] =
    [Loss::Squared, Loss::HUBER, Loss::Logistic, Loss::Binomial, Loss::Poisson, Loss::Multinomial];

#[test]
fn every_loss_penalty_and_shape_meets_the_conditions_of_optimality() {
    for x in [design(300, 8, 0.5), design(120, 700, 0.05)] {
        let sparse = Sparse::of((&x).into());
        let weights = Array1::from_shape_fn(x.nrows(), |row| 1.0 + (row % 3) as f64);
        for (loss, (l1, l2), is_standardized) in LOSSES.into_iter().flat_map(|loss| {
            [(0.02, 0.0), (0.01, 0.05), (0.0, 0.05)]
                .into_iter()
                .flat_map(move |penalty| [true, false].map(|flag| (loss, penalty, flag)))
        }) {
            with_targets(loss, &signal(&x), |y| {
                let mut settings = Settings::default().with_loss(loss).with_l1(l1).with_l2(l2);
                settings.standardized = (!is_standardized).then_some(0);
                let examples = Examples::new(&*sparse, y)
                    .unwrap()
                    .with_weights(weights.as_slice().unwrap())
                    .unwrap();
                let model = settings
                    .fit_examples(&examples, &mut |_| std::ops::ControlFlow::Continue(()))
                    .unwrap();
                let case = format!("{loss:?}, {l1}, {l2}, {is_standardized}, {:?}", x.dim());
                assert_eq!(model.history().stop, StopReason::Converged, "{case}");
                let violation = violation(&model, &x, y, &weights, is_standardized);
                assert!(violation < 1e-3, "{case}: {violation}");
                assert!(
                    l1 == 0.0
                        || x.ncols() < 10
                        || model.coefficients().iter().filter(|&&beta| beta == 0.0).count() > 300,
                    "{case}"
                );
            });
        }
    }
}

#[test]
fn the_lasso_on_orthogonal_columns_is_soft_thresholding() {
    let x = Array2::from_shape_fn(
        (8, 3),
        |(row, column)| if row >> column & 1 == 1 { 1.0 } else { -1.0 },
    );
    let y = x.dot(&ndarray::array![3.0, -0.4, -1.0]) + 7.0;
    let model = Settings::default().with_l1(0.5).with_l2(1.0).fit(&x, &y).unwrap();
    assert!(
        (&model.coefficients() - &ndarray::array![[7.0, 1.25, 0.0, -0.25]]).abs().sum() < 1e-12
    );
    assert_eq!(model.coefficients()[[0, 2]], 0.0);
}

#[test]
fn sparse_and_dense_rows_give_one_model_and_saga_reaches_it_too() {
    let x = design(400, 30, 0.2);
    let sparse = Sparse::of((&x).into());
    for loss in [Loss::Squared, Loss::Logistic, Loss::Multinomial] {
        with_targets(loss, &signal(&x), |y| {
            let apart = |one: &Model, other: &Model| {
                (one.predict(&x).unwrap() - other.predict(&*sparse).unwrap())
                    .abs()
                    .fold(0.0_f64, |a, &b| a.max(b))
            };
            for settings in
                [Settings::default().with_l2(0.1), Settings::default().with_l2(0.1).with_l1(0.01)]
            {
                let dense = settings.fit(&x, y).unwrap();
                assert!(apart(&dense, &settings.fit(&*sparse, y).unwrap()) < 1e-6, "{loss:?}");
                if settings.l1 > 0.0 {
                    let saga = settings.with_solver(Solver::Stochastic).fit(&*sparse, y).unwrap();
                    assert_eq!(saga.history().stop, StopReason::Converged);
                    assert!(apart(&dense, &saga) < 2e-3, "{loss:?}: {}", apart(&dense, &saga));
                }
            }
        });
    }
}

#[test]
fn cross_validation_keeps_the_columns_that_matter_and_few_others() {
    let x = design(200, 400, 1.0);
    let model = Settings::default().with_auto_l1(true).fit(&x, &signal(&x)).unwrap();
    let beta = model.coefficients();
    assert!(
        beta[[0, 1]] > 0.2 && beta[[0, 2]] + beta[[0, 3]] > 0.7 && beta[[0, 5]] < -0.7,
        "{beta}"
    );
    assert!(beta.iter().filter(|&&beta| beta != 0.0).count() < 60);
    let path = model.path().unwrap();
    assert_eq!((path.non_zeros[0], path.penalties[path.chosen]), (0, model.l1()));
}

/// AdaGrad as its paper has it, on every weight at every step, but no step passes its row's target. The sizes are all 1.
#[test]
fn the_online_learner_takes_adagrads_steps_and_averages_them() {
    let x = design(150, 12, 0.3).mapv(|value| f64::from(value != 0.0));
    let y =
        Array1::from_shape_fn(x.nrows(), |row| 2.0 * x[[row, 1]] - x[[row, 4]] + (row % 3) as f64);
    let examples = Examples::new(&x, &y).unwrap();
    let mut online =
        Online::new(&Settings::default().with_step_size(0.3).with_intercept(false), &examples)
            .unwrap();
    let predicted = online.learn(&examples).unwrap();

    let scale = y.pow2().mean().unwrap().sqrt();
    let [mut theta, mut squares, mut average] = [(); 3].map(|()| Array1::<f64>::zeros(x.ncols()));
    for (t, row) in x.rows().into_iter().enumerate() {
        assert!((row.dot(&theta) - predicted[[t, 0]]).abs() < 1e-12);
        let reach = (&row * 0.3 * scale / (squares.sqrt() + 0.5 * scale)).sum();
        let g = &row * (row.dot(&theta) - y[t]) / reach.max(1.0);
        squares += &g.pow2();
        theta -= &(0.3 * scale * g / (squares.sqrt() + 0.5 * scale));
        average.scaled_add((2 * t + 1) as f64 / (x.nrows() as f64).powi(2), &theta);
    }
    assert!((average - online.model().unwrap().coefficients().row(0)).abs().sum() < 1e-11);
}

#[test]
fn the_online_learner_nears_the_lasso_with_exact_zeros_and_ignores_units() {
    let x = design(2000, 20, 0.3).slice(s![.., 1..]).to_owned();
    let y = &x.column(0) - &x.column(3) + 3.0;
    let learn = |settings: &Settings, x: Features| {
        let examples = Examples::new(x, &y).unwrap();
        let mut online = Online::new(settings, &examples).unwrap();
        (0..30).for_each(|_| _ = online.learn(&examples).unwrap());
        online.model().unwrap()
    };
    let lasso = Settings::default().with_l1(0.02).with_l2(0.1).with_standardized(0);
    let (online, exact) = (learn(&lasso, (&x).into()), lasso.fit(&x, &y).unwrap());
    assert!(
        (&online.coefficients() - &exact.coefficients()).iter().all(|apart| apart.abs() < 0.02),
        "{online:?}"
    );
    assert!(online.coefficients().iter().filter(|&&beta| beta == 0.0).count() >= 12);

    let rescaled = &x * &Array1::from_shape_fn(x.ncols(), |column| 8_f64.powi(column as i32 - 9));
    let [one, other] =
        [&x, &rescaled].map(|x| learn(&Settings::default(), x.into()).predict(x).unwrap());
    assert!((one - other).abs().sum() < 1e-6);
}

#[test]
fn rows_in_parts_give_the_model_of_them_all() {
    let x = design(300, 8, 0.5);
    let cases = [
        (Loss::Squared, 0.02),
        (Loss::Logistic, 0.0),
        (Loss::Poisson, 0.01),
        (Loss::Multinomial, 0.0),
    ];
    for (loss, l1) in cases {
        with_targets(loss, &signal(&x), |y| {
            let settings = Settings::default().with_loss(loss).with_l1(l1).with_l2(0.01);
            let whole = Examples::new(&x, y).unwrap();
            let parts = [0..100, 100..300]
                .map(|rows| whole.clone().holding_out(&Vec::from_iter(rows)).unwrap());
            let ask = |query: &sgd_linear::Query| {
                let [one, other] = parts.each_ref().map(|part| {
                    Array1::from(part.with_training_rows(|rows| query.answer(rows).unwrap()))
                });
                Ok::<_, sgd_core::Error>((one + other).to_vec())
            };
            let (model, _) = settings.fit_in_parts(&whole, ask).unwrap();
            assert!(violation(&model, &x, y, &Array1::ones(300), true) < 1e-6, "{loss:?}");
        });
    }
}
