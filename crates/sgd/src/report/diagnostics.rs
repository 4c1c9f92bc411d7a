//! Whether a regression's assumptions hold, and which rows it leans on.

use sgd_linear::Influence;
use sgd_plot::{Chart, Figure, Series, Sheet, row, thin};
use statrs::function::erf::erfc_inv;

use super::Section;
use crate::data::Data;
use crate::error::Result;
use crate::evaluate::Evaluation;
use crate::model::Model;

const MOST_ROWS: usize = 100_000;

/// Only for a linear model that has standard errors.
pub(super) fn section(
    model: &Model,
    data: &Data,
    training: &Evaluation,
) -> Result<Option<Section>> {
    let Some(influences) = model.influences(data, training)? else { return Ok(None) };
    let number = |i: usize| data.row_number(training.places[i]);
    let quantiles = normal_quantiles(&influences);
    let mut sheet = Sheet::new([
        "row",
        "standardized_residual",
        "normal_quantile",
        "leverage",
        "cooks_distance",
    ]);
    for i in sample(&influences, MOST_ROWS) {
        let Influence { standardized_residual, leverage, cooks_distance, .. } = influences[i];
        sheet.push(row![number(i), standardized_residual, quantiles[i], leverage, cooks_distance]);
    }

    let dots =
        |point: &dyn Fn(usize) -> (f64, f64)| Series::dots("", (0..influences.len()).map(point));
    let residual = |i: usize| influences[i].standardized_residual;
    let end = quantiles.iter().copied().fold(1.0, f64::max);
    let charts = vec![
        Chart::new("Normal quantile", "Standardised residual")
            .title("Q-Q")
            .with(dots(&|i| (quantiles[i], residual(i))))
            .with(Series::line("", [(-end, -end), (end, end)]).black().dashed()),
        Chart::new("Leverage", "Standardised residual")
            .title("Leverage")
            .with(dots(&|i| (influences[i].leverage, residual(i)))),
        Chart::new("Row", "Cook's distance")
            .title("Cook's distance")
            .with(dots(&|i| (number(i) as f64, influences[i].cooks_distance))),
    ];
    let caption = "Diagnostics of the training rows".to_owned();
    Ok(Some(Section {
        name: "diagnostics",
        figure: Some(Figure::charts(&caption, charts)),
        caption,
        sheet,
    }))
}

/// About `most` rows: evenly spaced ones, and those of most influence, which are what is looked for.
fn sample(influences: &[Influence], most: usize) -> Vec<usize> {
    let mut rows = Vec::from_iter(0..influences.len());
    rows.sort_by(|&a, &b| influences[b].cooks_distance.total_cmp(&influences[a].cooks_distance));
    rows.truncate(most / 10);
    rows.extend(thin::evenly(influences.len(), most));
    rows.sort_unstable();
    rows.dedup();
    rows
}

/// Where each residual would lie if all were normal, as R's `qqnorm` has it.
fn normal_quantiles(influences: &[Influence]) -> Vec<f64> {
    let residual = |i: usize| influences[i].standardized_residual;
    let mut order = Vec::from_iter((0..influences.len()).filter(|&i| !residual(i).is_nan()));
    order.sort_by(|&a, &b| residual(a).total_cmp(&residual(b)));
    let shift = if order.len() <= 10 { 0.375 } else { 0.5 };
    let mut quantiles = vec![f64::NAN; influences.len()];
    for (rank, &i) in order.iter().enumerate() {
        let share = (rank as f64 + 1.0 - shift) / (order.len() as f64 + 1.0 - 2.0 * shift);
        quantiles[i] = -std::f64::consts::SQRT_2 * erfc_inv(2.0 * share);
    }
    quantiles
}
