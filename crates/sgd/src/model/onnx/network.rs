//! A network's layers as ONNX operators, which keep images map by map.

use ndarray::{Array1, Array2};
use nn::{Activation, Layer, Network, Output, Shape, Weights, Window};

use super::chain::Chain;
use super::proto::Attribute;
use crate::error::{Error, Result};

pub(super) fn append(chain: &mut Chain, network: &Network) -> Result<()> {
    let architecture = network.architecture();
    let mut weights = network.weights().into_iter();
    let mut next_weights = || weights.next().expect("a network has weights for its layers");
    let mut is_flat = true;
    for (&layer, (input, output)) in architecture.layers.iter().zip(network.layer_shapes()) {
        if layer.needs_images() && is_flat {
            unflatten(chain, input);
            is_flat = false;
        }
        match layer {
            Layer::Dense(_, activation) => {
                if !is_flat {
                    flatten(chain);
                    is_flat = true;
                }
                dense(chain, next_weights());
                activate(chain, activation)?;
            }
            Layer::Convolution(window) => {
                let Weights { matrix, biases, .. } = next_weights();
                convolve(chain, input, window, matrix);
                add_biases(chain, output, biases);
                activate(chain, window.activation)?;
            }
            Layer::Local(window) => {
                let Weights { matrix, biases, .. } = next_weights();
                connect_locally(chain, input, output, window, matrix);
                add_biases(chain, output, biases);
                activate(chain, window.activation)?;
            }
            Layer::MaxPool(size) => {
                let sides = |name| Attribute::ints(name, &[size; 2]);
                chain.then("MaxPool", &[], vec![sides("kernel_shape"), sides("strides")]);
            }
            Layer::Dropout(_) => {}
            // `Layer` is non-exhaustive, so the compiler demands this arm of any other crate.
            other => return Err(unknown(other)),
        }
    }
    link(chain, &architecture.output)
}

fn unflatten(chain: &mut Chain, shape: Shape) {
    chain.then_with("Reshape", [0, shape.height, shape.width, shape.maps].map(|side| side as i64));
    chain.then("Transpose", &[], vec![Attribute::ints("perm", &[0, 3, 1, 2])]);
}

fn flatten(chain: &mut Chain) {
    chain.then("Transpose", &[], vec![Attribute::ints("perm", &[0, 2, 3, 1])]);
    chain.then("Flatten", &[], Vec::new());
}

fn dense(chain: &mut Chain, Weights { matrix, biases, .. }: Weights) {
    let (units, inputs) = matrix.dim();
    let constants = [chain.constant(&[units, inputs], matrix), chain.constant(&[units], biases)];
    chain.then("Gemm", &constants, vec![Attribute::int("transB", 1)]);
}

/// `kernels` has a row for each map that it makes.
fn convolve(chain: &mut Chain, input: Shape, window: Window, kernels: Array2<f32>) {
    let Window { size, stride, padding, .. } = window;
    let count = kernels.nrows();
    let kernels = kernels
        .into_shape_clone((count, size, size, input.maps))
        .expect("a tap for each point and map");
    let kernels =
        chain.constant(&[count, input.maps, size, size], kernels.permuted_axes([0, 3, 1, 2]));
    let attributes =
        vec![Attribute::ints("strides", &[stride; 2]), Attribute::ints("pads", &[padding; 4])];
    chain.then("Conv", &[kernels], attributes);
}

fn connect_locally(
    chain: &mut Chain,
    input: Shape,
    output: Shape,
    window: Window,
    matrix: Array2<f32>,
) {
    let Window { size, stride, padding, .. } = window;
    chain.then_with("Pad", [0, 0, padding, padding].repeat(2).into_iter().map(|side| side as i64));
    // Each side becomes two axes: the patch, and the place within it.
    for (axis, patches) in [(3, output.width), (2, output.height)] {
        let places = (0..patches).flat_map(|patch| patch * stride..patch * stride + size);
        chain.gather(axis, &[patches, size], places);
    }
    let matrix =
        chain.constant(&[output.height, output.width, output.maps, size, size, input.maps], matrix);
    chain.then("Einsum", &[matrix], vec![Attribute::text("equation", "nchiwj,hwmijc->nmhw")]);
}

fn add_biases(chain: &mut Chain, Shape { height, width, maps }: Shape, biases: Array1<f32>) {
    let sides = if biases.len() == maps { [maps, 1, 1] } else { [maps, height, width] };
    let biases =
        biases.into_shape_clone((sides[1] * sides[2], maps)).expect("a bias for each map or unit");
    let biases = chain.constant(&sides, biases.reversed_axes());
    chain.then("Add", &[biases], Vec::new());
}

fn activate(chain: &mut Chain, activation: Activation) -> Result<()> {
    match activation {
        Activation::Sigmoid => chain.then("Sigmoid", &[], Vec::new()),
        Activation::Tanh => chain.then("Tanh", &[], Vec::new()),
        Activation::Relu => chain.then("Relu", &[], Vec::new()),
        Activation::Identity => {}
        other => return Err(unknown(other)),
    }
    Ok(())
}

fn link(chain: &mut Chain, output: &Output) -> Result<()> {
    match output {
        Output::Softmax => chain.then("Softmax", &[], Vec::new()),
        Output::Sigmoids => {
            // In single precision onnxruntime rounds small sigmoids to 0, which scaling would magnify.
            if let Some(sigmoid) = chain.graph.node.pop_if(|node| node.op_type == "Sigmoid") {
                chain.last = sigmoid.input[0].clone();
            }
            chain.cast::<f64>();
            chain.then("Sigmoid", &[], Vec::new());
            chain.then("LpNormalization", &[], vec![Attribute::int("p", 1)]);
        }
        Output::Rate(centre) => {
            chain.cast::<f64>();
            chain.then_with("Add", [*centre]);
            chain.invert(sgd_learn::Link::Log);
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

fn unknown(part: impl std::fmt::Debug) -> Error {
    Error::Unsupported(format!("{part:?} has no ONNX form"))
}
