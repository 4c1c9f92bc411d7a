//! What a method is given for one step.

use std::any::Any;
use std::ops::Range;

use super::{MOST_CONSTANTS, Need, Problem};
use crate::algebra::{soft_threshold, vectorised};
use crate::{Real, StopReason};

pub(crate) const MOST_VECTORS: usize = 4;
pub(crate) const MOST_NUMBERS: usize = 4;
/// A sum is taken in so many interleaved parts, each of which is widened after a block.
const LANES: usize = 16;
const BLOCK: usize = 1024;

/// The iterate x, the gradient g and the method's memory, at step k.
pub struct Iteration<'a, T> {
    /// The step's number, from 1.
    pub k: u64,
    /// α_k.
    pub step_size: f64,
    /// The iterate.
    pub x: &'a mut [T],
    /// The gradient at it.
    pub g: &'a [T],
    /// The vectors that the method declares, and then empty ones.
    pub memory: [&'a mut [T]; MOST_VECTORS],
    /// Whatever else it keeps.
    pub state: &'a mut State,
    pub(crate) loss: Option<f64>,
    pub(crate) run: &'a Run,
    pub(crate) problem: Option<&'a Problem<'a, T>>,
}

/// What stays the same from step to step.
#[derive(Debug)]
pub(crate) struct Run {
    pub constants: [f64; MOST_CONSTANTS],
    pub needs: Need,
    pub matrices: Vec<Matrix>,
}

/// What a method keeps beside its vectors.
#[derive(Debug, Default)]
pub struct State {
    /// The numbers that it declares. They start at zero.
    pub numbers: [f64; MOST_NUMBERS],
    pub(crate) own: Option<Box<dyn Any + Send>>,
    pub(crate) stop: Option<StopReason>,
}

impl State {
    /// A value of any type, which `first` makes at the first step. No checkpoint saves it, so it is
    /// for methods that need the objective.
    ///
    /// # Panics
    /// If an earlier step asked for another type.
    #[inline]
    pub fn get_or<S: Any + Send>(&mut self, first: impl FnOnce() -> S) -> &mut S {
        let own = self.own.get_or_insert_with(|| Box::new(first()));
        own.downcast_mut().expect("a method's state has one type")
    }

    /// Ends a [`Descent`](crate::Descent), which does not count this step. Leave x as it is.
    pub fn stop(&mut self, reason: StopReason) {
        self.stop = Some(reason);
    }
}

/// Where a matrix of weights lies within x.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix {
    /// Its coordinates, with any padding.
    pub span: Range<usize>,
    /// Its outputs and its inputs.
    pub shape: (usize, usize),
    /// The distance from one output's weight to the next's, and the same for the inputs.
    pub strides: (usize, usize),
}

impl Matrix {
    /// All of x, with a row for each of so many `outputs`.
    pub fn by_rows(outputs: usize, len: usize) -> Self {
        let inputs = len / outputs;
        Self { span: 0..len, shape: (outputs, inputs), strides: (inputs, 1) }
    }
}

impl<'a, T: Real> Iteration<'a, T> {
    /// The values of the method's constants, in the order in which it declares them.
    #[inline(always)]
    pub fn constants<const N: usize>(&self) -> [f64; N] {
        std::array::from_fn(|place| self.run.constants[place])
    }

    /// The loss whose gradient is g.
    ///
    /// # Panics
    /// In [`Optimizer::step`](crate::Optimizer::step), which is not told it.
    #[inline(always)]
    pub fn loss(&self) -> f64 {
        self.loss.expect("this method needs the loss; give it to Optimizer::next_update")
    }

    /// The numbers that the method declares, as the last step left them.
    #[inline(always)]
    pub fn numbers<const N: usize>(&mut self) -> &mut [f64; N] {
        self.state.numbers.first_chunk_mut().expect("at most four are declared")
    }

