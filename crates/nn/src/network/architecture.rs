//! What a network is made of, and the limits on its size.

use serde::{Deserialize, Serialize};
use sgd_core::{Error, Result};
use sgd_learn::Link;

use crate::kernels::vector::Block;
use crate::layers::{Activation, Layer, Layout, Shape};

/// A larger batch goes through in rounds, so that memory does not grow with it.
pub(crate) const MOST_MICRO_BATCHES: usize = 16;
const MOST_LAYERS: usize = 1000;
const GIB: f64 = (1 << 30) as f64;
/// A small model file can describe vast patches, so their indices have a limit of their own.
const MOST_INDICES: usize = 1 << 25;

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

impl Architecture {
    /// Works out each layer's sizes from those of the layer below.
    pub(crate) fn layouts(&self) -> Result<Vec<Layout>> {
        Error::require(self.input.size() > 0, "the number of features", 0, "at least 1")?;
        let count = self.layers.len();
        let expected = format_args!("at most {MOST_LAYERS}");
        Error::require(count <= MOST_LAYERS, "the number of layers", count, expected)?;
        let mut layouts: Vec<Layout> = Vec::new();
        let mut budget = Budget::default();
        for (depth, &layer) in self.layers.iter().enumerate() {
            let refuse =
                |cause| Error::Layer { number: depth + 1, layer: layer.to_string(), cause };
            let (input, parameters, saved) = match layouts.last() {
                Some(below) => (below.output, below.parameters.end, below.saved.end),
                None => (self.input, 0, 0),
            };
            let mut layout = layer.kind().layout(input).map_err(refuse)?;
            budget.spend(layer, &layout).map_err(refuse)?;
            layout.indices = layout.patches();
            layout.parameters = parameters..parameters + layout.rows() * layout.pitch;
            layout.saved = saved..saved + layer.kind().saved_blocks(&layout);
            layouts.push(layout);
        }
        Ok(layouts)
    }
}

/// What the layers so far need in training. Bytes are floats, since absurd sizes overflow integers.
#[derive(Default)]
struct Budget {
    bytes: f64,
    indices: usize,
}

impl Budget {
    fn spend(&mut self, layer: Layer, layout: &Layout) -> Result<(), String> {
        /// The iterate, its gradient, two moments, the average, the best, and one being saved.
        const COPIES: f64 = 7.0;
        let rows = layout.weight_sets as f64 * layout.taps as f64 + layout.bias_sets as f64;
        let parameters = rows * layout.pitch as f64;
        let activations = 3.0 * (layout.inputs as f64 + layout.output.size() as f64);
        let saved_gradient = if layer.needs_images() { parameters } else { 0.0 };
        let blocks =
            COPIES * parameters + MOST_MICRO_BATCHES as f64 * (activations + saved_gradient);
        let indices = layout.positions as f64 * layout.taps as f64;
        self.bytes += size_of::<Block>() as f64 * blocks + 4.0 * indices;
        if self.bytes > 4.0 * GIB {
            return Err(format!(
                "training would need {:.1} GiB by here, and the limit is 4; use fewer units or maps",
                self.bytes / GIB
            ));
        }
        self.indices += indices as usize;
        if self.indices > MOST_INDICES {
            return Err(format!(
                "its patches hold more than {MOST_INDICES} inputs in all; use smaller images, or \
                 pool sooner"
            ));
        }
        Ok(())
    }
}

/// How the last layer's values become a prediction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Output {
    /// A sigmoid for each class, scaled to sum to 1.
    Sigmoids,
    /// A score for each class, through softmax.
    Softmax,
    /// Standardised values: each is multiplied by the second number of its pair, and added to the first.
    Values(Vec<(f64, f64)>),
    /// A mean count: e to the power of the value plus this.
    Rate(f64),
}

impl Output {
    pub(crate) fn activation(&self) -> Activation {
        if *self == Self::Sigmoids { Activation::Sigmoid } else { Activation::Identity }
    }

    pub(crate) fn link(&self, row: &mut [f64]) {
        match self {
            Self::Sigmoids => {
                let total: f64 = row.iter().sum();
                row.iter_mut().for_each(|a| *a /= total);
            }
            Self::Softmax => Link::Softmax.invert(row),
            Self::Rate(centre) => {
                row[0] += centre;
                Link::Log.invert(row);
            }
            Self::Values(scales) => {
                for (a, (centre, spread)) in row.iter_mut().zip(scales) {
                    *a = centre + spread * *a;
                }
            }
        }
    }
}
