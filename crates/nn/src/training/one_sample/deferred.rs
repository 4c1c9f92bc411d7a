//! A wide first layer is rewritten once for a group of steps, and not at each.
//!
//! With W₀ the weights at the group's start, and c_s = −αδ_s, step t's weights are
//! W₀ + Σ_{s<t} c_s·x_sᵀ. So its sums are
//!
//! ```text
//! Wx_t = W₀x_t + Σ_{s<t} (x_s·x_t)·c_s
//! ```
//!
//! Every step still sees every earlier one: this is Algorithm 1 with its sums in another order, and
//! no mini-batch. W₀x_t and x_s·x_t wait for no step, so two threads take half of the inputs each.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use sgd_support::cancel;

use super::step::Stepper;
use crate::kernels::matvec::add_combination;
use crate::kernels::prelude::*;
use crate::kernels::sparse::SparseMatrix;
use crate::layers::Layout;
use crate::training::epoch::Epoch;

/// Steps in a group. More would pass over W less often, but lengthen each step's sum over s.
const GROUP: usize = 32;

/// `parameters` are the first layer's.
pub(super) fn train(
    layout: &Layout,
    parameters: &mut [Block],
    stepper: &mut Stepper,
    epoch: &Epoch,
    losses: &mut [f32],
) {
    let middle = layout.inputs / 2;
    let (first, second) = parameters.split_at_mut(middle * layout.pitch);
    let mut halves =
        [Half::new(layout, 0..middle, first), Half::new(layout, middle..layout.inputs, second)];
    let mut changes = zeros(GROUP * layout.units.div_ceil(LANES));
    // Inside the pool, this thread works too.
    rayon::scope(|_| {
        for (start, losses) in (0..).step_by(GROUP).zip(losses.chunks_mut(GROUP)) {
            // Here no thread is waiting for this one.
            cancel::check();
            let steps = start..start + losses.len();
            let [first, second] = &mut halves;
            rayon::join(
                || first.advance(&changes, epoch, steps.clone()),
                || second.advance(&changes, epoch, steps.clone()),
            );
            keeping_a_thread_awake(|| {
                vectorized!(take_steps(&halves, &mut changes, stepper, (epoch, start), losses));
            });
        }
    });
    halves.iter_mut().for_each(|half| half.update(&changes));
}

/// Takes a group's steps, from the one numbered `start`, and keeps each one's c in `changes`.
#[simd]
fn take_steps<S: Simd>(
    simd: S,
    [first, second]: &[Half; 2],
    changes: &mut [Block],
    stepper: &mut Stepper,
    (epoch, start): (&Epoch, usize),
    losses: &mut [f32],
) {
    let blocks = changes.len() / GROUP;
    let mut inner_products = [Block::default(); GROUP / LANES];
    for (t, loss) in losses.iter_mut().enumerate() {
        second.prefetch(t + 2);
        add(simd, first.sums_of(t), second.sums_of(t), stepper.sums());
        add(simd, &first.inner_products[t], &second.inner_products[t], &mut inner_products);
        add_combination(simd, &floats(&inner_products)[..t], changes, stepper.sums());
        *loss = stepper.step(simd, epoch, start + t);
        changes[t * blocks..][..blocks].copy_from_slice(stepper.change());
    }
}

#[inline(always)]
fn add<S: Simd>(simd: S, left: &[Block], right: &[Block], sums: &mut [Block]) {
    for ((sum, left), right) in sums.iter_mut().zip(left).zip(right) {
        sum.store(left.load(simd) + right.load(simd));
    }
}

/// An idle thread would fall asleep during `work`, and waking it takes as long as its half.
fn keeping_a_thread_awake(work: impl FnOnce() + Send) {
    struct Done<'a>(&'a AtomicBool);
    impl Drop for Done<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let is_done = AtomicBool::new(false);
    let work = || {
        let _even_after_a_panic = Done(&is_done);
        work();
    };
    // Only a thread with nothing else to do takes this.
    let wait = || {
        while !is_done.load(Ordering::Relaxed) {
            std::thread::yield_now();
        }
    };
    rayon::join(work, wait);
}

/// Some of the inputs, with their weights and their share of a group's products.
struct Half<'a> {
    inputs: Range<usize>,
    /// A row for each input, `pitch` apart, of which so many `blocks` hold its `units`.
    weights: &'a mut [Block],
    pitch: usize,
    blocks: usize,
    units: usize,
    /// A row for each example.
    x: SparseMatrix,
    transposed: SparseMatrix,
    /// W₀x_t, and x_s·x_t, with a row for each t.
    sums: Vec<Block>,
    inner_products: [[Block; GROUP / LANES]; GROUP],
}

impl<'a> Half<'a> {
    fn new(layout: &Layout, inputs: Range<usize>, weights: &'a mut [Block]) -> Self {
        let blocks = layout.units.div_ceil(LANES);
        Self {
            inputs,
            weights,
            pitch: layout.pitch,
            blocks,
            units: layout.units,
            x: SparseMatrix::default(),
            transposed: SparseMatrix::default(),
            sums: zeros(GROUP * blocks),
            inner_products: [Default::default(); GROUP],
        }
    }

    /// Ends one group with its `changes`, and begins the next.
    fn advance(&mut self, changes: &[Block], epoch: &Epoch, steps: Range<usize>) {
        if self.inputs.is_empty() {
            return;
        }
        self.update(changes);
        vectorized!(self => read(epoch, steps));
        let examples = 0..self.x.rows();
        self.sums.fill(Block::default());
        let sums = (&mut self.sums[..], self.blocks);
        vectorized!(self.x => add_product(examples.clone(), (self.weights, self.pitch), self.units, sums));

        let transposed = self.transposed.dense();
        let inner_products = self.inner_products.as_flattened_mut();
        inner_products.fill(Block::default());
        vectorized!(self.x => add_product(examples, transposed, self.x.rows(), (inner_products, GROUP / LANES)));
    }

    #[simd]
    fn read<S: Simd>(&mut self, simd: S, epoch: &Epoch, steps: Range<usize>) {
        let x = epoch.x.with_columns(self.inputs.clone());
        self.x.read(simd, &x, &epoch.order[steps], &mut None);
        self.transposed.transpose(simd, &self.x);
    }

    /// W += Σ c_s·x_sᵀ.
    fn update(&mut self, changes: &[Block]) {
        changes.iter().for_each(Block::prefetch);
        let inputs = 0..self.transposed.rows();
        let weights = (&mut *self.weights, self.pitch);
        vectorized!(self.transposed => add_product(inputs, (changes, self.blocks), self.units, weights));
    }

    fn sums_of(&self, example: usize) -> &[Block] {
        &self.sums[example * self.blocks..][..self.blocks]
    }

    /// Its products may lie in another core's cache.
    #[inline(always)]
    fn prefetch(&self, example: usize) {
        if let Some(inner_products) = self.inner_products.get(example) {
            self.sums_of(example).iter().chain(inner_products).for_each(Block::prefetch);
        }
    }
}
