//! Whichever kernel the CPU and the data select, the bits are the same.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;

use ndarray::{Array1, Array2, Axis, array, s};
use nn::{Activation, Fit, Layer, Network, Output, Predict, Settings, Trainer, Weights};
use sgd_learn::Examples;

/// Images of 12 × 12 that are mostly zeros.
fn examples() -> (Array2<u8>, Array1<u32>) {
    let pixel = |(i, j): (usize, usize)| ((i * j * 37 + j) % 1000).saturating_sub(744) as u8;
    (Array2::from_shape_fn((60, 144), pixel), Array1::from_shape_fn(60, |i| i as u32 % 3))
}

#[test]
#[ignore = "`every_instruction_set_gives_the_same_bits` runs it"]
fn print_a_hash_of_every_kernel() {
    let (x, y) = examples();
    let layers = "conv7@3/p1, pool2, local18@3/tanh, drop0.2, 20";
    let layers = Layer::parse_list(layers, Activation::Relu).unwrap();
    let recipes = [
        Settings::thesis(&[130, 17]),
        Settings::thesis(&[32, 32]),
        Settings::mlp(),
        Settings::cnn(),
        Settings::cnn().with_layers(layers),
    ];
    let mut hasher = DefaultHasher::new();
    for settings in recipes {
        let network = settings.with_epochs(2).fit(&x, &y).unwrap();
        nn::plain::parameters(&network).mapv(f32::to_bits).hash(&mut hasher);
        network.predict(&x).unwrap().mapv(f64::to_bits).hash(&mut hasher);
    }
    println!("\nhash {}", hasher.finish());
}

#[test]
fn every_instruction_set_gives_the_same_bits() {
    // A process chooses its instruction set once, so each needs a process of its own.
    let hash = |instructions| {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["print_a_hash_of_every_kernel", "--ignored", "--nocapture"])
            .env("SGD_INSTRUCTIONS", instructions)
            .output()
            .unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        text.lines().find(|line| line.starts_with("hash ")).expect(&text).to_owned()
    };
    let best = hash("");
    for instructions in ["baseline", "sse4.2", "avx2"] {
        assert_eq!(hash(instructions), best, "{instructions}");
    }
}

#[test]
fn skipping_zeros_changes_no_bit() {
    // The held-out rows take no part in a step, but decide whether the data counts as sparse.
    let held_out = Vec::from_iter(25..60);
    let [sparse, dense] = [0, 255].map(|pixel| {
        let (mut x, y) = examples();
        x.slice_mut(s![25.., ..]).fill(pixel);
        let examples = Examples::new(&x, &y).unwrap().holding_out(&held_out).unwrap();
        let settings = Settings::mlp().with_batch_size(19);
        let mut trainer = Trainer::from_examples(&settings, &examples).unwrap();
        trainer.next_epoch().unwrap();
        trainer.network().weights()
    });
    assert_eq!(sparse, dense);
}

/// What one sigmoid unit with this `weight` makes of each `x`.
fn sigmoids(weight: f32, x: &Array1<f32>) -> Array2<f64> {
    let x = x.view().insert_axis(Axis(1));
    let y = Array1::<f64>::zeros(x.len());
    let linear = Trainer::new(&Settings::thesis(&[]), x, &y).unwrap().network();
    let mut architecture = linear.architecture().clone();
    architecture.layers = vec![Layer::Dense(1, Activation::Sigmoid)];
    architecture.output = Output::Values(vec![(0.0, 1.0)]);
    let weights = [Weights::new(array![[weight]], array![0.0])];
    let network = Network::from_parts(architecture, &weights, linear.history().clone());
    network.unwrap().predict(x).unwrap()
}

#[test]
fn the_sigmoid_is_within_two_roundings_of_the_standard_library() {
    let x = Array1::linspace(-30.0, 30.0, 6001);
    for (&x, ours) in x.iter().zip(sigmoids(1.0, &x)) {
        let error = ours * (1.0 + f64::from(-x).exp()) - 1.0;
        assert!(error.abs() < 2.0 * f64::from(f32::EPSILON), "{x}: {error}");
    }
    let x = array![-30.0, 30.0];
    assert!(sigmoids(f32::NAN, &x).iter().all(|a| a.is_nan()));
    assert_eq!(sigmoids(f32::INFINITY, &x), sigmoids(1.0, &x));
}
