//! Backpropagation against finite differences of a plain `f64` forward pass.

use ndarray::{Array1, Array2, Array3, s};
use nn::{
    Activation, Initialization, Layer, Loss, Network, Output, Predict, Settings, Trainer, Window,
};
use sgd_core::{Rule, Schedule, Seed};
use sgd_learn::{Examples, Targets};

const ROWS: usize = 19;
const IMAGE: (usize, usize, usize) = (9, 8, 2);

type Parameters = Vec<(Array2<f64>, Array1<f64>)>;

fn activate(activation: Activation, z: f64) -> f64 {
    match activation {
        Activation::Sigmoid => 1.0 / (1.0 + (-z).exp()),
        Activation::Tanh => z.tanh(),
        Activation::Relu => z.max(0.0),
        _ => z,
    }
}

fn through_window(
    a: &Array3<f64>,
    window: Window,
    (w, b): &(Array2<f64>, Array1<f64>),
) -> Array3<f64> {
    let (height, width, maps) = a.dim();
    let Window { size, stride, padding, .. } = window;
    let mut padded = Array3::zeros((height + 2 * padding, width + 2 * padding, maps));
    padded.slice_mut(s![padding..padding + height, padding..padding + width, ..]).assign(a);
    let rows = (padded.dim().0 - size) / stride + 1;
    let columns = (padded.dim().1 - size) / stride + 1;
    Array3::from_shape_fn((rows, columns, window.maps), |(y, x, map)| {
        let unit = (y * columns + x) * window.maps + map;
        let patch =
            padded.slice(s![y * stride..y * stride + size, x * stride..x * stride + size, ..]);
        // Shared parameters repeat every `maps` units.
        let sum: f64 = patch.iter().zip(w.row(unit % w.nrows())).map(|(a, w)| a * w).sum();
        activate(window.activation, sum + b[unit % b.len()])
    })
}

fn forward(layers: &[Layer], parameters: &Parameters, image: Array3<f64>) -> Vec<f64> {
    let mut parameters = parameters.iter();
    let last = layers.iter().fold(image, |a, layer| match *layer {
        Layer::Dense(units, activation) => {
            let (w, b) = parameters.next().unwrap();
            (w.dot(&a.flatten()) + b)
                .mapv(|z| activate(activation, z))
                .into_shape_with_order((1, 1, units))
                .unwrap()
        }
        Layer::Convolution(window) | Layer::Local(window) => {
            through_window(&a, window, parameters.next().unwrap())
        }
        Layer::MaxPool(size) => {
            Array3::from_shape_fn((a.dim().0 / size, a.dim().1 / size, a.dim().2), |(y, x, map)| {
                a.slice(s![y * size..(y + 1) * size, x * size..(x + 1) * size, map])
                    .fold(f64::MIN, |most, &a| a.max(most))
            })
        }
        _ => unreachable!("dropout has a test of its own"),
    });
    last.into_iter().collect()
}

fn loss(settings: &Settings, output: &Output, examples: &Examples, row: usize, a: &[f64]) -> f64 {
    let y = examples.y();
    let log_total = a.iter().map(|a| a.exp()).sum::<f64>().ln();
    let smoothing = settings.label_smoothing;
    let terms = a.iter().enumerate().map(|(j, &a_j)| match (output, y.wanted(row, j)) {
        (Output::Sigmoids, wanted) => (a_j - wanted).powi(2),
        (Output::Rate(centre), count) => {
            let mean = (a_j + centre + examples.offset(row)).exp();
            count * (count / mean).ln() - (count - mean)
        }
        (Output::Values(scales), wanted) => {
            match (settings.loss, (wanted - scales[j].0) / scales[j].1 - a_j) {
                (Some(Loss::Absolute), r) => r.abs(),
                (Some(Loss::Quantile(q)), r) => f64::max(q * r, (q - 1.0) * r),
                (Some(Loss::Huber(delta)), r) => {
                    let inside = r.abs().min(delta / scales[j].1);
                    inside * (r.abs() - inside / 2.0)
                }
                (_, r) => r * r / 2.0,
            }
        }
        (_, wanted) => {
            (wanted * (1.0 - smoothing) + smoothing / a.len() as f64) * (log_total - a_j)
        }
    });
    terms.sum()
}

fn images() -> Array2<f64> {
    let columns = IMAGE.0 * IMAGE.1 * IMAGE.2;
    Array2::from_shape_vec((ROWS, columns), Seed::new(1).normals().take(ROWS * columns).collect())
        .unwrap()
}

fn labels() -> Array1<u32> {
    Array1::from_shape_fn(ROWS, |row| row as u32 % 3)
}

/// One step of size 1 on all the rows, which moves the weights by the gradient.
fn one_step(layers: &str) -> Settings {
    let settings = Settings::mlp()
        .with_layers(Layer::parse_list(layers, Activation::Tanh).unwrap())
        .with_image((IMAGE.0, IMAGE.1));
    settings
        .with_rule(Rule::SGD)
        .with_schedule(Schedule::fixed(1.0))
        .with_initialization(Initialization::Glorot)
        .with_batch_size(ROWS)
}

fn parameters(network: &Network) -> Parameters {
    network
        .weights()
        .into_iter()
        .map(|layer| (layer.matrix.mapv(f64::from), layer.biases.mapv(f64::from)))
        .collect()
}

fn nth(parameters: &mut Parameters, layer: usize, index: usize) -> Option<&mut f64> {
    let (w, b) = &mut parameters[layer];
    b.iter_mut().chain(w).nth(index)
}

fn check(settings: &Settings, y: Targets) {
    check_examples(settings, &Examples::new(&images(), y).unwrap());
}

