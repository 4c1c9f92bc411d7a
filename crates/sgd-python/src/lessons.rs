//! What is there to teach with: the theorems, the races and MNIST.

use std::borrow::Cow;

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sgd::theory::Study;
use sgd::{Data, Reading};
use sgd_learn::Features;
use toy::race::{Picture, Plan};

use crate::arguments::Arguments;
use crate::errors::{Wording, option_error};
use crate::input::Input;
use crate::report::Report;
use crate::work::{detached, interruptible};

/// What `sgd theory --json` prints, and its report.
#[pyfunction]
pub fn theory(py: Python, arguments: Arguments, rows: Input) -> PyResult<(String, Report)> {
    let study: Study = arguments.read()?;
    let reading = arguments.reading()?;
    let rows = rows.borrowed();
    let wording =
        Wording::of(&["target", "optimizer", "lr", "schedule", "batch_size", "steps", "runs"]);
    interruptible(py, 0, None, |_| {
        let data = rows.read(&reading).map_err(|error| wording.raised(error))?;
        let mut theory = study.run(&data).map_err(|error| wording.raised(error))?;
        let report = Report::worded(sgd::Report::of_theory(&theory, &data), &wording);
        theory.warnings = wording.all_said(&theory.warnings);
        Ok((serde_json::json!(theory).to_string(), report))
    })
}

#[pyclass(frozen, module = "sgd._sgd")]
pub struct Race(toy::race::Race);

#[pyfunction]
pub fn race(py: Python, arguments: Bound<PyDict>) -> PyResult<Race> {
    let wording = Wording::of_call(&arguments, &[])?;
    let arguments: Arguments = arguments.extract()?;
    let plan: Plan = arguments.read()?;
    interruptible(py, 0, None, move |_| {
        plan.run().map(Race).map_err(|why| option_error(wording.said(&why.to_string()), None))
    })
}

#[pymethods]
impl Race {
    fn csv(&self) -> Cow<'static, [u8]> {
        self.0.sheet().to_csv().into()
    }

    fn endings(&self) -> Vec<String> {
        self.0.runs.iter().map(|run| run.ending.to_string()).collect()
    }

    fn png(&self, py: Python) -> PyResult<Cow<'static, [u8]>> {
        detached(py, 0, || Ok(Picture::new(&self.0).figure().to_png()?.into()))
    }

    fn gif(&self, py: Python) -> PyResult<Cow<'static, [u8]>> {
        detached(py, 0, || Ok(Picture::new(&self.0).gif()?.into()))
    }
}

type Images<'py> = (Bound<'py, PyArray2<u8>>, Bound<'py, PyArray1<i64>>);

/// The training and the test images, each as a row of pixels, with their labels.
#[pyfunction]
pub fn mnist(py: Python<'_>) -> PyResult<Vec<Images<'_>>> {
    let data = detached(py, 0, || Data::open("mnist", &Reading::default()))?;
    let arrays = |part: &Data| {
        let Features::Pixels(pixels) = part.features() else { return None };
        let labels = Vec::from_iter((0..part.rows()).map(|row| part.targets().value(row) as i64));
        Some((pixels.to_owned().into_pyarray(py), labels.into_pyarray(py)))
    };
    Ok([&data].into_iter().chain(data.test()).filter_map(arrays).collect())
}
