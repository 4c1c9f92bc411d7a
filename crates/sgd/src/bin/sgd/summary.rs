//! Models and scores in words and tables.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use sgd::linear::Solver;
use sgd::nn::{Architecture, Output};
use sgd::{
    Coefficient, Data, Estimator, Evaluation, Guarantee, Layout, Method, Model, Predict, Report,
    Scores, Trained, rounded,
};

use crate::console::{note, table};
use crate::flags::in_flags;

const MOST_COEFFICIENTS: usize = 200;
const MOST_IMPORTANCES: usize = 10;

/// `theory` is the command that checks the theorems on this data.
pub fn training(trained: &Trained, data: &Data, theory: &str) -> String {
    let model = &trained.model;
    let history = trained.model.history();
    let mut parts = vec![format!(
        "{}\nFitted to {} rows in {:.2} s. {}",
        estimator(model),
        history.rows,
        trained.seconds,
        ending(model)
    )];
    parts.extend(explanation(model));
    parts.extend(guarantee(trained, data).map(|guarantee| match guarantee {
        Ok(Guarantee { guaranteed_step, step, gap, .. }) => format!(
            "With step size {}, this run ended {} above the least loss. It shuffles its rows and \
             averages its\niterates, which the theorems do not cover; their guaranteed step is {}. \
             To see them hold here,\nrun this with any flags for reading that you gave:\n  {theory}",
            rounded(step, 3),
            rounded(gap, 3),
            rounded(guaranteed_step, 3),
        ),
        Err(why) => format!("There is no guaranteed step: {why}."),
    }));
    let named = |(part, evaluation)| {
        (
            if part == "training" { "training".into() } else { format!("{part} (held-out)") },
            evaluation,
        )
    };
    parts.push(scores(model, trained.evaluations().into_iter().map(named)));
    parts.join("\n\n")
}

/// Only for stochastic descent on a linear model.
pub fn guarantee(trained: &Trained, data: &Data) -> Option<sgd::Result<Guarantee>> {
    let Method::Linear(settings) = trained.model.method() else { return None };
    (settings.solver == Some(Solver::Stochastic)).then(|| trained.guarantee(data))
}

pub fn estimator(model: &Model) -> String {
    match model.estimator() {
        Estimator::Net(network) => {
            let Architecture { layers, output, .. } = network.architecture();
            let hidden: String =
                layers[..layers.len() - 1].iter().map(|layer| format!("{layer} → ")).collect();
            let outputs = match (output, model.layout().classes()) {
                (Output::Sigmoids, Some(classes)) => format!("{} sigmoids", classes.len()),
                (_, Some(classes)) => format!("softmax over {} classes", classes.len()),
                (_, None) => "one value".into(),
            };
            format!(
                "A network of {} parameters: {} inputs → {hidden}{outputs}.",
                network.parameter_count(),
                model.inputs()
            )
        }
        Estimator::Linear(linear) => format!(
            "A linear model of {} terms, with {} loss.",
            linear.terms().len(),
            linear.loss().name()
        ),
        Estimator::Boost(trees) => format!(
            "Boosted trees in {} rounds, with {} loss.",
            trees.rounds(),
            trees.loss().name()
        ),
        _ => "A model.".into(),
    }
}

pub fn ending(model: &Model) -> String {
    let history = model.history();
    let unit = if let Method::Boost(_) = model.method() {
        "round"
    } else if let Method::Net(_) = model.method() {
        "epoch"
    } else {
        "pass"
    };
    let after =
        history.curve.last().map_or(String::new(), |last| format!(" after {unit} {}", last.round));
    let kept = history.best().map_or(String::new(), |best| {
        format!("\nThis is the model of {unit} {}, whose validation loss was least.", best.round)
    });
    format!("It stopped{after} because {}.{kept}", history.stop)
}

