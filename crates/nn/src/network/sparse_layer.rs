//! A dense first layer on inputs that are mostly zero. It takes many examples at once, so that
//! they share each pass over its weights.

use std::ops::Range;

use sgd_learn::Features;

use crate::kernels::matmul::add_column_sums;
use crate::kernels::prelude::*;
use crate::kernels::sparse::SparseMatrix;
use crate::layers::{Layer, Layout};

#[derive(Default)]
pub(crate) struct SparseLayer {
    /// A row for each example.
    pub x: SparseMatrix,
    transposed: SparseMatrix,
    /// A row for each example: its z after the forward pass, and its δ after the backward.
    values: Vec<Block>,
}

impl SparseLayer {
    /// Whether skipping the zeros of `x` is quicker for this first layer. The bits are the same.
    pub(crate) fn pays(layer: Layer, layout: &Layout, x: &Features) -> bool {
        /// A narrower layer has too few sums to keep the processor busy.
        const LEAST_UNITS: usize = 24;
        let mut values = vec![0.0_f32; x.columns()];
        let rows = (0..x.rows()).step_by(x.rows() / 64 + 1);
        let all = rows.len() * x.columns();
        let non_zero = rows.map(|row| {
            x.copy_row(row, &mut values);
            values.iter().filter(|&&value| value != 0.0).count()
        });
        layer.kind().is_dense()
            && layout.units >= LEAST_UNITS
            && 5 * non_zero.sum::<usize>() < 3 * all
    }

    /// z = Wx + b. Returns each micro-batch's rows of it.
    pub(crate) fn forward(
        &mut self,
        layout: &Layout,
        parameters: &[Block],
    ) -> std::slice::ChunksExactMut<'_, Block> {
        let rows = self.x.rows();
        self.values.clear();
        (0..rows).for_each(|_| self.values.extend_from_slice(&parameters[layout.biases_of(0)]));
        self.values.resize(rows.next_multiple_of(LANES) * layout.pitch, Block::default());
        let sums = (&mut self.values[..], layout.pitch);
        vectorized!(self.x => add_product(0..rows, (parameters, layout.pitch), layout.units, sums));
        self.values.chunks_exact_mut(LANES * layout.pitch)
    }

    /// Gets ready for [`Self::add_gradient`].
    pub(crate) fn transpose(&mut self) {
        vectorized!(self.transposed => transpose(&self.x));
    }

    /// Adds ∂loss/∂W = Σ δxᵀ and ∂loss/∂b = Σ δ, for some `rows` of the parameters.
    pub(crate) fn add_gradient(&self, layout: &Layout, rows: Range<usize>, gradient: &mut [Block]) {
        let inputs = rows.start..rows.end.min(layout.inputs);
        let first_bias = inputs.len() * layout.pitch;
        let deltas = (&self.values[..], layout.pitch);
        vectorized!(self.transposed => add_product(inputs, deltas, layout.units, (gradient, layout.pitch)));
        for deltas in self.values.chunks(LANES * layout.pitch) {
            vectorized!(add_column_sums(deltas, &mut gradient[first_bias..]));
        }
    }
}
