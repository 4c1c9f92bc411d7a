//! A straight line through the lecture's parabola.

use anyhow::{Context as _, Result};
use sgd_linear::{Fit, Predict, Settings};
use sgd_plot::{Cell, Chart, Series, Sheet, row};

use super::context::Context;
use super::experiment::{Experiment, Shown, markdown_table};
use super::regressions;

pub fn experiment() -> Experiment {
    Experiment::new(
        "lecture-residuals",
        "A straight line through a parabola, and what it leaves",
        compute,
        present,
    )
}

fn compute(context: &Context) -> Result<Sheet> {
    let (x, y) = regressions::parabola(context.seed("parabola"));
    let model = Settings::default().fit(&x, &y)?;
    let table = model.inference().context("least squares has a summary")?;
    let fitted = model.predict(&x)?;
    let mut sheet =
        Sheet::new(["name", "estimate", "std_error", "t", "p", "x", "y", "fitted", "residual"]);
    let blanks = |count| vec![Cell::from(""); count];
    for (term, name) in ["intercept", "slope"].into_iter().enumerate() {
        // The platform's logarithm decides a p value's last digits.
        let p = format!("{:.2e}", table.p_values[term]);
        let estimate = model.coefficients()[[0, term]];
        let cells = row![name, estimate, table.standard_errors[term], table.t_values[term], p];
        sheet.push([cells, blanks(4)].concat());
    }
    for (name, value) in
        [("SST", table.sst), ("SSR", table.ssr), ("SSE", table.sse), ("R2", table.r2)]
    {
        sheet.push([row![name, value], blanks(7)].concat());
    }
    for ((&x, &y), &fitted) in x.iter().zip(&y).zip(&fitted) {
        sheet.push([row!["point"], blanks(4), row![x, y, fitted, y - fitted]].concat());
    }
    Ok(sheet)
}

fn present(title: &str, sheet: &Sheet) -> Shown {
    let points = sheet.only("name", "point");
    let charts = [
        Chart::new("x", "y")
            .title("The fit")
            .with(Series::dots("Data", points.points("x", "y")))
            .with(Series::line("Least-squares line", points.points("x", "fitted"))),
        Chart::new("x", "y − ŷ")
            .title("The residuals")
            .with(Series::dots("", points.points("x", "residual")))
            .with(Series::line("", [(-5.0, 0.0), (5.0, 0.0)])),
    ];
    let rows = [("intercept", "33.35 (1.25) | 34.75"), ("slope", "6.22 (0.44) | 6")].map(
        |(name, others)| {
            let [estimate, error, t, p] = ["estimate", "std_error", "t", "p"]
                .map(|column| sheet.only("name", name).last(column));
            format!("{name} | {estimate:.2} | {error:.2} | {t:.1} | {p:.1e} | {others}")
        },
    );
    let [sst, ssr, sse, r2] =
        ["SST", "SSR", "SSE", "R2"].map(|name| sheet.only("name", name).last("estimate"));
    let caption = format!(
        "{}. The residuals keep the curve that a line cannot follow. SST = {sst:.0} is SSR = \
         {ssr:.0} plus SSE = {sse:.0}, so R² = {r2:.3}.\n\n{}",
        regressions::PARABOLA,
        markdown_table(
            "Term | Estimate | Standard error | t | p | The lecture's draw | Population",
            rows
        )
    );
    Shown::charts(title, charts, caption)
}
