//! Units that each see every input.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::activation::Activation;
use super::affine::{self, transpose_deltas};
use super::kind::{Backward, Forward, GradientSum, Kind};
use super::layout::Layout;
use super::shape::Shape;
use crate::kernels::matmul::{self, Terms};
use crate::kernels::matvec::add_scaled;
use crate::kernels::vector::{Block, LANES, floats, floats_mut, transpose, vectorized};

pub(super) struct Dense {
    pub units: usize,
    pub activation: Activation,
}

impl Kind for Dense {
    fn needs_images(&self) -> bool {
        false
    }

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

    fn indices(&self, layout: &Layout) -> Vec<u32> {
        (0..layout.inputs as u32).collect()
    }

    /// a′ (inputs) → a = h(Wa′ + b) (units), with W (units, inputs) and b (units).
    fn forward(&self, layout: &Layout, pass: Forward) {
        if pass.non_zero.is_some() {
            vectorized!(forward_sparse(layout, pass));
        } else {
            vectorized!(affine::forward(layout, pass));
        }
    }

    /// ∂loss/∂a (units) → ∂loss/∂a′ = Wᵀδ (inputs). It saves a′ and δ instead of their product,
    /// which is cheapest over the whole batch.
    fn backward(&self, layout: &Layout, pass: Backward) {
        affine::backward(layout, pass, |layout, pass| {
            let (inputs, deltas) = pass.saved.split_at_mut(layout.inputs);
            inputs.copy_from_slice(&pass.inputs[..layout.inputs]);
            vectorized!(transpose_deltas(layout, pass.output_gradient, deltas));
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

/// The forward pass from the non-zero inputs alone. It adds the full product's terms in their order.
#[simd]
fn forward_sparse<S: Simd>(simd: S, layout: &Layout, pass: Forward) {
    let Forward { parameters, inputs, outputs, non_zero, scratch: sums, .. } = pass;
    let non_zero = non_zero.expect("the inputs are sparse");
    let Layout { units, pitch, .. } = *layout;
    let blocks = units.div_ceil(LANES);
    non_zero.compact(simd, floats(&inputs[..layout.inputs]));
    sums.clear();
    for _ in 0..LANES {
        sums.extend_from_slice(&parameters[layout.biases_of(0)]);
    }
    let sums = sums.as_mut_slice();
    for (index, input) in non_zero.entries() {
        let weights = &parameters[index / LANES * pitch..][..blocks];
        add_scaled(simd, &mut sums[index % LANES * pitch..][..blocks], input, weights);
    }
    transpose(simd, (LANES, units), (floats(sums), pitch * LANES), (floats_mut(outputs), LANES));
    layout.activation.forward(simd, outputs);
}

#[simd]
fn add_gradient<S: Simd>(simd: S, layout: &Layout, sum: GradientSum) {
    let GradientSum { rows, gradient, saved, saved_pitch, non_zero } = sum;
    let Layout { units, pitch, .. } = *layout;
    let inputs = layout.saved.start + rows.start;
    let factors =
        Factors { saved, saved_pitch, inputs, deltas: layout.saved.start + layout.inputs };
    let weight_rows = rows.end.min(layout.inputs) - rows.start;
    let (weights, biases) = gradient.split_at_mut(weight_rows * pitch);
    for term in 0..factors.count() {
        matmul::add_column_sums(simd, factors.deltas(term), biases);
    }
    let Some(non_zero) = non_zero else {
        return matmul::add_outer_products(simd, &factors, units, (weights, pitch));
    };
    let blocks = units.div_ceil(LANES);
    for term in 0..factors.count() {
        non_zero.compact(simd, floats(&saved[term * saved_pitch + inputs..][..weight_rows]));
        let deltas = factors.deltas(term);
        for (index, input) in non_zero.entries() {
            let deltas = &deltas[index % LANES * pitch..][..blocks];
            add_scaled(simd, &mut weights[index / LANES * pitch..][..blocks], input, deltas);
        }
    }
}

/// Where a′ and δ begin in what each micro-batch saved.
struct Factors<'a> {
    saved: &'a [Block],
    saved_pitch: usize,
    inputs: usize,
    deltas: usize,
}

impl Terms for Factors<'_> {
    #[inline(always)]
    fn count(&self) -> usize {
        self.saved.len() / self.saved_pitch
    }

    #[inline(always)]
    fn inputs<const TAPS: usize>(&self, term: usize, first: usize) -> [&Block; TAPS] {
        let inputs = &self.saved[term * self.saved_pitch + self.inputs + first..][..TAPS];
        std::array::from_fn(|tap| &inputs[tap])
    }

    #[inline(always)]
    fn deltas(&self, term: usize) -> &[Block] {
        &self.saved[term * self.saved_pitch + self.deltas..]
    }
}
