use std::ops::ControlFlow::{self, Break, Continue};

use ndarray::{ArrayView1, aview_mut1, aview1};
use sgd_support::cancel;

use crate::algebra::soft_threshold;
use crate::divergence::DivergenceCheck;
use crate::{Average, Descent, FiniteSum, Outcome, Real, Sampling, Step, StopReason};

/// About so many terms are drawn between two looks at whether the job was cancelled.
const TERMS_BETWEEN_CHECKS: usize = 1024;

/// All that surrounds Algorithm 1: the reasons to stop early, the average, and the observer.
pub(crate) struct Monitor<'a, T, O, F> {
    descent: &'a Descent,
    objective: &'a O,
    observer: F,
    divergence: DivergenceCheck<'a, T, O>,
    average: Average<T>,
    steps: u64,
    step_size: f64,
    /// The number of steps at which to look next for cancellation.
    next_check: u64,
}

impl<'a, T: Real, O: FiniteSum<T>, F: FnMut(&Step<T>) -> ControlFlow<()>> Monitor<'a, T, O, F> {
    pub(crate) fn new(
        descent: &'a Descent,
        objective: &'a O,
        start: ArrayView1<'a, T>,
        observer: F,
    ) -> Self {
        let mut average = Average::new(start.len());
        if descent.average_from == Some(0) {
            average.add(&start.to_vec());
        }
        let divergence = DivergenceCheck::new(objective, start);
        Self {
            descent,
            objective,
            observer,
            divergence,
            average,
            steps: 0,
            step_size: 0.0,
            next_check: 0,
        }
    }

    #[inline]
    pub(crate) fn before_step(&mut self, x: &[T], loss: T, g: &[T]) -> ControlFlow<StopReason> {
        if self.steps == self.next_check {
            cancel::check();
            self.next_check += self.descent.sampling.steps_per_epoch(TERMS_BETWEEN_CHECKS);
        }
        if let Some(reason) = self.divergence.check(self.steps, aview1(x), loss, aview1(g)) {
            return Break(reason);
        }
        if self.has_converged(x, g) { Break(StopReason::Converged) } else { Continue(()) }
    }

    #[inline]
    pub(crate) fn after_step(&mut self, step: Step<T>) -> ControlFlow<StopReason> {
        self.steps = step.k;
        self.step_size = step.step_size;
        let x = step.point.to_slice().expect("an iterate is contiguous");
        if self.descent.average_from.is_some_and(|first| self.steps >= first) {
            self.average.add(x);
        }
        let step = Step { point: aview1(self.average.or(x)), ..step };
        (self.observer)(&step).map_break(|()| StopReason::Interrupted)
    }

    #[inline]
    fn has_converged(&self, x: &[T], g: &[T]) -> bool {
        let Descent { tolerance, sampling, average_from, rule, .. } = *self.descent;
        let Some(tolerance) = tolerance else { return false };
        let x = self.average.or(x);
        let is_small = |g: &[T]| least_slope(x, g, self.objective.l1_weights()) <= tolerance;
        if sampling == Sampling::Full && average_from.is_none() && !rule.about().answers_from_memory
        {
            return is_small(g);
        }
        if !self.steps.is_multiple_of(sampling.steps_per_epoch(self.objective.terms())) {
            return false;
        }
        let mut full = g.to_vec();
        self.objective.gradient(aview1(x), aview_mut1(&mut full));
        is_small(&full)
    }

    pub(crate) fn outcome(mut self, x: &[T], ending: ControlFlow<StopReason>) -> Outcome<T> {
        let point = aview1(self.average.or(x));
        let stop = match ending {
            Break(reason) => reason,
            Continue(()) => self.divergence.at_end(self.steps, point).unwrap_or(StopReason::Budget),
        };
        Outcome { point: point.to_owned(), steps: self.steps, step_size: self.step_size, stop }
    }
}

/// The norm of the least subgradient at `x`, where the smooth part has the gradient `g`.
fn least_slope<T: Real>(x: &[T], g: &[T], l1_weights: &[T]) -> f64 {
    let norm = |g: &[T]| aview1(g).dot(&aview1(g)).sqrt().widen();
    if l1_weights.is_empty() {
        return norm(g);
    }
    let slope = |((&x, &g), &lambda): ((&T, &T), &T)| match x == T::zero() {
        true => soft_threshold(g, lambda),
        false => g + lambda.copysign(x),
    };
    norm(&Vec::from_iter(x.iter().zip(g).zip(l1_weights).map(slope)))
}
