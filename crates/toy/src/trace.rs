//! One run, as numbers and as charts.

use std::ops::ControlFlow;

use sgd_core::{Descent, Outcome, Result, Sampling};
use sgd_plot::{Chart, Series, Sheet, row, thin};

use crate::Quadratic;
use crate::runs::or_diverged;

/// Runs `descent`, and gradient descent with the same steps, from `start`.
///
/// The sheet has about `most_rows` rows, from step 0. Its columns are `step`, the iterate `x`
/// (and `y`), `gap`, `batch_gap` for gradient descent, `expected_gap`, and the last two's
/// cumulative means from step 1, `running_mean` and `expected_running_mean`.
pub fn trace(
    problem: Quadratic,
    descent: &Descent,
    start: &[f64],
    most_rows: usize,
) -> Result<Sheet> {
    let (points, outcome) = iterates(problem, descent, start)?;
    or_diverged(&problem, descent, outcome)?;
    let (batch_points, _) =
        iterates(problem, &descent.clone().with_sampling(Sampling::Full), start)?;
    let [gaps, batch_gaps] = [&points, &batch_points].map(|points| {
        Vec::from_iter(points.chunks(start.len()).map(|point| Quadratic::gap(point.into())))
    });
    let expected = problem.expected_gaps(descent, gaps[0]).unwrap_or_default();
    let columns = [&gaps, &batch_gaps, &expected, &running_means(&gaps), &running_means(&expected)];

    let coordinates = &["x", "y"][..start.len()];
    let measures = ["gap", "batch_gap", "expected_gap", "running_mean", "expected_running_mean"];
    let mut sheet = Sheet::new([&["step"], coordinates, &measures].concat());
    for step in thin::evenly(gaps.len(), most_rows) {
        let mut cells = row![step];
        cells.extend(points[step * start.len()..][..start.len()].iter().map(|&x| x.into()));
        cells.extend(columns.map(|column| column.get(step).copied().into()));
        sheet.push(cells);
    }
    Ok(sheet)
}

/// The coordinates of every iterate, from `start` on.
fn iterates(problem: Quadratic, run: &Descent, start: &[f64]) -> Result<(Vec<f64>, Outcome<f64>)> {
    let mut points = start.to_vec();
    let outcome = run.minimize_observed(&problem, start.to_vec().into(), |step| {
        points.extend(step.point);
        ControlFlow::Continue(())
    })?;
    Ok((points, outcome))
}

/// NaN for the start, then the mean of the gaps after steps 1 to k.
fn running_means(gaps: &[f64]) -> Vec<f64> {
    let means = gaps.iter().enumerate().skip(1).scan(0.0, |sum, (k, gap)| {
        *sum += gap;
        Some(*sum / k as f64)
    });
    std::iter::once(f64::NAN).chain(means).collect()
}

/// The gaps in a [`trace`].
pub fn gap_chart(trace: &Sheet) -> Chart {
    Chart::new("Iteration", "Gap f(x) − f(x*)")
        .x_range(0.0, trace.last("step").max(1.0))
        .with(Series::line("SGD", trace.points("step", "gap")).thin())
        .with(Series::line("Gradient descent", trace.points("step", "batch_gap")))
}

/// The path in a two-dimensional [`trace`], on the contours of f over [−1.5, 1.5]², or more if
/// the path leaves that square.
pub fn path_chart(trace: &Sheet) -> Chart {
    let path = trace.points("x", "y");
    let reach = path.iter().fold(1.5_f64, |reach, (x, y)| reach.max(1.1 * x.abs().max(y.abs())));
    Chart::new("x", "y")
        .contours("f(x, y)", (-reach, reach), (-reach, reach), |x, y| {
            x * x + y * y + Quadratic::PLANE.minimum()
        })
        .with(Series::line("SGD", path.clone()).thin())
        .with(Series::markers("Start", path.first().copied()).black())
        .with(Series::star("Minimum", (0.0, 0.0)))
}
