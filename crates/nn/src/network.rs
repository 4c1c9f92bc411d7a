use fearless_simd::{Level, dispatch};
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, s};
use ndarray_rand::RandomExt;
use rand::distr::Uniform;
use rayon::prelude::*;
use sgd_core::{Error, Features, History, Predict, Result, Seed};

use crate::Layer;
use crate::lanes::{Block, LANES, floats, floats_mut, zeros};
use crate::one_sample::{self, OneSample};
use crate::plan::{Stage, plan};

/// A network and its weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub(crate) stages: Vec<Stage>,
    pub(crate) parameters: Vec<Block>,
    pub(crate) history: History,
}

/// One layer's parameters, for z = Wa + b.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Weights {
    /// W, with a row per unit.
    pub matrix: Array2<f32>,
    /// b.
    pub biases: Array1<f32>,
}

impl Network {
    /// The thesis's start: weights uniform in [−1, 1], biases zero.
    pub(crate) fn random(
        inputs: usize,
        layers: &[Layer],
        seed: Seed,
        history: History,
    ) -> Result<Self> {
        let stages = plan(inputs, layers)?;
        let mut parameters = zeros(stages[stages.len() - 1].parameters.end);
        let uniform = Uniform::new_inclusive(-1.0, 1.0).expect("the range is not empty");
        for (index, stage) in stages.iter().enumerate() {
            let drawn = Array2::random_using(
                (stage.inputs, stage.units),
                uniform,
                &mut seed.nth(index as u64).rng(),
            );
            let shape = (stage.inputs + 1, stage.stride() * LANES);
            let rows = ArrayViewMut2::from_shape(
                shape,
                floats_mut(&mut parameters[stage.parameters.clone()]),
            );
            rows.expect("the plan sized it")
                .slice_mut(s![..stage.inputs, ..stage.units])
                .assign(&drawn);
        }
        Ok(Self { stages, parameters, history })
    }

    /// A copy of each layer's parameters.
    pub fn weights(&self) -> Vec<Weights> {
        let copy = |stage: &Stage| {
            let shape = (stage.inputs + 1, stage.stride() * LANES);
            let rows =
                ArrayView2::from_shape(shape, floats(&self.parameters[stage.parameters.clone()]));
            let rows = rows.expect("the plan sized it");
            Weights {
                matrix: rows
                    .slice(s![..stage.inputs, ..stage.units])
                    .t()
                    .as_standard_layout()
                    .into_owned(),
                biases: rows.slice(s![stage.inputs, ..stage.units]).to_owned(),
            }
        };
        self.stages.iter().map(copy).collect()
    }
}

impl Predict for Network {
    fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Array2<f64>> {
        let x = x.into();
        Error::require_size("features", self.stages[0].inputs, x.columns())?;
        x.require_finite()?;
        let outputs = self.stages[self.stages.len() - 1].units;
        let mut predicted = vec![0.0; x.rows() * outputs];
        predicted.par_chunks_mut(outputs).enumerate().for_each_init(
            || OneSample::new(&self.stages),
            |pass, (row, out)| {
                dispatch!(Level::new(), simd => one_sample::forward(simd, &self.stages, &self.parameters, &x, row, pass));
                let total: f64 = pass.output()[..outputs].iter().copied().map(f64::from).sum();
                out.iter_mut().zip(pass.output()).for_each(|(p, &a)| *p = f64::from(a) / total);
            },
        );
        Ok(Array2::from_shape_vec((x.rows(), outputs), predicted).expect("sized above"))
    }

    fn history(&self) -> &History {
        &self.history
    }
}
