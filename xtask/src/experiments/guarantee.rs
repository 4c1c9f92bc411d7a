//! Theorem 3.6 on least squares, with the constants computed from the data.

use anyhow::Result;
use sgd_core::{Descent, Schedule};
use sgd_linear::LeastSquares;
use sgd_plot::{Chart, Sheet, row, thin};

use super::context::Context;
use super::experiment::{Experiment, Shown, markdown_table};
use super::regressions;

const STEPS: usize = 4000;

pub fn experiment() -> Experiment {
    Experiment::new(
        "theorem-least-squares",
        "Theorem 3.6 on least squares: the guarantee beside real runs",
        compute,
        present,
    )
}

fn compute(context: &Context) -> Result<Sheet> {
    let (x, y) = regressions::correlated(context.seed("correlated"));
    let stable = regressions::stable_step(&x);
    let start = [0.0; 5];
    let problem = LeastSquares::new(x, y)?;
    let constants = problem.constants();
    let at = |alpha| {
        Descent::new(Schedule::fixed(alpha), STEPS as u64)
            .with_seed(context.seed("guarantee").value())
    };
    let runs = [
        ("The guaranteed step", at(constants.largest_step())),
        ("A quarter of it", at(constants.largest_step() / 4.0)),
        ("1/max‖x‖², then averaged", at(stable).with_average_from(STEPS as u64 / 4)),
    ];
    let mut sheet = Sheet::new([
        "run",
        "learning_rate",
        "k",
        "mean_gap",
        "standard_error",
        "bound",
        "noise_floor",
        "L",
        "c",
        "M",
        "M_G",
    ]);
    for (name, descent) in runs {
        let bound = constants.theorem_3_6(&descent, problem.gap(start[..].into())).ok();
        let kept = thin::logarithmically(STEPS + 1);
        for estimate in
            toy::mean_over_runs(&problem, &descent, &start, (500, &kept), |beta| problem.gap(beta))?
        {
            let k = estimate.steps as u64 + 1;
            let mut cells = row![
                name,
                descent.schedule.peak(),
                k,
                estimate.mean,
                estimate.standard_error,
                bound.map(|bound| bound.at(k)),
                bound.map(|bound| bound.limit())
            ];
            cells.extend(
                [constants.smoothness, constants.convexity, constants.noise, constants.growth]
                    .map(Into::into),
            );
            sheet.push(cells);
        }
    }
    Ok(sheet)
}

fn present(title: &str, sheet: &Sheet) -> Shown {
    let groups = sheet.groups("run");
    let curves = groups
        .iter()
        .enumerate()
        .flat_map(|(color, (name, part))| toy::expectation_series(part, name, color));
    let rows = groups.iter().map(|(name, part)| {
        let [step, gap, floor] =
            ["learning_rate", "mean_gap", "noise_floor"].map(|column| part.last(column));
        let floor = if floor.is_nan() { "none".into() } else { format!("{floor:.4}") };
        format!("{name} | {step:.4} | {gap:.4} | {floor}")
    });
    let [l, c, m, growth] = ["L", "c", "M", "M_G"].map(|column| sheet.last(column));
    let caption = format!(
        "{}, for which L = {l:.2}, c = {c:.2}, M = {m:.1} and M_G = {growth:.1}. Means of 500 \
         runs from zero. The guarantee holds, and is cautious. The linear models' default is the \
         last run's: a larger step, whose noise Polyak's average removes; here the average begins \
         at step 1,000.\n\n{}",
        regressions::CORRELATED,
        markdown_table("Run | Step | Mean gap at the end | Predicted floor", rows)
    );
    let chart = Chart::new("Iterate k", "Expected gap").log_x().log_y().with_all(curves);
    Shown::charts(title, [chart], caption)
}
