//! From arguments and rows to a model.

use std::collections::HashMap;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::depythonize;
use serde::Deserialize;
use serde_json::{Value, json};
use sgd::table::{LeftOut, Summary};
use sgd::{Data, Formula, Progress, Trained, Training};

use crate::arguments::Arguments;
use crate::errors::{Wording, raised};
use crate::input::Input;
use crate::model::Model;
use crate::work::interruptible;

/// The arguments that are for [`Training`], whatever the family.
#[derive(Default, Deserialize)]
#[serde(default)]
struct TrainingOptions {
    refit: bool,
    class_weight: Option<Balanced>,
    /// Each label's factor, if `class_weight` was a dict.
    class_factors: Option<HashMap<String, f64>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Balanced {
    Balanced,
}

/// The model, and JSON with its scores, notes and warnings.
#[pyfunction]
pub fn fit(
    py: Python,
    family: Bound<PyAny>,
    arguments: Bound<PyDict>,
    rows: Input,
    threads: usize,
    show: Option<Bound<PyAny>>,
) -> PyResult<(Model, String)> {
    let wording = Wording::of_call(&arguments, &["target", "weights", "task"])?;
    let arguments: Arguments = arguments.extract()?;
    let choices = arguments.choices(depythonize(&family)?)?;
    let reading = choices.reading(arguments.reading()?).map_err(raised)?;
    let options: TrainingOptions = arguments.read()?;
    let rows = rows.borrowed();
    interruptible(py, threads, show.as_ref(), |watch| {
        let train = || {
            let data = rows.read(&reading)?;
            let factors = options.class_factors.as_ref().map(|factors| in_order(factors, &data));
            let training = Training::new(&data, choices.method(&data)?).with_refit(options.refit);
            let training = match &factors {
                Some(factors) => training.with_class_weights(factors),
                None => training.with_balanced_classes(options.class_weight.is_some()),
            };
            let trained = training.with_observer(&mut |at: &Progress| watch.observe(at)).run()?;
            let facts = facts(&trained, &data, &wording).to_string();
            Ok((Model(trained.model), facts))
        };
        train().map_err(|error: sgd::Error| wording.raised(error))
    })
}

fn in_order(factors: &HashMap<String, f64>, data: &Data) -> Vec<f64> {
    let classes = data.layout().classes().into_iter().flatten();
    classes.map(|class| factors.get(class).copied().unwrap_or(1.0)).collect()
}

fn facts(trained: &Trained, data: &Data, wording: &Wording) -> Value {
    let scores = trained.evaluations().into_iter().map(|(part, scores)| (part, json!(scores)));
    let (notes, warnings) = reading_facts(data, &trained.notes, &trained.warnings, wording);
    json!({ "scores": Value::from_iter(scores), "notes": notes, "warnings": warnings })
}

/// The data's notes and these, and the `warnings` with one for each column that was left out.
pub fn reading_facts(
    data: &Data,
    notes: &[String],
    warnings: &[String],
    wording: &Wording,
) -> (Vec<String>, Vec<String>) {
    let unused = data.columns().iter().filter_map(unexpectedly_unused);
    (
        wording.all_said(&[data.notes(), notes].concat()),
        unused.chain(wording.all_said(warnings)).collect(),
    )
}

/// Python prints no notes, so a column that the caller may have wanted gets a warning.
fn unexpectedly_unused(column: &Summary) -> Option<String> {
    let why =
        column.left_out.filter(|why| matches!(why, LeftOut::Identifiers | LeftOut::FreeText))?;
    Some(format!(
        "the column '{}' was left out as {why}; to use it, name it in categorical, numeric or text",
        column.name
    ))
}

/// The column that a formula models.
#[pyfunction]
pub fn formula_target(formula: &str) -> PyResult<String> {
    Ok(formula.parse::<Formula>().map_err(raised)?.target().into())
}
