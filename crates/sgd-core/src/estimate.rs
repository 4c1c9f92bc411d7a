//! Expectations, estimated from independent runs.

use rayon::prelude::*;

use crate::{Descent, Result, Seed};

/// Runs held in memory at once.
const BLOCK: u64 = 1024;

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

impl Estimate {
    /// The mean over `runs` runs of `descent`, after each number of steps in `kept`. `one_run` is
    /// given the descent with a run's own seed, and returns a value for each of those numbers.
    ///
    /// The runs are parallel, but Welford's update takes them in order, whatever the threads.
    pub fn of_runs(
        descent: &Descent,
        runs: u64,
        kept: &[usize],
        one_run: &(dyn Fn(&Descent) -> Result<Vec<f64>> + Sync),
    ) -> Result<Vec<Self>> {
        let seeded = |run| descent.clone().with_seed(Seed::new(descent.seed).nth(run).value());
        let mut moments = vec![(0.0, 0.0); kept.len()];
        for first in (0..runs).step_by(BLOCK as usize) {
            let numbers = first..runs.min(first + BLOCK);
            let block: Vec<_> = numbers.into_par_iter().map(|run| one_run(&seeded(run))).collect();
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
            Self { steps, mean, standard_error }
        };
        Ok(kept.iter().zip(moments).map(estimate).collect())
    }
}
