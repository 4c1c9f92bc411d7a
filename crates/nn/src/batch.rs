//! The mini-batch step.
//!
//! First the threads share out the examples, in shards of sixteen; then they share out the
//! parameters, in pieces. Each gradient is summed by one task, in the order of the examples, so the
//! number of threads changes no bit.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::epoch::Epoch;
use crate::lanes::{Block, LANES, floats, floats_mut, zeros};
use crate::piece::{self, Piece};
use crate::shard::{self, Shard};
use crate::{Network, Settings};

/// A larger batch goes through in rounds, so that memory does not grow with it.
pub(crate) const MOST_SHARDS: usize = 16;
/// Below this many multiply-adds in a step, waking a thread costs more than it saves.
const LEAST_SHARED_WORK: usize = 500_000;

pub(crate) struct Batches {
    size: usize,
    /// One for each thread.
    workers: Vec<Shard>,
    /// What each shard leaves for the update, `pitch` apart.
    traces: Vec<Block>,
    pitch: usize,
    pub pieces: Vec<Piece>,
}

impl Batches {
    pub(crate) fn new(network: &Network, settings: &Settings, sparse: bool) -> Self {
        let shards = settings.batch_size.div_ceil(LANES).min(MOST_SHARDS);
        let shared = network.link_count() * shards * LANES >= LEAST_SHARED_WORK;
        let threads = if shared { rayon::current_num_threads().min(shards) } else { 1 };
        // Odd, to spread the shards over the cache's sets.
        let pitch = network.stages.iter().map(shard::trace_size).sum::<usize>() | 1;
        Self {
            size: settings.batch_size,
            workers: (0..threads).map(|_| Shard::new(&network.stages, sparse)).collect(),
            traces: zeros(shards * pitch),
            pitch,
            pieces: piece::cut(&network.stages, settings.rule, sparse),
        }
    }

    /// Takes a step for each batch, and records each example's loss from before its step.
    pub(crate) fn train(
        &mut self,
        level: Level,
        network: &mut Network,
        epoch: &Epoch,
        losses: &mut [f32],
    ) {
        // Inside the pool, this thread works too, and the others stay awake between steps.
        rayon::scope(|_| {
            for (step, (batch, losses)) in
                epoch.order.chunks(self.size).zip(losses.chunks_mut(self.size)).enumerate()
            {
                let round_size = MOST_SHARDS * LANES;
                let rounds = batch.len().div_ceil(round_size);
                for (round, (rows, losses)) in
                    batch.chunks(round_size).zip(losses.chunks_mut(round_size)).enumerate()
                {
                    self.pass(level, network, epoch, (rows, 1.0 / batch.len() as f64), losses);
                    self.update(
                        level,
                        network,
                        rows.len().div_ceil(LANES),
                        round == 0,
                        (round + 1 == rounds).then(|| epoch.step_size(step)),
                    );
                }
            }
        });
    }

    /// Forward and backward, with each of `rows` counting for `weight`.
    fn pass(
        &mut self,
        level: Level,
        network: &Network,
        epoch: &Epoch,
        (rows, weight): (&[usize], f64),
        losses: &mut [f32],
    ) {
        let (each, pitch) = (rows.len().div_ceil(LANES).div_ceil(self.workers.len()), self.pitch);
        let used: usize = network.stages.iter().map(shard::trace_size).sum();
        let shares = (
            &mut self.workers,
            rows.par_chunks(each * LANES),
            losses.par_chunks_mut(each * LANES),
            self.traces.par_chunks_mut(each * pitch),
        );
        shares.into_par_iter().for_each(|(shard, rows, losses, traces)| {
            let (x, noise) = (&epoch.x, Some(epoch.noise));
            let examples = rows.chunks(LANES).zip(losses.chunks_mut(LANES));
            for ((rows, losses), traces) in examples.zip(traces.chunks_mut(pitch)) {
                let traces = &mut traces[..used];
                for &row in rows {
                    x.prefetch_start(row);
                    epoch.cost.y.prefetch(row);
                }
                dispatch!(level, simd => shard::forward(simd, shard, network, x, rows, noise));
                shard.score(&epoch.cost, rows, weight, losses);
                dispatch!(level, simd => shard::backward(simd, shard, network, traces));
            }
        });
    }

    /// Adds the gradients of the first `shards` shards, and with a `step_size` takes the step.
    fn update(
        &mut self,
        level: Level,
        network: &mut Network,
        shards: usize,
        is_first: bool,
        step_size: Option<f64>,
    ) {
        let (traces, mut rest) = (&self.traces[..shards * self.pitch], &mut network.parameters[..]);
        let least = if self.workers.len() > 1 { 1 } else { self.pieces.len() };
        let tasks = self.pieces.iter_mut().map(|piece| {
            (
                rest.split_off_mut(..piece.gradient.len())
                    .expect("the pieces cover the parameters"),
                piece,
            )
        });
        let tasks = Vec::from_iter(tasks).into_par_iter().with_min_len(least).with_max_len(least);
        tasks.for_each(|(parameters, piece)| {
            if is_first {
                piece.gradient.fill(Block::default());
            }
            let stage = &network.stages[piece.stage];
            dispatch!(level, simd => piece::add_gradient(simd, piece, stage, traces, self.pitch));
            if let Some(step_size) = step_size {
                piece.optimizer.step(step_size, floats_mut(parameters), floats(&piece.gradient));
            }
        });
    }
}
