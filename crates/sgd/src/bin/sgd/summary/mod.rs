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
const WORDS_SHOWN: usize = 10;
const MOST_LISTS: usize = 12;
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

pub fn stream(streamed: &sgd::Streamed, test: Option<&Evaluation>) -> String {
    let history = streamed.model.history();
    let what = format!(
        "{}\nFitted to {} rows in {} pass(es) and {:.2} s.",
        estimator(&streamed.model),
        history.rows,
        history.curve.len(),
        streamed.seconds
    );
    let parts = [what]
        .into_iter()
        .chain(explanation(&streamed.model))
        .chain([scores::of_stream(streamed, test)]);
    Vec::from_iter(parts).join("\n\n")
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
                (Output::Rate(_), _) => "the logarithm of a mean".into(),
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
            if uses_margin(model) { "squared hinge" } else { linear.loss().name() },
            penalties(linear)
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

fn uses_margin(model: &Model) -> bool {
    matches!(model.method(), Method::Linear(settings) if settings.uses_margin())
}

fn penalties(linear: &sgd::linear::Model) -> String {
    let all = [("L1", linear.l1()), ("L2", linear.l2())]
        .into_iter()
        .filter(|(_, penalty)| *penalty > 0.0);
    all.map(|(name, penalty)| format!(" and an {name} penalty of {}", rounded(penalty, 3)))
        .collect()
}

pub fn ending(model: &Model) -> String {
    if uses_margin(model) {
        return "Held-out rows chose its penalty, and calibrated its probabilities.".into();
    }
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

/// The coefficients or importances, and the words that matter; nothing for images.
pub fn explanation(model: &Model) -> Option<String> {
    let parts = Vec::from_iter(of_features(model).into_iter().chain(of_words(model)));
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}

fn of_words(model: &Model) -> Option<String> {
    let lists = model.words(WORDS_SHOWN);
    let row = |list: &sgd::Words| {
        let words = Vec::from_iter(list.words.iter().map(|(word, _)| word.as_str()));
        vec![list.column.clone(), list.towards.clone(), words.join(" ")]
    };
    let more = lists.len().saturating_sub(MOST_LISTS);
    let more = if more > 0 {
        format!("\n… and {more} more, which --json lists.")
    } else {
        String::new()
    };
    (!lists.is_empty()).then(|| {
        table(["column", "towards", "words that matter"], 3, lists.iter().take(MOST_LISTS).map(row))
            + &more
    })
}

fn of_features(model: &Model) -> Option<String> {
    let has_only_words = uses_margin(model)
        && matches!(model.layout(), Layout::Table(schema) if schema.features.iter().all(|field| field.is_text()));
    if matches!(model.layout(), Layout::Images(_)) || has_only_words {
        return None;
    }
    let Some(importances) = model.importances() else { return coefficients::of(model) };
    let rows = importances
        .into_iter()
        .take(MOST_IMPORTANCES)
        .map(|(name, share)| vec![name, format!("{:.1}%", 100.0 * share)]);
    Some(table(["feature", "share of gain"], 1, rows))
}

/// What a model itself can tell.
pub fn model_json(model: &Model) -> Value {
    let history = model.history();
    let rounds = history.curve.iter();
    let mut object = json!({
        "family": model.method().family(),
        "rows": history.rows,
        "stop_reason": history.stop,
        "rounds": history.curve.len(),
        "history": Vec::from_iter(rounds.map(|at| json!({ "round": at.round, "loss": at.loss, "validation_loss": at.validation_loss }))),
    });
    if let Some(coefficients) = model.coefficients() {
        object["coefficients"] = json!(coefficients);
    }
    if let Some(statistics) = model.fit_statistics() {
        object["inference"] = json!(statistics);
        object["errors"] = json!(model.errors_in_words());
    }
    add_decision(&mut object, model);
    if let Estimator::Linear(linear) = model.estimator() {
        object["l1"] = json!(linear.l1());
        object["l2"] = json!(linear.l2());
    }
    if let words @ [_, ..] = &model.words(2 * WORDS_SHOWN)[..] {
        object["words"] = json!(words);
    }
    if let Some(importances) = model.importances() {
        object["importances"] = importances
            .into_iter()
            .map(|(name, share)| json!({ "name": name, "share": share }))
            .collect();
    }
    object
}

pub fn add_decision(object: &mut Value, model: &Model) {
    if let Some(class) = model.positive() {
        object["positive"] = json!(class);
    }
    if let Some(threshold) = model.threshold() {
        object["threshold"] = json!(threshold);
    }
}

/// With each class's name beside its scores.
pub fn evaluation_json(model: &Model, evaluation: &Evaluation) -> Value {
    let mut object = json!(evaluation);
    for (place, class) in model.layout().classes().unwrap_or_default().iter().enumerate() {
        object["per_class"][place]["class"] = json!(class);
    }
    object
}