/// Each part's scores, beside a trivial model's.
pub fn scores<'a>(
    model: &Model,
    parts: impl IntoIterator<Item = (String, &'a Evaluation)>,
) -> String {
    let mut header = vec!["", "rows"];
    let mut rows = Vec::new();
    let shown = |name, score: f64| match name {
        _ if score.is_nan() => "none".into(),
        "accuracy" | "coverage" => format!("{:.2}%", 100.0 * score),
        "r2" if score > -1e3 => format!("{:.4}", (score * 1e4).round() / 1e4 + 0.0),
        _ => rounded(score, 4),
    };
    // Errors about the mean say nothing of a quantile.
    let fitting = |scores: &Scores| {
        let mut named = scores.named();
        named
            .retain(|(name, _)| scores.pinball.is_none() || ["pinball", "coverage"].contains(name));
        named
    };
    for (part, Evaluation { rows: count, scores, baseline, .. }) in parts {
        header.splice(2.., fitting(scores).into_iter().map(|(name, _)| name));
        for (label, count, scores) in
            [(part, count.to_string(), scores), ("  baseline".into(), String::new(), baseline)]
        {
            rows.push(
                [label, count]
                    .into_iter()
                    .chain(fitting(scores).into_iter().map(|(name, score)| shown(name, score)))
                    .collect(),
            );
        }
    }
    let constant = match header[header.len() - 1] {
        "coverage" => "the quantile of the rows that it is scored on",
        _ if model.layout().classes().is_some() => "the training rows' class shares",
        _ => "the training rows' mean",
    };
    format!("{}\nThe baseline always predicts {constant}.", table(header, 1, rows))
}

/// A table's coefficients or importances.
pub fn explanation(model: &Model) -> Option<String> {
    let Layout::Table(_) = model.layout() else { return None };
    let Some(importances) = model.importances() else { return coefficients(model) };
    let rows = importances
        .into_iter()
        .take(MOST_IMPORTANCES)
        .map(|(name, share)| vec![name, format!("{:.1}%", 100.0 * share)]);
    Some(table(["feature", "share of gain"], 1, rows))
}

pub fn explanation_json(model: &Model) -> Value {
    let mut object = json!({});
    if let Some(coefficients) = model.coefficients() {
        object["coefficients"] = json!(coefficients);
    }
    if let Some(importances) = model.importances() {
        object["importances"] = importances
            .into_iter()
            .map(|(name, share)| json!({ "name": name, "share": share }))
            .collect();
    }
    object
}

fn coefficients(model: &Model) -> Option<String> {
    let (Estimator::Linear(linear), all) = (model.estimator(), model.coefficients()?) else {
        return None;
    };
    let has_class = model.layout().classes().is_some();
    let inference = linear.inference();
    let header = has_class
        .then_some("class")
        .into_iter()
        .chain(["term", "estimate"])
        .chain(inference.into_iter().flat_map(|_| ["std. error", "t value", "p value"]));
    let row =
        |Coefficient { class, name, estimate, std_error, t_value, p_value, .. }: &Coefficient| {
            let tests = [(std_error, 4), (t_value, 3), (p_value, 2)]
                .map(|(value, digits)| value.map_or("NA".into(), |value| rounded(value, digits)));
            class
                .iter()
                .cloned()
                .chain([name.clone(), rounded(*estimate, 6)])
                .chain(tests.into_iter().filter(|_| inference.is_some()))
                .collect()
        };
    let mut text =
        table(header, 1 + usize::from(has_class), all.iter().take(MOST_COEFFICIENTS).map(row));
    if all.len() > MOST_COEFFICIENTS {
        text += &format!("\n… and {} more, which --json lists.", all.len() - MOST_COEFFICIENTS);
    }
    if let Some(fit) = inference.filter(|fit| fit.degrees_of_freedom > 0) {
        let [error, r2, adjusted, f] =
            [fit.residual_standard_error, fit.r2, fit.adjusted_r2, fit.f_statistic]
                .map(|value| rounded(value, 4));
        let [sst, ssr, sse] = [fit.sst, fit.ssr, fit.sse].map(|sum| rounded(sum, 6));
        text += &format!(
            "\n\nResidual standard error {error} on {} degrees of freedom.\nR² {r2}, adjusted \
             {adjusted}; F {f}; SST {sst} = SSR {ssr} + SSE {sse}.",
            fit.degrees_of_freedom
        );
    }
    Some(text)
}

pub fn write_report(report: Report, folder: &Path) -> Result<()> {
    report.with_wording(in_flags).write(folder)?;
    note(format!("Wrote the report {}.", folder.join("index.html").display()));
    Ok(())
}
