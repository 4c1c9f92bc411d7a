//! The library's errors and warnings, with Python's names for the settings.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use sgd::Error;

/// What the library calls each argument.
const ARGUMENTS: &[(&str, &str)] = &[
    ("Huber's δ", "huber_delta"),
    ("the L2 penalty", "l2"),
    ("the batch size", "batch_size"),
    ("the degree", "degree"),
    ("the depth", "depth"),
    ("the distortion", "distort"),
    ("the label smoothing", "label_smoothing"),
    ("the least leaf size", "min_leaf"),
    ("the loss", "loss"),
    ("the number of bins", "bins"),
    ("the number of epochs", "epochs"),
    ("the number of folds", "folds"),
    ("the number of leaves", "leaves"),
    ("the number of members", "members"),
    ("the number of runs", "runs"),
    ("the number of steps", "steps"),
    ("the number of thresholds", "thresholds"),
    ("the number of trees", "trees"),
    ("the optimizer", "optimizer"),
    ("the patience", "patience"),
    ("the quantile", "quantile"),
    ("the share of columns", "column_share"),
    ("the share of rows", "row_share"),
    ("the solver", "solver"),
    ("the step size", "lr"),
    ("the validation share", "validation"),
    ("the warm-up share", "warm_up"),
    ("the weight decay", "weight_decay"),
];

/// The settings that take lists.
const LISTS: &[&str] = &["categorical", "numeric", "ignore", "missing", "not_missing"];

pub fn in_arguments(message: &str) -> String {
    sgd::reworded(message, |name, value| {
        Some(match (name, value) {
            ("target", _) => "y".into(),
            ("weights", _) => "sample_weight".into(),
            ("task", Some("regression")) => "a regressor".into(),
            ("task", _) => "a classifier".into(),
            (_, Some("true")) => format!("{name}=True"),
            (_, None) => name.into(),
            (_, Some(value)) if LISTS.contains(&name) => format!("{name}=[{}]", literal(value)),
            (_, Some(value)) => format!("{name}={}", literal(value)),
        })
    })
}

pub fn all_in_arguments(messages: &[String]) -> Vec<String> {
    messages.iter().map(|message| in_arguments(message)).collect()
}

fn literal(value: &str) -> String {
    if value.starts_with('"') || value.parse::<f64>().is_ok() {
        value.into()
    } else {
        format!("{value:?}")
    }
}

pub fn raised(error: impl Into<Error>) -> PyErr {
    let message = match error.into() {
        // The reader counts rows in memory as lines, from 1.
        Error::Table(sgd::table::Error { line, column, cause, .. }) => {
            let row = line.map(|line| format!("row {} (from 0)", line - 1));
            let name =
                column.as_ref().and_then(|column| column.split_once(" (")?.1.strip_suffix(')'));
            let place =
                Vec::from_iter(row.into_iter().chain(name.map(|name| format!("column {name}"))));
            format!("{}: {cause}", if place.is_empty() { "X".into() } else { place.join(", ") })
        }
        Error::Fit(sgd_core::Error::Row { row, cause }) => format!("row {row} (from 0): {cause}"),
        Error::Fit(sgd_core::Error::Setting { name, value, expected }) => {
            let argument =
                ARGUMENTS.iter().find(|(words, _)| *words == name).map_or(name, |pair| pair.1);
            format!("{argument} is {value}, but must be {expected}")
        }
        error @ Error::Fit(sgd_core::Error::Diverged { .. }) => format!("{error}, with `lr`"),
        error @ Error::Fit(sgd_core::Error::Layer { .. }) => format!("in `layers`, {error}"),
        error @ Error::Output(_) => return PyOSError::new_err(in_arguments(&error.to_string())),
        error => error.to_string(),
    };
    PyValueError::new_err(in_arguments(&message))
}
