//! The native half of the Python package. It converts arguments and results, and decides nothing.

mod arguments;
mod errors;
mod fit;
mod frames;
mod input;
mod lessons;
mod model;
mod report;
mod work;

#[pyo3::pymodule]
mod _sgd {
    #[pymodule_export]
    use crate::{
        arguments::{optimizers, options},
        fit::{fit, formula_target},
        lessons::{Race, mnist, race, theory},
        model::{Model, load},
        report::Report,
    };
}
