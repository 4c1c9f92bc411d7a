//! Python's keyword arguments, as the library's options.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use pythonize::depythonize;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sgd::choices::{Boost, Linear, Net, Shared};
use sgd::table::{Lines, Options, Roles};
use sgd::{Checkpoint, Data, Method, Reading};

use crate::errors::option_error;

/// The arguments of one call. Each struct of options takes those that it has fields for.
#[derive(FromPyObject)]
pub struct Arguments<'py>(Bound<'py, PyDict>);

/// A family's options.
pub enum Choices {
    Linear(Linear),
    Boost(Boost),
    Net(Net),
    Auto(Shared),
}

impl Arguments<'_> {
    /// `None` leaves an option at its default.
    pub fn read<T: DeserializeOwned>(&self) -> PyResult<T> {
        let py = self.0.py();
        let given = Vec::from_iter(self.0.iter().filter(|(_, value)| !value.is_none()));
        // One at a time first, so that an error can name its argument.
        for (name, value) in &given {
            if let Err(error) = depythonize::<T>([(name, value)].into_py_dict(py)?.as_any()) {
                return Err(refusal(name, value, error.into()));
            }
        }
        Ok(depythonize(given.into_py_dict(py)?.as_any())?)
    }

    pub fn reading(&self) -> PyResult<Reading> {
        let roles: Roles = self.read()?;
        let mut options: Options = self.read()?;
        // Every row of a matrix is an example, even if it adds up the others.
        options.skip_lines = roles.plain_numbers.then(Lines::default);
        Ok(Reading::default().with_options(options).with_roles(roles))
    }

    pub fn choices(&self, family: Family) -> PyResult<Choices> {
        let shared: Shared = self.read()?;
        Ok(match family {
            Family::Linear => Choices::Linear(self.read::<Linear>()?.with_shared(shared)),
            Family::Boost => Choices::Boost(self.read::<Boost>()?.with_shared(shared)),
            Family::Net => Choices::Net(self.read::<Net>()?.with_shared(shared)),
            Family::Auto => Choices::Auto(shared),
        })
    }
}

fn refusal(name: &Bound<PyAny>, value: &Bound<PyAny>, error: PyErr) -> PyErr {
    let py = name.py();
    // serde speaks of variants, and quotes them in backticks.
    let cause = error.value(py).to_string().replace("variant", "value").replace('`', "'");
    let message = format!("{name} is {value:?}: {cause}");
    if error.is_instance_of::<PyTypeError>(py) {
        return PyTypeError::new_err(message);
    }
    option_error(message, Some(name.to_string()))
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Linear,
    Boost,
    Net,
    Auto,
}

impl Choices {
    pub fn reading(&self, mut reading: Reading) -> sgd::Result<Reading> {
        let Self::Linear(linear) = self else { return Ok(reading) };
        reading.roles.target.take_if(|_| linear.formula.is_some());
        linear.reading(reading)
    }

    /// The method, and then any rivals.
    pub fn methods(&self, data: &Data, resumed: Option<&Checkpoint>) -> sgd::Result<Vec<Method>> {
        Ok(match (self, resumed) {
            (Self::Linear(linear), _) => vec![linear.settings(data)?.into()],
            (Self::Boost(boost), _) => vec![boost.settings(data)?.into()],
            (Self::Net(net), None) => vec![net.settings(data)?.into()],
            (Self::Net(net), Some(run)) => vec![net.resuming(run.settings(), data)?.into()],
            (Self::Auto(shared), _) => sgd::choices::one_of_each(shared, data)?.into(),
        })
    }
}

/// The names of the options that a family has in the library, its shared ones included.
#[pyfunction]
pub fn options(family: Bound<PyAny>) -> PyResult<Vec<String>> {
    let own = match depythonize(&family)? {
        Family::Linear => serde_json::json!(Linear::default()),
        Family::Boost => serde_json::json!(Boost::default()),
        Family::Net => serde_json::json!(Net::default()),
        Family::Auto => serde_json::json!({}),
    };
    let structs = [own, serde_json::json!(Shared::default())];
    Ok(structs
        .iter()
        .filter_map(|fields| fields.as_object())
        .flatten()
        .map(|(name, _)| name.clone())
        .collect())
}

/// Each update rule with its default constants and its source, for the docstrings.
#[pyfunction]
pub fn optimizers() -> String {
    sgd::Rule::help("")
}
