//! Dropout and distortion, as the output layer sees them.

use ndarray::{Array1, Array2, array, s};
use nn::{Distortion, Layer, Network, Predict, Settings, Trainer, Weights};
use sgd_core::Schedule;

const IMAGE: (usize, usize) = (21, 31);
/// With two maps.
const PIXELS: usize = 21 * 31 * 2;

/// The mean over `copies` of `image` of what reaches the output layer in training. From W = 0,
/// b = −1 and targets of 0, a step of size 1 leaves exactly that in W.
fn seen(settings: Settings, image: &Array1<f32>, copies: usize) -> Array1<f32> {
    let x = image.broadcast((copies, image.len())).unwrap();
    let y = Array1::<f64>::zeros(copies);
    let settings = settings.with_schedule(Schedule::fixed(1.0)).with_batch_size(copies);
    let trainer = Trainer::new(&settings, x, &y).unwrap();
    let first = trainer.network();
    let weights = [Weights::new(Array2::zeros((1, image.len())), array![-1.0])];
    let start =
        Network::from_parts(first.architecture().clone(), &weights, first.history().clone());
    let mut state = trainer.state();
    state.network = start.unwrap();
    let mut trainer = trainer.resume(state).unwrap();
    trainer.next_epoch().unwrap();
    trainer.network().weights()[0].matrix.row(0).to_owned()
}

/// The mean mask of this many layers that each drop a quarter.
fn mask(layers: usize, copies: usize) -> Array1<f32> {
    let settings = Settings::thesis(&[]).with_layers(vec![Layer::Dropout(0.25); layers]);
    seen(settings, &Array1::ones(64_000), copies)
}

#[test]
fn dropout_drops_its_share_and_keeps_the_mean() {
    for (layers, kept) in [(1, 0.75), (2, 0.75 * 0.75)] {
        let mask = mask(layers, 1);
        assert!((mask.mapv(|a| f32::from(a != 0.0)).mean().unwrap() - kept).abs() < 0.01);
        assert!((mask.mean().unwrap() - 1.0).abs() < 0.02);
    }
}

#[test]
fn dropout_treats_units_and_examples_independently() {
    let one = mask(1, 1);
    let neighbours = &one.slice(s![1..]) * &one.slice(s![..-1]);
    assert!((neighbours.mean().unwrap() - 1.0).abs() < 0.02);
    assert!((16.0 * mask(1, 16).var(0.0) / one.var(0.0) - 1.0).abs() < 0.05);
}

fn distorted(distortion: Distortion, seed: u64, image: &Array1<f32>) -> Array1<f32> {
    let settings = Settings::thesis(&[]).with_image(IMAGE).with_distortion(distortion);
    seen(settings.with_seed(seed), image, 1)
}

/// A pixel's x and y, from the image's centre.
fn offset(index: usize) -> (f32, f32) {
    ((index / 2 % 31) as f32 - 15.0, (index / 62) as f32 - 10.0)
}

#[test]
fn no_distortion_changes_nothing() {
    let image = Array1::from_shape_fn(PIXELS, |i| (i % 17) as f32);
    assert_eq!(distorted(Distortion::default(), 1, &image), image);
}

#[test]
fn a_shift_keeps_the_ink_and_moves_it_within_the_limit() {
    let mut image = Array1::zeros(PIXELS);
    image[2 * (10 * 31 + 15) + 1] = 1.0;
    let moves = (0..200).map(|seed| {
        let moved = distorted(Distortion::default().with_shift(0.1), seed, &image);
        assert!((moved.slice(s![1..;2]).sum() - 1.0).abs() < 1e-4);
        moved.indexed_iter().map(|(i, ink)| ink * offset(i).0).sum::<f32>().abs()
    });
    assert!((2.9..3.101).contains(&moves.fold(0.0, f32::max)));
}

#[test]
fn a_rotation_leaves_a_disc_alone() {
    let disc = Array1::from_shape_fn(PIXELS, |i| {
        let (x, y) = offset(i);
        (-(x * x + y * y) / 30.0).exp()
    });
    let turned = distorted(Distortion::default().with_degrees(180.0), 3, &disc);
    assert!(turned != disc && turned.iter().zip(&disc).all(|(a, b)| (a - b).abs() < 0.03));
}
