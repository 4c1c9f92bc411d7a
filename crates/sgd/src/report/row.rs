//! Why one row got its prediction.

use std::path::Path;

use ndarray::{Array1, Array2, Axis};
use sgd_core::Name;
use sgd_learn::{Features, Link, Predict, Sparse};
use sgd_plot::{Sheet, row, thin};

use super::features::bars;
use super::{Report, Section, rounded, title};
use crate::error::Result;
use crate::evaluate::Explainer;
use crate::model::Model;

const MOST_BARS: usize = 15;
/// Rows × features, from which a linear model's usual terms are taken.
const MOST_CELLS: usize = 1 << 22;

impl Report {
    /// Each feature's contribution to one `row` of `x`, counted from 0. A linear model's are measured
    /// from their means over all of `x`, as those of trees are from the training rows'.
    pub fn of_row(model: &Model, source: &Path, x: Features, row: usize) -> Result<Self> {
        let expected = format_args!("among the {} rows", x.rows());
        sgd_core::Error::require(
            row < x.rows(),
            Name::option("the row", "row"),
            "past the last",
            expected,
        )?;
        let explainer = Explainer::new(model, x)?;
        let (predicted, own) =
            with_rows(x, &[row], |x| (model.predict(x), explainer.contributions(x)));
        let (predicted, own) = (predicted?, own?);
        let likeliest = model.classes_of(&predicted)[0] as usize;
        let output = model.verdict.positive(predicted.ncols()).unwrap_or(likeliest);
        let score = output.min(own.base.len() - 1);
        let usual = usual_terms(model, &explainer, x, score)?;
        let base = own.base[score] + usual.sum();
        let parts = &own.values.index_axis(Axis(0), 0).row(score) - &usual;

        let mut order = Vec::from_iter((0..parts.len()).filter(|&feature| parts[feature] != 0.0));
        order.sort_by(|&a, &b| parts[b].abs().total_cmp(&parts[a].abs()));
        let name = |feature| model.layout.feature_name(feature);
        let value = |feature| value_in_words(model, x, row, feature);
        let mut sheet = Sheet::new(["column", "value", "contribution"]);
        sheet.push(row!["base", "", base]);
        sheet.extend(
            order.iter().map(|&feature| row![name(feature), value(feature), parts[feature]]),
        );

        let (shown, rest) = order.split_at(order.len().min(MOST_BARS));
        let mut sizes = Vec::from_iter(
            shown.iter().map(|&j| (format!("{} = {}", name(j), value(j)), parts[j])),
        );
        sizes.extend(
            (!rest.is_empty())
                .then(|| (format!("{} others", rest.len()), rest.iter().map(|&j| parts[j]).sum())),
        );
        let caption = caption(model, output, predicted[[0, output]], [base, base + parts.sum()]);
        let section = Section { name: "row", figure: Some(bars(&caption, sizes)), caption, sheet };
        let notes = explainer.note().map(String::from).into_iter().collect();
        Ok(Self { title: title("One row of", source), notes, sections: vec![section] })
    }
}

fn with_rows<T>(x: Features, rows: &[usize], job: impl FnOnce(Features) -> T) -> T {
    if let Features::Sparse(all) = x {
        return job((&Sparse::select(all, rows)).into());
    }
    let cells = Array2::from_shape_fn((rows.len(), x.columns()), |(i, j)| x.value(rows[i], j));
    job(Features::of_table(cells.view(), x.texts()))
}

/// A linear term is large wherever its column's numbers are, which says nothing of one row.
fn usual_terms(
    model: &Model,
    explainer: &Explainer,
    x: Features,
    score: usize,
) -> Result<Array1<f64>> {
    if model.linear().is_none() || x.rows() == 1 || model.layout.is_very_sparse() {
        return Ok(Array1::zeros(x.columns()));
    }
    let rows = thin::evenly(x.rows(), MOST_CELLS / (x.columns() * model.baseline.len()));
    let terms = with_rows(x, &rows, |x| explainer.contributions(x))?.values;
    Ok(terms.index_axis(Axis(1), score).sum_axis(Axis(0)) / rows.len() as f64)
}

fn value_in_words(model: &Model, x: Features, row: usize, feature: usize) -> String {
    match (x.value(row, feature), model.layout.levels(feature)) {
        (value, _) if value.is_nan() => "missing".into(),
        _ if model.layout.is_text(feature) => crate::encoder::text(x, row, feature).into(),
        (code, Some(levels)) => levels.get(code as usize).cloned().unwrap_or_default(),
        (value, None) => rounded(value, 4),
    }
}

fn caption(model: &Model, output: usize, predicted: f64, scores: [f64; 2]) -> String {
    let [base, score] = scores.map(|score| rounded(score, 4));
    let predicted = rounded(predicted, 3);
    let (what, outcome) = match (model.layout.classes(), model.scoring_loss().link()) {
        (Some(classes), _) => {
            let what = if classes.len() == 2 { "log-odds" } else { "score" };
            (format!("{what} of {}", classes[output]), format!(" (probability {predicted})"))
        }
        (_, Link::Log) => ("logarithm".into(), format!(" (prediction {predicted})")),
        (_, Link::Logit) => ("log-odds".into(), format!(" (prediction {predicted})")),
        _ => ("prediction".into(), String::new()),
    };
    format!("Contributions to the {what}: from {base} to {score}{outcome}")
}
