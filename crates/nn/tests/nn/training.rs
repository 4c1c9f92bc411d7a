//! The training loop: threads, resuming, early stopping and refusals.

use std::ops::ControlFlow;

use ndarray::{Array1, Array2, Axis};
use nn::{Activation, Fit, Layer, Loss, Predict, Settings, Trainer};
use proptest::prelude::*;
use sgd_core::{Error, Rule, Schedule, Seed, StopReason, metrics};
use sgd_learn::{Examples, Split};

/// Noise, with a brighter row for each class.
fn pictures(rows: usize) -> (Array2<f32>, Array1<u32>) {
    let mut normals = Seed::new(1).normals();
    let x = Array2::from_shape_fn((rows, 144), |(i, j)| {
        normals.next().unwrap() as f32 + f32::from(j / 36 == i % 4)
    });
    (x, Array1::from_shape_fn(rows, |i| i as u32 % 4))
}

fn with_layers(settings: Settings, layers: &str) -> Settings {
    settings.with_layers(Layer::parse_list(layers, Activation::Relu).unwrap())
}

fn everything() -> Settings {
    with_layers(Settings::cnn(), "conv8@3/p1, pool2, drop0.2, 40")
        .with_epochs(4)
        .with_validation(0.1)
        .with_average_from(2)
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let (x, y) = pictures(700);
    let sparse = x.mapv(|x| if x > 1.0 { x } else { 0.0 });
    let runs = [
        (everything().with_batch_size(50), &x),
        (everything().with_batch_size(300), &x),
        (Settings::mlp().with_batch_size(300).with_epochs(2), &sparse),
        (Settings::thesis(&[100, 9]).with_epochs(2), &sparse),
    ];
    for (settings, x) in runs {
        let fit = |threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| settings.fit(x, &y).unwrap())
        };
        assert!(fit(1) == fit(2) && fit(1) == fit(7));
    }
}

#[test]
fn a_batch_of_several_rounds_takes_the_mean_gradient() {
    let (x, y) = pictures(100);
    let settings = with_layers(Settings::mlp(), "conv2@3, 9")
        .with_rule(Rule::SGD)
        .with_schedule(Schedule::fixed(0.1))
        .with_batch_size(usize::MAX)
        .with_epochs(2);
    let copies: Vec<usize> = (0..600).map(|row| row % 100).collect();
    let once = settings.fit(&x, &y).unwrap();
    let copied = settings.fit(&x.select(Axis(0), &copies), &y.select(Axis(0), &copies)).unwrap();
    assert!(
        (once.predict(&x).unwrap() - copied.predict(&x).unwrap())
            .iter()
            .all(|difference| difference.abs() < 1e-5)
    );
}

#[test]
fn both_kernels_take_the_same_steps() {
    let (x, y) = pictures(40);
    let plain = Settings::mlp()
        .with_rule(Rule::SGD)
        .with_schedule(Schedule::cosine(0.002))
        .with_batch_size(1)
        .with_epochs(2);
    // Dropping nothing changes only the kernel.
    let [fused, batched] = ["20, 9/tanh", "20, drop0, 9/tanh"]
        .map(|layers| with_layers(plain.clone(), layers).fit(&x, &y).unwrap().predict(&x).unwrap());
    assert!((fused - batched).iter().all(|difference| difference.abs() < 1e-5));
}

#[test]
fn a_resumed_run_equals_an_uninterrupted_one() {
    let (x, y) = pictures(200);
    let rules = Rule::ALL.iter().filter(|rule| rule.require_batches_suffice().is_ok());
    let rules = rules.map(|&rule| everything().with_rule(rule));
    for settings in rules.chain([9, 70].map(|units| Settings::thesis(&[units]).with_epochs(4))) {
        let mut state = Trainer::new(&settings, &x, &y).unwrap().state();
        for _ in 0..4 {
            let mut trainer = Trainer::new(&settings, &x, &y).unwrap().resume(state).unwrap();
            trainer.next_epoch().unwrap();
            state = trainer.state();
        }
        assert!(Trainer::new(&Settings::mlp(), &x, &y).unwrap().resume(state.clone()).is_err());
        assert!(
            Trainer::new(&settings, &x, &y).unwrap().resume(state).unwrap().network()
                == settings.fit(&x, &y).unwrap()
        );
    }
}

