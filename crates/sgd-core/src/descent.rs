use std::ops::ControlFlow::{self, Continue};

use derive_setters::Setters;
use ndarray::{Array1, ArrayView1, aview1};

use crate::line_search::{StepSizes, gradient_is_reversed};
use crate::methods::{Closure, Matrix, Need, Problem};
use crate::monitor::Monitor;
use crate::sampling::Sampler;
use crate::{
    Error, FiniteSum, LineSearch, Name, Optimizer, Real, Result, Rule, Sampling, Schedule,
    StopReason,
};

/// The most numbers in a table of the terms' gradients: 2 GB.
const MOST_IN_TABLE: f64 = 2.5e8;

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
    /// Stop once ‖∇F‖, or under an L1 penalty the least subgradient, is at most this. Stochastic runs look once an epoch, which costs a full gradient.
    pub tolerance: Option<f64>,
    /// Return Polyak's average of the iterates from this step on, instead of the last iterate. From 0, the start is in it.
    pub average_from: Option<u64>,
    /// Fixes the draws; by default 0.
    pub seed: u64,
    #[setters(skip)]
    closure: Option<Closure>,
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
    /// The terms that were drawn, or none if the step saw them all.
    pub terms: &'a [usize],
    /// g_k.
    pub gradient: &'a [T],
    /// The gradients of single terms that the run has cost so far. A full gradient counts as n of
    /// them, and a Hessian as d full gradients.
    pub gradients: u64,
    /// The new iterate x_{k+1}, or the average once averaging has begun.
    pub point: ArrayView1<'a, T>,
    /// The rule's memory after the step.
    pub optimizer: &'a Optimizer<T>,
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
            closure: None,
        }
    }

    /// Takes the steps of a `closure`, in place of its rule's.
    #[must_use]
    pub fn with_closure(self, closure: Closure) -> Self {
        Self { rule: Rule::of::<Closure>(), closure: Some(closure), ..self }
    }

    /// Its rule as it was given, or its closure's name.
    pub fn optimizer(&self) -> String {
        self.closure().map_or_else(|| self.rule.to_string(), |closure| closure.name.clone())
    }

    fn closure(&self) -> Option<&Closure> {
        self.closure.as_ref().filter(|_| self.rule == Rule::of::<Closure>())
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
        let sampler = Sampler::of(objective, self.sampling, self.seed)?;
        let mut optimizer = Optimizer::new(self.rule, x.len())
            .with_matrices(vec![Matrix::by_rows(objective.outputs(), x.len())])
            .with_closure(self.closure());
        let mut monitor = Monitor::new(self, objective, start.view(), observer);
        let ending = self.algorithm_1(objective, &mut x, sampler, &mut optimizer, &mut monitor);
        let mut outcome = monitor.outcome(optimizer.answer(&x), ending);
        outcome.stop = self.diagnose(objective, outcome.stop, start.view(), outcome.point.view());
        Ok(outcome)
    }

    /// Draw λ_k, compute g(x_k, λ_k), choose α_k, and set x_{k+1} = x_k − α_k·g.
    fn algorithm_1<T: Real, O: FiniteSum<T>>(
        &self,
        objective: &O,
        x: &mut [T],
        mut sampler: Sampler,
        optimizer: &mut Optimizer<T>,
        monitor: &mut Monitor<T, O, impl FnMut(&Step<T>) -> ControlFlow<()>>,
    ) -> ControlFlow<StopReason> {
        let mut problem = Problem::new(objective, self, &sampler);
        let mut step_sizes = StepSizes::new(self.schedule, self.steps, self.line_search);
        let mut g = vec![T::zero(); x.len()];
        for k in 1..=self.steps {
            let lambda = sampler.draw(|soon| objective.prefetch(soon));
            let loss = problem.stochastic_gradient(objective, x, lambda, &mut g);
            monitor.before_step(optimizer.answer(x), loss, &g)?;
            let alpha = step_sizes.choose(objective, k, x, loss, &g)?;
            optimizer.step_on(&problem, alpha, x, (loss, &g))?;
            monitor.after_step(Step {
                k,
                step_size: alpha,
                loss,
                terms: lambda.unwrap_or_default(),
                gradient: &g,
                gradients: problem.cost(),
                point: aview1(optimizer.answer(x)),
                optimizer,
            })?;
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
            StopReason::Budget if objective.l1_weights().is_empty() => {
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
            let plain = self.sampling == Sampling::Full
                && self.rule.is_plain()
                && objective.l1_weights().is_empty();
            require(plain, "left out, except for plain gradient descent on all the terms")?;
            let possible = search != LineSearch::Exact || objective.curvature(start).is_some();
            require(possible, "another, since the objective gives no curvature")?;
        }
        Error::require_non_negative("the tolerance", self.tolerance.unwrap_or(0.0))?;
        self.sampling.validate()?;
        self.rule.validate(&self.schedule)?;
        self.require_suited_rule(objective)
    }

    /// The one check that refuses a method which cannot run on this `objective`.
    fn require_suited_rule<T: Real>(&self, objective: &impl FiniteSum<T>) -> Result<()> {
        let about = self.rule.about();
        let require = |valid, why: std::fmt::Arguments| {
            Error::require(valid, Name::OPTIMIZER, self.optimizer(), format_args!("another: {why}"))
        };
        let is_full = self.sampling == Sampling::Full;
        require(
            is_full || about.needs != Need::FullGradient,
            format_args!("it needs full gradients"),
        )?;
        require(
            !is_full || about.needs != Need::Terms,
            format_args!("it corrects drawn gradients, and these are full ones"),
        )?;
        require(
            about.is_proximal || objective.l1_weights().is_empty(),
            format_args!(
                "an L1 penalty needs a proximal step, which sgd, saga, svrg and fista have"
            ),
        )?;
        let (terms, dimension) = (objective.terms(), objective.dimension());
        require(
            !about.keeps_a_table || terms as f64 * dimension as f64 <= MOST_IN_TABLE,
            format_args!(
                "its table of {terms} × {dimension} numbers would pass 2 GB; svrg needs none"
            ),
        )?;
        let most = about.most_coordinates;
        require(
            dimension <= most,
            format_args!(
                "it takes at most {most} coordinates, and there are {dimension}; lbfgs takes any number"
            ),
        )
    }
}
