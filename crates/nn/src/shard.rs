//! The forward and backward passes of sixteen examples, one in each lane of a vector.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use sgd_core::Features;

use crate::cost::Cost;
use crate::epoch::Noise;
use crate::lanes::{Block, LANES, floats, floats_mut, transpose, zeros};
use crate::plan::Stage;
use crate::products::{self, Terms};
use crate::rows::add_scaled;
use crate::sparse::SparseRow;
use crate::{Layer, Network, shared_gradient, unweighted};

/// Blocks of δ that a convolution turns at a time, which stay in the nearest cache.
const TURNED_BLOCKS: usize = 192;

/// One thread's working space.
pub(crate) struct Shard {
    /// The input and each stage's output, and after each a block of zeros for padding to read.
    activations: Vec<Vec<Block>>,
    /// The loss's slope in each of `activations`.
    deltas: Vec<Vec<Block>>,
    /// The features, with a row per example.
    rows: Vec<Block>,
    /// The non-zero features, if the first layer is dense and gains by skipping the others.
    lit: Option<SparseRow>,
    /// A layer's values with a row per example.
    turned: Vec<Block>,
    dropout_keys: [u32; LANES],
    framed_image: Vec<f32>,
    outputs: Vec<f64>,
}

impl Shard {
    pub(crate) fn new(stages: &[Stage], sparse: bool) -> Self {
        let sizes = || std::iter::once(stages[0].inputs).chain(stages.iter().map(Stage::outputs));
        let pitch = stages[0].inputs.div_ceil(LANES);

        Self {
            activations: sizes().map(|size| zeros(size + 1)).collect(),
            deltas: Vec::new(),
            rows: zeros(LANES * pitch),
            lit: (sparse && stages[0].is_dense()).then(|| SparseRow::new(stages[0].inputs * LANES)),
            turned: zeros(
                stages.iter().map(|stage| LANES * stage.stride).fold(TURNED_BLOCKS, usize::max),
            ),
            dropout_keys: [0; LANES],
            framed_image: Vec::new(),
            outputs: vec![0.0; stages[stages.len() - 1].units],
        }
    }

    pub(crate) fn copy_output(&self, lane: usize, out: &mut [f64]) {
        out.iter_mut()
            .zip(&self.activations[self.activations.len() - 1])
            .for_each(|(out, block)| *out = block.0[lane].into());
    }

    /// After [`forward`]: records each row's loss, and starts the backward pass from `weight` times its slopes.
    pub(crate) fn score(&mut self, cost: &Cost, rows: &[usize], weight: f64, losses: &mut [f32]) {
        if self.deltas.is_empty() {
            self.deltas = self.activations.iter().map(|values| zeros(values.len())).collect();
        }
        let (last, mut slopes) = (self.deltas.len() - 1, std::mem::take(&mut self.outputs));
        self.deltas[last].fill(Block::default());
        for (lane, (&row, loss)) in rows.iter().zip(losses).enumerate() {
            self.copy_output(lane, &mut slopes);
            *loss = cost.differentiate(row, &mut slopes) as f32;
            self.deltas[last]
                .iter_mut()
                .zip(&slopes)
                .for_each(|(delta, slope)| delta.0[lane] = (weight * slope) as f32);
        }
        self.outputs = slopes;
    }
}

