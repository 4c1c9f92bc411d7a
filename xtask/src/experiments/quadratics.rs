//! Figures 2 to 14: single runs on the sums of quadratics.

use sgd_core::{Descent, FiniteSum, Schedule};
use sgd_plot::{Chart, Series, Sheet};
use toy::Quadratic;

use super::context::Context;
use super::experiment::{Experiment, Shown};

#[derive(Clone, Copy, PartialEq)]
enum View {
    Gap,
    RunningMean,
    Path,
}

/// A figure's number, view, fixed step (or none, for the decreasing ones) and iterations.
const FIGURES: [(u32, View, Option<f64>, u64); 13] = [
    (2, View::Gap, Some(0.1), 100),
    (3, View::Gap, Some(0.05), 100),
    (4, View::Gap, Some(0.01), 100),
    (5, View::Gap, Some(0.01), 500),
    (6, View::RunningMean, Some(0.1), 1000),
    (7, View::RunningMean, Some(0.05), 1000),
    (8, View::RunningMean, Some(0.01), 1000),
    (9, View::RunningMean, Some(0.01), 10_000),
    (10, View::Gap, None, 500),
    (11, View::RunningMean, None, 500),
    (12, View::Path, Some(0.1), 200),
    (13, View::Path, Some(0.01), 500),
    (14, View::Path, None, 500),
];

pub fn experiments() -> impl Iterator<Item = Experiment> {
    FIGURES.into_iter().map(|(number, view, alpha, steps)| {
        let (subject, problem) = match view {
            View::Gap => ("The gap", Quadratic::LINE),
            View::RunningMean => ("The running mean of the gap", Quadratic::LINE),
            View::Path => ("The path in 2D", Quadratic::PLANE),
        };
        let step = alpha.map_or("decreasing steps".to_owned(), |alpha| format!("step {alpha}"));
        let compute = move |context: &Context| {
            // Every figure has the same draws, so figures differ by their settings alone.
            let schedule = alpha.map_or(Schedule::decreasing(1.0, 1.0), Schedule::fixed);
            let descent =
                Descent::new(schedule, steps).with_seed(context.seed("quadratics").value());
            Ok(toy::trace(problem, &descent, &vec![1.0; problem.dimension()], 1000)?)
        };
        let present = move |title: &str, sheet: &Sheet| {
            let (charts, remark) = match view {
                View::Gap => gap(sheet),
                View::RunningMean => running_mean(sheet, alpha),
                View::Path => path(sheet),
            };
            let start = if view == View::Path { "(1, 1)" } else { "x = 1" };
            let sizes = alpha.map_or("1/2, 1/3, 1/4, …".to_owned(), |alpha| alpha.to_string());
            Shown::charts(
                title,
                charts,
                format!(
                    "One run from {start}: {steps} steps of size {sizes}, drawing with \
                     replacement. {remark}"
                ),
            )
        };
        Experiment::new(
            format!("fig{number:02}"),
            format!("Figure {number}. {subject}, {step}, {steps} iterations"),
            compute,
            present,
        )
    })
}

fn gap(sheet: &Sheet) -> (Vec<Chart>, String) {
    let charts = vec![
        toy::gap_chart(sheet).title("Whole"),
        toy::gap_chart(sheet).title("Zoomed").y_range(0.0, 0.2),
    ];
    let [gap, expected, batch] =
        ["gap", "expected_gap", "batch_gap"].map(|column| sheet.last(column));
    (
        charts,
        format!(
            "SGD ends at a gap of {gap:.2e}, where {expected:.2e} is expected; gradient descent \
             ends at {batch:.2e}."
        ),
    )
}

fn running_mean(sheet: &Sheet, alpha: Option<f64>) -> (Vec<Chart>, String) {
    let steps = sheet.last("step");
    let mut chart = Chart::new("Iteration", "Mean of the gaps so far")
        .x_range(0.0, steps)
        .log_y()
        .with(Series::line("This run", sheet.points("step", "running_mean")))
        .with(
            Series::line("Its exact expectation", sheet.points("step", "expected_running_mean"))
                .dashed(),
        );
    let [mean, expected] =
        ["running_mean", "expected_running_mean"].map(|column| sheet.last(column));
    let mut remark = format!(
        "The mean of the gaps from the first step on ends at {mean:.4}; its expectation is \
         {expected:.4}."
    );
    if let Some(alpha) = alpha {
        let limit = alpha * Quadratic::SPREAD / (1.0 - alpha);
        let bound = 2.0 * alpha * Quadratic::SPREAD;
        let level = |height| [(0.0, height), (steps, height)];
        chart = chart
            .with(Series::line("Long-run gap αa/(1 − α)", level(limit)).dotted())
            .with(Series::line("Theorem 3.6's limit 2αa", level(bound)).dashed().black());
        remark += &format!(" Both tend to {limit:.4}.");
        if mean > bound {
            remark += &format!(
                " It is still above the theorem's limit, {bound:.4}, because it remembers the \
                 start."
            );
        }
    }
    (vec![chart], remark)
}

fn path(sheet: &Sheet) -> (Vec<Chart>, String) {
    (
        vec![toy::path_chart(sheet)],
        format!("It ends at ({:.3}, {:.3}).", sheet.last("x"), sheet.last("y")),
    )
}
