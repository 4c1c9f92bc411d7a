//! Python's keyword arguments, as the library's choices.

use std::collections::HashMap;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};
use sgd::choices::{Boost, Linear, Net, Run};
use sgd::table::{DateOrder, Lines, Options, Roles, Task};
use sgd::{Data, Method, Reading, Rule};

use crate::errors::raised;

#[derive(FromPyObject)]
pub struct Arguments<'py>(Bound<'py, PyDict>);

/// Gives a method's settings once the data is read.
pub type Choices = Box<dyn Fn(&Data) -> sgd::Result<Method> + Send + Sync>;

impl<'py> Arguments<'py> {
    /// `None` if it is absent or `None`. It is `expected` to be of this kind.
    pub fn get<T: FromPyObjectOwned<'py>>(
        &self,
        name: &str,
        expected: &str,
    ) -> PyResult<Option<T>> {
        let Some(value) = self.0.get_item(name)?.filter(|value| !value.is_none()) else {
            return Ok(None);
        };
        let message = |_| format!("{name} is {value:?}, but must be {expected}");
        let is_out_of_range = value.hasattr("__index__")? && expected == COUNT;
        let error = if is_out_of_range { PyValueError::new_err } else { PyTypeError::new_err };
        value.extract().map(Some).map_err(message).map_err(error)
    }

    pub fn count<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        self.get(name, COUNT)
    }

    pub fn number(&self, name: &str) -> PyResult<Option<f64>> {
        self.get(name, "a number")
    }

    pub fn flag(&self, name: &str) -> PyResult<Option<bool>> {
        self.get(name, "True or False")
    }

    pub fn text(&self, name: &str) -> PyResult<Option<String>> {
        self.get(name, "a string")
    }

    pub fn list<T: FromPyObjectOwned<'py>>(&self, name: &str, of: &str) -> PyResult<Vec<T>> {
        Ok(self.get(name, &format!("a list of {of}"))?.unwrap_or_default())
    }

    fn choice<T: DeserializeOwned>(&self, name: &str) -> PyResult<Option<T>> {
        self.text(name)?.map(|text| variant(name, &text)).transpose()
    }

    pub fn reading(&self) -> PyResult<Reading> {
        let mut roles = Roles::default()
            .with_ignore(self.list("ignore", "names")?)
            .with_categorical(self.list("categorical", "names")?)
            .with_numeric(self.list("numeric", "names")?)
            .with_keep_constants(self.flag("intercept")? == Some(false));
        roles.plain_numbers = self.flag("is_matrix")? == Some(true);
        roles.weights = self.text("weights")?;
        roles.offset = self.text("offset")?;
        roles.group = self.text("group")?;
        roles.time = self.text("time")?;
        let labels: Vec<String> = self.list("labels", "strings")?;
        roles.task = Some(if labels.is_empty() { Task::Regression } else { Task::Classification });
        let formula = self.text("formula")?.map(|text| text.parse()).transpose().map_err(raised)?;
        roles.target = self.text("target")?.filter(|_| formula.is_none());
        Ok(Reading::default()
            .with_options(self.options()?)
            .with_roles(roles)
            .with_formula(formula)
            .with_complete_rows(self.flag("complete_rows")? == Some(true)))
    }

    fn options(&self) -> PyResult<Options> {
        let mut options = Options::default()
            .with_missing(self.list("missing", "strings")?)
            .with_not_missing(self.list("not_missing", "strings")?);
        // Every row of a matrix is an example, even if it adds up the others.
        options.skip_lines = (self.flag("is_matrix")? == Some(true)).then(Lines::default);
        options.decimal = self.choice("decimal")?;
        options.date_order = self.choice::<DateOrder>("date_order")?;
        Ok(options)
    }

    pub fn is_balanced(&self) -> PyResult<bool> {
        match self.get::<String>("class_weight", "\"balanced\", or a dict")?.as_deref() {
            None => Ok(false),
            Some("balanced") => Ok(true),
            Some(other) => Err(PyValueError::new_err(format!(
                "class_weight is {other:?}, but must be \"balanced\""
            ))),
        }
    }

    /// Each label's factor, if `class_weight` was a dict.
    pub fn class_factors(&self) -> PyResult<Option<HashMap<String, f64>>> {
        self.get("class_factors", "a dict of numbers")
    }

    pub fn choices(&self, family: &str) -> PyResult<Choices> {
        match family {
            "linear" => self.linear(),
            "boost" => self.boost(),
            _ => self.net(),
        }
    }

    fn run(&self) -> PyResult<Run> {
        let mut run = Run::default();
        run.validation = self.number("validation")?;
        run.seed = self.count("random_state")?;
        run.loss = self.choice("loss")?;
        run.huber_delta = self.number("huber_delta")?;
        run.quantile = self.number("quantile")?;
        Ok(run)
    }

    fn linear(&self) -> PyResult<Choices> {
        let mut linear = Linear::default().with_run(self.run()?);
        linear.auto_l2 = self.text("l2").is_ok_and(|text| text.as_deref() == Some("auto"));
        if !linear.auto_l2 {
            linear.l2 = self.get("l2", "a number, or \"auto\"")?;
        }
        linear.frequency_weights = self.flag("frequency_weights")? == Some(true);
        linear.solver = self.choice("solver")?;
        linear.degree = self.count("degree")?;
        linear.intercept = self.flag("intercept")?;
        linear.step_size = self.number("lr")?;
        linear.epochs = self.count("epochs")?;
        linear.batch_size = self.count("batch_size")?;
        Ok(Box::new(move |data| linear.settings(data).map(Method::from)))
    }

    fn boost(&self) -> PyResult<Choices> {
        let mut boost = Boost::default().with_run(self.run()?);
        boost.trees = self.count("trees")?;
        boost.step_size = self.number("lr")?;
        boost.leaves = self.count("leaves")?;
        boost.depth = self.count("depth")?;
        boost.min_leaf = self.count("min_leaf")?;
        boost.bins = self.count("bins")?;
        boost.l2 = self.number("l2")?;
        boost.row_share = self.number("row_share")?;
        boost.column_share = self.number("column_share")?;
        boost.thresholds = self.count("thresholds")?;
        boost.members = self.count("members")?;
        boost.patience = self.count("patience")?;
        Ok(Box::new(move |data| boost.settings(data).map(Method::from)))
    }

    fn net(&self) -> PyResult<Choices> {
        let mut net = Net::default().with_run(self.run()?);
        net.recipe = self.choice("recipe")?;
        net.layers = self.text("layers")?;
        net.activation = self.choice("activation")?;
        net.initialization = self.choice("init")?;
        net.dropout = self.number("dropout")?.map(|share| share as f32);
        net.optimizer =
            self.text("optimizer")?.map(|name| Rule::named(&name)).transpose().map_err(raised)?;
        net.step_size = self.number("lr")?;
        net.schedule = self.choice("schedule")?;
        net.warm_up = self.number("warm_up")?;
        net.distort = self.flag("distort")?;
        net.weight_decay = self.number("weight_decay")?;
        net.batch_size = self.count("batch_size")?;
        net.epochs = self.count("epochs")?;
        net.patience = self.count("patience")?;
        net.label_smoothing = self.number("label_smoothing")?;
        Ok(Box::new(move |data| net.settings(data).map(Method::from)))
    }
}

const COUNT: &str = "a whole number that is not negative";

/// The variant of this `text`, given for the argument `name`.
pub fn variant<T: DeserializeOwned>(name: &str, text: &str) -> PyResult<T> {
    T::deserialize(StrDeserializer::<Error>::new(text)).map_err(|error| {
        PyValueError::new_err(format!(
            "{name}: {}",
            error.to_string().replace("variant", "value").replace('`', "'")
        ))
    })
}
