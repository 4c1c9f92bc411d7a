use ndarray::{Array1, ArrayView1};

use crate::{FiniteSum, Real};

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

/// The running state of a [`LineSearch`].
pub(crate) struct Searcher<T> {
    method: LineSearch,
    values: Vec<f64>,
    /// The last step's size and gradient.
    last: Option<(f64, Array1<T>)>,
}

impl<T: Real> Searcher<T> {
    pub(crate) fn new(method: LineSearch) -> Self {
        Self { method, values: Vec::new(), last: None }
    }

    /// The step size to take from `x`, where F is `value` and ∇F is `g`; `None` if none helps.
    pub(crate) fn search(
        &mut self,
        objective: &impl FiniteSum<T>,
        x: ArrayView1<T>,
        value: T,
        g: ArrayView1<T>,
        scheduled: f64,
    ) -> Option<f64> {
        let (value, slope) = (value.widen(), g.dot(&g).widen());
        let backtrack = |first: f64, ceiling: f64, share: f64| {
            let sizes =
                std::iter::successors(Some(first), |alpha| Some(alpha / 2.0)).take(HALVINGS);
            let mut trials = sizes
                .map(|alpha| (alpha, &x - &(&g * T::of(alpha))))
                .take_while(|(_, trial)| trial != x);
            trials
                .find(|(alpha, trial)| {
                    ceiling - objective.value(trial.view()).widen() >= share * alpha * slope
                })
                .map(|(alpha, _)| alpha)
        };
        match self.method {
            LineSearch::Backtracking => backtrack(scheduled, value, 0.5),
            LineSearch::Exact => objective
                .curvature(g)
                .map(|bend| slope / bend.widen())
                .filter(|alpha| *alpha > 0.0 && alpha.is_finite()),
            LineSearch::Spectral => {
                self.values.insert(0, value);
                self.values.truncate(MEMORY);
                let guess = self.last.as_ref().map_or(scheduled, |(alpha, earlier)| {
                    let guess =
                        alpha * earlier.dot(earlier).widen() / earlier.dot(&(earlier - &g)).widen();
                    if guess > 0.0 && guess.is_finite() { guess } else { 2.0 * alpha }
                });
                let alpha =
                    backtrack(guess, self.values.iter().copied().fold(value, f64::max), 1e-4)?;
                self.last = Some((alpha, g.to_owned()));
                Some(alpha)
            }
        }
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
