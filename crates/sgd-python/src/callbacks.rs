//! The user's Python functions, called from within a descent.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::{Arc, OnceLock};

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use sgd_core::methods::Closure;

/// The first exception that any of them raised. After it, none is called again.
#[derive(Clone, Default)]
pub struct Callbacks(Arc<OnceLock<PyErr>>);

impl Callbacks {
    /// `None` if this call or an earlier one failed.
    pub fn call<T>(&self, call: impl FnOnce(Python) -> PyResult<T>) -> Option<T> {
        if self.0.get().is_some() {
            return None;
        }
        Python::attach(call).map_err(|error| self.0.set(error)).ok()
    }

    /// The `result` of a job, unless an exception cut it short.
    pub fn finish<T>(&self, py: Python, result: PyResult<T>) -> PyResult<T> {
        self.0.get().map_or(result, |error| Err(error.clone_ref(py)))
    }

    /// A rule whose runs each call `begin()`, for a `step(x, g, alpha)` that gives the next x.
    pub fn rule(&self, name: &str, begin: Py<PyAny>) -> Closure {
        let callbacks = self.clone();
        Closure::new(name, move || {
            let callbacks = callbacks.clone();
            let step = callbacks.call(|py| begin.call0(py));
            move |x: &mut [f64], g: &[f64], alpha: f64| {
                sgd_support::cancel::check();
                let Some(step) = &step else { return Break(()) };
                let moved = callbacks.call(|py| {
                    let arguments =
                        (PyArray1::from_slice(py, x), PyArray1::from_slice(py, g), alpha);
                    let next: PyReadonlyArray1<f64> = step.bind(py).call1(arguments)?.extract()?;
                    x.iter_mut().zip(next.as_array()).for_each(|(x, next)| *x = *next);
                    Ok(())
                });
                moved.map_or(Break(()), Continue)
            }
        })
    }
}
