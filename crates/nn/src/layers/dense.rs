//! Units that each see every input.

use std::ops::Range;

use super::activation::Activation;
use super::affine;
use super::kind::{Backward, Forward, GradientSum, Kind};
use super::layout::{Layout, Shape};
use crate::kernels::matmul::{self, Terms};
use crate::kernels::prelude::*;

pub(super) struct Dense {
    pub units: usize,
    pub activation: Activation,
}

impl Kind for Dense {
    fn is_dense(&self) -> bool {
        true
    }

    fn layout(&self, input: Shape) -> Result<Layout, String> {
        let Self { units, activation } = *self;
        if units == 0 {
            return Err("it needs at least one unit".into());
        }
        let layout = Layout::new(input, Shape::flat(units));
        Ok(Layout { taps: input.size(), weight_sets: 1, bias_sets: 1, activation, ..layout })
    }

    /// a′ (inputs) → a = h(Wa′ + b) (units), with W (units, inputs) and b (units).
    fn forward(&self, layout: &Layout, pass: Forward) {
        vectorized!(affine::forward(layout, pass));
    }

    /// ∂loss/∂a (units) → ∂loss/∂a′ = Wᵀδ (inputs). It saves a′ and δ instead of their product,
    /// which is cheapest over the whole batch.
    fn backward(&self, layout: &Layout, pass: Backward) {
        affine::backward(layout, pass, |layout, pass| {
            let (inputs, deltas) = pass.saved.split_at_mut(layout.inputs);
            inputs.copy_from_slice(&pass.inputs[..layout.inputs]);
            vectorized!(affine::by_example(layout, pass.output_gradient, deltas));
        });
    }

    fn saved_blocks(&self, layout: &Layout) -> usize {
        layout.inputs + LANES * layout.pitch
    }

    /// ∂loss/∂W = Σ δa′ᵀ (units, inputs) and ∂loss/∂b = Σ δ (units).
    fn add_gradient(&self, layout: &Layout, sum: GradientSum) {
        vectorized!(add_gradient(layout, sum));
    }
}

#[simd]
fn add_gradient<S: Simd>(simd: S, layout: &Layout, sum: GradientSum) {
    let GradientSum { rows, gradient, saved, saved_pitch } = sum;
    let Layout { units, pitch, .. } = *layout;
    let count = saved.len() / saved_pitch;
    let inputs = &saved[layout.saved.start + rows.start..];
    let inputs = move |term: usize, taps: Range<usize>| inputs[term * saved_pitch..][taps].iter();
    let deltas = &saved[layout.saved.start + layout.inputs..];
    let weight_rows = rows.end.min(layout.inputs) - rows.start;
    let (weights, biases) = gradient.split_at_mut(weight_rows * pitch);
    for deltas in deltas.chunks(saved_pitch) {
        matmul::add_column_sums(simd, deltas, biases);
    }
    let terms = Terms { count, inputs, deltas, pitch: saved_pitch };
    matmul::add_outer_products(simd, &terms, units, (weights, pitch));
}
