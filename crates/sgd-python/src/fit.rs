//! From arguments and rows to a model.

use pyo3::prelude::*;
use serde_json::{Value, json};
use sgd::{Data, Formula, Progress, Trained, Training};

use crate::arguments::Arguments;
use crate::errors::{all_in_arguments, raised};
use crate::input::Input;
use crate::model::Model;
use crate::work::{detached, interruptible};

/// The model, and JSON with its scores, the columns as they were read, notes and warnings.
#[pyfunction]
pub fn fit(
    py: Python,
    family: &str,
    arguments: Arguments,
    rows: Input,
    threads: usize,
    show: Option<Bound<PyAny>>,
) -> PyResult<(Model, String)> {
    let choices = arguments.choices(family)?;
    let reading = arguments.reading()?;
    let is_balanced = arguments.is_balanced()?;
    let refits = arguments.flag("refit")? == Some(true);
    let rows = rows.borrowed();
    let data = detached(py, threads, || rows.read(&reading))?;
    interruptible(py, threads, show.as_ref(), move |watch| {
        let training = Training::new(&data, choices(&data).map_err(raised)?)
            .with_balanced_classes(is_balanced)
            .with_refit(refits);
        let trained =
            training.with_observer(&mut |at: &Progress| watch.observe(at)).run().map_err(raised)?;
        let facts = facts(&trained, &data).to_string();
        Ok((Model(trained.model), facts))
    })
}

fn facts(trained: &Trained, data: &Data) -> Value {
    let scores = trained.evaluations().into_iter().map(|(part, scores)| (part, json!(scores)));
    json!({
        "scores": Value::from_iter(scores),
        "columns": data.columns(),
        "notes": all_in_arguments(&[data.notes(), &trained.notes].concat()),
        "warnings": all_in_arguments(&trained.warnings),
    })
}

/// The column that a formula models.
#[pyfunction]
pub fn formula_target(formula: &str) -> PyResult<String> {
    Ok(formula.parse::<Formula>().map_err(raised)?.target().into())
}
