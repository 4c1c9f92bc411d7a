//! What a method is given for one step.

use fearless_simd::dispatch;
use sgd_support::simd;

use super::MOST_CONSTANTS;
use crate::Real;

pub(crate) const MOST_VECTORS: usize = 4;
/// On shorter vectors, choosing the widest instructions costs more than they save.
const LEAST_VECTORISED: usize = 32;

/// The iterate x, the gradient g and the method's memory, at step k.
pub struct Iteration<'a, T> {
    /// The step's number, from 1.
    pub k: u64,
    /// α_k.
    pub step_size: f64,
    pub(crate) constants: &'a [f64; MOST_CONSTANTS],
    pub(crate) is_coordinatewise: bool,
    pub(crate) x: &'a mut [T],
    pub(crate) g: &'a [T],
    pub(crate) memory: [&'a mut [T]; MOST_VECTORS],
}

impl<T: Real> Iteration<'_, T> {
    /// The values of the method's constants, in the order in which it declares them.
    #[inline(always)]
    pub fn constants<const N: usize>(&self) -> [f64; N] {
        std::array::from_fn(|place| self.constants[place])
    }

    /// The sum of `term(x, g, memory)` over the coordinates, in their order.
    ///
    /// # Panics
    /// If the method says that it is coordinatewise, since it may then see only part of x.
    pub fn sum<const N: usize>(&self, term: impl Fn(T, T, [T; N]) -> T) -> f64 {
        assert!(!self.is_coordinatewise, "a method that sums must not be coordinatewise");
        let memory = |i: usize| std::array::from_fn(|vector| self.memory[vector][i]);
        (0..self.x.len()).map(|i| term(self.x[i], self.g[i], memory(i)).widen()).sum()
    }

    /// Calls `update(x, g, memory)` for each coordinate. Every CPU gives the same bits.
    ///
    /// A network pads its parameters with zeros, so a coordinate whose x, g and memory are all zero
    /// must stay so.
    #[inline(always)]
    pub fn each<const N: usize>(self, update: impl Fn(&mut T, T, &mut [T; N])) {
        let Self { x, g, memory, .. } = self;
        let mut vectors = memory.into_iter();
        let memory = std::array::from_fn(|_| vectors.next().expect("at most four are declared"));
        if x.len() < LEAST_VECTORISED {
            update_all(x, g, memory, update);
        } else {
            dispatch!(simd::level(), _ => update_all(x, g, memory, update));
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

/// `value`, or 0 if it is tiny. Where a gradient stays zero, a moving average of it would otherwise
/// decay into subnormal numbers, which are slow.
#[inline(always)]
pub fn flush<T: Real>(value: T) -> T {
    if value.abs() < T::min_positive_value() / T::epsilon() { T::zero() } else { value }
}
