//! The library's errors and warnings, with Python's names for the settings.

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sgd::Error;
use sgd_support::wording::followable;

pyo3::import_exception!(sgd._errors, DataError);
pyo3::import_exception!(sgd._errors, DivergenceError);
pyo3::import_exception!(sgd._errors, OptionError);

/// What errors call the validation rows.
pub const EVAL_SET: &str = "eval_set";

/// The settings that take lists.
const LISTS: &[&str] = &["categorical", "numeric", "text", "ignore", "missing", "not_missing"];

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
        Self::of(&[
            "target",
            "threshold",
            "interval",
            "force",
            "folds",
            "row",
            "positive",
            "cost",
            "picture_size",
        ])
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
    sgd_support::wording::reworded(message, |name, value| {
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

pub fn option_error(message: String, option: Option<String>) -> PyErr {
    OptionError::new_err((message, option))
}

fn exception(error: Error, reword: impl Fn(&str) -> String) -> PyErr {
    use sgd_core::Error::*;

    let is_of_eval_set = matches!(&error, Error::Table(error) if error.file == EVAL_SET);
    let data_error = |cause: &str, row: Option<usize>, column: Option<String>| {
        let places = [
            is_of_eval_set.then(|| EVAL_SET.to_owned()),
            row.map(|row| format!("row {row} (from 0)")),
            column.as_ref().map(|name| format!("column {name:?}")),
        ];
        let place = Vec::from_iter(places.into_iter().flatten()).join(", ");
        let message = format!("{}: {cause}", if place.is_empty() { "X" } else { &place });
        DataError::new_err((reword(&message), row, column))
    };
    let said = reword(&error.to_string());
    match error {
        // The reader counts rows in memory as lines, from 1.
        Error::Table(sgd::table::Error { line, column, cause, .. }) => {
            data_error(&cause, line.map(|line| line as usize - 1), column.map(|(_, name)| name))
        }
        Error::Fit(Row { row, cause }) => data_error(&cause, Some(row), None),
        Error::Fit(Setting { name, value, expected }) => {
            let message =
                format!("{} is {value}, but must be {expected}", name.option.unwrap_or(name.words));
            option_error(reword(&message), name.option.map(String::from))
        }
        Error::Fit(Diverged { step_size, .. }) => {
            DivergenceError::new_err((said + ", with lr", step_size))
        }
        Error::Fit(Layer { .. }) => {
            option_error(format!("in layers, {said}"), Some("layers".into()))
        }
        Error::Usage(_) => option_error(said, None),
        Error::Fit(Damaged(_)) | Error::Unsupported(_) => PyValueError::new_err(said),
        Error::Output(_) => PyOSError::new_err(said),
        _ => DataError::new_err(said),
    }
}
