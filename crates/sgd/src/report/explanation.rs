//! The report of `explain`: importance, partial dependence and contributions.

use std::cmp::Reverse;
use std::path::Path;

use ndarray::{Array1, ArrayView1, Axis, s};
use sgd_learn::Features;
use sgd_plot::{Chart, Figure, Series, Sheet, row, thin};

use super::classes::outputs;
use super::features::{bars, importances};
use super::sparse::sparse_sizes;
use super::{Report, Section, title};
use crate::error::{Error, Result};
use crate::evaluate::explanation::probes::{self, Sample};
use crate::evaluate::{Contributions, Explainer};
use crate::families::Estimator;
use crate::model::Model;

/// The features that get a panel, and the values in each.
const LEADING: usize = 6;
const NUMBERS: usize = 24;
const CATEGORIES: usize = 8;

impl Report {
    /// About what a model of a table does on the rows `x`, which are from `source`. If there are
    /// `labelled` rows, importance is judged by their error, and otherwise by the predictions.
    pub fn of_explanation(
        model: &Model,
        source: &Path,
        x: Features,
        labelled: Option<(Features, ArrayView1<f64>)>,
    ) -> Result<Self> {
        if x.rows() == 0 || x.columns() == 0 {
            return Err(Error::file(source, "a report needs a feature and a row"));
        }
        if x.rows() == 1 {
            return Self::of_row(model, source, x, 0);
        }
        model.require_usable(x)?;
        if model.layout.is_very_sparse() {
            return Ok(Self {
                title: title("The model on", source),
                notes: Vec::new(),
                sections: vec![sparse_sizes(model, x)?],
            });
        }
        let (_, sample) = sample_of(x);
        let (caption, importance) = match labelled {
            Some((x, y)) => {
                sgd_core::Error::require_size("targets", x.rows(), y.len())?;
                let (places, x) = sample_of(x);
                let y = y.select(Axis(0), &places).mapv(|y| {
                    model.response.as_ref().map_or(y, |function| function.expression.value(&[y]))
                });
                let rises = probes::rises_when_shuffled(model, &x, &y)?;
                (format!("Rise in the {}", probes::error_name(model)), rises)
            }
            None => {
                ("Change in the predictions".into(), probes::changes_when_shuffled(model, &sample)?)
            }
        };
        let mut ranked =
            Vec::from_iter((0..x.columns()).filter(|&feature| !model.layout.is_text(feature)));
        ranked.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
        let (categories, numbers): (Vec<_>, Vec<_>) = ranked
            .iter()
            .take(LEADING)
            .partition(|&&feature| model.layout.levels(feature).is_some());

        let caption = caption + " when a column is shuffled";
        let mut sections = vec![importances("importances", caption, model.ranked(importance))];
        sections.extend(super::sparse::words(model));
        sections.extend(dependence_on_numbers(model, &sample, &numbers)?);
        sections.extend(dependence_on_categories(model, &sample, &categories)?);
        let mut notes = vec![format!(
            "The figures are from {} evenly spaced rows. They show what the model does, not what \
             causes the target; a shuffled or fixed column can make rows that never occur.",
            sample.cells.nrows()
        )];
        if !matches!(model.estimator, Estimator::Net(_)) {
            let explainer = Explainer::new(model, x)?;
            let contributions = explainer.contributions(sample.features())?;
            notes.extend(explainer.note().map(String::from));
            sections.push(sizes(model, &contributions));
            sections.extend(scatter(model, &sample, &contributions, &numbers));
        }
        Ok(Self { title: title("The model on", source), notes, sections })
    }
}

fn sample_of(x: Features<'_>) -> (Vec<usize>, Sample<'_>) {
    probes::sample(x, &Vec::from_iter(0..x.rows()))
}

fn quantity(model: &Model) -> &'static str {
    if model.layout.classes().is_some() { "Mean probability" } else { "Mean prediction" }
}

fn sorted_values(x: &Sample, feature: usize) -> Vec<f64> {
    let mut values =
        Vec::from_iter(x.cells.column(feature).iter().copied().filter(|x| !x.is_nan()));
    values.sort_by(f64::total_cmp);
    values
}

