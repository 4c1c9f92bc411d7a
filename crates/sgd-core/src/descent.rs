use std::ops::ControlFlow;

use derive_setters::Setters;
use ndarray::{Array1, ArrayView1, aview_mut1, aview1};

use crate::blow_up::BlowUpWatch;
use crate::line_search::{Searcher, gradient_is_reversed};
use crate::objective::mean_of_terms;
use crate::sampling::Sampler;
use crate::{
    Average, Error, FiniteSum, LineSearch, Optimizer, Real, Result, Rule, Sampling, Schedule,
    StopReason,
};

/// The thesis's Algorithm 1, and with [`Sampling::Full`] gradient descent.
#[derive(Clone, Debug, Setters)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Descent {
    /// The step sizes.
    pub schedule: Schedule,
    /// The most steps to take.
    pub steps: u64,
    /// The terms that each step sees; by default one, drawn with replacement.
    pub sampling: Sampling,
    /// How a gradient moves the iterate; by default [`Rule::SGD`].
    pub rule: Rule,
    /// Chooses the step sizes of plain gradient descent.
    pub line_search: Option<LineSearch>,
    /// Stop once ‖∇F‖ is at most this. Stochastic runs look once an epoch, which costs a full gradient.
    pub tolerance: Option<f64>,
    /// Return Polyak's average of the iterates from this step on, instead of the last iterate.
    pub average_from: Option<u64>,
    /// Fixes the draws; by default 0.
    pub seed: u64,
}

/// What an observer is shown after step k.
#[derive(Debug)]
#[non_exhaustive]
pub struct Step<'a, T> {
    /// The step's number, from 1.
    pub k: u64,
    /// α_k.
    pub step_size: f64,
    /// The mean of the drawn terms at x_k, before the step.
    pub loss: T,
    /// The new iterate x_{k+1}, or the average once averaging has begun.
    pub point: ArrayView1<'a, T>,
}

/// Where a run ended, and why.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome<T> {
    /// The last iterate, or the average if averaging had begun.
    pub point: Array1<T>,
    /// The number of steps taken.
    pub steps: u64,
    /// The size of the last step; 0 if none was taken.
    pub step_size: f64,
    /// Why there were no more.
    pub stop: StopReason,
}

impl<T> Outcome<T> {
    /// Turns divergence into [`Error::Diverged`], for callers that cannot use such a run.
    pub fn or_diverged(self) -> Result<Self> {
        match self.stop {
            StopReason::Diverged => Err(Error::Diverged {
                unit: "iteration",
                at: self.steps,
                step_size: self.step_size,
            }),
            _ => Ok(self),
        }
    }
}

impl Descent {
    /// One-sample stochastic descent for `steps` steps.
    pub fn new(schedule: Schedule, steps: u64) -> Self {
        let sampling = Sampling::WithReplacement(1);
        Self {
            schedule,
            steps,
            sampling,
            rule: Rule::SGD,
            line_search: None,
            tolerance: None,
            average_from: None,
            seed: 0,
        }
    }

    /// Gradient descent for `steps` steps, or until the gradient is zero.
    pub fn batch(schedule: Schedule, steps: u64) -> Self {
        Self::new(schedule, steps).with_sampling(Sampling::Full).with_tolerance(0.0)
    }

    /// Whether its iterates are those of x ← x − α_k·g, which the theorems are about.
    pub fn is_plain(&self) -> bool {
        self.rule.is_plain() && self.line_search.is_none() && self.average_from.is_none()
    }

    /// Descends from `start`. Divergence is a [`StopReason`]; only unusable settings are errors.
    pub fn minimize<T: Real>(
        &self,
        objective: &impl FiniteSum<T>,
        start: Array1<T>,
    ) -> Result<Outcome<T>> {
        self.minimize_observed(objective, start, |_| ControlFlow::Continue(()))
    }

