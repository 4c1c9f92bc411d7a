//! A fitted model's methods.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3, PyReadonlyArray2};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use serde_json::json;
use sgd::{Estimator, Explainer, Layout, Predict};
use sgd_learn::Features;

use crate::arguments::Arguments;
use crate::errors::{Wording, raised};
use crate::input::{Input, Weights, weighed};
use crate::report::Report;
use crate::work::{detached, guarded};

/// Trees take fewer rows than this one by one, on the calling thread.
const FEW_ROWS: usize = 8;

/// A result, with warnings about the rows that it is from.
type Warned<T> = PyResult<(T, Vec<String>)>;
type Matrix<'py> = Bound<'py, PyArray2<f64>>;
/// The columns' names, each score's base, and the values by row, score and feature.
type Contributions<'py> = (Vec<String>, Vec<f64>, Bound<'py, PyArray3<f64>>);

#[pyclass(frozen, module = "sgd._sgd")]
pub struct Model(pub sgd::Model);

#[pyfunction]
pub fn load(py: Python, path: PathBuf) -> PyResult<Model> {
    detached(py, 1, || sgd::Model::load(path)).map(Model)
}

fn unwritten(error: sgd::Error) -> PyErr {
    match error {
        sgd::Error::File(..) => PyOSError::new_err(Wording::of_model().said(&error.to_string())),
        other => raised(other),
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        detached(py, 1, || sgd::Model::from_bytes(bytes)).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Cow<'static, [u8]>,)> {
        Ok((self.0.to_bytes().map_err(raised)?.into(),))
    }

    fn save(&self, path: PathBuf, metadata: String, force: bool) -> PyResult<()> {
        self.0.clone().with_metadata(metadata).save_with(path, force).map_err(unwritten)
    }

    fn save_onnx(&self, path: PathBuf, force: bool) -> PyResult<()> {
        self.0.save_as(sgd::FileKind::Onnx, &path, force).map_err(unwritten)
    }

    /// The same model, with the class of interest or the threshold that these `arguments` give.
    fn deciding(&self, arguments: Arguments) -> PyResult<Self> {
        self.0.clone().with_decision(&arguments.read()?).map(Self).map_err(raised)
    }

    /// A row for each round: the loss, and the validation loss or NaN.
    fn history<'py>(&self, py: Python<'py>) -> Matrix<'py> {
        let losses = self
            .0
            .history()
            .curve
            .iter()
            .map(|at| [at.loss, at.validation_loss.unwrap_or(f64::NAN)]);
        Array2::from(Vec::from_iter(losses)).into_pyarray(py)
    }

    /// JSON, with all that Python shows of it.
    fn describe(&self) -> String {
        let model = &self.0;
        let columns = match model.layout() {
            Layout::Table(schema) => Vec::from_iter(
                schema.features.iter().map(|field| (field.column(), field.position, &field.name)),
            ),
            _ => Vec::new(),
        };
        let layout = match model.layout() {
            Layout::Sparse(sparse) => {
                let width = sparse.columns.or(sparse.indices.last().map(|&last| last as usize + 1));
                json!({ "sparse": { "width": width, "is_of_a_file": sparse.columns.is_none() } })
            }
            other => json!(other),
        };
        let description = json!({
            "family": model.method().family(),
            "settings": model.method(),
            "layout": layout,
            "classes": model.layout().classes(),
            "positive": model.positive(),
            "has_named_positive": model.has_named_positive(),
            "threshold": model.threshold(),
            "metadata": model.metadata(),
            "columns": columns,
            "statistics": model.fit_statistics(),
            "errors": model.errors_in_words(),
            "response_note": model.response_note(),
            "importances": model.importances(),
        });
        description.to_string()
    }

    /// JSON.
    fn coefficients(&self) -> String {
        json!(self.0.coefficients()).to_string()
    }

    /// JSON.
    fn words(&self, count: usize) -> String {
        json!(self.0.words(count)).to_string()
    }

    /// Of a linear model of sparse rows: each feature's column, and a row of coefficients for each score.
    fn sparse_weights<'py>(
        &self,
        py: Python<'py>,
    ) -> Option<(Bound<'py, PyArray1<u32>>, Matrix<'py>)> {
        let (Layout::Sparse(layout), Estimator::Linear(linear)) =
            (self.0.layout(), self.0.estimator())
        else {
            return None;
        };
        Some((
            layout.indices.clone().into_pyarray(py),
            (&linear.coefficients() * self.0.sign(linear.coefficients().nrows())).into_pyarray(py),
        ))
    }

    /// One part's sums for a query of `fit_in_parts`.
    fn answer<'py>(
        &self,
        py: Python<'py>,
        query: &str,
        rows: Input,
        weights: Weights,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let query = serde_json::from_str(query)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        let (rows, weights) = (rows.borrowed(), weights.map(|weights| weights.as_array().to_vec()));
        let sums = detached(py, 1, || {
            self.0.answer(&query, &weighed(rows.read_like(self.0.layout())?, weights)?)
        })?;
        Ok(sums.into_pyarray(py))
    }

    /// The predictions for a matrix that needs no reading; `None` for any other.
    fn predict_numbers<'py>(
        &self,
        py: Python<'py>,
        x: PyReadonlyArray2<f64>,
        threads: usize,
    ) -> PyResult<Option<Matrix<'py>>> {
        let x = x.as_array();
        if !matches!(self.0.layout(), Layout::Table(schema) if schema.takes_as_it_is(x)) {
            return Ok(None);
        }
        let predicted = match self.0.estimator() {
            Estimator::Boost(_) if x.nrows() < FEW_ROWS => {
                guarded(|| self.0.predict(x).map_err(raised))
            }
            _ => detached(py, threads, || Ok(self.0.predict(x)?)),
        };
        Ok(Some(self.0.in_target_units(predicted?).into_pyarray(py)))
    }

    fn predict<'py>(&self, py: Python<'py>, rows: Input, threads: usize) -> Warned<Matrix<'py>> {
        let (predicted, warnings) =
            self.on_features(py, &rows, threads, |x| Ok(self.0.predict(x)?))?;
        Ok((self.0.in_target_units(predicted).into_pyarray(py), warnings))
    }

    fn intervals<'py>(
        &self,
        py: Python<'py>,
        rows: Input,
        level: f64,
        threads: usize,
    ) -> Warned<Matrix<'py>> {
        let (ends, mut warnings): (Array2<f64>, _) =
            self.on_features(py, &rows, threads, |x| self.0.prediction_intervals(x, level))?;
        warnings.extend(self.0.interval_warning(level).map(String::from));
        Ok((self.0.in_target_units(ends).into_pyarray(py), warnings))
    }

    fn contributions<'py>(
        &self,
        py: Python<'py>,
        rows: Input,
        threads: usize,
    ) -> Warned<Contributions<'py>> {
        let ((columns, parts, note), mut warnings) = self.on_features(py, &rows, threads, |x| {
            let explainer = Explainer::new(&self.0, x)?;
            Ok((explainer.columns(), explainer.contributions(x)?, explainer.note()))
        })?;
        warnings.extend(note.map(String::from));
        Ok(((columns, parts.base.to_vec(), parts.values.into_pyarray(py)), warnings))
    }

    fn explain(
        &self,
        py: Python,
        rows: Input,
        row: Option<usize>,
        threads: usize,
    ) -> Warned<Report> {
        self.on_features(py, &rows, threads, |x| {
            let source = Path::new("X");
            let report = match row {
                Some(row) => sgd::Report::of_row(&self.0, source, x, row),
                None => sgd::Report::of_explanation(&self.0, source, x, None),
            };
            report.map(Report::from)
        })
    }

    fn report(
        &self,
        py: Python,
        rows: Input,
        weights: Weights,
        earlier: Vec<(String, usize, String, f64, f64)>,
        threads: usize,
    ) -> PyResult<Report> {
        let (rows, weights) = (rows.borrowed(), weights.map(|weights| weights.as_array().to_vec()));
        detached(py, threads, || {
            let data = weighed(rows.read_like(self.0.layout())?, weights)?;
            sgd::Report::of_model(&self.0, &data, &earlier).map(Report::from)
        })
    }

    fn learning_curve(&self) -> PyResult<Report> {
        guarded(|| Ok(sgd::Report::of_learning(&self.0).into()))
    }
}

impl Model {
    /// Reads the `rows` by the model's layout, and shows `job` their features.
    fn on_features<T: Send>(
        &self,
        py: Python,
        rows: &Input,
        threads: usize,
        job: impl FnOnce(Features) -> sgd::Result<T> + Send,
    ) -> Warned<T> {
        let rows = rows.borrowed();
        let layout = self.0.layout();
        detached(py, threads, || {
            if !matches!(layout, Layout::Table(_)) {
                return Ok((job(rows.read_like(layout)?.features())?, Vec::new()));
            }
            let (result, warnings) = rows.on_features(layout, job)?;
            Ok((result, Wording::of_model().all_said(&warnings)))
        })
    }
}
