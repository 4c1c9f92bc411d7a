use crate::methods::{Iteration, MOST_CONSTANTS, MOST_VECTORS};
use crate::{Error, Real, Result, Rule};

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
#[derive(Clone, Debug)]
pub struct Optimizer<T> {
    step: fn(Iteration<T>),
    constants: [f64; MOST_CONSTANTS],
    is_coordinatewise: bool,
    steps: u64,
    len: usize,
    /// The rule's vectors, one after another.
    memory: Vec<T>,
}

impl<T: Real> Optimizer<T> {
    /// The state before the first step, for `len` parameters.
    pub fn new(rule: Rule, len: usize) -> Self {
        Self {
            step: rule.method.step(),
            constants: rule.values(),
            is_coordinatewise: rule.about().is_coordinatewise,
            steps: 0,
            len,
            memory: vec![T::zero(); rule.about().memory.len() * len],
        }
    }

    /// The steps taken, and the rule's vectors one after another: all that [`Optimizer::restore`] needs.
    pub fn state(&self) -> (u64, &[T]) {
        (self.steps, &self.memory)
    }

    /// Continues from a saved [`Optimizer::state`].
    pub fn restore(&mut self, steps: u64, memory: &[T]) -> Result<()> {
        Error::require_size("numbers in the optimizer's state", self.memory.len(), memory.len())?;
        self.steps = steps;
        self.memory.copy_from_slice(memory);
        Ok(())
    }

    /// Moves `x` by the rule.
    ///
    /// # Panics
    /// If `x` or `gradient` is not as long as [`Optimizer::new`] was told.
    #[inline]
    pub fn step(&mut self, step_size: f64, x: &mut [T], gradient: &[T]) {
        self.next_update(step_size).apply(x, gradient);
    }

    /// Begins a step that the caller may share among threads.
    #[inline]
    pub fn next_update(&mut self, step_size: f64) -> Update<'_, T> {
        self.steps += 1;
        let mut rest = &mut self.memory[..];
        let memory = std::array::from_fn(|_| rest.split_off_mut(..self.len).unwrap_or_default());
        Update {
            step: self.step,
            constants: &self.constants,
            is_coordinatewise: self.is_coordinatewise,
            k: self.steps,
            step_size,
            memory,
        }
    }
}

/// One step of an [`Optimizer`], for some run of its parameters.
#[must_use]
pub struct Update<'a, T> {
    step: fn(Iteration<T>),
    constants: &'a [f64; MOST_CONSTANTS],
    is_coordinatewise: bool,
    k: u64,
    step_size: f64,
    memory: [&'a mut [T]; MOST_VECTORS],
}

impl<T: Real> Update<'_, T> {
    /// Takes away the update of the next `len` parameters. `None` if the rule must see them all at once.
    pub fn split_off(&mut self, len: usize) -> Option<Self> {
        if !self.is_coordinatewise {
            return None;
        }
        let memory =
            self.memory.each_mut().map(|rest| rest.split_off_mut(..len).unwrap_or_default());
        Some(Self { memory, ..*self })
    }

    /// Moves its parameters `x`.
    #[inline]
    pub fn apply(self, x: &mut [T], g: &[T]) {
        let Self { step, constants, is_coordinatewise, k, step_size, memory } = self;
        step(Iteration { k, step_size, constants, is_coordinatewise, x, g, memory });
    }
}
