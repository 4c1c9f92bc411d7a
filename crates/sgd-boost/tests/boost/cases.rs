//! What users rely on, case by case.

use std::ops::ControlFlow;

use ndarray::{Array1, Array2, Axis, array};
use sgd_boost::{Fit, Loss, Model, Predict, Settings, friedman};
use sgd_core::{Error, StopReason, metrics};
use sgd_learn::{Examples, Parts, Persist, Split, Targets};

fn column(values: impl IntoIterator<Item = f64>) -> Array2<f64> {
    Array1::from_iter(values).insert_axis(Axis(1))
}

fn fitted(settings: Settings, x: &Array2<f64>, y: &Array1<f64>) -> Array2<f64> {
    settings.fit(x, y).unwrap().predict(x).unwrap()
}

#[test]
fn constant_features_give_the_best_constant() {
    let predicted = fitted(
        Settings::default().with_loss(Loss::Huber(1.0)),
        &Array2::ones((3, 2)),
        &array![100.0, 300.0, 1000.0],
    );
    assert_eq!(predicted, Array2::from_elem((3, 1), 300.0));
}

#[test]
fn the_targets_unit_does_not_matter() {
    let (x, y) = friedman(400, 5, 1);
    for loss in [Loss::HUBER, Loss::Squared, Loss::Absolute] {
        let [plain, large, small] = [1.0, 1e6, 1e-12]
            .map(|unit| fitted(Settings::default().with_loss(loss), &x, &(&y * unit)) / unit);
        assert!(
            (&plain - large)
                .iter()
                .chain(&(&plain - small))
                .all(|difference| difference.abs() < 1e-6),
            "{loss:?}"
        );
    }
}

#[test]
fn twenty_rows_are_learnt_two_to_a_leaf() {
    let y = Array1::from_iter((0..20).map(|row| f64::from(row / 2)));
    assert!(
        metrics::rmse(&fitted(Settings::default(), &column(y.clone()), &y), &y).unwrap() < 0.01
    );
}

#[test]
fn neighbouring_floats_and_infinities_are_split_and_survive_storing() {
    for values in [
        [1.0_f64.next_up(), 1.0_f64.next_up().next_up()],
        [1.5777777777770001, f64::INFINITY],
        [f64::NEG_INFINITY, f64::INFINITY],
        [3.0, f64::NAN],
    ] {
        let x = column(values);
        let mut parts = Parts::default();
        let model = Settings::default()
            .with_trees(1)
            .with_min_leaf(1)
            .with_step_size(1.0)
            .fit(&x, &array![0.0, 8.0])
            .unwrap();
        model.store(&mut parts);
        assert_eq!(Model::restore(&parts).as_ref(), Ok(&model));
        assert_eq!(model.predict(&x).unwrap(), column([0.0, 8.0]));
    }
}

#[test]
fn missing_values_learn_their_direction() {
    let x = column((0..300).map(|row| if row % 3 == 0 { f64::NAN } else { f64::from(row) }));
    for missing_like in [0.0, 1.0] {
        let y = x.column(0).mapv(|x| if x.is_nan() { missing_like } else { f64::from(x > 100.0) });
        let stump = Settings::default().with_trees(1).with_leaves(2).with_step_size(1.0);
        assert!(metrics::rmse(&fitted(stump, &x, &y), &y).unwrap() < 1e-6);
    }
}

