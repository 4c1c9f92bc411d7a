//! Every solver, on the data that people bring.

use std::ops::ControlFlow;

use ndarray::{Array1, Array2, Axis, array, concatenate, stack};
use sgd_core::{Descent, Error, FiniteSum, Schedule, Seed, StopReason};
use sgd_learn::{Examples, Targets};
use sgd_linear::{Fit, LeastSquares, Loss, Model, Predict, Settings, Solver, Term};

const SOLVERS: [Solver; 3] = [Solver::Qr, Solver::Batch, Solver::Stochastic];
const DESCENTS: [Solver; 2] = [Solver::Batch, Solver::Stochastic];

fn by(solver: Solver) -> Settings {
    Settings::default().with_solver(solver).with_epochs(1000)
}

fn normals(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    Array2::from_shape_vec(
        (rows, columns),
        Seed::new(seed).normals().take(rows * columns).collect(),
    )
    .unwrap()
}

/// y = 1 + 2a − 3b + noise.
fn noisy_plane() -> (Array2<f64>, Array1<f64>) {
    let x = normals(200, 2, 1) * array![1.0, 5.0] + 2.0;
    let y = x.dot(&array![2.0, -3.0]) + 1.0 + normals(200, 1, 2).column(0);
    (x, y)
}

#[track_caller]
fn assert_near<'a>(
    found: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    tolerance: f64,
) {
    let found: Vec<_> = found.into_iter().collect();
    let expected: Vec<_> = expected.into_iter().collect();
    assert_eq!(found.len(), expected.len());
    assert!(
        found.iter().zip(&expected).all(|(a, b)| (*a - *b).abs() <= tolerance),
        "{found:?} against {expected:?}"
    );
}

#[test]
fn coefficients_are_in_the_units_of_the_data() {
    for rows in [3, 41, 4001] {
        let x = Array1::linspace(1000.0, 5000.0, rows);
        for solver in SOLVERS {
            let model = Settings::default()
                .with_solver(solver)
                .fit(&x.clone().insert_axis(Axis(1)), &(&x * 3.0 + 7.0))
                .unwrap();
            assert_near(model.coefficients(), &[7.0, 3.0], 1e-6);
        }
    }
}

#[test]
fn a_huge_step_is_blamed_and_the_data_is_not() {
    let (x, y) = noisy_plane();
    for solver in DESCENTS {
        let error = by(solver).with_step_size(1000.0).fit(&x, &y).unwrap_err();
        assert!(
            matches!(error, Error::Diverged { unit: "iteration", at: 1..20, step_size: 1000.0 }),
            "{error}"
        );
    }
}

#[test]
fn one_row_steps_reject_what_larger_batches_reject() {
    let (x, y) = noisy_plane();
    for batch_size in [1, 2] {
        let settings = by(Solver::Stochastic)
            .with_loss(Loss::Absolute)
            .with_epochs(2)
            .with_batch_size(batch_size);
        let fit = |step_size| settings.clone().with_step_size(step_size).fit(&x, &y);
        assert!(matches!(fit(1e6), Err(Error::Diverged { .. })));
    }
}

#[test]
fn every_solver_refuses_an_unusable_step_size_or_batch_size() {
    let (x, y) = noisy_plane();
    for solver in SOLVERS {
        let blamed = |settings: Settings| match settings.fit(&x, &y) {
            Err(Error::Setting { name, .. }) => name.words,
            other => panic!("{solver:?}: {other:?}"),
        };
        for step_size in [0.0, -1e-3, f64::NAN, f64::INFINITY] {
            assert_eq!(blamed(by(solver).with_step_size(step_size)), "the step size");
        }
        assert_eq!(blamed(by(solver).with_batch_size(0)), "the batch size");
    }
}

