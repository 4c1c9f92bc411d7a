use std::ops::Range;

use crate::kernels::vector::Block;
use crate::layers::{GradientSum, Kind, Layout};
use crate::network::Network;
use crate::network::sparse_layer::SparseLayer;

/// About this many blocks, so that the update finds the gradient still in the core's own cache.
const BLOCKS: usize = 1200;

/// Some rows of one layer's parameters, which one task updates.
pub(super) struct ParameterRange {
    layer: Box<dyn Kind>,
    depth: usize,
    rows: Range<usize>,
    /// The length of its parameters.
    pub blocks: usize,
}

impl ParameterRange {
    /// Ranges that cover the parameters, in order.
    pub(super) fn cover(network: &Network) -> Vec<Self> {
        let mut ranges = Vec::new();
        for (depth, layout) in network.layouts.iter().enumerate() {
            // Whole tiles of the matrix product.
            let most_rows = (BLOCKS / layout.pitch).max(1).next_multiple_of(12);
            for first in (0..layout.rows()).step_by(most_rows) {
                let rows = first..layout.rows().min(first + most_rows);
                let blocks = rows.len() * layout.pitch;
                let layer = network.architecture.layers[depth].kind();
                ranges.push(Self { layer, depth, rows, blocks });
            }
        }
        ranges
    }

    /// Adds to its `gradient` those of the micro-batches that left `saved`, `pitch` apart. A first layer's
    /// are in the `sparse` layers, if there are any.
    pub(super) fn add_gradient(
        &self,
        gradient: &mut [Block],
        layouts: &[Layout],
        sparse: &[&SparseLayer],
        (saved, pitch): (&[Block], usize),
    ) {
        let Self { depth, rows, .. } = self;
        if *depth == 0 && !sparse.is_empty() {
            return sparse
                .iter()
                .for_each(|part| part.add_gradient(&layouts[0], rows.clone(), gradient));
        }
        let sum = GradientSum { rows: rows.clone(), gradient, saved, saved_pitch: pitch };
        self.layer.add_gradient(&layouts[*depth], sum);
    }
}