#[test]
fn one_split_separates_any_set_of_categories() {
    let x = column((0..1200).map(|row| f64::from(row % 12) * 1000.0));
    let y = x.column(0).mapv(|code| f64::from([1000.0, 4000.0, 5000.0, 9000.0].contains(&code)));
    let model = Settings::default()
        .with_trees(1)
        .with_leaves(2)
        .with_step_size(1.0)
        .with_categorical(vec![0])
        .fit(&x, &y)
        .unwrap();
    assert!(metrics::rmse(&model.predict(&x).unwrap(), &y).unwrap() < 1e-6);
    assert_eq!(model.predict(&column([4500.0])), model.predict(&column([f64::NAN])));
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Threads share a leaf's rows only from 300,000 rows × features in one panel of 64 features, and
/// only if there are more threads than panels. Here both panels are large enough.
#[test]
fn histograms_that_threads_share_are_those_of_one_thread() {
    let (mut x, y) = friedman(40_000, 80, 5);
    // Friedman's features are the first five; this puts three of them in the second panel.
    for feature in 0..3 {
        x.rows_mut().into_iter().for_each(|mut row| row.swap(feature, 70 + feature));
    }
    let classes = y.mapv(|y| u32::from(y > 14.0));
    let settings = Settings::default().with_trees(1).with_bins(32);
    for targets in [Targets::from(&y), Targets::from(&classes)] {
        let fit = |threads| on_threads(threads, || settings.fit(&x, targets).unwrap());
        let alone = fit(1);
        assert!(alone == fit(4) && alone == fit(9));
    }
}

#[test]
fn the_rows_that_examples_hold_out_are_scored_and_not_fitted() {
    let x = column([0.0, 0.0, 1.0, 1.0, 1.0]);
    let y = array![2.0, 2.0, 6.0, 6.0, 16.0];
    let examples = Examples::new(&x, &y).unwrap().holding_out(&[4]).unwrap();
    let settings = Settings::default().with_trees(1).with_step_size(1.0).with_validation(0.5);
    let model = settings.fit_examples(&examples, &mut |_| ControlFlow::Continue(())).unwrap();
    assert_eq!(model.predict(&x).unwrap(), column([2.0, 2.0, 6.0, 6.0, 6.0]));
    assert_eq!(model.history().curve[0].validation_loss, Some(50.0));
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let (mut x, y) = friedman(40_000, 9, 2);
    x.column_mut(0).mapv_inplace(|x| (x * 30.0).floor());
    let settings = Settings::default()
        .with_trees(4)
        .with_row_share(0.8)
        .with_column_share(0.7)
        .with_validation(0.1)
        .with_categorical(vec![0]);
    let classes = y.mapv(|y| (y / 8.0) as u32);
    let fit = |threads| {
        on_threads(threads, || {
            [
                settings.clone().with_loss(Loss::HUBER).fit(&x, &y).unwrap(),
                settings.fit(&x, &classes).unwrap(),
                settings.clone().with_shared_trees(true).fit(&x, &classes).unwrap(),
            ]
        })
    };
    assert!(fit(1) == fit(2) && fit(1) == fit(7));
    assert!(fit(1)[1] != settings.with_seed(1).fit(&x, &classes).unwrap());
}

#[test]
fn the_curve_is_that_of_each_rounds_predictions_and_the_best_round_is_kept() {
    let (x, y) = friedman(600, 70, 3);
    let model = Settings::default()
        .with_trees(1000)
        .with_step_size(0.5)
        .with_row_share(0.7)
        .with_validation(0.3)
        .with_patience(5)
        .fit(&x, &y)
        .unwrap();
    let history = model.history();
    let split = Split::new(&(&y).into(), 0.3, 0).unwrap();
    assert_eq!(
        (history.stop, history.curve.len()),
        (StopReason::EarlyStopping, model.rounds() + 5)
    );
    let rounds: Vec<_> = model.predict_each_round(&x).unwrap().collect();
    for (predicted, progress) in rounds.iter().zip(&history.curve) {
        let loss = |rows: &[usize]| {
            metrics::rmse(&predicted.select(Axis(0), rows), &y.select(Axis(0), rows))
                .unwrap()
                .powi(2)
                / 2.0
        };
        assert!(
            (loss(&split.train) - progress.loss).abs()
                + (loss(&split.validation) - progress.validation_loss.unwrap()).abs()
                < 1e-9
        );
    }
    assert_eq!(rounds.last(), Some(&model.predict(&x).unwrap()));
}

#[test]
fn importance_finds_the_features_that_matter() {
    let (x, y) = friedman(3000, 10, 4);
    let importances = Settings::default().fit(&x, &y).unwrap().importances();
    assert!((importances.sum() - 1.0).abs() < 1e-12);
    assert!(
        importances.iter().enumerate().all(|(feature, &share)| if feature < 5 {
            share > 0.05
        } else {
            share < 0.01
        }),
        "{importances}"
    );
}

#[test]
fn bad_input_gets_a_typed_error() {
    let x = column([1.0, 2.0]);
    let default = Settings::default;
    assert!(matches!(
        default().fit(&x, &array![1.0, f64::INFINITY]),
        Err(Error::NonFiniteTarget { row: 1, .. })
    ));
    assert_eq!(default().fit(&x, &array![1_u32, 1]), Err(Error::SingleClass));
    assert_eq!(default().fit(&column([]), &Array1::<f64>::zeros(0)), Err(Error::NoRows));
    let settings = [
        default().with_trees(0),
        default().with_leaves(1),
        default().with_bins(256),
        default().with_step_size(f64::NAN),
        default().with_row_share(0.0),
        default().with_l2(-1.0),
        default().with_categorical(vec![1]),
        default().with_loss(Loss::Logistic),
        default().with_min_leaf(0),
    ];
    assert!(
        settings.iter().all(|settings| matches!(
            settings.fit(&x, &array![1.0, 2.0]),
            Err(Error::Setting { .. })
        ))
    );
    assert!(matches!(
        default().fit(&x, &array![1.0, 2.0]).unwrap().predict(&Array2::<f64>::zeros((1, 2))),
        Err(Error::Shape { .. })
    ));
}

#[test]
fn blocks_of_rows_get_what_each_gets_alone_from_any_stored_tree() {
    let (mut x, y) = friedman(3000, 6, 3);
    x.column_mut(0).mapv_inplace(|x| (x * 30.0).floor());
    x.column_mut(3).mapv_inplace(|x| if x < 0.1 { f64::NAN } else { x });
    let classes = y.mapv(|y| (y / 2.0) as u32);
    for leaves in [9, 256, 700] {
        let settings = Settings::default()
            .with_trees(2)
            .with_leaves(leaves)
            .with_min_leaf(1)
            .with_categorical(vec![0]);
        for model in [
            settings.fit(&x, &y).unwrap(),
            settings.with_shared_trees(true).fit(&x, &classes).unwrap(),
        ] {
            let mut parts = Parts::default();
            model.store(&mut parts);
            let together = Model::restore(&parts).unwrap().predict(&x).unwrap();
            for row in (0..3000).step_by(7) {
                assert_eq!(
                    model.predict(&x.select(Axis(0), &[row])).unwrap().row(0),
                    together.row(row)
                );
            }
        }
    }
}
