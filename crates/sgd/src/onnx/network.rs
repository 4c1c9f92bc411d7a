//! A network's layers as ONNX operators, which keep images map by map.

use nn::{Activation, Layer, Network, Output, Shape, Weights, Window};

use super::chain::Chain;
use super::proto::Attribute;
use crate::{Error, Result};

pub(super) fn append(chain: &mut Chain, network: &Network) -> Result<()> {
    let (architecture, mut weights) = (network.architecture(), network.weights().into_iter());
    let mut next_weights = || weights.next().expect("a network has weights for its layers");
    let (mut shape, mut is_flat) = (architecture.input, true);
    for layer in &architecture.layers {
        if layer.needs_images() && std::mem::take(&mut is_flat) {
            chain.then_with(
                "Reshape",
                [0, shape.height, shape.width, shape.maps].map(|side| side as i64),
            );
            chain.then("Transpose", &[], vec![Attribute::ints("perm", &[0, 3, 1, 2])]);
        }
        let activation = match *layer {
            Layer::Dense(units, activation) => {
                if !std::mem::replace(&mut is_flat, true) {
                    chain.then("Transpose", &[], vec![Attribute::ints("perm", &[0, 2, 3, 1])]);
                    chain.then("Flatten", &[], Vec::new());
                }
                let Weights { matrix, biases, .. } = next_weights();
                let constants = [
                    chain.constant(&[units, shape.size()], matrix),
                    chain.constant(&[units], biases),
                ];
                chain.then("Gemm", &constants, vec![Attribute::int("transB", 1)]);
                shape = Shape { height: 1, width: 1, maps: units };
                activation
            }
            Layer::Convolution(window) | Layer::Local(window) => {
                shape =
                    slide(chain, shape, window, next_weights(), matches!(layer, Layer::Local(_)));
                window.activation
            }
            Layer::MaxPool(size) => {
                chain.then(
                    "MaxPool",
                    &[],
                    ["kernel_shape", "strides"]
                        .map(|name| Attribute::ints(name, &[size; 2]))
                        .into(),
                );
                shape = Shape { height: shape.height / size, width: shape.width / size, ..shape };
                Activation::Identity
            }
            Layer::Dropout(_) => Activation::Identity,
            other => return Err(unknown(other)),
        };
        match activation {
            Activation::Sigmoid => chain.then("Sigmoid", &[], Vec::new()),
            Activation::Tanh => chain.then("Tanh", &[], Vec::new()),
            Activation::Relu => chain.then("Relu", &[], Vec::new()),
            Activation::Identity => {}
            other => return Err(unknown(other)),
        }
    }
    link(chain, &architecture.output)
}

fn link(chain: &mut Chain, output: &Output) -> Result<()> {
    match output {
        Output::Softmax => chain.then("Softmax", &[], Vec::new()),
        Output::Sigmoids => {
            // In single precision onnxruntime rounds small sigmoids to 0, which scaling would magnify.
            chain.last = chain
                .graph
                .node
                .pop_if(|node| node.op_type == "Sigmoid")
                .map_or(chain.last.clone(), |node| node.input[0].clone());
            chain.cast::<f64>();
            chain.then("Sigmoid", &[], Vec::new());
            chain.then("LpNormalization", &[], vec![Attribute::int("p", 1)]);
        }
        Output::Values(scales) => {
            chain.cast::<f64>();
            chain.then_with("Mul", scales.iter().map(|scale| scale.1));
            chain.then_with("Add", scales.iter().map(|scale| scale.0));
        }
        other => return Err(unknown(other)),
    }
    Ok(())
}

/// A convolution, or a locally connected layer. Returns its output's shape.
fn slide(
    chain: &mut Chain,
    input: Shape,
    window: Window,
    weights: Weights,
    is_local: bool,
) -> Shape {
    let (Window { maps, size, stride, padding, .. }, Weights { matrix, biases, .. }) =
        (window, weights);
    let [height, width] =
        [input.height, input.width].map(|side| (side + 2 * padding - size) / stride + 1);
    let taps = matrix.ncols();
    // A local layer first convolves with the identity, which lays each patch out as maps.
    let kernels = if is_local { ndarray::Array2::eye(taps) } else { matrix.clone() };
    let count = kernels.nrows();
    let kernels = kernels
        .into_shape_clone((count, size, size, input.maps))
        .expect("a tap for each point and map");
    let kernels =
        chain.constant(&[count, input.maps, size, size], kernels.permuted_axes([0, 3, 1, 2]));
    chain.then(
        "Conv",
        &[kernels],
        vec![Attribute::ints("strides", &[stride; 2]), Attribute::ints("pads", &[padding; 4])],
    );
    if is_local {
        let matrix = chain.constant(&[height, width, maps, taps], matrix);
        chain.then("Einsum", &[matrix], vec![Attribute::text("equation", "nthw,hwmt->nmhw")]);
    }
    let sides = if biases.len() == maps { [maps, 1, 1] } else { [maps, height, width] };
    let biases =
        biases.into_shape_clone((sides[1] * sides[2], maps)).expect("a bias for each map or unit");
    let biases = chain.constant(&sides, biases.reversed_axes());
    chain.then("Add", &[biases], Vec::new());
    Shape { height, width, maps }
}

fn unknown(part: impl std::fmt::Debug) -> Error {
    Error::Unsupported(format!("{part:?} has no ONNX form"))
}
