use std::ops::ControlFlow::{self, Break, Continue};

use derive_setters::Setters;
use ndarray::{Array1, ArrayView1, aview1};
use sgd_support::cancel;

use crate::divergence::DivergenceCheck;
use crate::line_search::{StepSizes, gradient_is_reversed};
use crate::objective::stochastic_gradient;
use crate::sampling::Sampler;
use crate::{
    Average, Error, FiniteSum, LineSearch, Optimizer, Real, Result, Rule, Sampling, Schedule,
    StopReason,
};

/// About so many terms are drawn between two looks at whether the job was cancelled.
const TERMS_BETWEEN_CHECKS: usize = 1024;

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
        self.minimize_observed(objective, start, |_| Continue(()))
    }

    /// Like [`Descent::minimize`], and shows each step to `observer`, which may stop the run.
    pub fn minimize_observed<T: Real>(
        &self,
        objective: &impl FiniteSum<T>,
        start: Array1<T>,
        observer: impl FnMut(&Step<T>) -> ControlFlow<()>,
    ) -> Result<Outcome<T>> {
        self.validate(objective, start.view())?;
        let mut x = start.to_vec();
        let mut monitor = Monitor::new(self, objective, start.view(), observer);
        let ending = self.algorithm_1(objective, &mut x, &mut monitor);
        let mut outcome = monitor.outcome(&x, ending);
        outcome.stop = self.diagnose(objective, outcome.stop, start.view(), outcome.point.view());
        Ok(outcome)
    }

    /// Draw λ_k, compute g(x_k, λ_k), choose α_k, and set x_{k+1} = x_k − α_k·g.
    fn algorithm_1<T: Real, O: FiniteSum<T>>(
        &self,
        objective: &O,
        x: &mut [T],
        monitor: &mut Monitor<T, O, impl FnMut(&Step<T>) -> ControlFlow<()>>,
    ) -> ControlFlow<StopReason> {
        let mut sampler = Sampler::new(self.sampling, objective.terms(), self.seed);
        let mut step_sizes = StepSizes::new(self.schedule, self.steps, self.line_search);
        let mut optimizer = Optimizer::new(self.rule, x.len());
        let mut g = vec![T::zero(); x.len()];
        for k in 1..=self.steps {
            let lambda = sampler.draw(|soon| objective.prefetch(soon));
            let loss = stochastic_gradient(objective, x, lambda, &mut g);
            monitor.before_step(x, loss, &g)?;
            let alpha = step_sizes.choose(objective, k, x, loss, &g)?;
            optimizer.step(alpha, x, &g);
            monitor.after_step(x, loss, alpha)?;
        }
        Continue(())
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
            let require = |valid, expected| {
                Error::require(valid, "the line search", format_args!("{search:?}"), expected)
            };
            let plain = self.sampling == Sampling::Full && self.rule.is_plain();
            require(plain, "left out, except for plain gradient descent on all the terms")?;
            let possible = search != LineSearch::Exact || objective.curvature(start).is_some();
            require(possible, "another, since the objective gives no curvature")?;
        }
        Error::require_non_negative("the tolerance", self.tolerance.unwrap_or(0.0))?;
        self.sampling.validate()?;
        self.rule.validate(&self.schedule)
    }
}

/// All that surrounds Algorithm 1: the reasons to stop early, the average, and the observer.
struct Monitor<'a, T, O, F> {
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
    fn new(descent: &'a Descent, objective: &'a O, start: ArrayView1<'a, T>, observer: F) -> Self {
        let average = Average::new(start.len());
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
    fn before_step(&mut self, x: &[T], loss: T, g: &[T]) -> ControlFlow<StopReason> {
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
    fn after_step(&mut self, x: &[T], loss: T, step_size: f64) -> ControlFlow<StopReason> {
        self.steps += 1;
        self.step_size = step_size;
        if self.descent.average_from.is_some_and(|first| self.steps >= first) {
            self.average.add(x);
        }
        let step = Step { k: self.steps, step_size, loss, point: aview1(self.average.or(x)) };
        (self.observer)(&step).map_break(|()| StopReason::Interrupted)
    }

    #[inline]
    fn has_converged(&self, x: &[T], g: &[T]) -> bool {
        let Descent { tolerance, sampling, average_from, .. } = *self.descent;
        let Some(tolerance) = tolerance else { return false };
        let is_small = |g: ArrayView1<T>| g.dot(&g).sqrt().widen() <= tolerance;
        if sampling == Sampling::Full && average_from.is_none() {
            return is_small(aview1(g));
        }
        if !self.steps.is_multiple_of(sampling.steps_per_epoch(self.objective.terms())) {
            return false;
        }
        let mut full = Array1::zeros(g.len());
        self.objective.gradient(aview1(self.average.or(x)), full.view_mut());
        is_small(full.view())
    }

    fn outcome(mut self, x: &[T], ending: ControlFlow<StopReason>) -> Outcome<T> {
        let point = aview1(self.average.or(x));
        let stop = match ending {
            Break(reason) => reason,
            Continue(()) => self.divergence.at_end(self.steps, point).unwrap_or(StopReason::Budget),
        };
        Outcome { point: point.to_owned(), steps: self.steps, step_size: self.step_size, stop }
    }
}