fn check_examples(settings: &Settings, examples: &Examples) {
    let x = images();
    let mut trainer = Trainer::from_examples(settings, examples).unwrap();
    // A count's loss is measured against the mean count.
    let size =
        |row| if settings.loss == Some(Loss::Poisson) { examples.y().value(row) } else { 1.0 };
    let total: f64 = (0..ROWS).map(|row| examples.weight(row) * size(row)).sum();
    // The second step, at which the biases are no longer zero.
    trainer.next_epoch().unwrap();
    let network = trainer.network();
    let reported = trainer.next_epoch().unwrap().unwrap().loss;
    let mut before = parameters(&network);
    let mut after = parameters(&trainer.network());
    let architecture = network.architecture();
    let mean_loss = |parameters: &Parameters| {
        let outputs = (0..ROWS).map(|row| {
            forward(
                &architecture.layers,
                parameters,
                x.row(row).to_shape(IMAGE).unwrap().to_owned(),
            )
        });
        outputs
            .enumerate()
            .map(|(row, a)| {
                examples.weight(row) * loss(settings, &architecture.output, examples, row, &a)
            })
            .sum::<f64>()
            / total
    };
    assert!((mean_loss(&before) / reported - 1.0).abs() < 1e-5, "{:?}", architecture.layers);
    for layer in 0..before.len() {
        let count = before[layer].0.len() + before[layer].1.len();
        for index in [0, 1].into_iter().chain(Seed::new(2).permutation(count).into_iter().take(12))
        {
            let moved = |shift: f64| {
                let mut moved = before.clone();
                *nth(&mut moved, layer, index).unwrap() += shift;
                mean_loss(&moved)
            };
            let derivative = (moved(1e-7) - moved(-1e-7)) / 2e-7;
            let ours =
                *nth(&mut before, layer, index).unwrap() - *nth(&mut after, layer, index).unwrap();
            assert!(
                (ours - derivative).abs() < 2e-6 + 1e-4 * derivative.abs(),
                "{:?}, layer {layer}: {ours} but {derivative}",
                architecture.layers
            );
        }
    }
}

#[test]
fn every_layer_and_activation_has_its_gradient() {
    let lists = [
        "none",
        "13/sigmoid, 128/relu, 25/identity, 7",
        "conv3@3, conv17@2/relu",
        "conv3@1, conv19@3/p1/sigmoid",
        "conv2@3/p1, conv9@3/s2/p2/sigmoid, 5",
        "conv5@2/unit-bias, conv2@3/unit-bias/s2",
        "conv4@2/relu, pool2, conv26@2/p1, pool3",
        "conv3@1, conv5@3/p2, pool2",
        "conv19@2, conv3@5/s2/p3/identity, pool2",
        "pool2, local3@2/p1, local10@3/s2/p1",
    ];
    lists.iter().for_each(|layers| check(&one_step(layers), (&labels()).into()));
}

#[test]
fn every_loss_has_its_gradient() {
    check(&one_step("6").with_loss(Loss::Squared), (&labels()).into());
    check(&one_step("6").with_label_smoothing(0.0), (&labels()).into());
    let values = Array2::from_shape_fn((ROWS, 2), |(row, column)| {
        100.0 + ((row * row + column) % 7) as f64 * 30.0
    });
    for loss in [Loss::Squared, Loss::Absolute, Loss::Huber(40.0), Loss::Quantile(0.8)] {
        check(&one_step("6").with_loss(loss), (&values).into());
    }
}

#[test]
fn weights_counts_and_offsets_have_their_gradients() {
    let (x, labels) = (images(), labels());
    let weights = Vec::from_iter((0..ROWS).map(|row| 0.5 + (row % 4) as f64));
    let offsets = Vec::from_iter((0..ROWS).map(|row| (row % 3) as f64 / 2.0));
    let counts = Array1::from_shape_fn(ROWS, |row| (1 + row * row % 5) as f64);
    let weighted = |y: Targets<'_>| {
        check_examples(
            &one_step("6"),
            &Examples::new(&x, y).unwrap().with_weights(&weights).unwrap(),
        )
    };
    weighted((&labels).into());
    weighted((&counts).into());
    let rates = Examples::new(&x, &counts).unwrap().with_weights(&weights).unwrap();
    check_examples(&one_step("6").with_loss(Loss::Poisson), &rates.with_offsets(&offsets).unwrap());
}

#[test]
fn dropout_has_its_gradient_and_is_off_in_prediction() {
    let x = images();
    let y = labels();
    let settings = one_step("drop0.2, 9, drop0.5, 8");
    let fresh = || Trainer::new(&settings, &x, &y).unwrap();
    let start = fresh().network();
    let mut trainer = fresh();
    trainer.next_epoch().unwrap();
    for (layer, (before, after)) in
        start.weights().into_iter().zip(trainer.network().weights()).enumerate()
    {
        // The same seed draws the same masks, so the first epoch's loss is a smooth function of the weights.
        let gradient = &before.matrix - &after.matrix;
        let loss_along = |distance: f32| {
            let mut weights = start.weights();
            weights[layer].matrix.scaled_add(distance, &gradient);
            let network = Network::from_parts(
                start.architecture().clone(),
                &weights,
                start.history().clone(),
            )
            .unwrap();
            let mut state = fresh().state();
            state.network = network;
            fresh().resume(state).unwrap().next_epoch().unwrap().unwrap().loss
        };
        let derivative = (loss_along(0.004) - loss_along(-0.004)) / 0.008;
        assert!(
            (derivative / f64::from(gradient.pow2().sum()) - 1.0).abs() < 1e-3,
            "layer {layer}"
        );
    }
    let without = Trainer::new(&one_step("9, 8"), &x, &y).unwrap().network();
    assert_eq!(start.predict(&x), without.predict(&x));
}
