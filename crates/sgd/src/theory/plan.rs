//! Which runs to make, and how many.

use sgd_core::methods::DefaultStep;
use sgd_core::{Decay, Descent, Error, Name, Result, Rule, Sampling, Schedule};
use sgd_support::wording::rounded_down;

use super::Study;
use super::problem::Problem;

const MOST_CURVES: usize = 100;
const MOST_STEPS: u64 = 10_000_000;
const MOST_RUNS: u64 = 1_000_000;
/// Multiply-adds for all the exact curves: what the defaults aim at, and the most.
const EXACT_WORK: (f64, f64) = (3e9, 1e11);
/// The same for the simulations, in which a draw costs as much as so many more terms.
const SIMULATED_WORK: (f64, f64) = (2e9, 1e12);
const DRAW: f64 = 60.0;

pub(super) struct Plan {
    pub setups: Vec<Setup>,
    pub steps: u64,
    pub runs: u64,
    pub is_exact: bool,
    seed: u64,
}

/// One combination of the lists.
pub(super) struct Setup {
    pub rule: Rule,
    pub step_size: f64,
    pub decay: Decay,
    pub batch: usize,
}

pub(super) fn validate(study: &Study) -> Result<()> {
    let within = |name, value: u64, least: u64, most: u64| {
        let expected = format_args!("from {least} to {most}");
        Error::require((least..=most).contains(&value), name, value, expected)
    };
    for decay in &study.schedules {
        let is_covered = matches!(decay, Decay::Fixed | Decay::Decreasing);
        let name = decay.schedule(1.0, 1).name();
        Error::require(
            is_covered,
            Name::option("the schedule", "schedule"),
            name,
            "fixed or decreasing",
        )?;
    }
    for alpha in
        study.step_sizes.iter().copied().chain(study.optimizers.iter().filter_map(Rule::step_size))
    {
        let valid = (1e-100..=1e100).contains(&alpha);
        Error::require(valid, Name::STEP_SIZE, alpha, "from 1e-100 to 1e100")?;
    }
    (study.batch_sizes.iter())
        .try_for_each(|&batch| within(Name::BATCH_SIZE, batch as u64, 1, 1_000_000))?;
    within(Name::option("the number of steps", "steps"), study.steps.unwrap_or(1), 1, MOST_STEPS)?;
    within(Name::option("the number of runs", "runs"), study.runs.unwrap_or(2), 2, MOST_RUNS)?;
    let lengths = [
        study.optimizers.len(),
        study.step_sizes.len(),
        study.schedules.len(),
        study.batch_sizes.len(),
    ];
    let combinations = lengths.iter().map(|&length| length.max(1) as u64).product();
    within("the number of combinations".into(), combinations, 1, MOST_CURVES as u64)
}

impl Plan {
    pub(super) fn new(study: &Study, problem: &Problem) -> Result<Self> {
        let setups = setups(study, problem);
        let exact_step = problem.expectation.exact_work() * setups.len() as f64;
        let draws: usize = setups.iter().map(|setup| setup.batch).sum();
        let simulated_step = draws as f64 * (problem.terms as f64 + DRAW);

        let steps = study.steps.unwrap_or_else(|| {
            let simulated = SIMULATED_WORK.0 / (50.0 * simulated_step);
            // Where even the fewest steps are too dear to be exact, they need not be few.
            let exact =
                Some(EXACT_WORK.0 / exact_step).filter(|_| 1e3 * exact_step <= EXACT_WORK.1);
            let affordable = simulated.min(exact.unwrap_or(f64::INFINITY));
            rounded_down(steps_to_settle(&setups, problem).min(affordable).clamp(1e3, 2e4), 1)
                as u64
        });
        let one_run = simulated_step * steps as f64;
        let affordable = rounded_down((SIMULATED_WORK.0 / one_run).clamp(20.0, 1000.0), 1);
        let runs = study.runs.unwrap_or(affordable as u64);
        Error::require(
            one_run * runs as f64 <= SIMULATED_WORK.1,
            "the number of rows to draw",
            format_args!("{:.1e}", draws as f64 * steps as f64 * runs as f64),
            format_args!(
                "at most {:.1e} for so many terms; lower `runs`, `steps` or `batch_size`",
                SIMULATED_WORK.1 / (problem.terms as f64 + DRAW)
            ),
        )?;
        let is_exact = exact_step * steps as f64 <= EXACT_WORK.1;
        Ok(Self { setups, steps, runs, is_exact, seed: study.seed })
    }

