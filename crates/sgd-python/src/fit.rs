//! From arguments and rows to a model.

use std::collections::HashMap;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::{Value, json};
use sgd::{Data, Formula, Progress, Trained, Training};

use crate::arguments::Arguments;
use crate::errors::{Wording, raised};
use crate::input::Input;
use crate::model::Model;
use crate::work::interruptible;

/// The model, and JSON with its scores, the columns as they were read, notes and warnings.
#[pyfunction]
pub fn fit(
    py: Python,
    family: &str,
    arguments: Bound<PyDict>,
    rows: Input,
    threads: usize,
    show: Option<Bound<PyAny>>,
) -> PyResult<(Model, String)> {
    let wording = Wording::of_call(&arguments, &["target", "weights", "task"])?;
    let arguments: Arguments = arguments.extract()?;
    let choices = arguments.choices(family)?;
    let reading = arguments.reading()?;
    let is_balanced = arguments.is_balanced()?;
    let class_factors = arguments.class_factors()?;
    let refits = arguments.flag("refit")? == Some(true);
    let rows = rows.borrowed();
    interruptible(py, threads, show.as_ref(), |watch| {
        let train = || {
            let data = rows.read(&reading)?;
            let factors = class_factors.as_ref().map(|factors| in_order(factors, &data));
            let training = Training::new(&data, choices(&data)?).with_refit(refits);
            let training = match &factors {
                Some(factors) => training.with_class_weights(factors),
                None => training.with_balanced_classes(is_balanced),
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
    json!({
        "scores": Value::from_iter(scores),
        "columns": data.columns(),
        "notes": wording.all_said(&[data.notes(), &trained.notes].concat()),
        "warnings": wording.all_said(&trained.warnings),
    })
}

/// The column that a formula models.
#[pyfunction]
pub fn formula_target(formula: &str) -> PyResult<String> {
    Ok(formula.parse::<Formula>().map_err(raised)?.target().into())
}
