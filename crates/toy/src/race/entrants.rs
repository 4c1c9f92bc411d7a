//! A descent for each combination of a plan's lists.

use sgd_core::methods::Need;
use sgd_core::{Decay, Descent, Draws, FiniteSum, Rule, Sampling, Schedule, StepSize};

use super::plan::{PlanError, require};
use super::{Function, Plan, tuning};

const MOST_ENTRANTS: usize = 100;
const MOST_COUNTED: u64 = 1_000_000;

/// A descent that is to race.
#[derive(Clone, Debug)]
pub struct Entrant {
    /// With its step size, or with a first guess at the best.
    pub descent: Descent,
    pub(super) decay: Decay,
    pub(super) seeks_best_step: bool,
}

impl Plan {
    /// Fails if they would take over `most_draws`.
    pub fn entrants(
        &self,
        function: &Function,
        most_draws: f64,
    ) -> Result<Vec<Entrant>, PlanError> {
        let counts =
            [("steps", self.steps, 1), ("runs", self.runs, 2), ("batch_size", self.batch_size, 1)];
        for (name, count, least) in counts {
            let is_valid = count.is_none_or(|count| (least..=MOST_COUNTED).contains(&count));
            require(is_valid, format_args!("`{name}` must be from {least} to {MOST_COUNTED}"))?;
        }
        let decays = if self.schedules.is_empty() { &[Decay::Fixed] } else { &self.schedules[..] };
        let mut entrants = Vec::new();
        for method in self.methods(function)? {
            for &decay in decays {
                for step_size in self.step_sizes_of(function, method.rule, decay) {
                    entrants.push(entrant(function, &method, decay, step_size)?);
                    let why = format_args!(
                        "that is over {MOST_ENTRANTS} runs, which is the limit; shorten the lists"
                    );
                    require(entrants.len() <= MOST_ENTRANTS, why)?;
                }
            }
        }
        let draws: f64 = entrants.iter().map(|entrant| self.draws(function, entrant)).sum();
        require(
            draws <= most_draws,
            format_args!(
                "that is {draws:.1e} draws, and the limit is {most_draws:e}; lower `runs`, `steps` or `batch_size`, or choose a `function` of fewer terms"
            ),
        )?;
        Ok(entrants)
    }

    /// Each rule with each way to draw its terms.
    fn methods(&self, function: &Function) -> Result<Vec<Descent>, PlanError> {
        let mut base = Descent::new(Schedule::fixed(1.0), self.steps.unwrap_or(function.steps))
            .with_seed(self.seed);
        base.average_from = self.average.then_some(0);
        let mut rules =
            Vec::from_iter(self.rules().iter().map(|&rule| base.clone().with_rule(rule)));
        for (place, closure) in &self.closures {
            rules.insert(rules.len().min(*place), base.clone().with_closure(closure.clone()));
        }
        let kinds =
            if self.samplings.is_empty() { &[Draws::Replacement] } else { &self.samplings[..] };
        let mut methods = Vec::new();
        for descent in rules {
            let batch = self.batch_size.unwrap_or(1) as usize;
            let mut samplings = Vec::from_iter(
                kinds.iter().map(|kind| descent.rule.sampling(kind.sampling(batch))),
            );
            samplings.dedup();
            for sampling in samplings {
                require_possible_under_noise(function, descent.rule, sampling)?;
                let rule = descent.rule.with_default("lower_bound", function.lower_bound(sampling));
                methods.push(descent.clone().with_rule(rule).with_sampling(sampling));
            }
        }
        Ok(methods)
    }

    fn rules(&self) -> &[Rule] {
        let has_no_step = self.step_sizes.iter().all(|&step| step == StepSize::Best);
        let is_open = self.function.is_some()
            && has_no_step
            && self.schedules.is_empty()
            && self.samplings.is_empty();
        match self.optimizers.as_slice() {
            [] if !self.closures.is_empty() => &[],
            [] if is_open => &[Rule::SGD, Rule::MOMENTUM, Rule::ADAM],
            [] => &[Rule::SGD],
            given => given,
        }
    }

    fn step_sizes_of(&self, function: &Function, rule: Rule, decay: Decay) -> Vec<StepSize> {
        let is_thesis = self.function.is_none() && rule == Rule::SGD;
        match (rule.step_size(), decay) {
            (Some(own), _) => vec![StepSize::Given(own)],
            _ if !self.step_sizes.is_empty() => self.step_sizes.clone(),
            (_, Decay::Decreasing) if is_thesis => vec![StepSize::Given(0.5)],
            _ => vec![StepSize::Given(function.step_size(rule))],
        }
    }

    /// The terms that all the runs of an `entrant` touch.
    fn draws(&self, function: &Function, entrant: &Entrant) -> f64 {
        let Descent { rule, sampling, steps, .. } = entrant.descent;
        // Shuffling, weighing and a table touch every term, however few steps follow.
        let touches_all = rule.about().keeps_a_table
            || matches!(sampling, Sampling::Shuffled(_) | Sampling::Importance(_));
        let before = if touches_all { function.terms() } else { 0 };
        let each_run = steps as f64 * sampling.batch_size().unwrap_or(1) as f64 + before as f64;
        let trials = if entrant.seeks_best_step { tuning::SWEEP.trials() as u64 } else { 0 };
        each_run
            * (self.runs.unwrap_or(1) + trials * tuning::runs(function, &entrant.descent)) as f64
    }
}

fn entrant(
    function: &Function,
    method: &Descent,
    decay: Decay,
    step_size: StepSize,
) -> Result<Entrant, PlanError> {
    let alpha = match step_size {
        StepSize::Given(alpha) => alpha,
        StepSize::Best => function.step_size(method.rule),
    };
    let is_positive = (f64::MIN_POSITIVE..f64::INFINITY).contains(&alpha);
    require(is_positive, format_args!("`lr` is {alpha:?}, but must be positive"))?;
    let descent = method.clone().with_schedule(decay.schedule(alpha, method.steps));
    Ok(Entrant { descent, decay, seeks_best_step: step_size == StepSize::Best })
}

/// Added noise is no sum whose terms could be revisited, and it leaves no exact gradient.
fn require_possible_under_noise(
    function: &Function,
    rule: Rule,
    sampling: Sampling,
) -> Result<(), PlanError> {
    if !function.is_noisy() {
        return Ok(());
    }
    let need = match rule.about().needs {
        Need::Terms => "terms that it can draw again",
        _ => "exact gradients",
    };
    let name = rule.name();
    require(
        matches!(rule.about().needs, Need::Coordinates | Need::WholeGradient),
        format_args!(
            "{name} needs {need}; leave `noise` out, and for noise from terms take the `function` line"
        ),
    )?;
    let why = format_args!("`noise` takes the place of drawn terms; leave `sampling` out");
    require(matches!(sampling, Sampling::WithReplacement(_)), why)
}