    /// Like [`Descent::minimize`], and shows each step to `observer`, which may stop the run.
    pub fn minimize_observed<T: Real>(
        &self,
        objective: &impl FiniteSum<T>,
        start: Array1<T>,
        mut observer: impl FnMut(&Step<T>) -> ControlFlow<()>,
    ) -> Result<Outcome<T>> {
        self.validate(objective, start.view())?;
        let (mut x, mut g) = (start.to_vec(), vec![T::zero(); start.len()]);
        let mut sampler = Sampler::new(self.sampling, objective.terms(), self.seed);
        let mut optimizer = Optimizer::new(self.rule, x.len());
        let mut searcher = self.line_search.map(Searcher::new);
        let mut average: Option<Average<T>> = None;
        let mut watch = BlowUpWatch::new(objective, start.view());
        let (mut k, mut alpha) = (0, 0.0);

        let stop = loop {
            if k == self.steps {
                break watch.at_end(k, aview1(&x)).unwrap_or(StopReason::Budget);
            }
            // Draw λ_k, and compute g(x_k, λ_k).
            let loss = match sampler.draw(|soon| objective.prefetch(soon)) {
                Some(batch) => {
                    mean_of_terms(objective, batch.iter().copied(), aview1(&x), aview_mut1(&mut g))
                }
                None => objective.gradient(aview1(&x), aview_mut1(&mut g)),
            };
            if let Some(reason) = watch.check(k, aview1(&x), loss, aview1(&g)) {
                break reason;
            }
            if self.has_converged(objective, k, estimate(&x, &average), &g) {
                break StopReason::Converged;
            }
            // Choose α_k.
            let scheduled = self.schedule.step_size(k + 1, self.steps);
            let chosen = searcher.as_mut().map_or(Some(scheduled), |searcher| {
                searcher.search(objective, aview1(&x), loss, aview1(&g), scheduled)
            });
            let Some(chosen) = chosen else { break StopReason::Stalled };
            // x_{k+1} = x_k − α_k·g, or the rule's variation on it.
            (k, alpha) = (k + 1, chosen);
            optimizer.step(alpha, &mut x, &g);

            if self.average_from.is_some_and(|first| k >= first) {
                average.get_or_insert_with(|| Average::new(x.len())).add(&x);
            }
            if observer(&Step { k, step_size: alpha, loss, point: estimate(&x, &average) })
                .is_break()
            {
                break StopReason::Interrupted;
            }
        };
        let point = estimate(&x, &average).to_owned();
        let stop = self.diagnose(objective, stop, start.view(), point.view());
        Ok(Outcome { point, steps: k, step_size: alpha, stop })
    }

    #[inline]
    fn has_converged<T: Real>(
        &self,
        objective: &impl FiniteSum<T>,
        k: u64,
        x: ArrayView1<T>,
        g: &[T],
    ) -> bool {
        let Some(tolerance) = self.tolerance else { return false };
        let small = |g: ArrayView1<T>| g.dot(&g).sqrt().widen() <= tolerance;
        if self.sampling == Sampling::Full && self.average_from.is_none() {
            return small(aview1(g));
        }
        k.is_multiple_of(self.sampling.steps_per_epoch(objective.terms())) && {
            let mut full = Array1::zeros(g.len());
            objective.gradient(x, full.view_mut());
            small(full.view())
        }
    }

    /// A run that went uphill may have been told the wrong way; then the step size is not to blame.
    fn diagnose<T: Real>(
        &self,
        objective: &impl FiniteSum<T>,
        stop: StopReason,
        start: ArrayView1<T>,
        end: ArrayView1<T>,
    ) -> StopReason {
        let suspect = match stop {
            StopReason::Diverged | StopReason::Stalled => true,
            StopReason::Budget => {
                self.sampling == Sampling::Full && objective.value(end) > objective.value(start)
            }
            _ => false,
        };
        if suspect && gradient_is_reversed(objective, start) {
            StopReason::WrongGradient
        } else {
            stop
        }
    }

    fn validate<T: Real>(&self, objective: &impl FiniteSum<T>, start: ArrayView1<T>) -> Result<()> {
        if objective.terms() == 0 {
            return Err(Error::NoRows);
        }
        Error::require_size("coordinates in the start", objective.dimension(), start.len())?;
        if let Some(search) = self.line_search {
            let (name, plain) = (
                format_args!("{search:?}"),
                self.sampling == Sampling::Full && self.rule.is_plain(),
            );
            Error::require(
                plain,
                "the line search",
                name,
                "left out, except for plain gradient descent on all the terms",
            )?;
            let possible = search != LineSearch::Exact || objective.curvature(start).is_some();
            Error::require(
                possible,
                "the line search",
                name,
                "another, since the objective gives no curvature",
            )?;
        }
        self.tolerance
            .map_or(Ok(()), |tolerance| Error::require_non_negative("the tolerance", tolerance))?;
        self.sampling.validate()?;
        self.rule.validate()?;
        self.schedule.validate()
    }
}

#[inline]
fn estimate<'a, T: Real>(x: &'a [T], average: &'a Option<Average<T>>) -> ArrayView1<'a, T> {
    aview1(average.as_ref().map_or(x, |average| average.state().1))
}
