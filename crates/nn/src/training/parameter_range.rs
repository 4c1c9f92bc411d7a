use std::ops::Range;

use sgd_core::{Optimizer, Rule};

use crate::kernels::sparse::SparseRow;
use crate::kernels::vector::{Block, LANES, zeros};
use crate::layers::{GradientSum, Kind, Layout};
use crate::network::Network;

/// About this many blocks, so that the update finds the gradient in the nearest cache.
const BLOCKS: usize = 400;

/// Some rows of one layer's parameters, which one task updates.
pub(super) struct ParameterRange {
    layer: Box<dyn Kind>,
    depth: usize,
    rows: Range<usize>,
    /// Present if most of the layer's inputs are zero.
    non_zero: Option<SparseRow>,
    pub gradient: Vec<Block>,
    pub optimizer: Optimizer<f32>,
}

impl ParameterRange {
    /// Ranges that cover the parameters, in order.
    pub(super) fn cover(network: &Network, rule: Rule, sparse: bool) -> Vec<Self> {
        let mut ranges = Vec::new();
        for (depth, layout) in network.layouts.iter().enumerate() {
            // Whole tiles of the matrix product.
            let most_rows = (BLOCKS / layout.pitch).max(1).next_multiple_of(12);
            for first in (0..layout.rows()).step_by(most_rows) {
                let rows = first..layout.rows().min(first + most_rows);
                let gradient = zeros(rows.len() * layout.pitch);
                let optimizer = Optimizer::new(rule, gradient.len() * LANES);
                let non_zero = (sparse && depth == 0).then(SparseRow::default);
                let layer = network.architecture.layers[depth].kind();
                ranges.push(Self { layer, depth, rows, non_zero, gradient, optimizer });
            }
        }
        ranges
    }

    /// Adds the gradients of the micro-batches that left `saved`, `pitch` apart.
    pub(super) fn add_gradient(&mut self, layouts: &[Layout], saved: &[Block], pitch: usize) {
        let Self { depth, rows, non_zero, gradient, .. } = self;
        let non_zero = non_zero.as_mut();
        let sum = GradientSum { rows: rows.clone(), gradient, saved, saved_pitch: pitch, non_zero };
        self.layer.add_gradient(&layouts[*depth], sum);
    }
}
