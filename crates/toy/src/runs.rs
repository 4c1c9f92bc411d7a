//! Expectations, estimated from independent runs.

use std::ops::ControlFlow;

use ndarray::ArrayView1;
use rayon::prelude::*;
use sgd_core::{Descent, FiniteSum, Result, Seed, Step};

/// Runs held in memory at once.
const BLOCK: u64 = 1024;

/// From a run's number to its measures.
type OneRun<'a> = dyn Fn(u64) -> Result<Vec<f64>> + Sync + 'a;

/// A mean over runs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The steps taken; the theorems' k is one more.
    pub steps: usize,
    /// The mean.
    pub mean: f64,
    /// Its standard error; NaN for a single run.
    pub standard_error: f64,
}

/// The mean of `measure` over `runs` runs of `descent`, after each of the rising numbers of steps
/// in `kept`. Each run shows every iterate, from the start on, to its own clone of `measure`.
///
/// The result does not depend on the number of threads.
pub fn mean_over_runs(
    objective: &(impl FiniteSum + Sync),
    descent: &Descent,
    start: &[f64],
    (runs, kept): (u64, &[usize]),
    measure: impl FnMut(ArrayView1<f64>) -> f64 + Clone + Sync,
) -> Result<Vec<Estimate>> {
    let one_run = |run: u64| -> Result<Vec<f64>> {
        let mut measure = measure.clone();
        let mut values = Vec::with_capacity(kept.len());
        let mut record = |steps: u64, point: ArrayView1<f64>| {
            let value = measure(point);
            if kept.get(values.len()) == Some(&(steps as usize)) {
                values.push(value);
            }
            ControlFlow::Continue(())
        };
        let _ = record(0, start.into());
        let descent = descent.clone().with_seed(Seed::new(descent.seed).nth(run).value());
        let observer = |step: &Step<f64>| record(step.k, step.point);
        let outcome =
            descent.minimize_observed(objective, start.to_vec().into(), observer)?.or_diverged()?;
        // A run that ends early stays where it is.
        (outcome.steps + 1..=descent.steps)
            .for_each(|steps| _ = record(steps, outcome.point.view()));
        Ok(values)
    };

    let reached = kept.partition_point(|&steps| steps as u64 <= descent.steps);
    estimates(runs, &kept[..reached], &one_run)
}

/// Welford's update, in the order of the runs. Not generic, so that it is compiled once.
fn estimates(runs: u64, kept: &[usize], one_run: &OneRun) -> Result<Vec<Estimate>> {
    let mut moments = vec![(0.0, 0.0); kept.len()];
    for first in (0..runs).step_by(BLOCK as usize) {
        let block: Vec<_> = (first..runs.min(first + BLOCK)).into_par_iter().map(one_run).collect();
        for (count, values) in (first + 1..).zip(block) {
            for ((mean, squares), value) in moments.iter_mut().zip(values?) {
                let distance = value - *mean;
                *mean += distance / count as f64;
                *squares += distance * (value - *mean);
            }
        }
    }
    let pairs = runs as f64 * (runs as f64 - 1.0);
    let estimate = |(&steps, (mean, squares)): (&usize, (f64, f64))| {
        let standard_error = (squares / pairs).sqrt();
        Estimate { steps, mean, standard_error }
    };
    Ok(kept.iter().zip(moments).map(estimate).collect())
}
