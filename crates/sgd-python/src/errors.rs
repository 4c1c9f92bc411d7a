//! The library's errors and warnings, with Python's names for the settings.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sgd::Error;
use sgd_core::wording::followable;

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

/// The settings that a Python call takes. A remedy that names any other is left out of its messages.
pub struct Wording(Vec<String>);

impl Wording {
    pub fn of(settings: &[&str]) -> Self {
        Self(settings.iter().map(|&name| name.into()).collect())
    }

    /// Of a call whose parameters are the keys of `arguments`, and that has these `others` too.
    pub fn of_call(arguments: &Bound<PyDict>, others: &[&str]) -> PyResult<Self> {
        let keys: Vec<String> = arguments.keys().extract()?;
        Ok(Self([keys, Self::of(others).0].concat()))
    }

    /// Of a fitted model's methods.
    pub fn of_model() -> Self {
        Self::of(&["target", "threshold", "interval", "force"])
    }

    pub fn said(&self, message: &str) -> String {
        in_arguments(&followable(message, |name, _| self.0.iter().any(|own| own == name)))
    }

    pub fn all_said(&self, messages: &[String]) -> Vec<String> {
        messages.iter().map(|message| self.said(message)).collect()
    }

    pub fn raised(&self, error: impl Into<Error>) -> PyErr {
        exception(error.into(), |message| self.said(message))
    }
}

fn in_arguments(message: &str) -> String {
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

/// A fitted model's warnings.
pub fn all_in_arguments(messages: &[String]) -> Vec<String> {
    Wording::of_model().all_said(messages)
}

fn literal(value: &str) -> String {
    if value.starts_with('"') || value.parse::<f64>().is_ok() {
        value.into()
    } else {
        format!("{value:?}")
    }
}

/// For an error about an argument itself.
pub fn raised(error: impl Into<Error>) -> PyErr {
    exception(error.into(), in_arguments)
}

fn exception(error: Error, reword: impl Fn(&str) -> String) -> PyErr {
    let message = match error {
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
        error @ Error::Output(_) => return PyOSError::new_err(reword(&error.to_string())),
        error => error.to_string(),
    };
    PyValueError::new_err(reword(&message))
}
