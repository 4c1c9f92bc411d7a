//! Parameters as plain arrays, and their first values.

use ndarray::{Array1, Array2};
use ndarray_rand::RandomExt;
use rand::distr::Uniform;
use serde::{Deserialize, Serialize};
use sgd_core::{Error, Result, Seed};

use crate::lanes::{Block, LANES, floats_mut, zeros};
use crate::plan::Stage;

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
    pub(crate) fn draw(self, stages: &[Stage], seed: Seed) -> Vec<Weights> {
        let uniform = Uniform::new_inclusive(-1.0, 1.0).expect("the range is not empty");
        let draw = |(index, stage): (u64, &Stage)| {
            let area = match stage.layer {
                crate::Layer::Convolution(window) | crate::Layer::Local(window) => {
                    window.size * window.size
                }
                _ => 1,
            };
            let reach = match self {
                Self::Thesis => 1.0,
                Self::Glorot => (6.0 / (stage.taps + area * stage.units) as f32).sqrt(),
                Self::He => (6.0 / stage.taps as f32).sqrt(),
            };
            let drawn = Array2::random_using(
                (stage.taps, stage.weight_sets * stage.units),
                uniform,
                &mut seed.nth(index).rng(),
            );
            Weights::new(
                drawn.reversed_axes() * reach,
                Array1::zeros(stage.bias_sets * stage.units),
            )
        };
        (0..).zip(weighted(stages)).map(draw).collect()
    }
}

pub(crate) fn weighted(stages: &[Stage]) -> impl Iterator<Item = &Stage> {
    stages.iter().filter(|stage| !stage.parameters.is_empty())
}

fn weight_place(stage: &Stage, (row, tap): (usize, usize)) -> usize {
    (stage.parameters.start + stage.weights_of(row / stage.units).start + tap * stage.stride)
        * LANES
        + row % stage.units
}

fn bias_place(stage: &Stage, row: usize) -> usize {
    (stage.parameters.start + stage.biases_of(row / stage.units).start) * LANES + row % stage.units
}

pub(crate) fn unpack(stages: &[Stage], flat: &[f32]) -> Vec<Weights> {
    let copy = |stage: &Stage| Weights {
        matrix: Array2::from_shape_fn((stage.weight_sets * stage.units, stage.taps), |index| {
            flat[weight_place(stage, index)]
        }),
        biases: Array1::from_shape_fn(stage.bias_sets * stage.units, |row| {
            flat[bias_place(stage, row)]
        }),
    };
    weighted(stages).map(copy).collect()
}

pub(crate) fn pack(stages: &[Stage], layers: &[Weights]) -> Result<Vec<Block>> {
    Error::require_size("layers with weights", weighted(stages).count(), layers.len())?;
    for (stage, weights) in weighted(stages).zip(layers) {
        Error::require_size(
            "rows of weights",
            stage.weight_sets * stage.units,
            weights.matrix.nrows(),
        )?;
        Error::require_size("columns of weights", stage.taps, weights.matrix.ncols())?;
        Error::require_size("biases", stage.bias_sets * stage.units, weights.biases.len())?;
    }
    let mut blocks = zeros(stages.last().map_or(0, |stage| stage.parameters.end));
    let flat = floats_mut(&mut blocks);
    for (stage, weights) in weighted(stages).zip(layers) {
        weights
            .matrix
            .indexed_iter()
            .for_each(|(index, &weight)| flat[weight_place(stage, index)] = weight);
        weights.biases.indexed_iter().for_each(|(row, &bias)| flat[bias_place(stage, row)] = bias);
    }
    Ok(blocks)
}
