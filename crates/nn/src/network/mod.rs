//! The fitted model.

pub(crate) mod architecture;
pub(crate) mod feed;
pub(crate) mod micro_batch;
pub(crate) mod persist;
pub(crate) mod sparse_layer;
pub(crate) mod trace;
pub(crate) mod weights;

use std::sync::atomic::{AtomicBool, Ordering};

use ndarray::Array2;
use rayon::prelude::*;
use sgd_core::{Error, Result};
use sgd_learn::{Features, History, Predict};
use sgd_support::cancel;

use crate::kernels::rows::all_finite;
use crate::kernels::vector::{Block, LANES, floats, vectorized};
use crate::layers::{Layout, Shape};
use architecture::{Architecture, Output};
use feed::Feed;
use micro_batch::MicroBatch;
use sparse_layer::SparseLayer;
use trace::Trace;
use weights::Weights;

/// Rows that one task predicts.
const ROWS_TOGETHER: usize = 128;

/// A network and its weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub(crate) architecture: Architecture,
    pub(crate) layouts: Vec<Layout>,
    pub(crate) parameters: Vec<Block>,
    pub(crate) history: History,
    pub(crate) trace: Trace,
}

impl Network {
    /// Puts a network together again. Parts that do not fit are an error.
    pub fn from_parts(
        architecture: Architecture,
        weights: &[Weights],
        history: History,
    ) -> Result<Self> {
        let last = architecture.layers.last();
        let ends_dense = last.is_some_and(|layer| layer.kind().is_dense());
        Error::require(ends_dense, "the last layer", "not dense", "dense")?;
        let layouts = architecture.layouts()?;
        if let Output::Values(scales) = &architecture.output {
            let outputs = layouts[layouts.len() - 1].units;
            Error::require_size("scales of outputs", outputs, scales.len())?;
        }
        let parameters = weights::pack(&layouts, weights)?;
        Ok(Self { parameters, architecture, layouts, history, trace: Trace::default() })
    }

    /// Its shape.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// The losses within its first epochs, and its layers' gradients.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// The shapes of each layer's input and output, in the order of [`Architecture::layers`].
    pub fn layer_shapes(&self) -> Vec<(Shape, Shape)> {
        self.layouts.iter().map(|layout| (layout.input, layout.output)).collect()
    }

    /// A copy of the parameters of each layer that has some.
    pub fn weights(&self) -> Vec<Weights> {
        weights::unpack(&self.layouts, floats(&self.parameters))
    }

    /// The number of weights and biases.
    pub fn parameter_count(&self) -> usize {
        self.layouts.iter().map(|layout| layout.rows() * layout.units).sum()
    }

    /// The number of connections, with one for each unit's bias and any to the padding.
    pub fn link_count(&self) -> usize {
        weights::weighted(&self.layouts).map(|layout| layout.outputs() * (layout.taps + 1)).sum()
    }

    /// Whether its first layer should be a [`SparseLayer`] for these features.
    pub(crate) fn skips_zeros(&self, x: &Features) -> bool {
        SparseLayer::pays(self.architecture.layers[0], &self.layouts[0], x)
    }

    /// The last layer's values for `rows`, each passed through `finish` after `inspect` has seen its
    /// features. This is not generic, so that no other crate compiles the forward pass again.
    pub(crate) fn outputs(
        &self,
        x: Features,
        rows: &[usize],
        inspect: &(dyn Fn(&[f32]) + Sync),
        finish: &(dyn Fn(&mut [f64]) + Sync),
    ) -> Array2<f64> {
        let width = self.layouts[self.layouts.len() - 1].units;
        let is_sparse = self.skips_zeros(&x);
        let mut outputs = vec![0.0; rows.len() * width];
        let tasks =
            outputs.par_chunks_mut(ROWS_TOGETHER * width).zip(rows.par_chunks(ROWS_TOGETHER));
        tasks.for_each_init(
            || {
                (
                    Feed::new(self, is_sparse),
                    MicroBatch::new(&self.architecture.layers, &self.layouts),
                )
            },
            |(feed, micro_batch), (outputs, rows)| {
                cancel::check();
                let inspect = &mut |_, features: &mut [f32]| inspect(features);
                feed.for_each(self, (&x, rows), Some(inspect), &mut |index, start, values| {
                    micro_batch.forward(&self.layouts, &self.parameters, start, values);
                    let outputs = outputs[index * LANES * width..].chunks_mut(width);
                    for (lane, row) in outputs.take(LANES).enumerate() {
                        micro_batch.copy_output(lane, row);
                        finish(row);
                    }
                });
            },
        );
        Array2::from_shape_vec((rows.len(), width), outputs).expect("sized above")
    }
}

impl Predict for Network {
    fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Array2<f64>> {
        let x = x.into();
        Error::require_size("features", self.layouts[0].inputs, x.columns())?;
        // Looked at on their way, the rows are read from memory once, and by all the threads.
        let is_suspect = AtomicBool::new(false);
        let inspect = |features: &[f32]| {
            if !matches!(x, Features::Pixels(_)) && !vectorized!(all_finite(features)) {
                is_suspect.store(true, Ordering::Relaxed);
            }
        };
        let rows = Vec::from_iter(0..x.rows());
        let outputs = self.outputs(x, &rows, &inspect, &|row| self.architecture.output.link(row));
        if is_suspect.into_inner() {
            x.require_finite()?;
        }
        Ok(outputs)
    }

    fn history(&self) -> &History {
        &self.history
    }
}
