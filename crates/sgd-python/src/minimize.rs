//! Descent on the user's own objective. It runs on the caller's thread, as that function expects.

use std::ops::ControlFlow;

use ndarray::{Array1, ArrayView1, ArrayViewMut1};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::Deserialize;
use sgd_core::methods::Need;
use sgd_core::{Decay, Descent, Draws, Error, FiniteSum, Name, Rule, Schedule, Step};

use crate::arguments::Arguments;
use crate::callbacks::Callbacks;
use crate::errors::Wording;
use crate::work::guarded;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    terms: usize,
    outputs: usize,
    optimizer: Option<Rule>,
    lr: Option<f64>,
    schedule: Option<Decay>,
    steps: u64,
    batch_size: usize,
    sampling: Option<Draws>,
    average: bool,
    tolerance: Option<f64>,
    l1: Vec<f64>,
    smoothness: Vec<f64>,
    seed: u64,
}

struct Objective<'a> {
    /// Takes x and the terms, and gives their mean loss and its gradient.
    function: &'a Py<PyAny>,
    dimension: usize,
    options: &'a Options,
    callbacks: &'a Callbacks,
}

impl Objective<'_> {
    /// Adds the gradient of these `terms`, or of all. After an exception the loss is NaN, which ends the run.
    fn add(
        &self,
        terms: Option<&[usize]>,
        x: ArrayView1<f64>,
        mut gradient: ArrayViewMut1<f64>,
    ) -> f64 {
        let loss = self.callbacks.call(|py| {
            let rows = terms.map(|terms| PyArray1::from_iter(py, terms.iter().map(|&i| i as i64)));
            let returned = self.function.bind(py).call1((PyArray1::from_array(py, &x), rows))?;
            let (loss, own): (f64, PyReadonlyArray1<f64>) = returned.extract()?;
            gradient += &own.as_array();
            Ok(loss)
        });
        loss.unwrap_or(f64::NAN)
    }
}

impl FiniteSum for Objective<'_> {
    fn terms(&self) -> usize {
        self.options.terms
    }

    fn dimension(&self) -> usize {
        self.dimension
    }

    fn add_term(&self, i: usize, x: ArrayView1<f64>, gradient: ArrayViewMut1<f64>) -> f64 {
        self.add(Some(&[i]), x, gradient)
    }

    fn batch_gradient(
        &self,
        terms: &[usize],
        x: ArrayView1<f64>,
        mut gradient: ArrayViewMut1<f64>,
    ) -> f64 {
        gradient.fill(0.0);
        self.add(Some(terms), x, gradient)
    }

    fn gradient(&self, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        gradient.fill(0.0);
        self.add(None, x, gradient)
    }

    fn term_smoothness(&self, i: usize) -> Option<f64> {
        self.options.smoothness.get(i).copied()
    }

    fn l1_weights(&self) -> &[f64] {
        &self.options.l1
    }

    fn outputs(&self) -> usize {
        self.options.outputs
    }
}

impl Options {
    /// Still without its schedule.
    fn descent(&self) -> sgd_core::Result<Descent> {
        Error::require(self.terms > 0, Name::option("the terms", "terms"), 0, "at least 1")?;
        let rule = self.optimizer.unwrap_or(Rule::SGD).without_default_decay();
        let takes_all = self.batch_size == self.terms && rule.about().needs != Need::Terms;
        let draws =
            self.sampling.unwrap_or(if takes_all { Draws::Full } else { Draws::Replacement });
        let mut descent = Descent::new(Schedule::fixed(1.0), self.steps)
            .with_rule(rule)
            .with_sampling(rule.sampling(draws.sampling(self.batch_size)))
            .with_seed(self.seed);
        descent.average_from = self.average.then_some(self.steps / 2 + 1);
        descent.tolerance = self.tolerance;
        Ok(descent)
    }

    fn with_schedule(
        &self,
        descent: Descent,
        objective: &Objective,
        start: ArrayView1<f64>,
    ) -> sgd_core::Result<Descent> {
        let descent = match descent.rule.step_size().or(self.lr) {
            Some(alpha) => {
                Error::require_positive(Name::STEP_SIZE, alpha)?;
                descent.with_schedule(Schedule::fixed(alpha))
            }
            None => descent.with_usual_schedule(objective, start),
        };
        let chosen = self.schedule.map(|decay| decay.schedule(descent.schedule.peak(), self.steps));
        let schedule = chosen.unwrap_or(descent.schedule);
        Ok(descent.with_schedule(schedule))
    }
}

/// The fields of `sgd.Minimum`, and a sentence on why the run stopped.
#[pyfunction]
pub fn minimize<'py>(
    py: Python<'py>,
    function: Py<PyAny>,
    start: Vec<f64>,
    arguments: Bound<'py, PyDict>,
    rule: Option<(String, Py<PyAny>)>,
) -> PyResult<(Bound<'py, PyDict>, String)> {
    let wording = Wording::of_call(&arguments, &[])?;
    let options: Options = arguments.extract::<Arguments>()?.read()?;
    let callbacks = Callbacks::default();
    let objective = Objective {
        function: &function,
        dimension: start.len(),
        options: &options,
        callbacks: &callbacks,
    };
    let start = Array1::from(start);
    let (mut losses, mut gradients) = (Vec::new(), Vec::new());
    let observer = |step: &Step<f64>| {
        losses.push(step.loss);
        gradients.push(step.gradients);
        ControlFlow::Continue(())
    };
    let run = || {
        let mut descent = options.descent()?;
        if let Some((name, begin)) = rule {
            descent = descent.with_closure(callbacks.rule(&name, begin));
        }
        let descent = options.with_schedule(descent, &objective, start.view())?;
        let end = descent.minimize_observed(&objective, start, observer)?;
        let penalty: f64 = options.l1.iter().zip(&end.point).map(|(l1, x)| l1 * x.abs()).sum();
        let is_finite = end.point.iter().all(|x| x.is_finite());
        let value =
            if is_finite { objective.value(end.point.view()) + penalty } else { f64::INFINITY };
        Ok::<_, Error>((descent, end, value))
    };
    let (descent, end, value) =
        callbacks.finish(py, guarded(|| run().map_err(|error| wording.raised(error))))?;

    let result = PyDict::new(py);
    result.set_item("x", end.point.into_pyarray(py))?;
    result.set_item("fun", value)?;
    result.set_item("history", losses.into_pyarray(py))?;
    result.set_item("gradients", gradients.into_pyarray(py))?;
    result.set_item("stop_reason", pythonize::pythonize(py, &end.stop)?)?;
    result.set_item("lr", descent.schedule.peak())?;
    result.set_item("optimizer", descent.optimizer())?;
    Ok((result, end.stop.to_string()))
}
