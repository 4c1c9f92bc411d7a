//! Our side of the linear models' cases.

use anyhow::Result;
use ndarray::{Array1, Array2};
use sgd_core::{Seed, metrics};
use sgd_learn::{Fit, Predict};
use sgd_linear::{Settings, Solver};

use super::case::Case;
use super::python::Python;
use super::timing::{Timing, best_time};

pub fn cases() -> [Case; 2] {
    [
        Case {
            id: "least-squares",
            title: "Least squares, 1,000,000 × 50",
            threads: 2,
            ours: |python, _| {
                fit(python, Settings::default(), "QR, refinement and standard errors")
            },
            script: ("linear", &[]),
            peers: &["lstsq"],
        },
        Case {
            id: "linear-sgd",
            title: "Five epochs of linear SGD, 1,000,000 × 50",
            threads: 1,
            ours: |python, _| {
                let settings = Settings::default().with_solver(Solver::Stochastic).with_epochs(5);
                fit(python, settings, "standardising and averaging included")
            },
            script: ("linear", &[]),
            peers: &["sgd"],
        },
    ]
}

fn fit(python: &Python, settings: Settings, remark: &str) -> Result<Vec<Timing>> {
    let rows = 1_000_000;
    let columns = 50;
    let mut normals = Seed::new(0).normals();
    let x =
        Array2::from_shape_vec((rows, columns), normals.by_ref().take(rows * columns).collect())?;
    let y = x.dot(&Array1::linspace(-1.0, 1.0, columns)) + Array1::from_iter(normals.take(rows));
    python.share("x", &x)?;
    python.share("y", &y)?;
    let (seconds, model) = best_time(|| settings.fit(&x, &y))?;
    let note = format!("RMSE {:.5}; {remark}", metrics::rmse(&model.predict(&x)?, &y)?);
    Ok(vec![Timing::ours(seconds, note)])
}
