//! From arguments and rows to a model.

use std::collections::HashMap;
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::depythonize;
use serde::Deserialize;
use serde_json::{Value, json};
use sgd::choices::Decision;
use sgd::table::{LeftOut, Summary};
use sgd::{Checkpoint, Data, Formula, Progress, Trained, Training};

use crate::arguments::{Arguments, Choices};
use crate::callbacks::Callbacks;
use crate::errors::{EVAL_SET, Wording, raised};
use crate::input::{Input, Weights, weighed};
use crate::model::Model;
use crate::work::interruptible;

/// The arguments that are for [`Training`], whatever the family.
#[derive(Default, Deserialize)]
#[serde(default)]
struct TrainingOptions {
    refit: bool,
    folds: Option<usize>,
    checkpoint: Option<PathBuf>,
    resume: Option<PathBuf>,
    stop_after: Option<usize>,
    class_weight: Option<Balanced>,
    /// Each label's factor, if `class_weight` was a dict.
    class_factors: Option<HashMap<String, f64>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Balanced {
    Balanced,
}

/// The caller's functions: one that shows progress now and then, and one that sees every round.
#[derive(FromPyObject)]
pub struct Watchers<'py>(Option<Bound<'py, PyAny>>, Option<Py<PyAny>>);

/// The model, and JSON with its scores, notes and warnings.
#[pyfunction]
pub fn fit(
    family: Bound<PyAny>,
    arguments: Bound<PyDict>,
    rows: Input,
    validation: Option<(Input, Weights)>,
    threads: usize,
    watchers: Watchers,
) -> PyResult<(Model, String)> {
    let py = family.py();
    let wording = Wording::of_call(&arguments, &["target", "weights", "task"])?;
    let arguments: Arguments = arguments.extract()?;
    let choices = arguments.choices(depythonize(&family)?)?;
    let reading = choices.reading(arguments.reading()?).map_err(raised)?;
    let (options, decision): (TrainingOptions, Decision) = (arguments.read()?, arguments.read()?);
    let rows = rows.borrowed();
    let validation = validation.as_ref().map(|(rows, weights)| {
        (rows.borrowed(), weights.as_ref().map(|weights| weights.as_array().to_vec()))
    });
    let Watchers(show, callback) = watchers;
    let callbacks = Callbacks::default();
    let fitted = interruptible(py, threads, show.as_ref(), |watch| {
        let mut observer = |at: &Progress| {
            watch.observe(at)?;
            callback.as_ref().map_or(Continue(()), |callback| consult(&callbacks, callback, at))?;
            let is_due =
                options.stop_after.is_some_and(|last| at.round >= last && at.round < at.rounds);
            if is_due { Break(()) } else { Continue(()) }
        };
        let train = || {
            let mut data = rows.read(&reading)?;
            if let Some((rows, weights)) = validation {
                let given = rows.read_like(data.layout()).and_then(|rows| weighed(rows, weights));
                data = data.with_validation(given.map_err(in_eval_set)?.named(EVAL_SET))?;
            }
            let trained = options.run(&data, &choices, &decision, &mut observer)?;
            let facts = facts(&trained, &data, &wording).to_string();
            Ok((Model(trained.model), facts))
        };
        train().map_err(|error: sgd::Error| wording.raised(error))
    });
    callbacks.finish(py, fitted)
}

fn in_eval_set(error: sgd::Error) -> sgd::Error {
    let sgd::Error::Table(mut error) = error else { return error };
    error.file = EVAL_SET.into();
    error.into()
}

/// The fit stops if the `callback` returns something true, or raises.
fn consult(callbacks: &Callbacks, callback: &Py<PyAny>, at: &Progress) -> ControlFlow<()> {
    let arguments = (at.round, at.rounds, at.loss, at.validation_loss);
    let stops = callbacks.call(|py| callback.bind(py).call1(arguments)?.is_truthy());
    if stops == Some(false) { Continue(()) } else { Break(()) }
}

impl TrainingOptions {
    fn run(
        &self,
        data: &Data,
        choices: &Choices,
        decision: &Decision,
        observer: sgd_learn::Observer,
    ) -> sgd::Result<Trained> {
        let resumed = self.resume.as_ref().map(Checkpoint::load).transpose()?;
        let mut methods = choices.methods(data, resumed.as_ref())?;
        let factors = self.class_factors.as_ref().map(|factors| in_order(factors, data));
        let mut training = Training::new(data, methods.remove(0))
            .with_refit(self.refit)
            .with_decision(decision)
            .with_balanced_classes(self.class_weight.is_some());
        if !methods.is_empty() {
            training = training.with_rivals(methods);
        }
        if let Some(factors) = &factors {
            training = training.with_class_weights(factors);
        }
        if let Some(folds) = self.folds {
            training = training.with_folds(folds);
        }
        if let Some(path) = &self.checkpoint {
            training = training.with_checkpoint(path);
        }
        if let Some(checkpoint) = resumed {
            training = training.resuming(checkpoint);
        }
        training.with_observer(observer).run()
    }
}

fn in_order(factors: &HashMap<String, f64>, data: &Data) -> Vec<f64> {
    let classes = data.layout().classes().into_iter().flatten();
    classes.map(|class| factors.get(class).copied().unwrap_or(1.0)).collect()
}

fn facts(trained: &Trained, data: &Data, wording: &Wording) -> Value {
    let scores = trained.evaluations().into_iter().map(|(part, scores)| (part, json!(scores)));
    let scores = scores
        .chain(trained.cross_validation.iter().map(|folds| ("cross_validation", json!(folds))));
    let (notes, warnings) = reading_facts(data, &trained.notes, &trained.warnings, wording);
    json!({ "scores": Value::from_iter(scores), "candidates": trained.candidates, "notes": notes, "warnings": warnings })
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
