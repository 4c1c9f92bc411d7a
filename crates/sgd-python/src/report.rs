use std::path::PathBuf;

use pyo3::prelude::*;

use crate::errors::Wording;
use crate::work::detached;

/// Tables and charts, which a notebook shows.
#[pyclass(frozen, module = "sgd")]
pub struct Report(sgd::Report);

impl From<sgd::Report> for Report {
    fn from(report: sgd::Report) -> Self {
        Self::worded(report, &Wording::of_model())
    }
}

impl Report {
    pub fn worded(report: sgd::Report, wording: &Wording) -> Self {
        Self(report.with_wording(|note| wording.said(note)))
    }
}

#[pymethods]
impl Report {
    /// Write the tables as CSV, the charts as PNG and SVG, and a page that shows them to a folder.
    ///
    /// They take the place of any earlier report's. Other files are replaced only with `force`.
    #[pyo3(signature = (folder, *, force = false))]
    fn save(&self, py: Python, folder: PathBuf, force: bool) -> PyResult<()> {
        detached(py, 1, || self.0.write_with(folder, force))
    }

    fn _repr_html_(&self, py: Python) -> PyResult<String> {
        detached(py, 1, || self.0.to_html())
    }

    fn __repr__(&self) -> &'static str {
        "<sgd.Report: show it in a notebook, or save(folder) it>"
    }
}
