//! What an experiment is: a sheet of numbers, and a way to show it.

use anyhow::Result;
use sgd_plot::{Chart, Figure, Sheet};

use super::context::Context;

type Compute = dyn Fn(&Context) -> Result<Sheet> + Send + Sync;
type Present = dyn Fn(&str, &Sheet) -> Shown + Send + Sync;

pub struct Experiment {
    pub id: String,
    pub title: String,
    pub by_default: bool,
    compute: Box<Compute>,
    /// Sees only the title and the sheet, so that what is shown is what is saved.
    present: Box<Present>,
}

impl Experiment {
    pub(super) fn new(
        id: impl Into<String>,
        title: impl Into<String>,
        compute: impl Fn(&Context) -> Result<Sheet> + Send + Sync + 'static,
        present: impl Fn(&str, &Sheet) -> Shown + Send + Sync + 'static,
    ) -> Self {
        Self {
            id: id.into(),
            title: title.into(),
            by_default: true,
            compute: Box::new(compute),
            present: Box::new(present),
        }
    }

    pub(super) fn only_on_request(self) -> Self {
        Self { by_default: false, ..self }
    }

    pub fn compute(&self, context: &Context) -> Result<Sheet> {
        let mut context = context.clone();
        context.running.clone_from(&self.id);
        (self.compute)(&context)
    }

    pub fn present(&self, sheet: &Sheet) -> Shown {
        let mut shown = (self.present)(&self.title, sheet);
        shown.figures.iter_mut().for_each(|(stem, _)| stem.insert_str(0, &self.id));
        shown
    }
}

/// An experiment's part of the results page.
pub struct Shown {
    /// Each with the stem of its files, in front of which the experiment puts its id.
    pub figures: Vec<(String, Figure)>,
    /// Of an animation, if it has one.
    pub frames: Vec<Figure>,
    /// Markdown.
    pub caption: String,
}

impl Shown {
    pub(super) fn figure(figure: Figure, caption: impl Into<String>) -> Self {
        Self { figures: vec![(String::new(), figure)], ..Self::text(caption.into()) }
    }

    pub(super) fn text(caption: String) -> Self {
        Self { figures: Vec::new(), frames: Vec::new(), caption }
    }

    pub(super) fn charts(
        title: &str,
        charts: impl Into<Vec<Chart>>,
        caption: impl Into<String>,
    ) -> Self {
        Self::figure(Figure::charts(title, charts.into()), caption)
    }
}

/// A Markdown table from lines whose cells are separated by ` | `.
pub(super) fn markdown_table(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    let rule = vec!["---"; header.split(" | ").count()].join(" | ");
    [header.to_owned(), rule].into_iter().chain(rows).map(|line| format!("| {line} |\n")).collect()
}
