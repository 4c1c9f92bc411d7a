//! From arguments and rows to a model.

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
    let refits = arguments.flag("refit")? == Some(true);
    let rows = rows.borrowed();
    interruptible(py, threads, show.as_ref(), |watch| {
        let train = || {
            let data = rows.read(&reading)?;
            let training = Training::new(&data, choices(&data)?)
                .with_balanced_classes(is_balanced)
                .with_refit(refits);
            let trained = training.with_observer(&mut |at: &Progress| watch.observe(at)).run()?;
            let facts = facts(&trained, &data, &wording).to_string();
            Ok((Model(trained.model), facts))
        };
        train().map_err(|error: sgd::Error| wording.raised(error))
    })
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
