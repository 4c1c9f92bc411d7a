//! Whether noise carries descent out of a shallow minimum.

use anyhow::Result;
use ndarray::ArrayView1;
use sgd_core::{Descent, Sampling, Schedule};
use sgd_plot::{Chart, Series, Sheet, row};
use toy::DoubleWell;

use super::context::Context;
use super::experiment::{Experiment, Shown};

const SHALLOW: f64 = DoubleWell::SHALLOW;
const DEEP: f64 = DoubleWell::DEEP;
const STEPS: usize = 1000;

pub fn experiment() -> Experiment {
    Experiment::new("lecture-local-minima", "Noise escapes a shallow minimum", compute, present)
}

fn compute(context: &Context) -> Result<Sheet> {
    let mut sheet = Sheet::new([
        "learning_rate",
        "escaped",
        "escaped_error",
        "ends_deep",
        "ends_deep_error",
        "batch_escaped",
    ]);
    for hundredths in [0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0, 8.0, 10.0] {
        let descent = Descent::new(Schedule::fixed(hundredths / 100.0), STEPS as u64)
            .with_seed(context.seed("wells").value());
        let mut reached = false;
        let escaped = move |x: ArrayView1<f64>| {
            reached |= x[0] <= DEEP + 0.1;
            f64::from(reached)
        };
        let many = (1000, &[STEPS][..]);
        let ever = toy::mean_over_runs(&DoubleWell, &descent, &[SHALLOW], many, escaped)?[0];
        let at_end = toy::mean_over_runs(&DoubleWell, &descent, &[SHALLOW], many, |x| {
            f64::from(x[0] < 0.0)
        })?[0];
        let batch = toy::mean_over_runs(
            &DoubleWell,
            &descent.with_sampling(Sampling::Full),
            &[SHALLOW],
            (1, &[STEPS]),
            escaped,
        )?[0];
        sheet.push(row![
            hundredths / 100.0,
            ever.mean,
            ever.standard_error,
            at_end.mean,
            at_end.standard_error,
            batch.mean
        ]);
    }
    Ok(sheet)
}

fn present(title: &str, sheet: &Sheet) -> Shown {
    let height = DoubleWell::height;
    let well = (-160..=160).map(|x| f64::from(x) / 100.0).map(|x| (x, height(x)));
    let objective =
        Chart::new("x", "F(x)").title("A tilted double well").with(Series::line("", well).black());
    let shares = |label, column| {
        Series::line(label, sheet.points("learning_rate", column))
            .band(sheet.numbers(&format!("{column}_error")))
    };
    let charts = [
        objective
            .with(Series::markers("Start", [(SHALLOW, height(SHALLOW))]).color(3))
            .with(Series::star("Deep minimum", (DEEP, height(DEEP)))),
        Chart::new("Step size", "Share of the runs")
            .title("After 1,000 steps")
            .y_range(-0.03, 1.03)
            .with_all([
                shares("SGD: reached the deep well", "escaped"),
                shares("SGD: ends there", "ends_deep"),
                Series::line("Batch descent", sheet.points("learning_rate", "batch_escaped"))
                    .dashed(),
            ]),
    ];
    let batch_escapes =
        sheet.numbers("batch_escaped").into_iter().filter(|&share| share > 0.0).count();
    let caption = format!(
        "fᵢ(x) = (x² − 1)² + 0.3x + aᵢx, with 101 equally spaced aᵢ from −6 to 6; 1,000 runs for \
         each step size, in bands of one standard error. Batch descent escapes at {batch_escapes} \
         of the step sizes. Large steps also jump back: at step {}, {:.0}% of the runs reach the \
         deep well and {:.0}% end in it.",
        sheet.last("learning_rate"),
        100.0 * sheet.last("escaped"),
        100.0 * sheet.last("ends_deep")
    );
    Shown::charts(title, charts, caption)
}
