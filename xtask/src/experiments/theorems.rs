//! The three theorems, and shuffled epochs, which they do not cover.

use anyhow::Result;
use sgd_core::{Descent, Sampling, Schedule};
use sgd_plot::{Cell, Chart, Series, Sheet, row, thin};
use toy::{Quadratic, Rippled, expectation_series, mean_over_runs};

use super::context::Context;
use super::experiment::{Experiment, Shown, markdown_table};

const RUNS: u64 = 10_000;
const METHOD: &str =
    "Means of 10,000 runs, in bands of one standard error that are mostly thinner than the lines.";

pub fn experiments() -> [Experiment; 5] {
    [
        Experiment::new(
            "theorem-3.6",
            "Theorem 3.6. A fixed step leaves a noise floor proportional to it",
            fixed_steps,
            present_fixed_steps,
        ),
        Experiment::new(
            "theorem-3.7",
            "Theorem 3.7. Decreasing steps converge like 1/k",
            decreasing_steps,
            present_decreasing_steps,
        ),
        Experiment::new(
            "theorem-3.8",
            "Theorem 3.8. Without convexity, the mean squared gradient is bounded",
            not_convex,
            present_not_convex,
        ),
        Experiment::new(
            "theorem-batch-size",
            "The noise floor falls as 1/(batch size)",
            batch_sizes,
            present_batch_sizes,
        ),
        Experiment::new(
            "theorem-shuffling",
            "Shuffled epochs beside independent draws",
            shuffling,
            present_shuffling,
        ),
    ]
}

/// The expected gap from x = 1 for each of `descents`, named in `column`.
fn expectations<const N: usize>(
    context: &Context,
    column: &str,
    descents: [(impl Into<Cell>, Descent); N],
) -> Result<Sheet> {
    let bar = context.progress(N);
    let mut parts = Vec::new();
    for (index, (name, descent)) in (0..).zip(descents) {
        let descent = descent.with_seed(context.seed(column).nth(index).value());
        parts.push((name, toy::expectation(Quadratic::LINE, &descent, &[1.0], RUNS)?));
        bar.inc(1);
    }
    Ok(Sheet::stacked(column, parts))
}

fn gap_axes() -> Chart {
    Chart::new("Iterate k", "Expected gap").log_x().log_y()
}

/// Every other group's curves, the floors of all against `column`, and a table of those floors.
fn floors(sheet: &Sheet, column: &str, name: &str) -> ([Chart; 2], String) {
    let groups = sheet.groups(column);
    let shown = groups.iter().step_by(2).enumerate();
    let curves = gap_axes().title("The gap").with_all(shown.flat_map(|(color, (value, part))| {
        expectation_series(part, &format!("{name} {value}"), color)
    }));
    let ends = |gap| groups.iter().map(move |(_, part)| (part.last(column), part.last(gap)));
    let floors =
        Chart::new(name, "Expected gap at the end").title("The floor").log_x().log_y().with_all([
            Series::line("", ends("bound")).dashed().black(),
            Series::line("", ends("exact_gap")).dotted().black(),
            Series::markers("Measured floor", ends("mean_gap")).color(6),
        ]);
    ([curves, floors], last_rows(sheet, column, name))
}

fn last_rows(sheet: &Sheet, column: &str, name: &str) -> String {
    let rows =
        sheet.groups(column).into_iter().map(|(value, part)| {
            let [mean, error, exact, bound] = ["mean_gap", "standard_error", "exact_gap", "bound"]
                .map(|column| match part.last(column) {
                    value if value.is_nan() => "none".to_owned(),
                    value => format!("{value:.2e}"),
                });
            format!("{value} | {mean} | {error} | {exact} | {bound}")
        });
    markdown_table(
        &format!("{name} | Mean gap at k = {} | Standard error | Exact | Bound", sheet.last("k")),
        rows,
    )
}

fn fixed_steps(context: &Context) -> Result<Sheet> {
    expectations(
        context,
        "learning_rate",
        [0.2, 0.1, 0.05, 0.02, 0.01]
            .map(|alpha| (alpha, Descent::new(Schedule::fixed(alpha), 1000))),
    )
}

fn present_fixed_steps(title: &str, sheet: &Sheet) -> Shown {
    let (charts, table) = floors(sheet, "learning_rate", "Step");
    Shown::charts(
        title,
        charts,
        format!(
            "The 1D quadratic from x = 1, which is k = 1. {METHOD} The bound tends to 2αa, and \
             the exact gap to αa/(1 − α).\n\n{table}"
        ),
    )
}

