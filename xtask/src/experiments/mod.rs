//! Every table and figure: how its numbers are computed, and how they are shown.

mod boosting;
mod context;
mod diagram;
mod digits;
mod guarantee;
mod local_minima;
mod optimizers;
mod quadratics;
mod recipes;
mod redundancy;
mod regressions;
mod residuals;
mod solvers;
mod table1;
mod table2;
mod theorems;

use anyhow::Result;
pub use context::Context;
use sgd_plot::{Chart, Figure, Sheet};

pub fn all() -> Vec<Experiment> {
    let mut all = vec![table1::experiment(), table2::experiment(), diagram::experiment()];
    all.extend(quadratics::experiments());
    all.extend(digits::experiments());
    all.extend(recipes::experiments());
    all.extend(theorems::experiments());
    all.extend([guarantee::experiment(), optimizers::experiment()]);
    all.extend(solvers::experiments());
    all.extend([local_minima::experiment(), redundancy::experiment(), residuals::experiment()]);
    all.extend(boosting::experiments());
    all
}

type Compute = dyn Fn(&Context) -> Result<Sheet>;
type Present = dyn Fn(&str, &Sheet) -> Shown;

pub struct Experiment {
    pub id: String,
    pub title: String,
    pub by_default: bool,
    compute: Box<Compute>,
    /// Sees only the title and the sheet, so that what is shown is what is saved.
    present: Box<Present>,
}

impl Experiment {
    fn new(
        id: impl Into<String>,
        title: impl Into<String>,
        compute: impl Fn(&Context) -> Result<Sheet> + 'static,
        present: impl Fn(&str, &Sheet) -> Shown + 'static,
    ) -> Self {
        Self {
            id: id.into(),
            title: title.into(),
            by_default: true,
            compute: Box::new(compute),
            present: Box::new(present),
        }
    }

    pub fn present(&self, sheet: &Sheet) -> Shown {
        (self.present)(&self.title, sheet)
    }
}

/// An experiment's part of the results page.
pub struct Shown {
    pub figure: Option<Figure>,
    /// Markdown.
    pub caption: String,
}

impl Shown {
    fn figure(figure: Figure, caption: impl Into<String>) -> Self {
        Self { figure: Some(figure), caption: caption.into() }
    }

    fn charts(title: &str, charts: impl Into<Vec<Chart>>, caption: impl Into<String>) -> Self {
        Self::figure(Figure::charts(title, charts.into()), caption)
    }
}

/// A Markdown table from lines whose cells are separated by ` | `.
fn markdown_table(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    let rule = vec!["---"; header.split(" | ").count()].join(" | ");
    [header.to_owned(), rule].into_iter().chain(rows).map(|line| format!("| {line} |\n")).collect()
}
