use fearless_simd::dispatch;

use crate::rule::Kind;
use crate::{Error, Real, Result, Rule, simd};

/// A [`Rule`] and its memory, for one flat slice of parameters.
///
/// ```
/// use sgd_core::{Optimizer, Rule};
///
/// let mut x = [1.0_f32, -1.0];
/// let mut adam = Optimizer::new(Rule::ADAM, x.len());
/// adam.step(0.25, &mut x, &[100.0, -3.0]);
/// // Adam's first step has length α in every coordinate.
/// assert!((x[0] - 0.75).abs() < 1e-6 && (x[1] + 0.75).abs() < 1e-6);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Optimizer<T> {
    rule: Rule,
    steps: u64,
    /// m and then v, where the rule has them.
    state: Vec<T>,
}

impl<T: Real> Optimizer<T> {
    /// The state before the first step, for `len` parameters.
    pub fn new(rule: Rule, len: usize) -> Self {
        let slots = match rule.kind {
            Kind::Sgd => 0,
            Kind::Momentum | Kind::Nesterov | Kind::AdaGrad | Kind::RmsProp => 1,
            Kind::Adam | Kind::AdamW => 2,
        };
        Self { rule, steps: 0, state: vec![T::zero(); slots * len] }
    }

    /// The steps taken and the rule's memory: all that [`Optimizer::restore`] needs.
    pub fn state(&self) -> (u64, &[T]) {
        (self.steps, &self.state)
    }

    /// Continues from a saved [`Optimizer::state`].
    pub fn restore(&mut self, steps: u64, state: &[T]) -> Result<()> {
        Error::require_size("numbers in the optimizer's state", self.state.len(), state.len())?;
        self.steps = steps;
        self.state.copy_from_slice(state);
        Ok(())
    }

    /// Moves `x` in one vectorised pass. Every CPU gives the same bits.
    ///
    /// # Panics
    /// If `x` or `gradient` is not as long as [`Optimizer::new`] was told.
    #[inline]
    pub fn step(&mut self, step_size: f64, x: &mut [T], gradient: &[T]) {
        assert_eq!(x.len(), gradient.len(), "one derivative for each parameter");
        self.steps += 1;
        dispatch!(simd::level(), _ => self.apply(step_size, x, gradient));
    }

    #[inline(always)]
    fn apply(&mut self, step_size: f64, x: &mut [T], gradient: &[T]) {
        let Rule { kind, momentum, square_decay, epsilon, weight_decay } = self.rule;
        let [alpha, beta1, beta2, epsilon] =
            [step_size, momentum, square_decay, epsilon].map(T::of);
        let [rest1, rest2] = [1.0 - momentum, 1.0 - square_decay].map(T::of);
        let (lambda, shrink) = if kind == Kind::AdamW {
            (0.0, 1.0 - step_size * weight_decay)
        } else {
            (weight_decay, 1.0)
        };
        let [lambda, shrink] = [lambda, shrink].map(T::of);
        let len = x.len();
        let pairs = x.iter_mut().zip(gradient).map(|(x, &g)| (g + lambda * *x, x));
        let state = &mut self.state;
        match kind {
            Kind::Sgd => pairs.for_each(|(g, x)| *x -= alpha * g),
            Kind::Momentum => pairs.zip(exactly(state, len)).for_each(|((g, x), m)| {
                *m = flush(beta1 * *m + g);
                *x -= alpha * *m;
            }),
            Kind::Nesterov => pairs.zip(exactly(state, len)).for_each(|((g, x), m)| {
                *m = flush(beta1 * *m + g);
                *x -= alpha * (g + beta1 * *m);
            }),
            Kind::AdaGrad => pairs.zip(exactly(state, len)).for_each(|((g, x), v)| {
                *v += g * g;
                *x -= alpha * g / (v.sqrt() + epsilon);
            }),
            Kind::RmsProp => pairs.zip(exactly(state, len)).for_each(|((g, x), v)| {
                *v = flush(beta2 * *v + rest2 * g * g);
                *x -= alpha * g / (v.sqrt() + epsilon);
            }),
            Kind::Adam | Kind::AdamW => {
                let unbias = |beta: f64| 1.0 / (1.0 - libm::pow(beta, self.steps as f64));
                let alpha = T::of(step_size * unbias(momentum));
                let unbias_root = T::of(unbias(square_decay).sqrt());
                let (means, squares) = exactly(state, 2 * len).split_at_mut(len);
                for (((g, x), m), v) in pairs.zip(means).zip(squares) {
                    *m = flush(beta1 * *m + rest1 * g);
                    *v = flush(beta2 * *v + rest2 * g * g);
                    *x = shrink * *x - alpha * *m / (v.sqrt() * unbias_root + epsilon);
                }
            }
        }
    }
}

#[inline(always)]
fn exactly<T>(state: &mut [T], len: usize) -> &mut [T] {
    assert_eq!(state.len(), len, "the optimizer was made for another number of parameters");
    state
}

/// Where a gradient stays zero, its averages decay into subnormal numbers, which are slow.
#[inline(always)]
fn flush<T: Real>(value: T) -> T {
    if value.abs() < T::min_positive_value() / T::epsilon() { T::zero() } else { value }
}
