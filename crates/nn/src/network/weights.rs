//! Parameters as plain arrays, and their first values.

use ndarray::{Array1, Array2};
use ndarray_rand::RandomExt;
use rand::distr::Uniform;
use serde::{Deserialize, Serialize};
use sgd_core::methods::Matrix;
use sgd_core::{Error, Result, Seed};

use crate::kernels::vector::{Block, LANES, floats_mut, zeros};
use crate::layers::Layout;

/// The parameters of a layer that has some, for z = Wa + b.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Weights {
    /// W, with a row per unit, or per map in a convolution. A patch's columns run over its rows,
    /// then its columns, then the input maps.
    pub matrix: Array2<f32>,
    /// b: one for each unit, or for each map.
    pub biases: Array1<f32>,
}

impl Weights {
    /// W and b.
    pub fn new(matrix: Array2<f32>, biases: Array1<f32>) -> Self {
        Self { matrix, biases }
    }
}

/// The range ±r in which the first weights are uniform. Biases start at zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Initialization {
    /// r = 1.
    Thesis,
    /// r = √(6/(fan-in + fan-out)), for sigmoid and tanh (Glorot and Bengio).
    Glorot,
    /// r = √(6/fan-in), for ReLU (He, Zhang, Ren and Sun).
    He,
}

impl Initialization {
    pub(crate) fn draw(self, layouts: &[Layout], seed: Seed) -> Vec<Weights> {
        let uniform = Uniform::new_inclusive(-1.0, 1.0).expect("the range is not empty");
        let draw = |(index, layout): (u64, &Layout)| {
            let fan_in = layout.taps;
            let fan_out = layout.size * layout.size * layout.units;
            let r = match self {
                Self::Thesis => 1.0,
                Self::Glorot => (6.0 / (fan_in + fan_out) as f32).sqrt(),
                Self::He => (6.0 / fan_in as f32).sqrt(),
            };
            let shape = (layout.taps, layout.weight_sets * layout.units);
            let drawn = Array2::random_using(shape, uniform, &mut seed.nth(index).rng());
            Weights::new(drawn.reversed_axes() * r, Array1::zeros(layout.bias_sets * layout.units))
        };
        (0..).zip(weighted(layouts)).map(draw).collect()
    }
}

pub(crate) fn weighted(layouts: &[Layout]) -> impl Iterator<Item = &Layout> {
    layouts.iter().filter(|layout| !layout.parameters.is_empty())
}

/// Where the hidden layers' matrices lie in the flat buffer. A local layer has no one matrix.
pub(crate) fn hidden_matrices(layouts: &[Layout]) -> Vec<Matrix> {
    let matrix = |layout: &Layout| {
        let first = layout.parameters.start * LANES;
        let row = layout.pitch * LANES;
        let span = first..first + layout.taps * row;
        Matrix { span, shape: (layout.units, layout.taps), strides: (1, row) }
    };
    let hidden = weighted(&layouts[..layouts.len() - 1]);
    hidden.filter(|layout| layout.weight_sets == 1).map(matrix).collect()
}

fn weight_index(layout: &Layout, (row, tap): (usize, usize)) -> usize {
    let block = layout.weights_of(row / layout.units).start + tap * layout.pitch;
    (layout.parameters.start + block) * LANES + row % layout.units
}

fn bias_index(layout: &Layout, row: usize) -> usize {
    let block = layout.biases_of(row / layout.units).start;
    (layout.parameters.start + block) * LANES + row % layout.units
}

/// From the network's flat buffer to arrays.
pub(crate) fn unpack(layouts: &[Layout], flat: &[f32]) -> Vec<Weights> {
    let copy = |layout: &Layout| {
        let Layout { weight_sets, bias_sets, units, taps, .. } = *layout;
        let weight = |at| flat[weight_index(layout, at)];
        let biases = Array1::from_shape_fn(bias_sets * units, |row| flat[bias_index(layout, row)]);
        Weights::new(Array2::from_shape_fn((weight_sets * units, taps), weight), biases)
    };
    weighted(layouts).map(copy).collect()
}

/// From arrays to the network's flat buffer.
pub(crate) fn pack(layouts: &[Layout], layers: &[Weights]) -> Result<Vec<Block>> {
    Error::require_size("layers with weights", weighted(layouts).count(), layers.len())?;
    for (layout, Weights { matrix, biases }) in weighted(layouts).zip(layers) {
        Error::require_size("rows of weights", layout.weight_sets * layout.units, matrix.nrows())?;
        Error::require_size("columns of weights", layout.taps, matrix.ncols())?;
        Error::require_size("biases", layout.bias_sets * layout.units, biases.len())?;
    }
    let mut blocks = zeros(layouts.last().map_or(0, |layout| layout.parameters.end));
    let flat = floats_mut(&mut blocks);
    for (layout, Weights { matrix, biases }) in weighted(layouts).zip(layers) {
        matrix.indexed_iter().for_each(|(at, &weight)| flat[weight_index(layout, at)] = weight);
        biases.indexed_iter().for_each(|(row, &bias)| flat[bias_index(layout, row)] = bias);
    }
    Ok(blocks)
}
