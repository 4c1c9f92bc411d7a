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
const GROUP_BLOCKS: usize = GROUP / LANES;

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
    halves.into_iter().for_each(|half| half.finish(&changes));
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
    let mut inner_products = [Block::default(); GROUP_BLOCKS];
    for (t, loss) in losses.iter_mut().enumerate() {
        // They may lie in another core's cache.
        second.products_of((t + 2) % GROUP).iter().for_each(Block::prefetch);
        let [left, right] = [first.products_of(t), second.products_of(t)];
        add(simd, left, right, &mut inner_products);
        add(simd, &left[GROUP_BLOCKS..], &right[GROUP_BLOCKS..], stepper.sums());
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
    layout: &'a Layout,
    /// Where the weights go back to.
    parameters: &'a mut [Block],
    /// A row for each input: its value in each x_s, and then its weights. So one product with x_t
    /// gives both x_s·x_t and W₀x_t.
    rows: Vec<Block>,
    /// Those, with a row for each t.
    products: Vec<Block>,
    /// Blocks in a row of either.
    pitch: usize,
    /// A row for each example.
    x: SparseMatrix,
    transposed: SparseMatrix,
}

impl<'a> Half<'a> {
    fn new(layout: &'a Layout, inputs: Range<usize>, parameters: &'a mut [Block]) -> Self {
        // Odd, to spread the rows over the cache's sets.
        let pitch = (GROUP_BLOCKS + layout.pitch) | 1;
        let mut rows = zeros(inputs.len() * pitch + GROUP_BLOCKS);
        for (row, weights) in rows.chunks_exact_mut(pitch).zip(parameters.chunks(layout.pitch)) {
            row[GROUP_BLOCKS..][..layout.pitch].copy_from_slice(weights);
        }
        let products = zeros(GROUP * pitch);
        let [x, transposed] = Default::default();
        Self { inputs, layout, parameters, rows, products, pitch, x, transposed }
    }

    /// Ends one group with its `changes`, and begins the next.
    fn advance(&mut self, changes: &[Block], epoch: &Epoch, steps: Range<usize>) {
        if self.inputs.is_empty() {
            return;
        }
        self.update(changes);
        vectorized!(self => read(epoch, steps));
        self.products.fill(Block::default());
        let rows = (&self.rows[..], self.pitch);
        let products = (&mut self.products[..], self.pitch);
        let columns = GROUP + self.layout.units;
        vectorized!(self.x => add_product(0..self.x.rows(), rows, columns, products));
    }

    #[simd]
    fn read<S: Simd>(&mut self, simd: S, epoch: &Epoch, steps: Range<usize>) {
        let x = epoch.x.with_columns(self.inputs.clone());
        self.x.read(simd, &x, &epoch.order[steps], &mut None);
        self.transposed.transpose(simd, &self.x);
        let (values, blocks) = self.transposed.dense();
        for (row, values) in self.rows.chunks_exact_mut(self.pitch).zip(values.chunks(blocks)) {
            for (to, from) in row[..GROUP_BLOCKS].iter_mut().zip(values) {
                to.store(from.load(simd));
            }
        }
    }

    /// W += Σ c_s·x_sᵀ.
    fn update(&mut self, changes: &[Block]) {
        changes.iter().for_each(Block::prefetch);
        let inputs = 0..self.transposed.rows();
        let changes = (changes, changes.len() / GROUP);
        let weights = (&mut self.rows[GROUP_BLOCKS..], self.pitch);
        vectorized!(self.transposed => add_product(inputs, changes, self.layout.units, weights));
    }

    /// Ends the last group.
    fn finish(mut self, changes: &[Block]) {
        self.update(changes);
        let parameters = self.parameters.chunks_mut(self.layout.pitch);
        for (row, weights) in self.rows.chunks_exact(self.pitch).zip(parameters) {
            weights.copy_from_slice(&row[GROUP_BLOCKS..][..weights.len()]);
        }
    }

    #[inline(always)]
    fn products_of(&self, example: usize) -> &[Block] {
        &self.products[example * self.pitch..][..self.pitch]
    }
}
