//! What the command shows of one run, or of many.

use sgd_core::{Descent, Result};
use sgd_plot::{Chart, Series, Sheet};
use toy::Quadratic;

pub struct View {
    pub sheet: Sheet,
    pub charts: Vec<Chart>,
    pub terminal: Chart,
    pub summary: String,
}

impl View {
    pub fn one_run(problem: Quadratic, descent: &Descent, start: &[f64]) -> Result<Self> {
        let sheet = toy::trace(problem, descent, start, 10_000)?;
        let mut charts = vec![toy::gap_chart(&sheet)];
        if problem == Quadratic::PLANE {
            charts.push(toy::path_chart(&sheet));
        }
        let lines = [
            ("gradient descent", "batch_gap"),
            ("SGD, this run", "gap"),
            ("SGD, expected over all runs", "expected_gap"),
            ("SGD, mean along this run", "running_mean"),
        ];
        let summary = summary(descent, &sheet, &lines);
        Ok(Self { charts, terminal: terminal_chart(&sheet), summary, sheet })
    }

    pub fn many_runs(
        problem: Quadratic,
        descent: &Descent,
        start: &[f64],
        runs: u64,
    ) -> Result<Self> {
        let sheet = toy::expectation(problem, descent, start, runs)?;
        let axes = Chart::new("Iterate k", "Expected gap").log_x().log_y();
        let name = format!("mean of {runs} runs");
        let lines = [
            (name.as_str(), "mean_gap"),
            ("its standard error", "standard_error"),
            ("exact expectation", "exact_gap"),
            ("the theorem's bound", "bound"),
        ];
        let mut summary = summary(descent, &sheet, &lines);
        let mut terminal = axes.clone().with(Series::line("Mean", sheet.points("k", "mean_gap")));
        match problem.bound(descent, Quadratic::gap(start.into())) {
            Ok(_) => terminal = terminal.with(Series::line("Bound", sheet.points("k", "bound"))),
            Err(violation) => summary += &format!("There is no bound: {violation}.\n"),
        }
        let label = format!("Mean of {runs} runs ± standard error");
        let chart = axes.with_all(toy::expectation_series(&sheet, &label, 0));
        Ok(Self { charts: vec![chart], terminal, summary, sheet })
    }
}

/// Logarithmic, because a terminal's few rows would hide the noise floor on a linear axis.
fn terminal_chart(sheet: &Sheet) -> Chart {
    let typical =
        sheet.last(if sheet.last("expected_gap").is_nan() { "gap" } else { "expected_gap" });
    let floor = 10_f64.powf((typical.max(1e-30) / 1000.0).log10().floor());
    let gaps =
        |column| sheet.points("step", column).into_iter().map(|(step, gap)| (step, gap.max(floor)));
    Chart::new("Iteration", &format!("Gap f(x) − f(x*), drawn no lower than {floor:.0e}"))
        .x_range(0.0, sheet.last("step"))
        .log_y()
        .with(Series::line("SGD", gaps("gap")))
        .with(Series::line("Gradient descent", gaps("batch_gap")))
}

fn summary(descent: &Descent, sheet: &Sheet, lines: &[(&str, &str)]) -> String {
    let known = lines.iter().filter(|(_, column)| !sheet.last(column).is_nan());
    let lines: String =
        known.map(|(name, column)| format!("  {name:<30}{:.3e}\n", sheet.last(column))).collect();
    format!("Gap after {} steps:\n{lines}", descent.steps)
}
