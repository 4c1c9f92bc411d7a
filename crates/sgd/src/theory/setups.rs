//! A descent for each combination of a study's lists, with steps chosen where none are given.

use sgd_core::methods::Unit;
use sgd_core::{Decay, Descent, Draws, Rule, Sampling, Schedule};
use sgd_support::wording::rounded_down;

use super::Study;
use super::problem::Problem;

/// A descent whose length is still open, so that its schedule is only a first step and a kind.
pub(super) struct Setup {
    /// With the first step fixed.
    pub descent: Descent,
    pub decay: Decay,
}

impl Setup {
    pub(super) fn step_size(&self) -> f64 {
        self.descent.schedule.peak()
    }

    pub(super) fn is_full(&self) -> bool {
        self.descent.sampling == Sampling::Full
    }

    /// Of decreasing steps β/(γ + k). β = 2/c makes Theorem 3.7's noise term least.
    pub(super) fn beta_and_gamma(&self, steps: u64, problem: &Problem) -> Option<(f64, f64)> {
        let (first, c) = (self.step_size(), problem.facts.convexity);
        let beta = if c > 0.0 { 2.0 / c } else { first * steps as f64 / 10.0 };
        let beta = beta.max(first);
        (self.decay == Decay::Decreasing).then_some((beta, beta / first - 1.0))
    }

    pub(super) fn of_length(&self, steps: u64, problem: &Problem) -> Descent {
        let schedule = match self.beta_and_gamma(steps, problem) {
            Some((beta, gamma)) => Schedule::decreasing(beta, gamma),
            None => self.decay.schedule(self.step_size(), steps),
        };
        self.descent.clone().with_schedule(schedule).with_steps(steps)
    }
}

impl Study {
    /// Whether it is about the step size of the thesis's own method, and compares no methods.
    pub(super) fn is_of_plain_sgd(&self) -> bool {
        self.optimizers.iter().all(Rule::is_plain)
            && self.samplings.iter().all(|&draws| draws == Draws::Replacement)
            && !self.average
            && self.l1 == 0.0
    }

    pub(super) fn setups(&self, problem: &Problem) -> Vec<Setup> {
        let is_open =
            self.is_of_plain_sgd() && self.step_sizes.is_empty() && self.optimizers.is_empty();
        let usual = if is_open { &[Decay::Fixed, Decay::Decreasing][..] } else { &[Decay::Fixed] };
        let mut setups = Vec::new();
        for method in self.methods() {
            for &decay in or(&self.schedules, usual) {
                let descents = self.with_steps_chosen(&method, decay, problem);
                setups.extend(descents.into_iter().map(|descent| Setup { descent, decay }));
            }
        }
        setups
    }

    /// Each rule with each way to draw its terms.
    fn methods(&self) -> Vec<Descent> {
        let mut methods: Vec<Descent> = Vec::new();
        for &batch in or(&self.batch_sizes, &[1]) {
            for rule in
                or(&self.optimizers, &[Rule::SGD]).iter().map(|rule| rule.without_default_decay())
            {
                for draws in or(&self.samplings, &[Draws::Replacement]) {
                    let sampling = rule.sampling(draws.sampling(batch));
                    let mut method = Descent::new(Schedule::fixed(1.0), 1)
                        .with_rule(rule)
                        .with_sampling(sampling)
                        .with_seed(self.seed);
                    method.average_from = self.average.then_some(0);
                    if !methods.iter().any(|other| (other.rule, other.sampling) == (rule, sampling))
                    {
                        methods.push(method);
                    }
                }
            }
        }
        methods
    }

    fn with_steps_chosen(&self, method: &Descent, decay: Decay, problem: &Problem) -> Vec<Descent> {
        let smallest_batch = self.batch_sizes.iter().copied().min().unwrap_or(1);
        let step_sizes = match (method.rule.step_size(), self.step_sizes.as_slice()) {
            (Some(own), _) => vec![own],
            (None, []) if self.is_of_plain_sgd() => telling_steps(problem, decay, smallest_batch),
            (None, []) => match problem.facts.boldest(method) {
                Some(boldest) => return vec![boldest],
                None => vec![usual_step(problem, method)],
            },
            (None, given) => given.to_vec(),
        };
        step_sizes
            .into_iter()
            .map(|step| method.clone().with_schedule(Schedule::fixed(step)))
            .collect()
    }
}

fn or<'a, T>(given: &'a [T], default: &'a [T]) -> &'a [T] {
    if given.is_empty() { default } else { given }
}

/// Where it is not known, it is about 1 over the terms' mean smoothness.
fn stable_step(problem: &Problem, batch: usize) -> f64 {
    let estimate = || {
        problem.facts.noise(Sampling::Importance(batch)).map_or(0.0, |noise| 2.0 / noise.smoothness)
    };
    problem.largest_stable_step(batch).unwrap_or_else(estimate)
}

/// A step with which a method that no theorem covers makes headway. It is not tuned.
fn usual_step(problem: &Problem, method: &Descent) -> f64 {
    let default = method.rule.about().default_step;
    let distance = problem.facts.first_distance.sqrt().max(1e-50);
    let step = match (default.unit, method.sampling.batch_size()) {
        (Unit::None, _) => default.function,
        (Unit::StableSteps(share), None) => share / problem.facts.smoothness,
        // A smaller step leaves less noise.
        (_, batch) => default.on_problem(stable_step(problem, batch.unwrap_or(1)), distance) / 16.0,
    };
    rounded_down(step, 2)
}

/// The guaranteed step, a bold one, and if they are fixed, a cautious and an unstable one too.
fn telling_steps(problem: &Problem, decay: Decay, batch: usize) -> Vec<f64> {
    let stable = stable_step(problem, batch);
    let guaranteed = problem.guaranteed_step(batch) * (1.0 - 1e-9);
    let mut steps = match decay {
        Decay::Fixed => vec![guaranteed, stable / 16.0, stable / 2.0, 1.5 * stable],
        _ => vec![guaranteed, stable / 2.0],
    };
    steps.retain(|&step| step > 0.0);
    steps.iter_mut().for_each(|step| *step = rounded_down(*step, 2));
    steps.sort_by(f64::total_cmp);
    steps.dedup();
    steps
}