    /// The matrices within x, in order: a network's hidden layers, or else all of x.
    pub fn matrices(&self) -> &'a [Matrix] {
        &self.run.matrices
    }

    /// The objective, and the terms that were drawn.
    ///
    /// # Panics
    /// Outside a [`Descent`](crate::Descent). Networks refuse a method that declares this [`Need`].
    #[inline]
    pub fn problem(&self) -> &'a Problem<'a, T> {
        self.problem.expect("this method needs the objective, so it runs only in a Descent")
    }

    /// Calls `update(x, g, memory)` for each coordinate. Every CPU gives the same bits.
    ///
    /// A network pads its parameters with zeros, so a coordinate whose x, g and memory are all zero
    /// must stay so.
    #[inline(always)]
    pub fn each<const N: usize>(&mut self, update: impl Fn(&mut T, T, &mut [T; N])) {
        let (x, g) = (&mut *self.x, self.g);
        let mut vectors = self.memory.iter_mut();
        let memory = std::array::from_fn(|_| &mut **vectors.next().expect("at most four"));
        vectorised(
            x.len(),
            #[inline(always)]
            || update_all(x, g, memory, update),
        );
    }

    /// The sums of `terms(x, g, memory)` over the coordinates. Every CPU gives the same bits.
    ///
    /// # Panics
    /// If the method says that it needs only [`Need::Coordinates`], since it may then see part of x.
    #[inline(always)]
    pub fn sums<const N: usize, const M: usize>(
        &self,
        terms: impl Fn(T, T, [T; N]) -> [T; M],
    ) -> [f64; M] {
        assert!(self.run.needs != Need::Coordinates, "a method that sums needs the whole gradient");
        let memory = std::array::from_fn(|vector| &*self.memory[vector]);
        vectorised(
            self.x.len(),
            #[inline(always)]
            || sum_all(self.x, self.g, memory, terms),
        )
    }

    /// The sum of `term(x, g, memory)` over the coordinates, as in [`Iteration::sums`].
    #[inline(always)]
    pub fn sum<const N: usize>(&self, term: impl Fn(T, T, [T; N]) -> T) -> f64 {
        self.sums(|x, g, memory| [term(x, g, memory)])[0]
    }

    /// The proximal step of the objective's L1 penalty, if it has one: xⱼ ← soft(xⱼ, αλⱼ).
    #[inline(always)]
    pub fn prox(&mut self) {
        let weights = self.problem.map_or(&[][..], |problem| problem.l1_weights);
        let alpha = T::of(self.step_size);
        for (x, &lambda) in self.x.iter_mut().zip(weights) {
            *x = soft_threshold(*x, alpha * lambda);
        }
    }

    /// The same step, for some of the coordinates.
    pub fn part(&mut self, range: Range<usize>) -> Iteration<'_, T> {
        Iteration {
            x: &mut self.x[range.clone()],
            g: &self.g[range.clone()],
            memory: self
                .memory
                .each_mut()
                .map(|all| all.get_mut(range.clone()).unwrap_or_default()),
            state: self.state,
            problem: None,
            ..*self
        }
    }
}

#[inline(always)]
fn update_all<T: Real, const N: usize>(
    x: &mut [T],
    g: &[T],
    mut memory: [&mut [T]; N],
    update: impl Fn(&mut T, T, &mut [T; N]),
) {
    // Equal lengths let the compiler drop the bounds checks.
    assert!(g.len() == x.len(), "one derivative for each parameter");
    assert!(memory.iter().all(|vector| vector.len() == x.len()), "the memory is declared");
    for i in 0..x.len() {
        let mut kept = std::array::from_fn(|vector| memory[vector][i]);
        update(&mut x[i], g[i], &mut kept);
        for (vector, value) in memory.iter_mut().zip(kept) {
            vector[i] = value;
        }
    }
}

#[inline(always)]
fn sum_all<T: Real, const N: usize, const M: usize>(
    x: &[T],
    g: &[T],
    memory: [&[T]; N],
    terms: impl Fn(T, T, [T; N]) -> [T; M],
) -> [f64; M] {
    let mut totals = [0.0; M];
    let (x_chunks, g_chunks) = (x.as_chunks::<LANES>().0, g.as_chunks::<LANES>().0);
    let memory_chunks = memory.map(|vector| vector.as_chunks::<LANES>().0);
    for first in (0..x_chunks.len()).step_by(BLOCK / LANES) {
        let mut sums = [[T::zero(); LANES]; M];
        for chunk in first..x_chunks.len().min(first + BLOCK / LANES) {
            let (x, g) = (x_chunks[chunk], g_chunks[chunk]);
            let memory: [_; N] = std::array::from_fn(|vector| &memory_chunks[vector][chunk]);
            for lane in 0..LANES {
                let terms = terms(x[lane], g[lane], std::array::from_fn(|at| memory[at][lane]));
                sums.iter_mut().zip(terms).for_each(|(sums, term)| sums[lane] += term);
            }
        }
        for (total, sums) in totals.iter_mut().zip(sums) {
            *total += sums.iter().map(|sum| sum.widen()).sum::<f64>();
        }
    }
    for i in x_chunks.len() * LANES..x.len() {
        let terms = terms(x[i], g[i], std::array::from_fn(|vector| memory[vector][i]));
        totals.iter_mut().zip(terms).for_each(|(total, term)| *total += term.widen());
    }
    totals
}

/// `value`, or 0 if it is tiny. Where a gradient stays zero, a moving average of it would otherwise
/// decay into subnormal numbers, which are slow.
#[inline(always)]
pub fn flush<T: Real>(value: T) -> T {
    if value.abs() < T::min_positive_value() / T::epsilon() { T::zero() } else { value }
}
