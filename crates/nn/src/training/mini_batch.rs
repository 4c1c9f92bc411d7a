//! The mini-batch step.
//!
//! First the threads share out the examples, in micro-batches of sixteen; then they share out the
//! parameters, in ranges. Each gradient is summed by one task, in the order of the examples, so the
//! number of threads changes no bit.

use rayon::prelude::*;

use super::cost::Cost;
use super::epoch::Epoch;
use super::parameter_range::ParameterRange;
use super::settings::Settings;
use crate::kernels::vector::{Block, LANES, floats, floats_mut, zeros};
use crate::network::Network;
use crate::network::architecture::MOST_MICRO_BATCHES;
use crate::network::micro_batch::MicroBatch;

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
    pub ranges: Vec<ParameterRange>,
}

impl MiniBatches {
    pub(super) fn new(network: &Network, settings: &Settings, sparse: bool) -> Self {
        let micro_batches = settings.batch_size.div_ceil(LANES).min(MOST_MICRO_BATCHES);
        let shared = network.link_count() * micro_batches * LANES >= LEAST_SHARED_WORK;
        let threads = if shared { rayon::current_num_threads().min(micro_batches) } else { 1 };
        let last = &network.layouts[network.layouts.len() - 1];
        let worker = |_| Worker {
            micro_batch: MicroBatch::new(&network.architecture.layers, &network.layouts, sparse),
            framed_image: Vec::new(),
            outputs: vec![0.0; last.units],
        };
        // Odd, to spread the micro-batches over the cache's sets.
        let pitch = last.saved.end | 1;
        Self {
            size: settings.batch_size,
            workers: (0..threads).map(worker).collect(),
            saved: zeros(micro_batches * pitch),
            pitch,
            ranges: ParameterRange::cover(network, settings.rule, sparse),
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
                for (round, (rows, losses)) in rounds.enumerate() {
                    self.backpropagate(network, epoch, rows, weight, losses);
                    let step_size = (round == last).then(|| epoch.step_size(step));
                    self.update(network, rows.len().div_ceil(LANES), round == 0, step_size);
                }
            }
        });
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
        let each = rows.len().div_ceil(LANES).div_ceil(self.workers.len());
        let shares = (
            &mut self.workers,
            rows.par_chunks(each * LANES),
            losses.par_chunks_mut(each * LANES),
            self.saved.par_chunks_mut(each * self.pitch),
        );
        shares.into_par_iter().for_each(|(worker, rows, losses, saved)| {
            let Network { layouts, parameters, .. } = network;
            let examples = rows.chunks(LANES).zip(losses.chunks_mut(LANES));
            for ((rows, losses), saved) in examples.zip(saved.chunks_mut(self.pitch)) {
                worker.read(network, epoch, rows);
                worker.micro_batch.forward(layouts, parameters);
                worker.score(&epoch.cost, rows, weight, losses);
                worker.micro_batch.backward(layouts, parameters, saved);
            }
        });
    }

    /// Adds the gradients of a round's `micro_batches`, and with a `step_size` takes the step.
    fn update(
        &mut self,
        network: &mut Network,
        micro_batches: usize,
        is_first_round: bool,
        step_size: Option<f64>,
    ) {
        let saved = &self.saved[..micro_batches * self.pitch];
        let per_task = if self.workers.len() > 1 { 1 } else { self.ranges.len() };
        let mut rest = &mut network.parameters[..];
        let tasks = Vec::from_iter(self.ranges.iter_mut().map(|range| {
            let parameters = rest.split_off_mut(..range.gradient.len());
            (range, parameters.expect("the ranges cover the parameters"))
        }));
        let tasks = tasks.into_par_iter().with_min_len(per_task).with_max_len(per_task);
        tasks.for_each(|(range, parameters)| {
            if is_first_round {
                range.gradient.fill(Block::default());
            }
            range.add_gradient(&network.layouts, saved, self.pitch);
            if let Some(step_size) = step_size {
                range.optimizer.step(step_size, floats_mut(parameters), floats(&range.gradient));
            }
        });
    }
}

/// One thread's working space.
struct Worker {
    micro_batch: MicroBatch,
    framed_image: Vec<f32>,
    outputs: Vec<f64>,
}

impl Worker {
    /// Takes up to sixteen `rows`, and draws their noise.
    fn read(&mut self, network: &Network, epoch: &Epoch, rows: &[usize]) {
        for &row in rows {
            epoch.x.prefetch_start(row);
            epoch.cost.y.prefetch(row);
        }
        self.micro_batch.read(&epoch.x, rows);
        let mut keys = [0; LANES];
        for (lane, (&row, image)) in rows.iter().zip(self.micro_batch.features_mut()).enumerate() {
            let seed = epoch.noise.nth(row as u64);
            keys[lane] = seed.value() as u32;
            if let Some(distortion) = epoch.distortion {
                let shape = network.architecture.input;
                distortion.apply(seed.nth(0), shape, image, &mut self.framed_image);
            }
        }
        self.micro_batch.keys = Some(keys);
    }

    /// Records each row's loss, and starts the backward pass from `weight` times its gradient.
    fn score(&mut self, cost: &Cost, rows: &[usize], weight: f64, losses: &mut [f32]) {
        self.micro_batch.output_gradient().fill(Block::default());
        for (lane, (&row, loss)) in rows.iter().zip(losses).enumerate() {
            self.micro_batch.copy_output(lane, &mut self.outputs);
            *loss = cost.differentiate(row, &mut self.outputs) as f32;
            let blocks = self.micro_batch.output_gradient();
            for (block, gradient) in blocks.iter_mut().zip(&self.outputs) {
                block.0[lane] = (weight * gradient) as f32;
            }
        }
    }
}
