//! Many runs of one descent.

use std::ops::ControlFlow;

use ndarray::Array1;
use sgd_core::bounds::Measure;
use sgd_core::{Descent, Estimate, FiniteSum, Result, Step, StopReason};

use super::Regression;

/// Means over some runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Simulation {
    /// The measure after each number of steps. It is not finite from where a run was given up.
    pub means: Vec<Estimate>,
    /// The gradients of single terms that those steps cost.
    pub gradients: Vec<f64>,
    /// The share of the runs that end further off than they began.
    pub grown_share: f64,
    /// The coordinates that are exactly 0 at the end.
    pub zeros: f64,
}

impl Regression {
    /// Takes `runs` runs of `descent`, and looks after each of the rising numbers of steps in `kept`.
    pub fn simulate(
        &self,
        descent: &Descent,
        measure: Measure,
        runs: u64,
        kept: &[usize],
    ) -> Result<Simulation> {
        let places = [kept, kept, &[0, 0]].concat();
        let one_run = |descent: &Descent| self.one_run(descent, measure, kept);
        let mut means = Estimate::of_runs(descent, runs, &places, &one_run)?;
        let others = Vec::from_iter(means.drain(kept.len()..).map(|estimate| estimate.mean));
        let share = |mean: f64| (mean * runs as f64).round() / runs as f64;
        Ok(Simulation {
            means,
            gradients: others[..kept.len()].to_vec(),
            grown_share: share(others[kept.len()]),
            zeros: share(others[kept.len() + 1]),
        })
    }

    /// Its measures, its costs, whether it grew, and its zeros.
    fn one_run(&self, descent: &Descent, measure: Measure, kept: &[usize]) -> Result<Vec<f64>> {
        let start = vec![0.0; self.dimension()];
        let first = self.measure(&start, measure);
        let mut values = Vec::from_iter((kept.first() == Some(&0)).then_some(first));
        let mut costs = vec![0.0; values.len()];
        let mut cost = 0.0;
        let observer = |step: &Step<f64>| {
            cost = step.gradients as f64;
            if kept.get(values.len()) == Some(&(step.k as usize)) {
                values.push(self.measure(&step.point.to_vec(), measure));
                costs.push(cost);
            }
            ControlFlow::Continue(())
        };
        let end = descent.minimize_observed(self, Array1::from(start), observer)?;
        // A method that can do no better stays where it is.
        let last = match end.stop {
            StopReason::Diverged | StopReason::NotFiniteAtStart | StopReason::WrongGradient => {
                f64::INFINITY
            }
            _ => self.measure(&end.point.to_vec(), measure),
        };
        values.resize(kept.len(), last);
        costs.resize(kept.len(), cost);
        let zeros = end.point.iter().filter(|&&beta| beta == 0.0).count() as f64;
        Ok([values, costs, vec![f64::from(last > first || last.is_nan()), zeros]].concat())
    }
}