#[test]
fn early_stopping_keeps_the_best_weights() {
    let (x, _) = pictures(200);
    let unlearnable: Array1<u32> =
        Seed::new(5).permutation(200).into_iter().map(|row| row as u32 % 2).collect();
    let network = Settings::mlp()
        .with_label_smoothing(0.0)
        .with_epochs(100)
        .with_validation(0.25)
        .with_patience(3)
        .fit(&x, &unlearnable)
        .unwrap();
    let history = network.history();
    let held_out = Split::new(&(&unlearnable).into(), 0.25, 0).unwrap().validation;
    let best = history.best().unwrap();
    assert_eq!(
        (history.stop, history.rows, history.curve.len()),
        (StopReason::EarlyStopping, 150, best.round + 3)
    );
    let loss = metrics::log_loss(
        &network.predict(&x.select(Axis(0), &held_out)).unwrap(),
        &unlearnable.select(Axis(0), &held_out),
    )
    .unwrap();
    assert!((loss - best.validation_loss.unwrap()).abs() < 1e-9);
}

#[test]
fn the_callers_split_stands_in_for_the_settings() {
    let (x, y) = pictures(200);
    let held_out = Split::new(&(&y).into(), 0.1, 0).unwrap().validation;
    let examples = Examples::new(&x, &y).unwrap().holding_out(&held_out).unwrap();
    let settings = everything().with_validation(0.5);
    let network = settings.fit_examples(&examples, &mut |_| ControlFlow::Continue(())).unwrap();
    assert!(network == everything().fit(&x, &y).unwrap());
}

#[test]
fn each_layer_takes_the_shape_that_the_one_below_gives() {
    let (x, y) = pictures(8);
    let settings = with_layers(Settings::mlp(), "conv3@3/p1, pool2, drop0.1, local2@3/s2, 7");
    let shapes = Trainer::new(&settings, &x, &y).unwrap().network().layer_shapes();
    let sides = |shape: nn::Shape| [shape.height, shape.width, shape.maps];
    let expected =
        [[12, 12, 1], [12, 12, 3], [6, 6, 3], [6, 6, 3], [2, 2, 2], [1, 1, 7], [1, 1, 4]];
    assert_eq!(Vec::from_iter(shapes.iter().map(|&(input, _)| sides(input))), expected[..6]);
    assert_eq!(Vec::from_iter(shapes.iter().map(|&(_, output)| sides(output))), expected[1..]);
}

#[test]
fn regression_answers_in_the_targets_units() {
    let x: Array2<f64> = Array1::linspace(-2.0, 2.0, 300).insert_axis(Axis(1));
    let y = x.column(0).mapv(|x| 1e6 + 5e4 * x * x);
    for loss in [Loss::Squared, Loss::HUBER] {
        let network = with_layers(Settings::mlp(), "32, 32")
            .with_loss(loss)
            .with_batch_size(16)
            .with_epochs(40)
            .fit(&x, &y)
            .unwrap();
        assert!(metrics::r2(&network.predict(&x).unwrap(), &y).unwrap() > 0.99);
    }
}

#[test]
fn impossible_networks_are_refused_with_the_layer_named() {
    let (x, y) = pictures(8);
    let cases = [
        ("conv4@5, pool2, conv4@5", 3, "4 × 4"),
        ("30, conv4@3", 2, "flat"),
        ("9, 99999999999, 9", 2, "GiB"),
        ("0", 1, "one unit"),
        ("9, drop1", 2, "below 1"),
        ("conv2@3/s0", 1, "stride"),
    ];
    for (layers, layer, phrase) in cases {
        let error = with_layers(Settings::mlp(), layers).fit(&x, &y).unwrap_err();
        assert!(
            matches!(error, Error::Layer { number, .. } if number == layer)
                && error.to_string().contains(phrase),
            "{error}"
        );
    }
    assert!(matches!(
        Layer::parse_list("9, cnv3", Activation::Relu),
        Err(Error::Layer { number: 2, .. })
    ));
}

