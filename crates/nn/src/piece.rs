//! A run of one layer's parameters, which one task updates.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use sgd_core::{Optimizer, Rule};

use crate::lanes::{Block, LANES, floats, zeros};
use crate::plan::Stage;
use crate::products::{self, Terms};
use crate::rows::add_scaled;
use crate::shard::trace_size;
use crate::sparse::SparseRow;

/// About this many blocks, so that the update finds the gradient in the nearest cache.
const BLOCKS: usize = 400;

pub(crate) struct Piece {
    pub stage: usize,
    rows: Range<usize>,
    /// Where the stage's trace begins within a shard's.
    trace: usize,
    /// Room for a shard's non-zero inputs, if most are zero.
    lit: Option<SparseRow>,
    pub gradient: Vec<Block>,
    pub optimizer: Optimizer<f32>,
}

/// Pieces that cover the parameters, in order.
pub(crate) fn cut(stages: &[Stage], rule: Rule, sparse: bool) -> Vec<Piece> {
    let (mut pieces, mut trace) = (Vec::new(), 0);
    for (index, stage) in stages.iter().enumerate() {
        let (all, most) = (
            stage.weight_rows() + stage.bias_sets,
            (BLOCKS / stage.stride).max(1).next_multiple_of(12),
        );
        for first in (0..all).step_by(most) {
            let rows = first..all.min(first + most);
            let blocks = rows.len() * stage.stride;
            let lit = (sparse && index == 0 && stage.is_dense())
                .then(|| SparseRow::new(rows.len() * LANES));
            pieces.push(Piece {
                stage: index,
                rows,
                trace,
                lit,
                gradient: zeros(blocks),
                optimizer: Optimizer::new(rule, blocks * LANES),
            });
        }
        trace += trace_size(stage);
    }
    pieces
}

/// Adds the gradients of some shards, whose `traces` are `pitch` apart, in their order.
#[simd]
pub(crate) fn add_gradient<S: Simd>(
    simd: S,
    piece: &mut Piece,
    stage: &Stage,
    traces: &[Block],
    pitch: usize,
) {
    if !stage.is_dense() {
        for trace in traces.chunks_exact(pitch) {
            for (sum, part) in piece
                .gradient
                .iter_mut()
                .zip(&trace[piece.trace + piece.rows.start * stage.stride..])
            {
                sum.store(sum.load(simd) + part.load(simd));
            }
        }
        return;
    }
    let shards = Shards {
        traces,
        pitch,
        inputs: piece.trace + piece.rows.start,
        deltas: piece.trace + stage.inputs,
    };
    let weight_rows = piece.rows.end.min(stage.inputs) - piece.rows.start;
    let (weights, biases) = piece.gradient.split_at_mut(weight_rows * stage.stride);
    for shard in 0..shards.count() {
        products::add_bias_gradient(simd, shards.deltas(shard), biases);
    }
    let Some(lit) = &mut piece.lit else {
        return products::add_gradient(simd, stage, &shards, weights);
    };
    let (stride, blocks) = (stage.stride, stage.units.div_ceil(LANES));
    for shard in 0..shards.count() {
        lit.compact(simd, floats(&traces[shard * pitch + shards.inputs..][..weight_rows]));
        let deltas = shards.deltas(shard);
        for (place, input) in lit.entries() {
            add_scaled(
                simd,
                &mut weights[place / LANES * stride..][..blocks],
                input,
                &deltas[place % LANES * stride..][..blocks],
            );
        }
    }
}

/// A dense layer's traces: where its a′ and its δ begin in each shard's.
struct Shards<'a> {
    traces: &'a [Block],
    pitch: usize,
    inputs: usize,
    deltas: usize,
}

impl Terms for Shards<'_> {
    #[inline(always)]
    fn count(&self) -> usize {
        self.traces.len() / self.pitch
    }

    #[inline(always)]
    fn inputs<const TAPS: usize>(&self, term: usize, first: usize) -> [&Block; TAPS] {
        let inputs = &self.traces[term * self.pitch + self.inputs + first..][..TAPS];
        std::array::from_fn(|tap| &inputs[tap])
    }

    #[inline(always)]
    fn deltas(&self, term: usize) -> &[Block] {
        &self.traces[term * self.pitch + self.deltas..]
    }
}
