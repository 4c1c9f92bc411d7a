//! Fits that never see all their rows at once: batch by batch, or in parts on other machines.

use std::borrow::Cow;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::depythonize;
use serde_json::json;
use sgd::choices::Decision;
use sgd::{Data, Incremental, Method, Predict, StopReason};

use crate::arguments::{Arguments, Choices, Family};
use crate::errors::{Wording, raised};
use crate::fit::reading_facts;
use crate::input::{Input, Weights, weighed};
use crate::model::Model;
use crate::work::{detached, guarded, interruptible};

/// What `partial_fit` keeps from one call to the next.
#[pyclass(frozen, module = "sgd._sgd")]
pub struct Run(Incremental);

#[derive(FromPyObject)]
enum Earlier<'py> {
    Run(Bound<'py, Run>),
    Model(Bound<'py, Model>),
}

#[pymethods]
impl Run {
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        detached(py, 1, || Incremental::from_bytes(bytes)).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Cow<'static, [u8]>,)> {
        Ok((self.0.to_bytes().map_err(raised)?.into(),))
    }

    /// Also gives JSON with its notes and warnings.
    #[staticmethod]
    fn start(
        family: Bound<PyAny>,
        arguments: Bound<PyDict>,
        rows: Input,
        classes: Option<Vec<String>>,
        weights: Weights,
        threads: usize,
    ) -> PyResult<(Self, String)> {
        let wording = Wording::of_call(&arguments, &["target", "weights", "task"])?;
        let arguments: Arguments = arguments.extract()?;
        let choices = arguments.choices(depythonize(&family)?)?;
        let decision: Decision = arguments.read()?;
        let reading = choices.reading(arguments.reading()?).map_err(raised)?;
        let (rows, weights) = (rows.borrowed(), weights.map(|weights| weights.as_array().to_vec()));
        let start = || {
            let mut data = weighed(rows.read_first(&reading)?, weights)?;
            if let Some(classes) = classes {
                data = data.among_classes(classes)?;
            }
            let method: Method = match &choices {
                Choices::Linear(linear) => linear.online(Some(&data))?.into(),
                Choices::Net(net) => net.incremental(&data)?.into(),
                other => other.methods(&data, None)?.remove(0),
            };
            Ok((
                Self(Incremental::start(&data, method)?.with_decision(&decision)?),
                facts(&data, &wording),
            ))
        };
        interruptible(family.py(), threads, None, |_| {
            start().map_err(|error: sgd::Error| wording.raised(error))
        })
    }

    #[staticmethod]
    fn after(
        py: Python,
        earlier: Earlier,
        rows: Input,
        weights: Weights,
        threads: usize,
    ) -> PyResult<Self> {
        let (rows, weights) = (rows.borrowed(), weights.map(|weights| weights.as_array().to_vec()));
        let (model, run) = match &earlier {
            Earlier::Run(run) => (run.get().0.model(), Some(&run.get().0)),
            Earlier::Model(model) => (&model.get().0, None),
        };
        detached(py, threads, || {
            let data = weighed(rows.read_like(model.layout())?, weights)?;
            let Some(mut run) = run.cloned() else {
                return Incremental::after(model.clone(), &data).map(Self);
            };
            run.learn(&data).map(|()| Self(run))
        })
    }

    fn model(&self) -> Model {
        Model(self.0.model().clone())
    }
}

fn facts(data: &Data, wording: &Wording) -> String {
    let (notes, warnings) = reading_facts(data, &[], data.warnings(), wording);
    json!({ "scores": {}, "notes": notes, "warnings": warnings }).to_string()
}

/// The library's error, or one that `ask` raised.
#[derive(thiserror::Error, Debug)]
#[error(transparent)]
enum Failure {
    Library(#[from] sgd::Error),
    Fit(#[from] sgd_core::Error),
    Python(#[from] PyErr),
}

/// `ask` is given a model and a query, and returns the sum of the parts' answers. It runs on the
/// calling thread, where Ctrl-C reaches it.
#[pyfunction]
pub fn fit_in_parts(
    arguments: Bound<PyDict>,
    template: Input,
    ask: Bound<PyAny>,
) -> PyResult<(Model, String)> {
    let wording = Wording::of_call(&arguments, &["target", "weights", "task"])?;
    let arguments: Arguments = arguments.extract()?;
    let Choices::Linear(linear) = arguments.choices(Family::Linear)? else {
        unreachable!("it was asked for")
    };
    let reading = linear.reading(arguments.reading()?).map_err(raised)?;
    let decision: Decision = arguments.read()?;
    let fit = || {
        let template = template.borrowed().read(&reading)?;
        let model = sgd::Model::train_in_parts(
            &template,
            &linear.in_parts(&template)?,
            |reader, query| {
                let sums = ask.call1((Model(reader.clone()), json!(query).to_string()))?;
                Ok::<_, Failure>(sums.extract::<PyReadonlyArray1<f64>>()?.as_array().to_vec())
            },
        )?
        .with_decision(&decision)?;
        let stop = model.history().stop;
        let warning = (stop != StopReason::Converged)
            .then(|| format!("the fit stopped because {stop}; give `l2` a larger value"));
        Ok((
            Model(model),
            json!({ "scores": {}, "notes": [], "warnings": wording.all_said(warning.as_slice()) })
                .to_string(),
        ))
    };
    guarded(|| {
        fit().map_err(|failure| match failure {
            Failure::Library(error) => wording.raised(error),
            Failure::Fit(error) => wording.raised(error),
            Failure::Python(error) => error,
        })
    })
}