#[test]
fn divergence_names_the_epoch_and_the_step_size() {
    let (x, y) = pictures(300);
    for (rule, batch) in [(Rule::SGD, 1), (Rule::SGD, 32), (Rule::ADAM, 32)] {
        let error = Settings::mlp()
            .with_rule(rule)
            .with_batch_size(batch)
            .with_schedule(Schedule::fixed(1e3))
            .fit(&x, &y)
            .unwrap_err();
        assert_eq!(error, Error::Diverged { unit: "epoch", at: 1, step_size: 1e3 });
    }
}

#[test]
fn a_dropout_share_that_overflows_is_refused() {
    let list = format!("8,drop{}", "5".repeat(50));
    let parsed = Layer::parse_list(&list, Activation::Relu);
    assert!(matches!(parsed, Err(Error::Layer { number: 2, .. })), "{parsed:?}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn layer_lists_round_trip_and_train_or_are_refused(text in r"((([0-9]|drop0\.[0-9]|pool[0-4]|(conv|local)([0-9]|9{12,19})@([0-6]|9{12,19})(/s[0-3])?(/p[0-3])?(/unit-bias)?)(/tanh)?|\PC{0,2}),){0,3}") {
        if let Ok(layers) = Layer::parse_list(&text, Activation::Relu) {
            let written: Vec<String> = layers.iter().map(Layer::to_string).collect();
            prop_assert_eq!(&Layer::parse_list(&written.join(","), Activation::Sigmoid).unwrap(), &layers);
            let (x, y) = pictures(4);
            let result = Settings::mlp().with_layers(layers).with_epochs(1).fit(&x, &y);
            prop_assert!(matches!(result, Ok(_) | Err(Error::Layer { .. })), "{result:?}");
        }
    }
}

#[test]
fn prediction_names_a_feature_that_is_not_finite() {
    let mut x = Array2::<f32>::zeros((300, 20));
    let y = Array1::from_shape_fn(300, |row| row as u32 % 2);
    let network = Settings::mlp().with_epochs(1).fit(&x, &y).unwrap();
    for value in [f32::NAN, f32::NEG_INFINITY] {
        x[[290, 19]] = value;
        assert!(network.predict(&x).unwrap_err().to_string().contains("row 291, column 20"));
    }
}

/// Each layer's weights before and after one step on all the rows.
fn one_step(rule: Rule, alpha: f64) -> (Vec<(nn::Weights, nn::Weights)>, nn::Trace) {
    let (x, y) = pictures(40);
    let settings = with_layers(Settings::mlp(), "conv3@3, 20/tanh, 9/tanh").with_rule(rule);
    let settings =
        settings.with_schedule(Schedule::fixed(alpha)).with_batch_size(40).with_epochs(1);
    let before = Trainer::new(&settings, &x, &y).unwrap().network();
    let after = settings.fit(&x, &y).unwrap();
    (before.weights().into_iter().zip(after.weights()).collect(), after.trace().clone())
}

#[test]
fn the_traced_gradient_norms_are_those_of_a_plain_step() {
    let (layers, trace) = one_step(Rule::SGD, 1.0);
    for ((before, after), norm) in layers.into_iter().zip(&trace.gradient_norms[0].1) {
        let squares = (before.matrix - after.matrix).pow2().sum()
            + (before.biases - after.biases).pow2().sum();
        assert!((f64::from(squares.sqrt()) / norm - 1.0).abs() < 1e-3);
    }
}

#[test]
fn muon_moves_each_hidden_matrix_as_it_would_move_that_matrix_alone() {
    let moves = |rule, alpha| {
        Vec::from_iter(one_step(rule, alpha).0.into_iter().map(|(a, b)| a.matrix - b.matrix))
    };
    let (gradients, steps) = (moves(Rule::SGD, 1.0), moves(Rule::MUON, 0.1));
    for (gradient, step) in gradients.iter().zip(&steps).take(3) {
        let matrix = sgd_core::methods::Matrix::by_rows(gradient.nrows(), gradient.len());
        let mut alone = vec![0.0; gradient.len()];
        let mut muon =
            sgd_core::Optimizer::new(Rule::MUON, alone.len()).with_matrices(vec![matrix]);
        muon.step(0.1, &mut alone, &Vec::from_iter(gradient.iter().copied()));
        assert!(step.iter().zip(alone).all(|(step, alone)| (step + alone).abs() < 1e-3));
    }
    // AdamW's first step has one length in every coordinate.
    assert!(steps[3].iter().all(|step| (step.abs() - 0.0015).abs() < 1e-5));
}
