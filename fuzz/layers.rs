//! Any text is refused, or gives layers that print as they parse and then train or are refused.

#![no_main]

use ndarray::{Array2, array};
use sgd::Fit;
use sgd::nn::{Activation, Layer, Settings};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(layers) = Layer::parse_list(text, Activation::Relu) else { return };
    let written = layers.iter().map(Layer::to_string).collect::<Vec<_>>().join(",");
    let again = Layer::parse_list(&written, Activation::Sigmoid).unwrap();
    assert_eq!(format!("{again:?}"), format!("{layers:?}"));

    // Middling sizes are valid, and only slow.
    let sizes = written.split(|letter: char| !letter.is_ascii_digit());
    if !sizes.filter_map(|size| size.parse::<u64>().ok()).any(|size| (13..1 << 32).contains(&size))
    {
        let x = Array2::from_shape_fn((2, 36), |(row, column)| (row * column) as f64 / 36.0);
        let _ = Settings::mlp().with_layers(layers).with_epochs(1).fit(&x, &array![0.0, 1.0]);
    }
});
