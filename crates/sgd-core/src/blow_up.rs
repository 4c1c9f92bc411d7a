use ndarray::ArrayView1;

use crate::{FiniteSum, Real, StopReason};

/// A run has diverged once F is this many times 1 + |F(start)|.
const GROWTH: f64 = 1e12;

/// Tells divergence from noise. One large term proves nothing, so it only prompts a look at the
/// whole objective.
pub(crate) struct BlowUpWatch<'a, T, O> {
    objective: &'a O,
    start: ArrayView1<'a, T>,
    suspicious_loss: f64,
}

impl<'a, T: Real, O: FiniteSum<T>> BlowUpWatch<'a, T, O> {
    pub(crate) fn new(objective: &'a O, start: ArrayView1<'a, T>) -> Self {
        Self { objective, start, suspicious_loss: GROWTH }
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
        if finite && size <= self.suspicious_loss {
            return None;
        }
        let at_start = self.objective.value(self.start).widen().abs();
        if !at_start.is_finite() || (!finite && steps == 0) {
            return Some(StopReason::NotFiniteAtStart);
        }
        self.suspicious_loss = 10.0 * size;
        let bounded = finite && self.objective.value(x).widen().abs() <= GROWTH * (1.0 + at_start);
        (!bounded).then_some(StopReason::Diverged)
    }

    /// Judges the last iterate, which no step will sample.
    pub(crate) fn at_end(&mut self, steps: u64, x: ArrayView1<T>) -> Option<StopReason> {
        let loss = self.objective.add_term(0, x, x.to_owned().view_mut());
        self.check(steps, x, if all_finite(x) { loss } else { T::nan() }, x)
    }
}

#[inline]
fn all_finite<T: Real>(values: ArrayView1<T>) -> bool {
    // No early exit, so that the loop vectorises.
    values.fold(true, |finite, value| finite & value.is_finite())
}
