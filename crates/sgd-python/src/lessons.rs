//! What is there to teach with: the theorems, the races and MNIST.

use std::borrow::Cow;

use clap::ValueEnum;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sgd::theory::Study;
use sgd::{Data, Reading, Rule};
use sgd_core::Features;
use toy::race::{Decay, Picture, Plan};

use crate::arguments::{Arguments, variant};
use crate::errors::{Wording, raised};
use crate::input::Input;
use crate::report::Report;
use crate::work::{detached, interruptible};

/// What `sgd theory --json` prints, and its report.
#[pyfunction]
pub fn theory(py: Python, arguments: Arguments, rows: Input) -> PyResult<(String, Report)> {
    let schedules: Vec<String> = arguments.list("schedule", "strings")?;
    let mut study = Study::default()
        .with_step_sizes(arguments.list("lr", "numbers")?)
        .with_schedules(
            schedules.iter().map(|text| variant("schedule", text)).collect::<PyResult<_>>()?,
        )
        .with_batch_sizes(arguments.list("batch_size", "positive whole numbers")?);
    study.steps = arguments.count("steps")?;
    study.runs = arguments.count("runs")?;
    study.seed = arguments.count("random_state")?.unwrap_or(study.seed);
    let reading = arguments.reading()?;
    let rows = rows.borrowed();
    let wording = Wording::of(&["target", "lr", "schedule", "batch_size", "steps", "runs"]);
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
    let rules: Vec<String> = arguments.list("optimizer", "strings")?;
    let schedules: Vec<String> = arguments.list("schedule", "strings")?;
    let mut plan = Plan::default();
    plan.function = arguments.text("function")?;
    plan.noise = arguments.number("noise")?;
    plan.optimizers =
        rules.iter().map(|name| Rule::named(name).map_err(raised)).collect::<PyResult<_>>()?;
    plan.step_sizes = arguments.list("lr", "numbers")?;
    plan.schedules = schedules.iter().map(|name| decay(name)).collect::<PyResult<_>>()?;
    plan.start = arguments.list("start", "numbers")?;
    plan.dimension = arguments.count("dim")?;
    plan.steps = arguments.count("steps")?;
    plan.runs = arguments.count("runs")?;
    plan.batch_size = arguments.count("batch_size")?;
    plan.seed = arguments.count("random_state")?.unwrap_or(plan.seed);
    interruptible(py, 0, None, move |_| {
        plan.run().map(Race).map_err(|why| PyValueError::new_err(wording.said(&why.to_string())))
    })
}

fn decay(name: &str) -> PyResult<Decay> {
    Decay::from_str(name, true).map_err(|_| {
        let all = Decay::value_variants().iter().filter_map(Decay::to_possible_value);
        let names = Vec::from_iter(all.map(|value| value.get_name().to_owned())).join(", ");
        PyValueError::new_err(format!("schedule is {name:?}, but must be one of {names}"))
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