    pub(super) fn descent(&self, setup: &Setup, problem: &Problem) -> Descent {
        let alpha = setup.step_size;
        let schedule = match setup.decay {
            Decay::Decreasing => {
                let (beta, gamma) = self.beta_and_gamma(alpha, problem);
                Schedule::decreasing(beta, gamma)
            }
            decay => decay.schedule(alpha, self.steps),
        };
        let sampling = Sampling::WithReplacement(setup.batch);
        Descent::new(schedule, self.steps)
            .with_rule(setup.rule)
            .with_sampling(sampling)
            .with_seed(self.seed)
    }

    /// β = 2/c makes Theorem 3.7's noise term least.
    pub(super) fn beta_and_gamma(&self, first_step: f64, problem: &Problem) -> (f64, f64) {
        let c = problem.constants.convexity;
        let beta = if c > 0.0 { 2.0 / c } else { first_step * self.steps as f64 / 10.0 };
        let beta = beta.max(first_step);
        (beta, beta / first_step - 1.0)
    }

    /// Says what could not be afforded.
    pub(super) fn omission(&self, problem: &Problem) -> Option<String> {
        let what = match (self.is_exact, problem.largest_stable_step(1)) {
            (true, Some(_)) => return None,
            (true, None) => "the largest stable step",
            (false, Some(_)) => "the exact curves",
            (false, None) => "the exact curves and the largest stable step",
        };
        let (instead, fewer_steps) = match self.is_exact {
            true => ("", ""),
            false => (", so the runs are only simulated", ", or fewer `steps`"),
        };
        Some(format!(
            "{what} would take too long for {} terms and {} steps{instead}; use fewer \
             columns{fewer_steps}; `features` chooses the columns",
            problem.terms, self.steps
        ))
    }
}

fn setups(study: &Study, problem: &Problem) -> Vec<Setup> {
    let batches = if study.batch_sizes.is_empty() { &[1] } else { &study.batch_sizes[..] };
    let smallest = batches.iter().copied().min().unwrap_or(1);
    let decays = match study.schedules.as_slice() {
        [] if study.step_sizes.is_empty() && study.optimizers.is_empty() => {
            &[Decay::Fixed, Decay::Decreasing][..]
        }
        [] => &[Decay::Fixed],
        given => given,
    };
    let rules = if study.optimizers.is_empty() { &[Rule::SGD] } else { &study.optimizers[..] };
    let mut setups = Vec::new();
    for &batch in batches {
        for rule in rules.iter().map(|rule| rule.without_default_decay()) {
            for &decay in decays {
                let step_sizes = match (rule.step_size(), study.step_sizes.as_slice()) {
                    (Some(own), _) => vec![own],
                    (None, []) if rule.is_plain() => telling_steps(problem, decay, smallest),
                    (None, []) => vec![usual_step(problem, rule, smallest)],
                    (None, given) => given.to_vec(),
                };
                setups.extend(step_sizes.into_iter().map(|step_size| Setup {
                    rule,
                    step_size,
                    decay,
                    batch,
                }));
            }
        }
    }
    setups
}

/// No step above 2/tr(H) is stable for one row, and standardising makes tr(H) the width.
fn stable_step(problem: &Problem, batch: usize) -> f64 {
    problem.largest_stable_step(batch).unwrap_or(1.0 / problem.terms as f64)
}

/// A step with which a rule other than plain SGD makes headway. It is not tuned.
fn usual_step(problem: &Problem, rule: Rule, batch: usize) -> f64 {
    let DefaultStep { function, share_of_stable, .. } = rule.about().default_step;
    let distance = (2.0 * problem.expectation.first_gap()).sqrt();
    let step =
        share_of_stable.map_or(function * distance, |share| share * stable_step(problem, batch));
    rounded_down(step / 16.0, 2)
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

/// The slowest direction's gap shrinks by e in 1/(2αc) steps.
fn steps_to_settle(setups: &[Setup], problem: &Problem) -> f64 {
    let smallest = setups.iter().map(|setup| setup.step_size).fold(f64::INFINITY, f64::min);
    20.0 / (smallest * problem.constants.convexity)
}
