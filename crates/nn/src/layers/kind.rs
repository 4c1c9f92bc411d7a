//! What a kind of layer must do. It works on a micro-batch: each [`Block`] of activations or their
//! gradients holds one value for sixteen examples, which the shapes in the comments leave out.

use std::ops::Range;

use super::layout::{Layout, Shape};
use crate::kernels::prelude::*;

/// Its bounds pass on to the public `Trainer`.
pub(crate) trait Kind: Send + Sync {
    /// Its sizes on this input, or why it cannot be built there.
    fn layout(&self, input: Shape) -> Result<Layout, String>;

    fn forward(&self, layout: &Layout, pass: Forward);

    fn backward(&self, layout: &Layout, pass: Backward);

    /// Whether it is h(Wa + b) of all its inputs, which is all that the one-sample path can train.
    fn is_dense(&self) -> bool {
        false
    }

    /// Blocks that `backward` saves: unless a kind knows better, the gradient of its parameters.
    fn saved_blocks(&self, layout: &Layout) -> usize {
        layout.parameters.len()
    }

    /// Adds the gradient of some rows of parameters, from each micro-batch in order.
    fn add_gradient(&self, layout: &Layout, sum: GradientSum) {
        let first = layout.saved.start + sum.rows.start * layout.pitch;
        for saved in sum.saved.chunks_exact(sum.saved_pitch) {
            vectorized!(add(&saved[first..], sum.gradient));
        }
    }
}

/// Each example's key to its random draws, in training only.
pub(crate) type Keys = Option<[u32; LANES]>;

pub(crate) struct Forward<'a> {
    pub parameters: &'a [Block],
    /// After them comes a block of zeros, for padding to read.
    pub inputs: &'a [Block],
    pub outputs: &'a mut [Block],
    pub keys: Keys,
    /// For whatever else its backward pass will need.
    pub notes: &'a mut Vec<Block>,
    pub scratch: &'a mut Vec<Block>,
}

/// All that is not a gradient is as it was in [`Forward`].
pub(crate) struct Backward<'a> {
    pub parameters: &'a [Block],
    pub inputs: &'a [Block],
    pub outputs: &'a [Block],
    pub notes: &'a [Block],
    /// ∂loss/∂outputs, which the layer may overwrite.
    pub output_gradient: &'a mut [Block],
    /// For ∂loss/∂inputs. It holds stale values.
    pub input_gradient: &'a mut [Block],
    /// False if no layer below has parameters.
    pub needs_input_gradient: bool,
    /// For what [`Kind::add_gradient`] will need.
    pub saved: &'a mut [Block],
    pub keys: Keys,
    pub scratch: &'a mut Vec<Block>,
}

pub(crate) struct GradientSum<'a> {
    pub rows: Range<usize>,
    pub gradient: &'a mut [Block],
    /// What the micro-batches saved, `saved_pitch` apart.
    pub saved: &'a [Block],
    pub saved_pitch: usize,
}

#[simd]
fn add<S: Simd>(simd: S, terms: &[Block], sums: &mut [Block]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        sum.store(sum.load(simd) + term.load(simd));
    }
}