fn dependence_on_numbers(model: &Model, x: &Sample, features: &[usize]) -> Result<Option<Section>> {
    if features.is_empty() {
        return Ok(None);
    }
    let mut sheet = Sheet::new(["column", "value", "class", "mean_prediction"]);
    let mut charts = Vec::new();
    for &feature in features {
        let name = model.layout.feature_name(feature);
        let values = sorted_values(x, feature);
        let mut grid =
            Vec::from_iter(thin::evenly(values.len(), NUMBERS).into_iter().map(|i| values[i]));
        grid.dedup();
        let means = grid.iter().map(|&value| probes::dependence(model, x, feature, value));
        let means: Vec<Array1<f64>> = means.collect::<Result<_>>()?;
        let mut chart = Chart::new(&name, quantity(model));
        for (output, class) in outputs(model) {
            let points = grid.iter().zip(&means).map(|(&value, means)| (value, means[output]));
            sheet.extend(
                points.clone().map(|(value, mean)| row![name.as_str(), value, class, mean]),
            );
            chart = chart.with(Series::line(class, points));
        }
        charts.push(chart);
    }
    let caption = "Partial dependence";
    let figure = Some(Figure::charts(caption, charts));
    Ok(Some(Section { name: "dependence", caption: caption.into(), sheet, figure }))
}

fn dependence_on_categories(
    model: &Model,
    x: &Sample,
    features: &[usize],
) -> Result<Option<Section>> {
    if features.is_empty() {
        return Ok(None);
    }
    let overall = probes::mean_predictions(model, x)?;
    let mut sheet = Sheet::new(["column", "value", "class", "mean_prediction"]);
    let mut shifts = Vec::new();
    for &feature in features {
        let name = model.layout.feature_name(feature);
        let levels = model.layout.levels(feature).unwrap_or_default();
        let codes = sorted_values(x, feature);
        let mut commonest = Vec::from_iter(codes.chunk_by(|a, b| a == b));
        commonest.sort_by_key(|same| Reverse(same.len()));
        for code in commonest.into_iter().take(CATEGORIES).map(|same| same[0]) {
            let level = levels.get(code as usize).map_or("", String::as_str);
            let means = probes::dependence(model, x, feature, code)?;
            for (output, class) in outputs(model) {
                sheet.push(row![name.as_str(), level, class, means[output]]);
                let arrow = if class.is_empty() { "" } else { " → " };
                shifts.push((
                    format!("{name}={level}{arrow}{class}"),
                    means[output] - overall[output],
                ));
            }
        }
    }
    shifts.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let caption = format!(
        "Partial dependence on categories: the change in the {}",
        quantity(model).to_lowercase()
    );
    let figure = Some(bars(&caption, shifts));
    Ok(Some(Section { name: "dependence-categories", caption, sheet, figure }))
}

/// About their mean, since a linear model's terms hold the features' offsets too.
fn sizes(model: &Model, Contributions { values, .. }: &Contributions) -> Section {
    let mean = values.sum_axis(Axis(0)) / values.dim().0 as f64;
    let distances = (values - &mean).abs();
    let sizes = distances.axis_iter(Axis(2)).map(|of_feature| of_feature.mean().unwrap_or(0.0));
    let caption = "Mean distance of each column's contribution from its mean".into();
    importances("contributions", caption, model.ranked(sizes))
}

fn scatter(
    model: &Model,
    x: &Sample,
    contributions: &Contributions,
    features: &[usize],
) -> Option<Section> {
    if features.is_empty() {
        return None;
    }
    let scores =
        if contributions.base.len() > 1 { outputs(model) } else { vec![(0, outputs(model)[0].1)] };
    let mut sheet = Sheet::new(["column", "value", "class", "contribution"]);
    let mut chart = |&feature: &usize| {
        let name = model.layout.feature_name(feature);
        Chart::new(&name, "Contribution").with_all(scores.iter().map(|&(score, class)| {
            let parts = contributions.values.slice(s![.., score, feature]);
            let points =
                x.cells.column(feature).into_iter().copied().zip(parts.into_iter().copied());
            sheet.extend(
                points.clone().map(|(value, part)| row![name.as_str(), value, class, part]),
            );
            Series::dots(class, points)
        }))
    };
    let caption = "Each row's contribution against its value";
    let figure = Some(Figure::charts(caption, features.iter().map(&mut chart).collect()));
    Some(Section { name: "contributions-by-value", caption: caption.into(), sheet, figure })
}