#[test]
fn a_fit_that_ends_uphill_has_diverged_in_any_unit() {
    // With one standardised feature, each full step multiplies the error by 1 − α.
    let x = normals(200, 1, 1);
    let y = &x.column(0) * 2.0 + normals(200, 1, 2).column(0);
    for unit in [1e-100, 1e-9, 1.0, 1e9, 1e100] {
        let y = &y * unit;
        for (solver, loss, stable, unstable, epochs) in [
            (Solver::Batch, Loss::Squared, 1.5, 2.5, 20),
            (Solver::Batch, Loss::Squared, 1.999, 2.001, 1),
            (Solver::Batch, Loss::Huber(100.0 * unit), 1.5, 2.5, 20),
            (Solver::Batch, Loss::Absolute, unit, 30.0 * unit, 2),
            (Solver::Stochastic, Loss::Squared, 0.1, 1.5, 1),
            (Solver::Stochastic, Loss::Absolute, unit, 1e4 * unit, 1),
        ] {
            let settings = by(solver).with_loss(loss).with_epochs(epochs);
            let fit = |step_size| settings.clone().with_step_size(step_size).fit(&x, &y);
            let case = format!("{solver:?}, {loss:?}, in units of {unit:e}");
            assert!(fit(stable).is_ok(), "{case}");
            assert!(matches!(fit(unstable), Err(Error::Diverged { .. })), "{case}");
        }
    }
}

#[test]
fn classes_and_interrupted_fits_may_not_end_uphill_either() {
    let (x, y) = noisy_plane();
    let labels = Array1::from_shape_fn(200, |row| row as u32 % 2);
    let fitted = by(Solver::Batch).with_step_size(30.0).fit(&x, &labels);
    assert!(matches!(fitted, Err(Error::Diverged { .. })));
    let settings = by(Solver::Batch).with_step_size(2.5);
    let fitted = settings.fit_observed((&x).into(), (&y).into(), &mut |_| ControlFlow::Break(()));
    assert!(matches!(fitted, Err(Error::Diverged { at: 1, .. })));
}

#[test]
fn a_fit_that_starts_at_its_minimum_has_not_diverged() {
    let x = normals(200, 2, 1);
    let mostly_zero = Array1::from_shape_fn(200, |row| f64::from(row % 10 == 0));
    for solver in DESCENTS {
        for loss in [Loss::Squared, Loss::Absolute, Loss::HUBER] {
            let settings = by(solver).with_loss(loss).with_step_size(0.1);
            for y in [&mostly_zero, &Array1::from_elem(200, 0.1)] {
                assert_eq!(settings.fit(&x, y).err(), None, "{solver:?}, {loss:?}");
            }
        }
    }
}

#[test]
fn the_rows_that_examples_hold_out_are_not_fitted() {
    let x = array![[1.0], [2.0], [3.0], [4.0]];
    let y = array![3.0, 100.0, 7.0, 9.0];
    let examples = Examples::new(&x, &y).unwrap().holding_out(&[1]).unwrap();
    let settings = Settings::default().with_validation(0.5);
    let model = settings.fit_examples(&examples, &mut |_| ControlFlow::Continue(())).unwrap();
    assert_near(model.coefficients(), &[1.0, 2.0], 1e-12);
    assert_eq!(model.history().rows, 3);
}

#[test]
fn dependent_columns_are_named_and_predictions_stay_exact() {
    let a = Array1::linspace(0.1, 3.0, 30);
    let doubled = stack![Axis(1), a, &a * 2.0];
    let wide = normals(4, 9, 3);
    for solver in SOLVERS {
        let model = by(solver).fit(&doubled, &(&a * 11.0 + 5.0)).unwrap();
        assert_eq!(model.dependent_terms(), [Term::Power { column: 1, power: 1 }]);
        assert_near(&model.predict(&doubled).unwrap(), &(&a * 11.0 + 5.0), 1e-7);

        let y = array![1.0, -2.0, 7.0, 3.0];
        let model = Settings::default().with_solver(solver).fit(&wide, &y).unwrap();
        assert_eq!(model.dependent_terms().len(), 6);
        assert_near(&model.predict(&wide).unwrap(), &y, 1e-6);
    }
}

#[test]
fn a_difference_of_two_large_columns_is_dependent() {
    let start = normals(100, 1, 1).mapv(|z| (1.7e9 + 1e6 * z).round());
    let length = normals(100, 1, 2).mapv(|z| (30.0 * z).round());
    let x = concatenate![Axis(1), start, &start + &length, length];
    assert_eq!(Settings::default().fit(&x, length.column(0)).unwrap().dependent_terms().len(), 1);
}

#[test]
fn a_constant_or_tiny_column_changes_no_prediction() {
    let x = normals(1000, 2, 4);
    let y = x.dot(&array![2.0, -1.0]) + normals(1000, 1, 5).column(0);
    let awkward =
        concatenate![Axis(1), &x * &array![1.0, 1e-12], Array2::from_elem((1000, 1), 14.62)];
    for (solver, l2) in SOLVERS.into_iter().flat_map(|solver| [(solver, 0.0), (solver, 0.1)]) {
        let predict = |x: &Array2<f64>| {
            by(solver).with_l2(l2).with_epochs(100).fit(x, &y).unwrap().predict(x).unwrap()
        };
        assert_near(&predict(&awkward), &predict(&x), 1e-8);
    }
}

