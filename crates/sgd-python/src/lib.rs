//! The native half of the Python package. It converts arguments and results, and decides nothing.

mod arguments;
mod batches;
mod callbacks;
mod drawing;
mod errors;
mod fit;
mod frames;
mod input;
mod lessons;
mod minimize;
mod model;
mod pictures;
mod report;
mod work;

#[pyo3::pymodule]
mod _sgd {
    #[pymodule_export]
    use crate::{
        arguments::{optimizers, options},
        batches::{Run, fit_in_parts},
        drawing::Drawing,
        fit::{fit, formula_target},
        lessons::{Race, mnist, race, theory},
        minimize::minimize,
        model::{Model, load},
        pictures::pictures,
        report::Report,
    };
}
