//! A model's scores, and a regression's residuals.

use sgd_plot::{Chart, Figure, Series, Sheet, row, thin};

use super::Section;
use crate::data::Data;
use crate::evaluate::Evaluation;
use crate::train::Trained;

pub(super) fn scores(evaluations: &[(&str, &Evaluation)]) -> Section {
    let mut sheet = Sheet::new(["data", "rows", "score", "model", "baseline"]);
    for (part, evaluation) in evaluations {
        let pairs = evaluation.scores.named().into_iter().zip(evaluation.baseline.named());
        sheet.extend(pairs.map(|((name, score), (_, baseline))| {
            row![*part, evaluation.rows, name, score, baseline]
        }));
    }
    let caption = "Scores, beside those of always predicting the training rows' mean or their \
                   classes' shares";
    Section { name: "scores", caption: caption.into(), sheet, figure: None }
}

pub(super) fn cross_validation(trained: &Trained) -> Option<Section> {
    let own = trained.cross_validation.as_ref()?;
    let family = trained.model.method.family();
    let rivals = trained.candidates.iter().filter(|candidate| candidate.family != family);
    let rivals = rivals
        .filter_map(|candidate| Some((candidate.family, candidate.cross_validation.as_ref()?)));
    let mut sheet = Sheet::new(["family", "score", "value", "standard_error", "baseline"]);
    for (family, folds) in [(family, own)].into_iter().chain(rivals) {
        sheet.extend(folds.scores.named().into_iter().map(|(name, value)| {
            row![family, name, value, folds.standard_error.get(name), folds.baseline.get(name)]
        }));
    }
    let mark = if own.used_to_choose {
        format!(", which were used to choose {family}")
    } else {
        String::new()
    };
    let caption = format!("Scores on {} folds{mark}", own.folds);
    Some(Section { name: "cross-validation", caption, sheet, figure: None })
}

pub(super) fn residuals(data: &Data, part: &str, evaluation: &Evaluation) -> Section {
    let Evaluation { places, predicted, y, rows, .. } = evaluation;
    let mut sheet = Sheet::new(["row", "actual", "predicted", "residual"]);
    let errors = Vec::from_iter((0..*rows).map(|i| (predicted[[i, 0]], y[i] - predicted[[i, 0]])));
    let kept = thin::cloud(&errors, 100_000);
    sheet.extend(kept.iter().map(|&i| {
        row![data.row_number(places[i]), y[i], predicted[[i, 0]], y[i] - predicted[[i, 0]]]
    }));
    let dots = (0..*rows).map(|i| (predicted[[i, 0]], y[i]));
    let ends = [f64::min, f64::max].map(|pick| dots.clone().map(|dot| dot.0).fold(f64::NAN, pick));
    let charts = vec![
        Chart::new("Predicted", "Actual")
            .with(Series::dots("", dots.clone()))
            .with(Series::line("No error", ends.map(|end| (end, end))).black().dashed()),
        Chart::new("Predicted", "Actual − predicted")
            .with(Series::dots("", errors))
            .with(Series::line("No error", ends.map(|end| (end, 0.0))).black().dashed()),
    ];
    let caption = format!(
        "Residuals of the {part} rows{}",
        if kept.len() < *rows { ", thinned where they are dense" } else { "" }
    );
    Section { name: "residuals", figure: Some(Figure::charts(&caption, charts)), caption, sheet }
}