#[test]
fn ridge_matches_its_closed_form() {
    // With one standardised feature, the slope shrinks by 1/(1 + λ).
    let (x, y) = noisy_plane();
    let x = x.select(Axis(1), &[1]);
    let slope = Settings::default().fit(&x, &y).unwrap().coefficients()[[0, 1]] / 1.5;
    let expected = [y.mean().unwrap() - slope * x.mean().unwrap(), slope];
    for (solver, tolerance) in SOLVERS.into_iter().zip([1e-12, 1e-7, 0.05]) {
        assert_near(
            by(solver).with_l2(0.5).fit(&x, &y).unwrap().coefficients(),
            &expected,
            tolerance,
        );
    }
}

#[test]
fn a_long_stochastic_run_reaches_the_minimum_of_few_rows() {
    let x = normals(24, 2, 1);
    let y = x.dot(&array![2.0, -1.0]) + &normals(24, 1, 2).column(0) * 2.0;
    let labels = y.mapv(|y| u32::from(y > 0.0));
    for targets in [Targets::from(&y), Targets::from(&labels)] {
        for (l2, batch_size) in [(0.5, 1), (0.0, 1), (0.5, 4)] {
            let exact = Settings::default().with_l2(l2);
            let stochastic = by(Solver::Stochastic).with_l2(l2).with_batch_size(batch_size);
            assert_near(
                stochastic.with_epochs(20_000).fit(&x, targets).unwrap().coefficients(),
                exact.fit(&x, targets).unwrap().coefficients(),
                1e-3,
            );
        }
    }
}

#[test]
fn robust_losses_ignore_outliers() {
    let (x, mut y) = noisy_plane();
    y.iter_mut().step_by(20).for_each(|y| *y += 1e6);
    for loss in [Loss::Absolute, Loss::Huber(1.0), Loss::HUBER] {
        let [batch, stochastic] =
            DESCENTS.map(|solver| by(solver).with_loss(loss).fit(&x, &y).unwrap());
        assert_near(batch.coefficients(), &[1.0, 2.0, -3.0], 0.35);
        assert_near(stochastic.coefficients(), batch.coefficients(), 0.1);
    }
}

#[test]
fn a_quantile_fit_has_its_share_of_the_rows_below_it() {
    let (x, y) = noisy_plane();
    let predicted =
        by(Solver::Batch).with_loss(Loss::Quantile(0.8)).fit(&x, &y).unwrap().predict(&x).unwrap();
    let below = predicted.iter().zip(&y).filter(|(p, y)| y < p).count();
    assert!((157..=163).contains(&below), "{below}");
}

#[test]
fn probabilities_for_an_indicator_are_its_groups_frequencies() {
    let x = Array2::from_shape_fn((20, 1), |(row, _)| f64::from(row >= 10));
    let labels = array![0_u32, 0, 0, 0, 0, 0, 1, 1, 1, 2, 0, 0, 1, 1, 1, 2, 2, 2, 2, 2];
    for (solver, tolerance) in DESCENTS.into_iter().zip([1e-7, 0.01]) {
        let predict = |labels: &Array1<u32>| {
            by(solver).fit(&x, labels).unwrap().predict(&array![[0.0], [1.0]]).unwrap()
        };
        assert_near(&predict(&labels), &[0.6, 0.3, 0.1, 0.2, 0.3, 0.5], tolerance);
        assert_near(&predict(&labels.mapv(|label| label.min(1))), &[0.6, 0.4, 0.2, 0.8], tolerance);
    }
}

#[test]
fn separable_classes_end_with_that_reason() {
    let x = array![[1.0], [2.0], [3.0], [4.0]];
    let labels = array![0_u32, 0, 1, 1];
    for solver in DESCENTS {
        assert_eq!(by(solver).fit(&x, &labels).unwrap().history().stop, StopReason::Separable);
    }
    assert_eq!(
        by(Solver::Batch).with_l2(0.1).fit(&x, &labels).unwrap().history().stop,
        StopReason::Converged
    );
}

