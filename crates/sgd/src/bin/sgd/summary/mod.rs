//! Models and scores in words and tables.

mod coefficients;
mod scores;

use serde_json::{Value, json};
use sgd::linear::Solver;
use sgd::nn::{Architecture, Output};
use sgd::{Data, Estimator, Evaluation, Guarantee, Layout, Method, Model, Predict, Trained};
use sgd_support::wording::rounded;

use crate::console::{harmless, table};
use crate::flags::in_flags;
pub use scores::{classes, of_evaluation};

const MOST_IMPORTANCES: usize = 8;
/// With more, only `eval` lists each class's scores.
const MOST_CLASSES: usize = 4;

/// `theory` is the command that checks the theorems on this data.
pub fn training(trained: &Trained, data: &Data, theory: &str) -> String {
    let model = &trained.model;
    let history = trained.model.history();
    let mut parts = Vec::from_iter(scores::of_candidates(trained));
    let [what, ending] = [estimator(model), ending(model)];
    let optimizer = match model.method() {
        Method::Net(settings) => Some(settings.rule),
        Method::Linear(settings) => settings.rule,
        _ => None,
    };
    let by = optimizer.map_or(String::new(), |rule| format!(" by {rule}"));
    parts.push(format!(
        "{what}\nFitted{by} to {} rows in {:.2} s. {ending}",
        history.rows, trained.seconds
    ));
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
        Err(why) => format!("There is no guaranteed step: {}.", in_flags(&why.to_string())),
    }));
    parts.push(scores::of_training(trained));
    let (part, evaluation) = trained.evaluations().pop().expect("the training rows are scored");
    if evaluation.per_class.len() <= MOST_CLASSES {
        parts.extend(classes(model, part, evaluation));
    }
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
                (Output::Rate(_), _) => "a mean count".into(),
                (_, None) => "one value".into(),
            };
            format!(
                "A network of {} parameters: {} inputs → {hidden}{outputs}.",
                network.parameter_count(),
                model.inputs()
            )
        }
        Estimator::Linear(linear) => format!(
            "A linear model of {} in {} term(s), with {} loss{}.",
            model.response().map_or("the labels".into(), |name| harmless(&name)),
            linear.terms().len(),
            linear.loss().name(),
            if linear.l2() > 0.0 {
                format!(" and an L2 penalty of {}", rounded(linear.l2(), 3))
            } else {
                String::new()
            }
        ),
        Estimator::Boost(trees) => format!(
            "Boosted trees in {} rounds, with {} loss{}.",
            trees.rounds(),
            trees.loss().name(),
            if trees.members() > 1 {
                format!(": the mean of {} members", trees.members())
            } else {
                String::new()
            }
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

/// A table's coefficients or importances.
pub fn explanation(model: &Model) -> Option<String> {
    let Layout::Table(_) = model.layout() else { return None };
    let Some(importances) = model.importances() else { return coefficients::of(model) };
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
    if let Some(statistics) = model.fit_statistics() {
        object["inference"] = json!(statistics);
    }
    if let Estimator::Linear(linear) = model.estimator() {
        object["l2"] = json!(linear.l2());
    }
    if let Some(importances) = model.importances() {
        object["importances"] = importances
            .into_iter()
            .map(|(name, share)| json!({ "name": name, "share": share }))
            .collect();
    }
    object
}

/// With each class's name beside its scores.
pub fn evaluation_json(model: &Model, evaluation: &Evaluation) -> Value {
    let mut object = json!(evaluation);
    for (place, class) in model.layout().classes().unwrap_or_default().iter().enumerate() {
        object["per_class"][place]["class"] = json!(class);
    }
    object
}
