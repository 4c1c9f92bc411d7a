use std::ops::ControlFlow::{self, Break, Continue};

use ndarray::{Array1, ArrayView1, aview1};

use crate::{FiniteSum, Real, Schedule, StopReason};

/// How gradient descent chooses each step size by looking at the objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LineSearch {
    /// Halves the schedule's step until Armijo's condition F(x − αg) ≤ F(x) − α‖g‖²/2 holds.
    Backtracking,
    /// α = ‖g‖²/(gᵀHg), the least point along −g of a quadratic. Needs [`FiniteSum::curvature`].
    Exact,
    /// Barzilai and Borwein's step, the inverse of the curvature that the last step met, halved
    /// until F is below the highest of its last ten values. Far quicker on ill-conditioned problems.
    Spectral,
}

const HALVINGS: usize = 200;
const MEMORY: usize = 10;

/// Chooses α_k: the schedule's, or a [`LineSearch`]'s.
pub(crate) struct StepSizes<T> {
    schedule: Schedule,
    steps: u64,
    search: Option<LineSearch>,
    /// The latest values of F, newest first.
    values: Vec<f64>,
    /// The last step's size and gradient.
    last: Option<(f64, Array1<T>)>,
}

impl<T: Real> StepSizes<T> {
    pub(crate) fn new(schedule: Schedule, steps: u64, search: Option<LineSearch>) -> Self {
        Self { schedule, steps, search, values: Vec::new(), last: None }
    }

    /// The size of step `k` from `x`, where the loss has this `value` and the gradient `g`.
    #[inline]
    pub(crate) fn choose(
        &mut self,
        objective: &impl FiniteSum<T>,
        k: u64,
        x: &[T],
        value: T,
        g: &[T],
    ) -> ControlFlow<StopReason, f64> {
        let scheduled = self.schedule.step_size(k, self.steps);
        let Some(method) = self.search else { return Continue(scheduled) };
        let line = Line { objective, x: aview1(x), g: aview1(g) };
        let found = match method {
            LineSearch::Backtracking => line.backtrack(scheduled, value.widen(), 0.5),
            LineSearch::Exact => line.least_point(),
            LineSearch::Spectral => self.spectral(&line, value.widen(), scheduled),
        };
        found.map_or(Break(StopReason::Stalled), Continue)
    }

    fn spectral(
        &mut self,
        line: &Line<T, impl FiniteSum<T>>,
        value: f64,
        scheduled: f64,
    ) -> Option<f64> {
        self.values.insert(0, value);
        self.values.truncate(MEMORY);
        let guess = self.last.as_ref().map_or(scheduled, |(alpha, earlier)| {
            let change = earlier - &line.g;
            let guess = alpha * earlier.dot(earlier).widen() / earlier.dot(&change).widen();
            if guess > 0.0 && guess.is_finite() { guess } else { 2.0 * alpha }
        });
        let ceiling = self.values.iter().copied().fold(value, f64::max);
        let alpha = line.backtrack(guess, ceiling, 1e-4)?;
        self.last = Some((alpha, line.g.to_owned()));
        Some(alpha)
    }
}

/// F along x − αg.
struct Line<'a, T, O> {
    objective: &'a O,
    x: ArrayView1<'a, T>,
    g: ArrayView1<'a, T>,
}

impl<T: Real, O: FiniteSum<T>> Line<'_, T, O> {
    /// Halves α until F(x − αg) ≤ `ceiling` − `share`·α‖g‖².
    fn backtrack(&self, mut alpha: f64, ceiling: f64, share: f64) -> Option<f64> {
        let squared_norm = self.g.dot(&self.g).widen();
        for _ in 0..HALVINGS {
            let trial = &self.x - &(&self.g * T::of(alpha));
            if trial == self.x {
                return None;
            }
            let fall = ceiling - self.objective.value(trial.view()).widen();
            if fall >= share * alpha * squared_norm {
                return Some(alpha);
            }
            alpha /= 2.0;
        }
        None
    }

    fn least_point(&self) -> Option<f64> {
        let alpha = self.g.dot(&self.g).widen() / self.objective.curvature(self.g)?.widen();
        (alpha > 0.0 && alpha.is_finite()).then_some(alpha)
    }
}

/// Whether F rises along minus its claimed gradient at `x`, at the rate at which it should fall.
pub(crate) fn gradient_is_reversed<T: Real>(
    objective: &impl FiniteSum<T>,
    x: ArrayView1<T>,
) -> bool {
    let mut g = Array1::zeros(x.len());
    let value = objective.gradient(x, g.view_mut());
    let norm = g.dot(&g).sqrt();
    let length = T::epsilon().cbrt() * (T::one() + x.dot(&x).sqrt());
    let shift = &g * (length / norm);
    let rise = objective.value((&x + &shift).view()) - objective.value((&x - &shift).view());
    // The second test keeps rounding noise at a minimum from counting.
    rise < -length * norm / T::of(10.0) && rise < -T::of(1000.0) * T::epsilon() * value.abs()
}
