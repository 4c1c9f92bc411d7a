//! The mini-batch step.
//!
//! First the threads share out the examples, in micro-batches of sixteen; then they share out the
//! parameters, in ranges. Each gradient is summed by one task, in the order of the examples, so the
//! number of threads changes no bit.

use rayon::prelude::*;
use sgd_core::algebra::{dot, vectorised};
use sgd_core::{Optimizer, Rule};
use sgd_support::cancel;

use super::epoch::Epoch;
use super::parameter_range::ParameterRange;
use super::worker::Worker;
use crate::kernels::vector::{Block, LANES, floats, floats_mut, zeros};
use crate::network::Network;
use crate::network::architecture::MOST_MICRO_BATCHES;
use crate::network::weights::{hidden_matrices, weighted};

/// Below this many multiply-adds in a step, waking a thread costs more than it saves.
const LEAST_SHARED_WORK: usize = 500_000;
/// Examples in a round.
const ROUND: usize = MOST_MICRO_BATCHES * LANES;

pub(super) struct MiniBatches {
    size: usize,
    /// One for each thread.
    workers: Vec<Worker>,
    /// What each micro-batch of a round saves for the update, `pitch` apart.
    saved: Vec<Block>,
    pitch: usize,
    ranges: Vec<ParameterRange>,
    gradient: Vec<Block>,
    pub optimizer: Optimizer<f32>,
}

impl MiniBatches {
    pub(super) fn new(network: &Network, size: usize, rule: Rule, sparse: bool) -> Self {
        let micro_batches = size.div_ceil(LANES).min(MOST_MICRO_BATCHES);
        let shared = network.link_count() * micro_batches * LANES >= LEAST_SHARED_WORK;
        let threads = if shared { rayon::current_num_threads().min(micro_batches) } else { 1 };
        let last = &network.layouts[network.layouts.len() - 1];
        // Odd, to spread the micro-batches over the cache's sets.
        let pitch = last.saved.end | 1;
        Self {
            size,
            workers: (0..threads).map(|_| Worker::new(network, sparse)).collect(),
            saved: zeros(micro_batches * pitch),
            pitch,
            ranges: ParameterRange::cover(network),
            gradient: zeros(network.parameters.len()),
            optimizer: Optimizer::new(rule, network.parameters.len() * LANES)
                .with_matrices(hidden_matrices(&network.layouts)),
        }
    }

    /// Takes a step for each batch, and records each example's loss from before its step.
    pub(super) fn train(&mut self, network: &mut Network, epoch: &Epoch, losses: &mut [f32]) {
        let batches = epoch.order.chunks(self.size).zip(losses.chunks_mut(self.size));
        // Inside the pool, this thread works too, and the others stay awake between steps.
        rayon::scope(|_| {
            for (step, (batch, losses)) in batches.enumerate() {
                let weight = 1.0 / batch.len() as f64;
                let rounds = batch.chunks(ROUND).zip(losses.chunks_mut(ROUND));
                let last = rounds.len() - 1;
                let mut loss = 0.0;
                for (round, (rows, losses)) in rounds.enumerate() {
                    cancel::check();
                    self.backpropagate(network, epoch, rows, weight, losses);
                    loss += weight * losses.iter().copied().map(f64::from).sum::<f64>();
                    let step = (round == last).then(|| (epoch.step_size(step), loss));
                    self.update(network, rows.len().div_ceil(LANES), round == 0, step);
                }
            }
        });
    }

    /// The norm in each layer of the mean gradient of an `epoch` that is one small batch.
    pub(super) fn gradient_norms(&mut self, network: &mut Network, epoch: &Epoch) -> Vec<f64> {
        let rows = epoch.order.len();
        self.backpropagate(network, epoch, &epoch.order, 1.0 / rows as f64, &mut vec![0.0; rows]);
        self.update(network, rows.div_ceil(LANES), true, None);
        let norm = |g: &[f32]| {
            f64::from(vectorised(
                g.len(),
                #[inline(always)]
                || dot(g, g),
            ))
            .sqrt()
        };
        let layers = weighted(&network.layouts);
        layers.map(|layout| norm(floats(&self.gradient[layout.parameters.clone()]))).collect()
    }

    /// How many of a round's `micro_batches` each worker takes.
    fn share(&self, micro_batches: usize) -> usize {
        micro_batches.div_ceil(self.workers.len())
    }

    /// Forward and backward, with each of `rows` counting for `weight`.
    fn backpropagate(
        &mut self,
        network: &Network,
        epoch: &Epoch,
        rows: &[usize],
        weight: f64,
        losses: &mut [f32],
    ) {
        let each = self.share(rows.len().div_ceil(LANES));
        let shares = (
            &mut self.workers,
            rows.par_chunks(each * LANES),
            losses.par_chunks_mut(each * LANES),
            self.saved.par_chunks_mut(each * self.pitch),
        );
        shares.into_par_iter().for_each(|(worker, rows, losses, saved)| {
            worker.backpropagate(network, epoch, (rows, weight), losses, (saved, self.pitch));
        });
    }

    /// Adds the gradients of a round's `micro_batches`, and takes the `step` if its size and loss are given.
    fn update(
        &mut self,
        network: &mut Network,
        micro_batches: usize,
        is_first_round: bool,
        step: Option<(f64, f64)>,
    ) {
        let saved = &self.saved[..micro_batches * self.pitch];
        let busy = &self.workers[..micro_batches.div_ceil(self.share(micro_batches))];
        let sparse = Vec::from_iter(busy.iter().filter_map(Worker::sparse_layer));
        let per_task = if self.workers.len() > 1 { 1 } else { self.ranges.len() };
        let mut update = step.map(|(size, loss)| self.optimizer.next_update(size, Some(loss)));
        let [mut parameters, mut gradient] = [&mut network.parameters[..], &mut self.gradient[..]];
        let tasks = Vec::from_iter(self.ranges.iter().map(|range| {
            let [x, g] = [&mut parameters, &mut gradient]
                .map(|rest| rest.split_off_mut(..range.blocks).expect("the ranges cover them"));
            (range, x, g, update.as_mut().and_then(|update| update.split_off(range.blocks * LANES)))
        }));
        let is_shared = tasks.iter().any(|(.., update)| update.is_some());
        let tasks = tasks.into_par_iter().with_min_len(per_task).with_max_len(per_task);
        tasks.for_each(|(range, x, g, update)| {
            if is_first_round {
                g.fill(Block::default());
            }
            range.add_gradient(g, &network.layouts, &sparse, (saved, self.pitch));
            // Now, while this part of the gradient is still in the cache.
            if let Some(update) = update {
                update.apply(floats_mut(x), floats(g));
            }
        });
        if let Some(update) = update.filter(|_| !is_shared) {
            update.apply(floats_mut(&mut network.parameters), floats(&self.gradient));
        }
    }
}