#[test]
fn bad_data_gets_a_typed_error() {
    let fit = |x: Array2<f64>, y: Array1<f64>| Settings::default().fit(&x, &y).unwrap_err();
    assert!(matches!(
        fit(array![[1.0], [f64::NAN]], array![1.0, 2.0]),
        Error::NonFiniteFeature { row: 1, column: 0, .. }
    ));
    assert!(matches!(
        fit(array![[1.0], [2.0]], array![1.0, f64::INFINITY]),
        Error::NonFiniteTarget { row: 1, .. }
    ));
    assert!(matches!(
        fit(array![[1.0], [2.0]], array![1.0]),
        Error::Shape { expected: 2, found: 1, .. }
    ));
    assert!(matches!(fit(array![[1.0], [1e200]], array![1.0, 2.0]), Error::Setting { .. }));
    assert_eq!(fit(Array2::zeros((0, 2)), array![]), Error::NoRows);
}

#[test]
fn the_model_is_the_same_for_any_number_of_threads() {
    let x = normals(20_000, 3, 1);
    let y = normals(20_000, 1, 2);
    for solver in SOLVERS {
        let fit = |threads| -> Model {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| by(solver).with_epochs(3).fit(&x, &y).unwrap())
        };
        assert_eq!(fit(1), fit(7));
    }
}

#[test]
fn the_constants_of_orthogonal_columns_are_known() {
    // H = diag(1, 4), ‖x‖² = 5 and S = 5H; the residuals are ±1.
    let x = array![[1.0, 2.0], [1.0, -2.0], [-1.0, 2.0], [-1.0, -2.0]];
    let constants = LeastSquares::new(x, array![2.0, 0.0, -2.0, 0.0]).unwrap().constants();
    assert_near(
        &[constants.smoothness, constants.convexity, constants.noise, constants.growth],
        &[4.0, 1.0, 10.0, 10.0],
        1e-12,
    );
}

#[test]
fn the_constants_bound_the_gradient_and_the_promised_gap_is_reached() {
    let (x, y) = noisy_plane();
    let problem = Settings::default().standardized(&x, y.view()).unwrap();
    let constants = problem.constants();
    let square = |add: &dyn Fn(&mut Array1<f64>) -> f64| {
        let mut gradient = Array1::zeros(3);
        add(&mut gradient);
        gradient.dot(&gradient)
    };
    for shift in normals(20, 3, 9).rows() {
        let beta = &problem.solution() + &(&shift * shift[0]);
        let noisy = (0..200)
            .map(|i| square(&|g| problem.add_term(i, beta.view(), g.view_mut())))
            .sum::<f64>()
            / 200.0;
        assert!(
            noisy
                <= constants.noise
                    + constants.growth * square(&|g| problem.gradient(beta.view(), g.view_mut()))
        );
    }
    let start = Array1::zeros(3);
    let descent = constants.descent_reaching(0.05, problem.gap(start.view())).unwrap();
    let gap = |descent: Descent| {
        problem.gap(descent.minimize(&problem, start.clone()).unwrap().point.view())
    };
    assert!((0..20).map(|seed| gap(descent.clone().with_seed(seed))).sum::<f64>() / 20.0 < 0.05);
    assert!(gap(descent.with_schedule(Schedule::fixed(1e-6))) > 0.05);
}

#[test]
fn newtons_method_ends_where_gradient_descent_does() {
    let mut normals = Seed::new(5).normals();
    let x = Array2::from_shape_simple_fn((400, 3), || normals.next().unwrap());
    for (classes, l2) in [(2.0, 0.0), (2.0, 0.1), (3.0, 0.0), (3.0, 0.1)] {
        let label = |row: usize| {
            (x[[row, 0]] - x[[row, 1]] + normals.next().unwrap() + 1.0).clamp(0.0, classes - 0.5)
                as u32
        };
        let labels: Array1<u32> = (0..400).map(label).collect();
        let [newton, descent] = [Solver::Newton, Solver::Batch]
            .map(|solver| by(solver).with_l2(l2).fit(&x, &labels).unwrap());
        assert_eq!(newton.history().stop, StopReason::Converged);
        assert!(newton.history().curve.len() < 10);
        let difference = newton.predict(&x).unwrap() - descent.predict(&x).unwrap();
        assert!(difference.iter().all(|gap| gap.abs() < 1e-6), "{classes} classes, penalty {l2}");
    }
}
