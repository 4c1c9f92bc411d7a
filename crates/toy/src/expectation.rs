//! The expected gap three ways: simulated, exact and bounded.

use sgd_core::{Descent, Result};
use sgd_plot::{Series, Sheet, row, thin};

use crate::{Quadratic, mean_over_runs};

/// A sheet of `k`, which is 1 at the start, `mean_gap` over `runs` runs with its `standard_error`,
/// `exact_gap` and the theorem's `bound`. The last two are empty where they do not apply.
pub fn expectation(
    problem: Quadratic,
    descent: &Descent,
    start: &[f64],
    runs: u64,
) -> Result<Sheet> {
    let first_gap = Quadratic::gap(start.into());
    let kept = thin::both_ways(descent.steps as usize + 1, 100);
    let estimates = mean_over_runs(&problem, descent, start, (runs, &kept), Quadratic::gap)?;
    let exact = problem.expected_gaps(descent, first_gap);
    let bound = problem.bound(descent, first_gap).ok();
    let mut sheet = Sheet::new(["k", "mean_gap", "standard_error", "exact_gap", "bound"]);
    for estimate in estimates {
        let k = estimate.steps as u64 + 1;
        let exact = exact.as_ref().map(|gaps| gaps[estimate.steps]);
        let bound = bound.map(|bound| bound.at(k));
        sheet.push(row![k, estimate.mean, estimate.standard_error, exact, bound]);
    }
    Ok(sheet)
}

/// The curves in an [`expectation`]: the mean in a band of one standard error, the bound dashed in
/// the same colour, and the exact gap dotted in black.
pub fn expectation_series(sheet: &Sheet, label: &str, color: usize) -> Vec<Series> {
    let line = |label, column| {
        (!sheet.last(column).is_nan()).then(|| Series::line(label, sheet.points("k", column)))
    };
    let all = [
        line(label, "mean_gap").map(|mean| mean.band(sheet.numbers("standard_error")).color(color)),
        line("Bound (in its run's colour)", "bound").map(|bound| bound.dashed().color(color)),
        line("Exact expectation", "exact_gap").map(|exact| exact.dotted().black()),
    ];
    all.into_iter().flatten().collect()
}
