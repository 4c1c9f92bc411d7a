//! From rows of features to what micro-batches start with.

use sgd_learn::Features;

use super::Network;
use super::micro_batch::Start;
use super::sparse_layer::SparseLayer;
use crate::kernels::prelude::*;
use crate::kernels::rows::{Alter, copy_rows};

pub(crate) struct Feed {
    /// Sixteen rows of features.
    features: Vec<Block>,
    pub sparse: Option<SparseLayer>,
}

impl Feed {
    pub(crate) fn new(network: &Network, is_sparse: bool) -> Self {
        Self {
            features: zeros(network.layouts[0].inputs.next_multiple_of(LANES)),
            sparse: is_sparse.then(SparseLayer::default),
        }
    }

    /// Shows `job` each sixteen of the `rows` in turn, with their number among the micro-batches.
    pub(crate) fn for_each(
        &mut self,
        network: &Network,
        (x, rows): (&Features, &[usize]),
        mut alter: Alter,
        job: &mut dyn FnMut(usize, Start, &mut [Block]),
    ) {
        if let Some(sparse) = &mut self.sparse {
            vectorized!(sparse.x => read(x, rows, &mut alter));
            let sums = sparse.forward(&network.layouts[0], &network.parameters);
            return sums.enumerate().for_each(|(index, sums)| job(index, Start::Sums, sums));
        }
        let pitch = self.features.len() / LANES;
        for (index, rows) in rows.chunks(LANES).enumerate() {
            self.features[rows.len() * pitch..].fill(Block::default());
            vectorized!(copy_rows(x, rows, &mut alter, (&mut self.features, pitch)));
            job(index, Start::Features, &mut self.features);
        }
    }
}
