use fearless_simd::{Level, dispatch};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sgd_core::{Error, Features, History, Predict, Result};

use crate::lanes::{Block, LANES, floats};
use crate::plan::{Stage, plan};
use crate::shard::{self, Shard};
use crate::{Layer, Output, Shape, Weights, sparse, weights};

/// Everything about a network but its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Architecture {
    /// What a row of features holds.
    pub input: Shape,
    /// The hidden layers, and then the dense output layer.
    pub layers: Vec<Layer>,
    /// What the output layer's values mean.
    pub output: Output,
}

/// A network and its weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub(crate) architecture: Architecture,
    pub(crate) stages: Vec<Stage>,
    pub(crate) parameters: Vec<Block>,
    pub(crate) history: History,
}

impl Network {
    /// Puts a network together again. Parts that do not fit are an error.
    pub fn from_parts(
        architecture: Architecture,
        weights: &[Weights],
        history: History,
    ) -> Result<Self> {
        let Some(&Layer::Dense(outputs, _)) = architecture.layers.last() else {
            return Err(Error::setting("the last layer", "not dense", "dense"));
        };
        if let Output::Values(scales) = &architecture.output {
            Error::require_size("scales of outputs", outputs, scales.len())?;
        }
        let stages = plan(architecture.input, &architecture.layers)?;
        Ok(Self { parameters: weights::pack(&stages, weights)?, architecture, stages, history })
    }

    /// Its shape.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// A copy of the parameters of each layer that has some.
    pub fn weights(&self) -> Vec<Weights> {
        weights::unpack(&self.stages, floats(&self.parameters))
    }

    /// The number of weights and biases.
    pub fn parameter_count(&self) -> usize {
        self.stages.iter().map(|stage| (stage.weight_rows() + stage.bias_sets) * stage.units).sum()
    }

    /// The number of connections, with one for each unit's bias and any to the padding.
    pub fn link_count(&self) -> usize {
        self.stages.iter().map(Stage::links).sum()
    }

    /// The last layer's values for `rows`, each passed through `finish`.
    pub(crate) fn outputs(
        &self,
        x: Features,
        rows: &[usize],
        finish: impl Fn(&mut [f64]) + Sync,
    ) -> Array2<f64> {
        let (width, sparse) = (self.stages[self.stages.len() - 1].units, sparse::is_sparse(&x));
        let mut outputs = vec![0.0; rows.len() * width];
        outputs.par_chunks_mut(LANES * width).zip(rows.par_chunks(LANES)).with_min_len(8).for_each_init(
            || Shard::new(&self.stages, sparse),
            |shard, (outputs, rows)| {
                dispatch!(Level::new(), simd => shard::forward(simd, shard, self, &x, rows, None));
                for (lane, row) in outputs.chunks_mut(width).enumerate() {
                    shard.copy_output(lane, row);
                    finish(row);
                }
            },
        );
        Array2::from_shape_vec((rows.len(), width), outputs).expect("sized above")
    }
}

impl Predict for Network {
    fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Array2<f64>> {
        let x = x.into();
        Error::require_size("features", self.stages[0].inputs, x.columns())?;
        x.require_finite()?;
        Ok(self.outputs(x, &Vec::from_iter(0..x.rows()), |row| self.architecture.output.link(row)))
    }

    fn history(&self) -> &History {
        &self.history
    }
}
