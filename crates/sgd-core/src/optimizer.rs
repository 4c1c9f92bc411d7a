use std::ops::ControlFlow;

use crate::methods::{
    Closure, Iteration, MOST_NUMBERS, MOST_VECTORS, Matrix, Need, Problem, Run, State,
};
use crate::{Error, Real, Result, Rule, StopReason};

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
#[derive(Debug)]
pub struct Optimizer<T> {
    step: fn(Iteration<T>),
    run: Run,
    answers_from_memory: bool,
    steps: u64,
    memory: [Vec<T>; MOST_VECTORS],
    state: State,
}

/// All that an [`Optimizer`] needs to continue, if its rule does not need the objective.
#[derive(Clone, Debug, PartialEq)]
pub struct Saved<T> {
    /// The steps taken.
    pub steps: u64,
    /// The vectors that the rule declares.
    pub vectors: Vec<Vec<T>>,
    /// Its numbers.
    pub numbers: [f64; MOST_NUMBERS],
}

impl<T: Real> Optimizer<T> {
    /// The state before the first step, for `len` parameters that make a matrix of one row.
    pub fn new(rule: Rule, len: usize) -> Self {
        let about = rule.about();
        let matrices = vec![Matrix::by_rows(1, len)];
        let length = |vector| if vector < about.memory.len() { len } else { 0 };
        Self {
            step: rule.method.step(),
            run: Run { constants: rule.values(), needs: about.needs, matrices },
            answers_from_memory: about.answers_from_memory,
            steps: 0,
            memory: std::array::from_fn(|vector| vec![T::zero(); length(vector)]),
            state: State::default(),
        }
    }

    /// Says where the `matrices` of weights lie among the parameters, in order.
    #[must_use]
    pub fn with_matrices(mut self, matrices: Vec<Matrix>) -> Self {
        self.run.matrices = matrices;
        self
    }

    pub(crate) fn with_closure(mut self, closure: Option<&Closure>) -> Self {
        self.state.own = closure.map(|closure| Box::new((closure.begin)()) as _);
        self
    }

    /// What [`Optimizer::restore`] needs.
    pub fn saved(&self) -> Saved<T> {
        let vectors = self.memory.iter().filter(|vector| !vector.is_empty()).cloned().collect();
        Saved { steps: self.steps, vectors, numbers: self.state.numbers }
    }

    /// Continues from what an optimizer of the same rule and length has [`saved`](Optimizer::saved).
    pub fn restore(&mut self, saved: Saved<T>) -> Result<()> {
        let mut vectors = saved.vectors.into_iter();
        for own in &mut self.memory {
            let vector = vectors.next().unwrap_or_default();
            Error::require_size("numbers in the optimizer's state", own.len(), vector.len())?;
            *own = vector;
        }
        self.steps = saved.steps;
        self.state.numbers = saved.numbers;
        Ok(())
    }

    /// The rule's result so far, which for most rules is the iterate `x` itself.
    #[inline]
    pub fn answer<'a>(&'a self, x: &'a [T]) -> &'a [T] {
        if self.answers_from_memory && self.steps > 0 { &self.memory[0] } else { x }
    }

    /// Moves `x` by the rule.
    ///
    /// # Panics
    /// If `x` or `gradient` is not as long as [`Optimizer::new`] was told, or if the rule needs the
    /// loss or the objective. [`Descent`](crate::Descent) gives it those.
    #[inline]
    pub fn step(&mut self, step_size: f64, x: &mut [T], gradient: &[T]) {
        self.next_update(step_size, None).apply(x, gradient);
    }

    /// A step of a descent. The rule may end the run instead.
    #[inline]
    pub(crate) fn step_on(
        &mut self,
        problem: &Problem<T>,
        step_size: f64,
        x: &mut [T],
        (loss, g): (T, &[T]),
    ) -> ControlFlow<StopReason> {
        self.steps += 1;
        (self.step)(Iteration {
            k: self.steps,
            step_size,
            loss: Some(loss.widen()),
            x,
            g,
            memory: self.memory.each_mut().map(Vec::as_mut_slice),
            state: &mut self.state,
            run: &self.run,
            problem: Some(problem),
        });
        self.state.stop.map_or(ControlFlow::Continue(()), ControlFlow::Break)
    }

    /// Begins a step from a point with this `loss`, which the caller may share among threads.
    #[inline]
    pub fn next_update(&mut self, step_size: f64, loss: Option<f64>) -> Update<'_, T> {
        self.steps += 1;
        Update {
            step: self.step,
            run: &self.run,
            k: self.steps,
            step_size,
            loss,
            memory: self.memory.each_mut().map(Vec::as_mut_slice),
            numbers: self.state.numbers,
            state: Some(&mut self.state),
        }
    }
}

/// One step of an [`Optimizer`], for some run of its parameters.
#[must_use]
pub struct Update<'a, T> {
    step: fn(Iteration<T>),
    run: &'a Run,
    k: u64,
    step_size: f64,
    loss: Option<f64>,
    memory: [&'a mut [T]; MOST_VECTORS],
    /// Every part of a step computes the same next numbers from these. Only the first keeps them.
    numbers: [f64; MOST_NUMBERS],
    state: Option<&'a mut State>,
}

impl<T: Real> Update<'_, T> {
    /// Takes away the update of the next `len` parameters. `None` if the rule must see them all at once.
    pub fn split_off(&mut self, len: usize) -> Option<Self> {
        if self.run.needs != Need::Coordinates {
            return None;
        }
        let memory =
            self.memory.each_mut().map(|rest| rest.split_off_mut(..len).unwrap_or_default());
        Some(Self { memory, state: self.state.take(), ..*self })
    }

    /// Moves its parameters `x`.
    #[inline]
    pub fn apply(self, x: &mut [T], g: &[T]) {
        let Self { step, run, k, step_size, loss, memory, numbers, state } = self;
        let mut unkept = State { numbers, ..State::default() };
        let state = state.unwrap_or(&mut unkept);
        step(Iteration { k, step_size, loss, x, g, memory, state, run, problem: None });
    }
}
