//! How long the runs are, how many, and what is measured on them.

use sgd_core::bounds::Measure;
use sgd_core::methods::Need;
use sgd_core::{Descent, Error, Name, Result, Rule, Sampling};
use sgd_support::wording::rounded_down;

use super::Study;
use super::problem::Problem;
use super::setups::Setup;

const MOST_CURVES: usize = 100;
const MOST_STEPS: u64 = 10_000_000;
const MOST_RUNS: u64 = 1_000_000;
/// Multiply-adds for all the exact curves: what the defaults aim at, and the most.
const EXACT_WORK: (f64, f64) = (3e9, 1e11);
/// The same for the simulations.
const SIMULATED_WORK: (f64, f64) = (2e9, 1e12);
/// The range of the default number of steps, unless a linear rate needs more to show.
const USUAL_STEPS: (f64, f64) = (1e3, 2e4);
/// The default length of a run on full gradients, and the least beside stochastic runs.
const FULL_STEPS: (u64, u64) = (200, 50);

pub(super) struct Plan {
    pub setups: Vec<Setup>,
    /// Of the stochastic runs, if there are any.
    pub steps: u64,
    /// Of the runs on full gradients.
    full_steps: u64,
    pub runs: u64,
    pub measure: Measure,
    pub is_exact: bool,
}

pub(super) fn validate(study: &Study) -> Result<()> {
    let within = |name, value: u64, least: u64, most: u64| {
        let expected = format_args!("from {least} to {most}");
        Error::require((least..=most).contains(&value), name, value, expected)
    };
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
        study.samplings.len(),
    ];
    let combinations = lengths.iter().map(|&length| length.max(1) as u64).product();
    within("the number of combinations".into(), combinations, 1, MOST_CURVES as u64)
}

impl Plan {
    pub(super) fn new(study: &Study, problem: &Problem) -> Result<Self> {
        let setups = study.setups(problem);
        let measure = study.measure.unwrap_or_else(|| natural_measure(study, &setups, problem));
        let (full, drawn): (Vec<_>, Vec<_>) = setups.iter().partition(|setup| setup.is_full());
        let step_work =
            |setups: &[&Setup]| setups.iter().map(|setup| step_work(setup, problem)).sum::<f64>();
        let exact_step: f64 = drawn.iter().map(|setup| exact_work(setup, problem)).sum();

        let steps = study.steps.unwrap_or_else(|| match drawn.is_empty() {
            true => FULL_STEPS.0,
            false => default_steps(study, &drawn, problem, step_work(&drawn), exact_step),
        });
        let same_gradients = (steps / problem.facts.terms as u64).max(FULL_STEPS.1);
        let full_steps =
            if study.steps.is_some() || drawn.is_empty() { steps } else { same_gradients };
        let one_run =
            step_work(&drawn) * steps as f64 + drawn.len() as f64 * problem.measuring_work(measure);
        let affordable = rounded_down((SIMULATED_WORK.0 / one_run).clamp(20.0, 1000.0), 1);
        let runs = if drawn.is_empty() { 1 } else { study.runs.unwrap_or(affordable as u64) };
        let work = one_run * runs as f64 + step_work(&full) * full_steps as f64;
        Error::require(
            work <= SIMULATED_WORK.1,
            "the runs' work",
            format_args!("{work:.1e} multiply-adds"),
            format_args!("at most {:.0e}; lower `runs`, `steps` or `batch_size`", SIMULATED_WORK.1),
        )?;
        let is_long = study.steps.is_none() && steps > USUAL_STEPS.1 as u64;
        let is_exact =
            exact_step * steps as f64 <= if is_long { 3.0 * EXACT_WORK.0 } else { EXACT_WORK.1 };
        Ok(Self { setups, steps, full_steps, runs, measure, is_exact })
    }

    pub(super) fn descent(&self, setup: &Setup, problem: &Problem) -> Descent {
        setup.of_length(if setup.is_full() { self.full_steps } else { self.steps }, problem)
    }

    /// Says what could not be afforded.
    pub(super) fn omission(&self, problem: &Problem) -> Option<String> {
        let what = match (self.is_exact, problem.largest_stable_step(1)) {
            _ if !problem.regression.is_quadratic() => return None,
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
            problem.terms(),
            self.steps
        ))
    }
}

/// The gap, unless some theorem of the methods that are compared is about the distance.
fn natural_measure(study: &Study, setups: &[Setup], problem: &Problem) -> Measure {
    let is_of_distance = |setup: &Setup| {
        let guarantee = problem.facts.guarantee(&setup.descent, Measure::Gap);
        guarantee.is_ok_and(|guarantee| guarantee.measure == Measure::Distance)
    };
    if !study.is_of_plain_sgd() && setups.iter().any(is_of_distance) {
        Measure::Distance
    } else {
        Measure::Gap
    }
}

fn step_work(setup: &Setup, problem: &Problem) -> f64 {
    let gradients = match setup.descent.rule.name() {
        "newton" => problem.terms() as f64,
        "svrg" => 3.0,
        _ => 1.0,
    };
    gradients * problem.step_work(setup.descent.sampling)
}

fn exact_work(setup: &Setup, problem: &Problem) -> f64 {
    let expectation = problem.expectation(setup.descent.sampling);
    expectation.filter(|_| setup.descent.rule.is_plain()).map_or(0.0, |known| known.exact_work())
}

fn default_steps(
    study: &Study,
    drawn: &[&Setup],
    problem: &Problem,
    simulated_step: f64,
    exact_step: f64,
) -> u64 {
    let simulated = SIMULATED_WORK.0 / (50.0 * simulated_step);
    // Where even the fewest steps are too dear to be exact, they need not be few.
    let exact = if USUAL_STEPS.0 * exact_step <= EXACT_WORK.1 {
        EXACT_WORK.0 / exact_step
    } else {
        f64::INFINITY
    };
    // The slowest direction's gap shrinks by e in 1/(2αc) steps.
    let smallest = drawn.iter().map(|setup| setup.step_size()).fold(f64::INFINITY, f64::min);
    let to_settle = if study.is_of_plain_sgd() {
        20.0 / (smallest * problem.facts.convexity)
    } else {
        f64::INFINITY
    };
    let usual = to_settle.min(simulated).min(exact).clamp(USUAL_STEPS.0, USUAL_STEPS.1);
    let to_show = drawn.iter().map(|setup| steps_to_show(setup, problem)).fold(0.0, f64::max);
    rounded_down(usual.max(to_show.min(5.0 * simulated).min(MOST_STEPS as f64)), 1) as u64
}

/// Enough for a linear rate to pass any floor, or for some epochs of reshuffling.
fn steps_to_show(setup: &Setup, problem: &Problem) -> f64 {
    let Descent { rule, sampling, average_from, .. } = setup.descent;
    let n = problem.facts.terms as f64;
    match sampling {
        _ if rule.about().needs == Need::Terms && average_from.is_none() => {
            let by_step = 1.0 / (setup.step_size() * problem.facts.convexity);
            if by_step.is_finite() { 12.0 * by_step.max(2.0 * n) } else { 100.0 * n }
        }
        Sampling::Shuffled(batch) => {
            let to_settle = 10.0 / (setup.step_size() * problem.facts.convexity);
            f64::max(20.0 * n / batch as f64, if to_settle.is_finite() { to_settle } else { 0.0 })
        }
        _ => 0.0,
    }
}
