//! One thread's share of a mini-batch.

use super::cost::Cost;
use super::epoch::Epoch;
use crate::kernels::vector::{Block, LANES};
use crate::network::Network;
use crate::network::feed::Feed;
use crate::network::micro_batch::MicroBatch;
use crate::network::sparse_layer::SparseLayer;

pub(super) struct Worker {
    feed: Feed,
    micro_batch: MicroBatch,
    framed_image: Vec<f32>,
    outputs: Vec<f64>,
}

impl Worker {
    pub(super) fn new(network: &Network, is_sparse: bool) -> Self {
        Self {
            feed: Feed::new(network, is_sparse),
            micro_batch: MicroBatch::new(&network.architecture.layers, &network.layouts),
            framed_image: Vec::new(),
            outputs: vec![0.0; network.layouts[network.layouts.len() - 1].units],
        }
    }

    pub(super) fn sparse_layer(&self) -> Option<&SparseLayer> {
        self.feed.sparse.as_ref()
    }

    /// Forward and backward, with each of `rows` counting for `weight`. Each micro-batch leaves what
    /// the update needs in `saved`, `pitch` apart.
    pub(super) fn backpropagate(
        &mut self,
        network: &Network,
        epoch: &Epoch,
        (rows, weight): (&[usize], f64),
        losses: &mut [f32],
        (saved, pitch): (&mut [Block], usize),
    ) {
        let Self { feed, micro_batch, framed_image, outputs } = self;
        let Network { architecture, layouts, parameters, .. } = network;
        let noise = |row: usize| epoch.noise.nth(row as u64);
        let mut distort = epoch.distortion.map(|distortion| {
            move |row, image: &mut [f32]| {
                distortion.apply(noise(row).nth(0), architecture.input, image, framed_image);
            }
        });
        let alter = distort.as_mut().map(|distort| distort as _);
        rows.iter().for_each(|&row| epoch.cost.y.prefetch(row));
        feed.for_each(network, (&epoch.x, rows), alter, &mut |index, start, values| {
            let rows = &rows[index * LANES..rows.len().min((index + 1) * LANES)];
            let key = |lane| rows.get(lane).map_or(0, |&row| noise(row).value() as u32);
            micro_batch.keys = Some(std::array::from_fn(key));
            micro_batch.forward(layouts, parameters, start, values);
            score(micro_batch, &epoch.cost, (rows, weight), outputs, &mut losses[index * LANES..]);
            micro_batch.backward(layouts, parameters, start, values, &mut saved[index * pitch..]);
        });
        feed.sparse.iter_mut().for_each(SparseLayer::transpose);
    }
}

/// Records each row's loss, and starts the backward pass from `weight` times its gradient.
fn score(
    micro_batch: &mut MicroBatch,
    cost: &Cost,
    (rows, weight): (&[usize], f64),
    outputs: &mut [f64],
    losses: &mut [f32],
) {
    micro_batch.output_gradient().fill(Block::default());
    for (lane, (&row, loss)) in rows.iter().zip(losses).enumerate() {
        micro_batch.copy_output(lane, outputs);
        *loss = cost.differentiate(row, outputs) as f32;
        for (block, gradient) in micro_batch.output_gradient().iter_mut().zip(&*outputs) {
            block.0[lane] = (weight * gradient) as f32;
        }
    }
}