/// Computes every activation for up to sixteen `rows`; with `noise`, as in training.
#[simd]
pub(crate) fn forward<S: Simd>(
    simd: S,
    shard: &mut Shard,
    network: &Network,
    x: &Features,
    rows: &[usize],
    noise: Option<Noise>,
) {
    let pitch = shard.rows.len();
    for (lane, values) in floats_mut(&mut shard.rows).chunks_exact_mut(pitch).enumerate() {
        let Some(&row) = rows.get(lane) else {
            values.fill(0.0);
            continue;
        };
        x.copy_row(row, values);
        if let Some(Noise { seed, distortion }) = noise {
            let seed = seed.nth(row as u64);
            shard.dropout_keys[lane] = seed.value() as u32;
            if let Some(distortion) = distortion {
                distortion.apply(
                    seed.nth(0),
                    network.architecture.input,
                    values,
                    &mut shard.framed_image,
                );
            }
        }
    }
    transpose(
        simd,
        (LANES, x.columns()),
        (floats(&shard.rows), pitch),
        (floats_mut(&mut shard.activations[0]), LANES),
    );
    for (index, stage) in network.stages.iter().enumerate() {
        let parameters = &network.parameters[stage.parameters.clone()];

        let [inputs, outputs] =
            shard.activations.get_disjoint_mut([index, index + 1]).expect("a layer has two sides");
        if let (0, Some(lit)) = (index, &mut shard.lit) {
            lit.compact(simd, floats(&inputs[..stage.inputs]));
            forward_sparse(
                simd,
                stage,
                parameters,
                lit,
                &mut shard.turned,
                &mut outputs[..stage.units],
            );
            continue;
        }
        match stage.layer {
            Layer::MaxPool(_) => unweighted::pool(simd, stage, inputs, outputs),
            Layer::Dropout(share) if noise.is_some() => {
                unweighted::drop_out(simd, share, (&shard.dropout_keys, index), inputs, outputs)
            }
            Layer::Dropout(_) => outputs.copy_from_slice(inputs),
            _ => products::forward(simd, stage, parameters, inputs, outputs),
        }
    }
}

/// The first layer, from the non-zero features alone. It adds the dense product's terms in their order.
#[simd]
fn forward_sparse<S: Simd>(
    simd: S,
    stage: &Stage,
    parameters: &[Block],
    lit: &SparseRow,
    sums: &mut [Block],
    outputs: &mut [Block],
) {
    let (stride, blocks) = (stage.stride, stage.units.div_ceil(LANES));
    sums.chunks_exact_mut(stride)
        .take(LANES)
        .for_each(|sums| sums.copy_from_slice(&parameters[stage.biases_of(0)]));
    for (place, input) in lit.entries() {
        add_scaled(
            simd,
            &mut sums[place % LANES * stride..][..blocks],
            input,
            &parameters[place / LANES * stride..][..blocks],
        );
    }
    transpose(
        simd,
        (LANES, stage.units),
        (floats(sums), stride * LANES),
        (floats_mut(outputs), LANES),
    );
    for output in outputs {
        output.store(stage.activation.apply(simd, output.load(simd)));
    }
}

/// Blocks that [`backward`] leaves for a stage's update: a dense layer's a′ and δ, whose product is
/// cheapest over the whole batch, or a window's gradient.
pub(crate) fn trace_size(stage: &Stage) -> usize {
    if stage.is_dense() { stage.inputs + LANES * stage.stride } else { stage.parameters.len() }
}

/// After [`Shard::score`]: writes each stage's trace, one after another.
#[simd]
pub(crate) fn backward<S: Simd>(
    simd: S,
    shard: &mut Shard,
    network: &Network,
    mut traces: &mut [Block],
) {
    let lowest = network.stages.iter().position(|stage| !stage.parameters.is_empty()).unwrap_or(0);
    for (index, stage) in network.stages.iter().enumerate().skip(lowest).rev() {
        let trace;
        (traces, trace) = traces.split_at_mut(traces.len() - trace_size(stage));
        let (inputs, outputs) = (&shard.activations[index][..], &shard.activations[index + 1][..]);
        let [below, deltas] =
            shard.deltas.get_disjoint_mut([index, index + 1]).expect("a layer has two sides");
        match stage.layer {
            Layer::MaxPool(_) => unweighted::unpool(simd, stage, (inputs, outputs), deltas, below),
            Layer::Dropout(share) => {
                unweighted::drop_out(simd, share, (&shard.dropout_keys, index), deltas, below)
            }
            Layer::Dense(..) => {
                let (kept_inputs, turned) = trace.split_at_mut(stage.inputs);
                kept_inputs.copy_from_slice(&inputs[..stage.inputs]);
                finish_deltas(simd, stage, outputs, &mut deltas[..stage.units], turned);
            }
            _ => window_gradient(simd, stage, (inputs, outputs), deltas, &mut shard.turned, trace),
        }
        if index > lowest && !stage.parameters.is_empty() {
            let parameters = &network.parameters[stage.parameters.clone()];
            below.fill(Block::default());
            for (position, deltas) in
                deltas.chunks_exact(stage.units).take(stage.positions).enumerate()
            {
                products::propagate(
                    simd,
                    stage,
                    &parameters[stage.weights_of(position)],
                    stage.sources_of(position),
                    deltas,
                    below,
                );
            }
        }
    }
}

