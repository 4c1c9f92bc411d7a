//! A table's least-squares problem, and the steps that it can bear.

use ndarray::Array1;
use sgd_core::bounds::Constants;
use sgd_core::{Descent, Estimate, FiniteSum};
use sgd_linear::{Expectation, LeastSquares, Settings};

use crate::data::{Data, Layout};
use crate::error::{Error, Result};
use crate::families::Method;
use crate::train::guarantee::constants_work;
use crate::train::{Training, refusals};

/// Multiply-adds: for the constants, and for each search for the largest stable step.
const MOST_CONSTANTS_WORK: f64 = 5e10;
const MOST_SEARCH_WORK: f64 = 2e10;
/// A search that can afford fewer rounds than this seldom ends.
const LEAST_ROUNDS: u64 = 20;
const MOST_ROUNDS: u64 = 100_000;

pub(super) struct Problem {
    pub rows: usize,
    pub terms: usize,
    pub constants: Constants,
    pub expectation: Expectation,
    least_squares: LeastSquares,
    /// β = 0.
    start: Array1<f64>,
    /// The largest stable step for each batch size.
    stable_steps: Vec<(usize, Option<f64>)>,
    pub warnings: Vec<String>,
}

impl Problem {
    pub(super) fn new(data: &Data, batch_sizes: &[usize]) -> Result<Self> {
        let settings = Settings::default();
        require_suitable(data, &settings.clone().into())?;
        let trained = Training::new(data, settings.clone()).run()?;
        let y = &trained.training.y;
        let least_squares =
            trained.model.with_inputs(data.features(), |x| settings.standardized(x, y.view()))?;
        // The standardised problem's y is centred, which moves β = 0 along the intercept.
        let mut start = Array1::zeros(least_squares.dimension());
        start[0] = -y.mean().unwrap_or(0.0);
        let expectation = Expectation::new(&least_squares, start.view())?;
        let constants = least_squares.constants();
        if expectation.first_gap().max(constants.noise) < 1e-100 {
            let cause = "the target is 0 or nearly so, which leaves no gap to watch; rescale it";
            return Err(Error::file(&data.path, cause));
        }

        let rounds = ((MOST_SEARCH_WORK / expectation.exact_work()) as u64).min(MOST_ROUNDS);
        let rounds = if rounds < LEAST_ROUNDS { 0 } else { rounds };
        let batches = batch_sizes.iter().copied().filter(|&batch| batch != 1).chain([1]);
        let search = |batch| (batch, expectation.largest_stable_step(batch, rounds));
        Ok(Self {
            rows: least_squares.terms(),
            terms: least_squares.dimension(),
            constants,
            stable_steps: batches.map(search).collect(),
            expectation,
            least_squares,
            start,
            warnings: trained.warnings,
        })
    }

    /// The share of the runs that end above their start. They draw the rows that those of
    /// [`Expectation::mean_gaps`] do.
    pub(super) fn grown_share(&self, descent: &Descent, runs: u64) -> Result<f64> {
        let first = self.least_squares.value(self.start.view());
        let grows = |descent: &Descent| {
            let end = descent.minimize(&self.least_squares, self.start.clone())?.point;
            let last = self.least_squares.value(end.view());
            Ok(vec![f64::from(last > first || last.is_nan())])
        };
        let share = Estimate::of_runs(descent, runs, &[descent.steps as usize], &grows)?[0].mean;
        Ok((share * runs as f64).round() / runs as f64)
    }

    pub(super) fn guaranteed_step(&self, batch: usize) -> f64 {
        self.constants.for_batch(batch).largest_step()
    }

    pub(super) fn largest_stable_step(&self, batch: usize) -> Option<f64> {
        self.stable_steps.iter().find(|(size, _)| *size == batch)?.1
    }
}

fn require_suitable(data: &Data, method: &Method) -> Result<()> {
    let usage = |message: &str| Err(Error::Usage(message.into()));
    match data.layout() {
        Layout::Images(_) => return usage("the theorems are checked on a table, not on images"),
        layout if layout.classes().is_some() => {
            let mut classes = layout.classes().into_iter().flatten();
            let are_numbers = classes.all(|class| class.parse::<f64>().is_ok());
            return usage(&format!(
                "the theorems are checked on least squares, but the target holds classes; {}",
                if are_numbers {
                    "give `task = regression`"
                } else {
                    "choose a `target` of numbers"
                }
            ));
        }
        _ if data.weights().is_some() => {
            return usage("the theorems are checked on rows without `weights`");
        }
        _ => refusals::require_trainable(data, method)?,
    }
    let encoder = method.settings().encoder(data, &data.examples(None, None)?)?;
    let terms = 1 + encoder.map_or(0, |encoder| encoder.0.len());
    let work = constants_work(data.rows(), terms);
    if work <= MOST_CONSTANTS_WORK {
        return Ok(());
    }
    Err(Error::file(
        &data.path,
        format!(
            "(rows + 10 × terms) × terms² is {work:.1e}, for {terms} terms, and the limit is \
             {MOST_CONSTANTS_WORK:e}; use fewer columns; `features` or `ignore` chooses them"
        ),
    ))
}
