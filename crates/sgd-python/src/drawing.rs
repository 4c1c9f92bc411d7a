//! Pictures that are drawn when they are asked for, under any title.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyo3::prelude::*;
use sgd_plot::{Chart, Figure, Series, thin};
use sgd_support::atomic::require_replaceable;
use toy::race::{Picture, Race};

use crate::work::detached;

/// How a PNG, a GIF and an SVG file start.
const STARTS: [&[u8]; 4] = [b"\x89PNG", b"GIF8", b"<svg", b"<?xml"];

enum Subject {
    Race(Arc<Race>),
    Charts(Vec<Chart>),
}

#[pyclass(frozen, module = "sgd._sgd")]
pub struct Drawing {
    /// The usual one.
    #[pyo3(get)]
    title: String,
    subject: Subject,
}

impl Drawing {
    pub fn of_race(race: &Arc<Race>) -> Self {
        Self { title: race.function.title.clone(), subject: Subject::Race(race.clone()) }
    }

    pub fn of_charts(title: String, charts: Vec<Chart>) -> Self {
        Self { title, subject: Subject::Charts(charts) }
    }

    fn bytes(&self, format: &str, title: &str) -> Result<Vec<u8>, sgd_plot::Error> {
        let figure = match &self.subject {
            Subject::Charts(charts) => Figure::charts(title, charts.clone()),
            Subject::Race(race) => {
                let mut picture = Picture::new(race);
                picture.title = title.into();
                if format == "gif" {
                    return picture.gif();
                }
                picture.figure()
            }
        };
        if format == "svg" { Ok(figure.to_svg().into()) } else { figure.to_png() }
    }
}

#[pymethods]
impl Drawing {
    /// The `losses` of a run's steps.
    #[staticmethod]
    fn of_losses(title: String, losses: Vec<f64>) -> Self {
        let shown = thin::with_peaks(&thin::both_ways(losses.len(), 1000), |step| losses[step]);
        let line = Series::line("", shown.iter().map(|&step| (step as f64, losses[step])));
        let chart = Chart::new("Step", "Loss of the drawn terms").with(line.thin());
        let is_positive = losses.iter().all(|&loss| loss >= 0.0);
        Self::of_charts(title, vec![if is_positive { chart.log_y() } else { chart }])
    }

    fn draw(&self, py: Python, format: &str, title: &str) -> PyResult<Cow<'static, [u8]>> {
        detached(py, 0, || Ok(self.bytes(format, title)?.into()))
    }

    fn save(
        &self,
        py: Python,
        path: PathBuf,
        format: &str,
        title: &str,
        force: bool,
    ) -> PyResult<()> {
        detached(py, 0, || {
            if !force {
                require_picture(&path)
                    .map_err(|error| sgd_plot::Error::Write(path.clone(), error))?;
            }
            Ok(sgd_plot::save(&path, &self.bytes(format, title)?)?)
        })
    }
}

fn require_picture(path: &Path) -> io::Result<()> {
    require_replaceable(path, "a picture", |file| {
        let mut start = Vec::new();
        file.take(8).read_to_end(&mut start)?;
        Ok(STARTS.iter().any(|known| start.starts_with(known)))
    })
}