fn batch_sizes(context: &Context) -> Result<Sheet> {
    let descent = |batch| {
        Descent::new(Schedule::fixed(0.1), 100).with_sampling(Sampling::WithReplacement(batch))
    };
    expectations(context, "batch_size", [1, 3, 10, 30, 100].map(|batch| (batch, descent(batch))))
}

fn present_batch_sizes(title: &str, sheet: &Sheet) -> Shown {
    let (charts, table) = floors(sheet, "batch_size", "Batch size");
    Shown::charts(
        title,
        charts,
        format!(
            "The 1D quadratic at step 0.1. A batch of independent draws divides M by its size, \
             and so Theorem 3.6's floor. {METHOD}\n\n{table}"
        ),
    )
}

fn decreasing_steps(context: &Context) -> Result<Sheet> {
    expectations(
        context,
        "beta",
        [1.0, 4.0, 0.15].map(|beta: f64| {
            (beta, Descent::new(Schedule::decreasing(beta, (2.0 * beta - 1.0).max(0.0)), 2000))
        }),
    )
}

fn present_decreasing_steps(title: &str, sheet: &Sheet) -> Shown {
    let curves =
        sheet.groups("beta").into_iter().enumerate().flat_map(|(color, (beta, part))| {
            expectation_series(&part, &format!("β = {beta}"), color)
        });
    let caption = format!(
        "The 1D quadratic with steps β/(γ + k), where γ = max(2β − 1, 0) keeps the first at 1/2 \
         or less; β = 1 is the thesis's. {METHOD} β = 0.15 fails the hypothesis β > 1/(cμ) = 1/2: \
         it has no bound, and falls more slowly than 1/k.\n\n{}",
        last_rows(sheet, "beta", "β")
    );
    Shown::charts(title, [gap_axes().with_all(curves)], caption)
}

fn not_convex(context: &Context) -> Result<Sheet> {
    let mut sheet =
        Sheet::new(["learning_rate", "k", "mean_square_gradient", "standard_error", "bound"]);
    for (index, alpha) in (0..).zip([0.1, 0.01]) {
        let descent = Descent::new(Schedule::fixed(alpha), 999)
            .with_seed(context.seed("rippled").nth(index).value());
        let bound = Rippled::constants().theorem_3_8(&descent, Rippled::gap(3.0))?;
        for estimate in mean_over_runs(
            &Rippled,
            &descent,
            &[3.0],
            (RUNS, &thin::logarithmically(1000)),
            Rippled::mean_square_slope(),
        )? {
            let k = estimate.steps as u64 + 1;
            sheet.push(row![alpha, k, estimate.mean, estimate.standard_error, bound.at(k)]);
        }
    }
    Ok(sheet)
}

fn present_not_convex(title: &str, sheet: &Sheet) -> Shown {
    let mut chart = Chart::new("Iterates K", "Expected mean of ‖∇F‖²").log_x().log_y();
    let mut caption = format!(
        "fᵢ(x) = (x − aᵢ)² + 3·sin²x from x = 3, with L = 8. {METHOD} No exact expectation is \
         known. Over 1,000 iterates:\n"
    );
    for (color, (alpha, part)) in sheet.groups("learning_rate").into_iter().enumerate() {
        chart = chart
            .with(
                Series::line(format!("Step {alpha}"), part.points("k", "mean_square_gradient"))
                    .band(part.numbers("standard_error"))
                    .color(color),
            )
            .with(Series::line("Its bound", part.points("k", "bound")).dashed().color(color));
        let [mean, error, bound] =
            ["mean_square_gradient", "standard_error", "bound"].map(|column| part.last(column));
        caption +=
            &format!("\n- step {alpha}: {mean:.4} ± {error:.4}, under a bound of {bound:.3}");
    }
    Shown::charts(title, [chart], caption)
}

fn shuffling(context: &Context) -> Result<Sheet> {
    let descent = Descent::new(Schedule::decreasing(1.0, 1.0), 4000);
    expectations(
        context,
        "draws",
        [
            ("Independent draws", descent.clone()),
            ("Shuffled epochs", descent.with_sampling(Sampling::Shuffled(1))),
        ],
    )
}

fn present_shuffling(title: &str, sheet: &Sheet) -> Shown {
    let curves = sheet
        .groups("draws")
        .into_iter()
        .enumerate()
        .flat_map(|(color, (name, part))| expectation_series(&part, name, color));
    let caption = format!(
        "Four epochs of the 1D quadratic with steps 1/2, 1/3, 1/4, … {METHOD} The theorems need \
         independent draws, so they say nothing of shuffled epochs, in which each term comes once \
         and the noise largely cancels.\n\n{}",
        last_rows(sheet, "draws", "Sampling")
    );
    Shown::charts(title, [gap_axes().with_all(curves)], caption)
}
