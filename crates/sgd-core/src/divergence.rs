//! The one rule by which every method is said to have diverged.

use ndarray::ArrayView1;

use crate::{FiniteSum, Real, StopReason};

/// No result may have a loss of more than this many times 1 + |the loss at the start|.
const GROWTH: f64 = 1e3;
/// A run may overshoot on its way and still come back, but not from this far.
const HOPELESS_GROWTH: f64 = 1e12;

/// Judges a run's losses against its first.
#[derive(Clone, Copy, Debug)]
pub struct Divergence {
    scale: f64,
}

impl Divergence {
    /// For a run that starts at this mean loss.
    pub fn from_start(loss: f64) -> Self {
        Self { scale: 1.0 + loss.abs() }
    }

    /// Whether an iterate with this mean loss is no result: it is NaN, or has grown a thousandfold.
    pub fn has_diverged(&self, loss: f64) -> bool {
        self.exceeds(loss, GROWTH)
    }

    /// Whether a run has diverged so far that further steps are wasted.
    pub fn is_hopeless(&self, loss: f64) -> bool {
        self.exceeds(loss, HOPELESS_GROWTH) || -loss > HOPELESS_GROWTH * self.scale
    }

    fn exceeds(&self, loss: f64, growth: f64) -> bool {
        !loss.is_finite() || loss > growth * self.scale
    }
}

/// Applies [`Divergence`] to a descent. One large term proves nothing, so it only prompts a look at
/// the whole objective.
pub(crate) struct DivergenceCheck<'a, T, O> {
    objective: &'a O,
    start: ArrayView1<'a, T>,
    /// The largest size of a sampled loss that has been looked into, or needs no look.
    cleared: f64,
    highest: f64,
}

impl<'a, T: Real, O: FiniteSum<T>> DivergenceCheck<'a, T, O> {
    pub(crate) fn new(objective: &'a O, start: ArrayView1<'a, T>) -> Self {
        Self { objective, start, cleared: HOPELESS_GROWTH, highest: 0.0 }
    }

    /// Judges the loss and gradient sampled at `x`, which `steps` steps led to.
    #[inline]
    pub(crate) fn check(
        &mut self,
        steps: u64,
        x: ArrayView1<T>,
        loss: T,
        gradient: ArrayView1<T>,
    ) -> Option<StopReason> {
        // A gradient that goes bad later spoils the next loss, so only the first needs a look.
        let finite = loss.is_finite() && (steps > 0 || all_finite(gradient));
        let size = loss.widen().abs();
        self.highest = self.highest.max(size);
        if finite && size <= self.cleared {
            return None;
        }
        self.look_closer(steps, x, size, finite)
    }

    #[cold]
    fn look_closer(
        &mut self,
        steps: u64,
        x: ArrayView1<T>,
        size: f64,
        finite: bool,
    ) -> Option<StopReason> {
        let at_start = self.value(self.start);
        if !at_start.is_finite() || (!finite && steps == 0) {
            return Some(StopReason::NotFiniteAtStart);
        }
        self.cleared = 10.0 * size;
        let hopeless = !finite || Divergence::from_start(at_start).is_hopeless(self.value(x));
        hopeless.then_some(StopReason::Diverged)
    }

    /// Judges the run's result, which no step will sample.
    pub(crate) fn at_end(&mut self, steps: u64, x: ArrayView1<T>) -> Option<StopReason> {
        let first_term = self.objective.add_term(0, x, x.to_owned().view_mut());
        let loss = if all_finite(x) { first_term } else { T::nan() };
        self.check(steps, x, loss, x).or_else(|| {
            let diverged = self.highest > GROWTH
                && Divergence::from_start(self.value(self.start)).has_diverged(self.value(x));
            diverged.then_some(StopReason::Diverged)
        })
    }

    fn value(&self, x: ArrayView1<T>) -> f64 {
        self.objective.value(x).widen()
    }
}

#[inline]
fn all_finite<T: Real>(values: ArrayView1<T>) -> bool {
    // No early exit, so that the loop vectorises.
    values.fold(true, |finite, value| finite & value.is_finite())
}