/// δ = ∂loss/∂a ⊙ h′, in place.
#[inline(always)]
fn multiply_by_slopes<S: Simd>(simd: S, stage: &Stage, outputs: &[Block], deltas: &mut [Block]) {
    for (delta, output) in deltas.iter_mut().zip(outputs) {
        delta.store(delta.load(simd) * stage.activation.slope(simd, output.load(simd)));
    }
}

/// One position's δ, in place and also `turned` to a row per example.
#[inline(always)]
fn finish_deltas<S: Simd>(
    simd: S,
    stage: &Stage,
    outputs: &[Block],
    deltas: &mut [Block],
    turned: &mut [Block],
) {
    multiply_by_slopes(simd, stage, outputs, deltas);
    transpose(
        simd,
        (stage.units, LANES),
        (floats(deltas), LANES),
        (floats_mut(turned), stage.stride * LANES),
    );
}

#[simd]
fn window_gradient<S: Simd>(
    simd: S,
    stage: &Stage,
    (inputs, outputs): (&[Block], &[Block]),
    deltas: &mut [Block],
    turned: &mut [Block],
    gradient: &mut [Block],
) {
    let size = LANES * stage.stride;
    let together = if stage.weight_sets == 1 { (TURNED_BLOCKS / size).max(1) } else { 1 };
    gradient.fill(Block::default());
    if shared_gradient::suits(stage) {
        multiply_by_slopes(simd, stage, outputs, deltas);
        return shared_gradient::write(simd, stage, inputs, deltas, gradient);
    }
    // What another layer left in the padding would move the padded weights off zero.
    turned[..together * size].fill(Block::default());
    for first in (0..stage.positions).step_by(together) {
        let positions = first..stage.positions.min(first + together);
        for (position, turned) in positions.clone().zip(turned.chunks_exact_mut(size)) {
            let units = position * stage.units..(position + 1) * stage.units;
            finish_deltas(simd, stage, &outputs[units.clone()], &mut deltas[units], turned);
            products::add_bias_gradient(simd, turned, &mut gradient[stage.biases_of(position)]);
        }
        products::add_gradient(
            simd,
            stage,
            &Patches { stage, positions, inputs, turned },
            &mut gradient[stage.weights_of(first)],
        );
    }
}

/// Positions that share their weights.
struct Patches<'a> {
    stage: &'a Stage,
    positions: Range<usize>,
    inputs: &'a [Block],
    turned: &'a [Block],
}

impl Terms for Patches<'_> {
    #[inline(always)]
    fn count(&self) -> usize {
        self.positions.len()
    }

    #[inline(always)]
    fn inputs<const TAPS: usize>(&self, term: usize, first: usize) -> [&Block; TAPS] {
        let sources =
            &self.stage.sources[(self.positions.start + term) * self.stage.taps + first..][..TAPS];
        std::array::from_fn(|tap| &self.inputs[sources[tap] as usize])
    }

    #[inline(always)]
    fn deltas(&self, term: usize) -> &[Block] {
        &self.turned[term * LANES * self.stage.stride..]
    }
}
