//! What is there to teach with: the theorems, the races and MNIST.

use std::borrow::Cow;
use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sgd::theory::Study;
use sgd::{Data, Reading};
use sgd_learn::Features;
use toy::race::Plan;

use crate::arguments::Arguments;
use crate::callbacks::Callbacks;
use crate::drawing::Drawing;
use crate::errors::{Wording, option_error};
use crate::input::Input;
use crate::report::Report;
use crate::work::{detached, interruptible};

/// What `sgd theory --json` prints, its report and its chart.
#[pyfunction]
pub fn theory(
    py: Python,
    arguments: Arguments,
    rows: Input,
) -> PyResult<(String, Report, Drawing)> {
    let study: Study = arguments.read()?;
    let reading = arguments.reading()?;
    let rows = rows.borrowed();
    let wording = Wording::of(&[
        "target",
        "optimizer",
        "lr",
        "schedule",
        "batch_size",
        "steps",
        "runs",
        "sampling",
        "loss",
        "l1",
        "l2",
    ]);
    interruptible(py, 0, None, |_| {
        let data = rows.read(&reading).map_err(|error| wording.raised(error))?;
        let mut theory = study.run(&data).map_err(|error| wording.raised(error))?;
        let report = Report::worded(sgd::Report::of_theory(&theory, &data), &wording);
        theory.warnings = wording.all_said(&theory.warnings);
        Ok((
            serde_json::json!(theory).to_string(),
            report,
            Drawing::of_charts(theory.title(), theory.charts()),
        ))
    })
}

#[pyclass(frozen, module = "sgd._sgd")]
pub struct Race(Arc<toy::race::Race>);

/// Each of the user's `rules` comes with its place among the optimizers, and its name.
#[pyfunction]
pub fn race(
    py: Python,
    arguments: Bound<PyDict>,
    rules: Vec<(usize, String, Py<PyAny>)>,
) -> PyResult<Race> {
    let wording = Wording::of_call(&arguments, &[])?;
    let arguments: Arguments = arguments.extract()?;
    let mut plan: Plan = arguments.read()?;
    let callbacks = Callbacks::default();
    // Python's functions are called one at a time, and in the same order on every run.
    let threads = usize::from(!rules.is_empty());
    plan.closures = rules
        .into_iter()
        .map(|(place, name, begin)| (place, callbacks.rule(&name, begin)))
        .collect();
    let race = interruptible(py, threads, None, move |_| {
        plan.run().map_err(|why| option_error(wording.said(&why.to_string()), None))
    });
    Ok(Race(Arc::new(callbacks.finish(py, race)?)))
}

#[pymethods]
impl Race {
    fn csv(&self) -> Cow<'static, [u8]> {
        self.0.sheet().to_csv().into()
    }

    fn endings(&self) -> Vec<String> {
        self.0.runs.iter().map(|run| run.ending.to_string()).collect()
    }

    fn drawing(&self) -> Drawing {
        Drawing::of_race(&self.0)
    }

    /// Its CSV and its chart, if best steps were sought.
    fn sweep(&self) -> Option<(Cow<'static, [u8]>, Drawing)> {
        let drawing =
            Drawing::of_charts(self.0.function.title.clone(), vec![self.0.sweep_chart()?]);
        Some((self.0.sweep_sheet()?.to_csv().into(), drawing))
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
