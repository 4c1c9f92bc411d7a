//! The losses, metrics and splits that the model families share.

use ndarray::{Array1, array};
use sgd_core::{Average, Seed, metrics};
use sgd_learn::{Examples, Loss, Split};

const REGRESSION: [Loss; 5] =
    [Loss::Squared, Loss::Absolute, Loss::Huber(0.5), Loss::Huber(3.0), Loss::Quantile(0.2)];

#[test]
fn gradients_match_finite_differences() {
    for loss in REGRESSION.into_iter().chain([Loss::Logistic, Loss::Multinomial]) {
        for (y, scores) in
            [(0.0, [1.3, -0.4, 2.0]), (1.0, [-0.7, 0.1, 0.0]), (1.0, [800.0, -800.0, 0.0])]
        {
            let scores = &scores[..loss.scores(3)];
            let mut gradients = scores.to_vec();
            loss.differentiate(y, &mut gradients);
            for (j, gradient) in gradients.into_iter().enumerate() {
                let at = |shift: f64| {
                    let mut moved = scores.to_vec();
                    moved[j] += shift;
                    loss.differentiate(y, &mut moved)
                };
                assert!(
                    ((at(1e-4) - at(-1e-4)) / 2e-4 - gradient).abs() < 1e-6,
                    "{loss:?} at {scores:?}"
                );
            }
        }
    }
}

#[test]
fn no_nearby_constant_beats_the_best_one() {
    for (loss, count) in
        REGRESSION.into_iter().flat_map(|loss| [1, 2, 10, 31].map(|count| (loss, count)))
    {
        let mut targets: Vec<f64> =
            Seed::new(0).normals().take(count).map(|z| (2.0 * z).exp()).collect();
        let best = loss.best_constant(&mut targets, None);
        let total = |constant: f64| {
            targets.iter().map(|&y| loss.differentiate(y, &mut [constant])).sum::<f64>()
        };
        assert!(
            total(best) <= total(best + 1e-4).min(total(best - 1e-4)) + 1e-12,
            "{loss:?} of {count}"
        );
    }
}

#[test]
fn metrics_have_their_textbook_values() {
    let (predicted, values) = (array![[1.0], [2.0], [7.0]], array![1.0, 3.0, 5.0]);
    assert_eq!(metrics::mae(&predicted, &values), Ok(1.0));
    assert_eq!(metrics::rmse(&predicted, &values), Ok((5.0_f64 / 3.0).sqrt()));
    assert!((metrics::r2(&predicted, &values).unwrap() - 3.0 / 8.0).abs() < 1e-15);
    let (probabilities, labels) = (array![[0.5, 0.5], [0.75, 0.25]], array![0, 1]);
    assert_eq!(metrics::accuracy(&probabilities, &labels), Ok(0.5));
    assert!(
        (metrics::log_loss(&probabilities, &labels).unwrap() - 8.0_f64.ln() / 2.0).abs() < 1e-15
    );
    assert_eq!(metrics::confusion(&probabilities, &labels), Ok(array![[1, 0], [1, 0]]));
    assert!(metrics::rmse(&predicted, &array![1.0]).is_err());
}

#[test]
fn a_split_keeps_proportions_and_rare_classes() {
    let labels =
        Array1::from_shape_fn(101, |row| if row == 100 { 2 } else { u32::from(row % 5 == 0) });
    let split = Split::new(&(&labels).into(), 0.25, 3).unwrap();
    let held_out = |class| split.validation.iter().filter(|&&row| labels[row] == class).count();
    assert_eq!([0, 1, 2].map(held_out), [20, 5, 0]);
    assert_eq!(split.train.len(), 76);
    assert!(split.train.iter().all(|row| !split.validation.contains(row)));
}

#[test]
fn normal_draws_have_the_normal_moments() {
    let draws: Array1<f64> = Seed::new(0).normals().take(100_000).collect();
    let moment = |power| draws.powi(power).mean().unwrap();
    assert!(
        moment(1).abs() < 0.015 && (moment(2) - 1.0).abs() < 0.02 && (moment(4) - 3.0).abs() < 0.15
    );
}

#[test]
fn many_rows_at_once_are_each_row_in_turn() {
    let y = Vec::from_iter((0..2500).map(|row| f64::from(row % 2)));
    for (loss, width) in [(Loss::Squared, 1), (Loss::Logistic, 1), (Loss::Multinomial, 3)] {
        let mut together = Vec::from_iter(Seed::new(0).normals().take(y.len() * width));
        together[0] = 800.0;
        let mut apart = together.clone();
        let rows = apart.chunks_mut(width).zip(&y);
        let expected: f64 = rows.map(|(scores, &y)| loss.differentiate(y, scores)).sum();
        assert!((loss.differentiate_rows(&y, &mut together, width) / expected - 1.0).abs() < 1e-12);
        assert_eq!(together, apart);
    }
}

#[test]
fn hessians_match_finite_differences_of_the_gradient() {
    for loss in REGRESSION.into_iter().chain([Loss::Logistic, Loss::Multinomial]) {
        let scores = &[0.3, -0.4, 2.0][..loss.scores(3)];
        let mut prediction = scores.to_vec();
        prediction.resize(loss.outputs(scores.len()), 0.0);
        loss.link().invert(&mut prediction);
        for (k, l) in (0..scores.len()).flat_map(|k| (0..scores.len()).map(move |l| (k, l))) {
            let gradient = |shift: f64| {
                let mut moved = scores.to_vec();
                moved[l] += shift;
                loss.differentiate(1.0, &mut moved);
                moved[k]
            };
            let expected = (gradient(1e-4) - gradient(-1e-4)) / 2e-4;
            assert!((loss.hessian(1.0, &prediction, k, l) - expected).abs() < 1e-6, "{loss:?}");
        }
    }
}

#[test]
fn the_best_scores_predict_the_training_rows_class_shares() {
    let x = ndarray::Array2::<f64>::zeros((5, 1));
    let y = array![0_u32, 1, 1, 1, 0];
    let examples = Examples::new(&x, &y).unwrap().holding_out(&[4]).unwrap();
    assert_eq!(examples.mean_targets(), [0.25, 0.75]);
    for loss in [Loss::Logistic, Loss::Multinomial] {
        let mut row = examples.best_scores(loss);
        row.resize(2, 0.0);
        loss.link().invert(&mut row);
        assert!((row[1] - 0.75).abs() < 1e-15, "{loss:?}");
    }
    assert!(examples.clone().holding_out(&[5]).is_err());
    assert!(examples.holding_out(&[0, 1, 2, 3, 4]).is_err());
}

#[test]
fn iterates_count_alike_in_the_average_one_by_one_and_by_their_sum() {
    let mut average = Average::new(1);
    assert_eq!(average.or(&[7.0]), [7.0]);
    average.add(&[1.0]);
    average.add_sum(3, &[2.0 + 4.0 + 9.0]);
    assert_eq!(average.state(), (4, &[4.0][..]));
}
