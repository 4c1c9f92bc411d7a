//! Which columns a model relies on.

use ndarray::{Array1, Array2, Axis};
use sgd_learn::Features;
use sgd_linear::Term;
use sgd_plot::{Figure, Sheet, row};

use super::{MOST_SHOWN, Section, rounded};
use crate::data::Data;
use crate::error::Result;
use crate::evaluate::explanation::probes;
use crate::evaluate::{Coefficient, Evaluation};
use crate::families::Estimator;
use crate::model::Model;

pub(super) fn explain(
    model: &Model,
    data: &Data,
    part: &str,
    evaluation: &Evaluation,
) -> Result<Section> {
    let (sample, x) = probes::sample(data.features(), &evaluation.places);
    if let (Estimator::Linear(linear), Some(table)) = (&model.estimator, model.coefficients()) {
        return Ok(coefficients(model, linear.terms(), &table, &x));
    }
    let (caption, ranked) = match model.importances() {
        Some(gains) => ("Each column's share of the splits' gain".to_owned(), gains),
        None => {
            let score = probes::error_name(model);
            let rises =
                probes::rises_when_shuffled(model, &x, &evaluation.y.select(Axis(0), &sample))?;
            (format!("Rise in the {part} {score} when a column is shuffled"), model.ranked(rises))
        }
    };
    Ok(importances("importances", caption, ranked))
}

pub(super) fn importances(
    name: &'static str,
    caption: String,
    ranked: Vec<(String, f64)>,
) -> Section {
    let mut sheet = Sheet::new(["column", "importance"]);
    sheet.extend(ranked.iter().map(|(name, value)| row![name.as_str(), *value]));
    Section { name, figure: Some(bars(&caption, ranked)), caption, sheet }
}

fn coefficients(model: &Model, terms: &[Term], table: &[Coefficient], x: &Array2<f64>) -> Section {
    let mut sheet = Sheet::new([
        "class",
        "name",
        "estimate",
        "std_error",
        "t_value",
        "p_value",
        "z_value",
        "lower",
        "upper",
        "ratio",
    ]);
    sheet.extend(table.iter().map(|c| {
        row![
            c.class.clone(),
            c.name.as_str(),
            c.estimate,
            c.std_error,
            c.t_value,
            c.p_value,
            c.z_value,
            c.lower,
            c.upper,
            c.ratio
        ]
    }));
    // Coefficients in different units cannot share an axis.
    let deviations = |inputs: Features| {
        let deviation = |term: &Term| {
            let Term::Power { column, power } = *term else { return None };
            Some(
                Array1::from_shape_fn(inputs.rows(), |row| {
                    inputs.value(row, column).powi(power as i32)
                })
                .std(0.0),
            )
        };
        terms.iter().map(deviation).collect::<Vec<_>>()
    };
    let deviations = model.with_inputs(x.into(), deviations);
    let name = |c: &Coefficient| {
        c.class
            .as_ref()
            .filter(|_| table.len() > terms.len())
            .map_or(c.name.clone(), |class| format!("{} → {class}", c.name))
    };
    let mut effects: Vec<_> = table
        .iter()
        .zip(deviations.iter().cycle())
        .filter_map(|(c, deviation)| Some((name(c), c.estimate * (*deviation)?)))
        .collect();
    effects.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let figure = Some(bars("Each coefficient times its term's standard deviation", effects));
    Section { name: "coefficients", caption: "Coefficients".into(), sheet, figure }
}

pub(super) fn bars(title: &str, ranked: Vec<(String, f64)>) -> Figure {
    let shown = ranked.into_iter().filter(|(_, value)| value.is_finite()).take(MOST_SHOWN);
    Figure::bars(
        title,
        &shown.map(|(name, value)| (name, value, rounded(value, 3))).collect::<Vec<_>>(),
    )
}
