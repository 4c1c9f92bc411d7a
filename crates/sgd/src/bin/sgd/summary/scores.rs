//! Tables of scores.

use sgd::{Candidate, Estimator, Evaluation, Layout, Model, Scores, Trained};
use sgd_support::wording::rounded;

use crate::console::table;
use crate::flags::in_flags;

/// The scores that say most about a model; `--json` has all.
fn leading(model: &Model) -> &'static [&'static str] {
    match (model.criterion(), model.layout()) {
        (_, Layout::Images(_)) => &["accuracy", "log_loss"],
        ("log_loss", _) => {
            &["accuracy", "balanced_accuracy", "auc", "average_precision", "log_loss"]
        }
        ("pinball", _) => &["pinball", "coverage"],
        ("deviance", _) => &["deviance", "rmse", "mae"],
        _ => &["rmse", "mae", "r2"],
    }
}

fn shown(name: &str, score: f64, digits: usize) -> String {
    match name {
        _ if score.is_nan() => "none".into(),
        "accuracy" | "balanced_accuracy" | "coverage" => format!("{:.2}%", 100.0 * score),
        "r2" | "auc" | "average_precision" if score > -1e3 => {
            format!("{:.4}", (score * 1e4).round() / 1e4 + 0.0)
        }
        _ => rounded(score, digits),
    }
}

/// The rows of a table of one model's scores.
struct Lines<'a> {
    model: &'a Model,
    rows: Vec<Vec<String>>,
}

impl Lines<'_> {
    fn push(&mut self, label: &str, count: Option<usize>, scores: &Scores, digits: usize) {
        let cell = |name: &&str| shown(name, scores.get(name).unwrap_or(f64::NAN), digits);
        let start = [label.to_owned(), count.map_or(String::new(), |count| count.to_string())];
        self.rows.push(start.into_iter().chain(leading(self.model).iter().map(cell)).collect());
    }

    fn push_with_baseline(&mut self, label: &str, evaluation: &Evaluation) {
        self.push(label, Some(evaluation.rows), &evaluation.scores, 4);
        self.push("  baseline", None, &evaluation.baseline, 4);
    }

    fn finish(self) -> String {
        let constant = match self.model.criterion() {
            "pinball" => "the quantile of the rows that it is scored on",
            "log_loss" => "the training rows' class shares",
            "deviance" => "the training rows' mean rate",
            _ => "the training rows' mean",
        };
        let origin = match self.model.positive() {
            None if leading(self.model).contains(&"r2") => {
                "; r2 is measured from the scored rows' own".into()
            }
            Some(class) if leading(self.model).contains(&"auc") => {
                format!("; average_precision is that of {class:?}")
            }
            _ => String::new(),
        };
        let header = ["", "rows"].iter().chain(leading(self.model));
        format!("{}\nThe baseline always predicts {constant}{origin}.", table(header, 1, self.rows))
    }
}

pub fn of_evaluation(model: &Model, evaluation: &Evaluation) -> String {
    let mut lines = Lines { model, rows: Vec::new() };
    lines.push_with_baseline("model", evaluation);
    lines.finish()
}

pub fn of_training(trained: &Trained) -> String {
    let Trained { model, training, validation, cross_validation, test, .. } = trained;
    let mut lines = Lines { model, rows: Vec::new() };
    lines.push("training", Some(training.rows), &training.scores, 4);
    if validation.is_none() && cross_validation.is_none() && test.is_none() {
        lines.push("  baseline", None, &training.baseline, 4);
    }
    if let Some(validation) = validation {
        let is_ensemble = matches!(model.estimator(), Estimator::Boost(trees) if trees.members() > 1)
            && validation.rows == training.rows;
        lines.push_with_baseline(
            if is_ensemble { "validation (out of fold)" } else { "validation (held-out)" },
            validation,
        );
    }
    if let Some(folds) = cross_validation {
        let mark = if folds.used_to_choose { ", used to choose" } else { "" };
        lines.push(&format!("{} folds{mark}", folds.folds), Some(folds.rows), &folds.scores, 4);
        lines.push("  standard error", None, &folds.standard_error, 2);
        lines.push("  baseline", None, &folds.baseline, 4);
    }
    test.iter().for_each(|test| lines.push_with_baseline("test (held-out)", test));
    lines.finish()
}

pub fn of_stream(streamed: &sgd::Streamed, test: Option<&Evaluation>) -> String {
    let mut lines = Lines { model: &streamed.model, rows: Vec::new() };
    lines.push_with_baseline("progressive", &streamed.progressive);
    test.iter().for_each(|test| lines.push_with_baseline("test (held-out)", test));
    lines.finish()
        + "\nThe progressive scores are of each row's prediction just before the model first learnt from it."
}

/// The families side by side, if one was chosen.
pub fn of_candidates(trained: &Trained) -> Option<String> {
    let folds = trained.cross_validation.as_ref().filter(|folds| folds.used_to_choose)?.folds;
    let criterion = trained.model.criterion();
    let other = leading(&trained.model)
        .iter()
        .rev()
        .find(|&&name| !["average_precision", criterion].contains(&name))?;
    let row = |candidate: &Candidate| {
        let folds = candidate.cross_validation.as_ref()?;
        let cell = |name| {
            let score = shown(name, folds.scores.get(name)?, 4);
            Some(format!("{score} ± {}", shown(name, folds.standard_error.get(name)?, 2)))
        };
        Some(vec![
            candidate.family.into(),
            cell(criterion)?,
            cell(other)?,
            format!("{:.1}", folds.seconds),
        ])
    };
    let mut lines = vec![table(
        ["family", criterion, other, "seconds"],
        1,
        trained.candidates.iter().filter_map(row),
    )];
    for Candidate { family, failure, .. } in &trained.candidates {
        lines.extend(
            failure
                .as_ref()
                .map(|why| format!("{family} could not be trained: {}.", in_flags(why))),
        );
    }
    lines.push(format!(
        "On {folds} folds, {} has the least {criterion}. Having been used to choose, that score is a little too good.",
        trained.model.method().family()
    ));
    Some(lines.join("\n"))
}

/// Each class's precision and recall on this `part` of the data.
pub fn classes(model: &Model, part: &str, evaluation: &Evaluation) -> Option<String> {
    let rows = model.layout().classes()?.iter().zip(&evaluation.per_class).map(|(name, class)| {
        let [precision, recall] =
            [class.precision, class.recall].map(|share| shown("accuracy", share, 4));
        vec![name.clone(), rounded(class.rows, 4), precision, recall]
    });
    Some(table(["class", &format!("{part} rows"), "precision", "recall"], 1, rows))
}
