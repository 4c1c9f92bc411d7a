//! CSVs, figures as PNG and SVG, and one page that shows them.

mod classes;
mod diagnostics;
mod explanation;
mod features;
mod folder;
mod learning;
mod page;
mod ranking;
mod row;
mod scores;
mod sparse;
mod typeset;

use std::path::Path;

use sgd_learn::Predict;
use sgd_plot::{Figure, Sheet, row};
use sgd_support::wording::rounded;

use crate::data::{Data, Layout};
use crate::error::Result;
use crate::evaluate::Evaluation;
use crate::model::Model;
use crate::theory::Theory;
use crate::train::{Comparison, Trained};
use scores::{cross_validation, residuals, scores};

/// The most rows of a CSV that the page shows, and of bars in a figure.
const MOST_SHOWN: usize = 30;

/// Tables and figures about a run, ready to be written to a folder.
pub struct Report {
    title: String,
    notes: Vec<String>,
    sections: Vec<Section>,
}

struct Section {
    /// The stem of its files' names.
    name: &'static str,
    caption: String,
    sheet: Sheet,
    figure: Option<Figure>,
}

impl Report {
    /// The names of all the files that a report may write.
    pub fn file_names() -> impl Iterator<Item = String> {
        let stems = [
            "scores",
            "learning-curve",
            "within-epochs",
            "gradient-norms",
            "sweep",
            "confusion",
            "classes",
            "roc",
            "precision-recall",
            "calibration",
            "cross-validation",
            "diagnostics",
            "mistakes",
            "residuals",
            "coefficients",
            "importances",
            "words",
            "lasso-path",
            "compare",
            "compare-curves",
            "constants",
            "theory",
            "dependence",
            "dependence-categories",
            "contributions",
            "contributions-by-value",
            "row",
        ];
        stems
            .into_iter()
            .flat_map(|stem| ["csv", "png", "svg"].map(|extension| format!("{stem}.{extension}")))
            .chain(["coefficients.md", "coefficients.tex", "index.html"].map(String::from))
    }

    /// About a run on `data`. Mistakes and residuals are those of the test data if there is any,
    /// or else of the validation rows, or else of the training rows.
    pub fn of_training(trained: &Trained, data: &Data, test: Option<&Data>) -> Result<Self> {
        let model = &trained.model;
        let evaluations = trained.evaluations();
        let (part, evaluation) = evaluations[evaluations.len() - 1];
        let scored = test.or(data.test()).filter(|_| part == "test").unwrap_or(data);
        let mut sections = vec![scores(&evaluations)];
        sections.extend(cross_validation(trained));
        sections.extend(learning::sections(model));
        sections.extend(sparse::path(model));
        sections.extend(Self::details(model, scored, part, evaluation)?);
        sections.extend(diagnostics::section(model, data, &trained.training)?);
        Ok(Self {
            title: title("Training on", &data.path),
            notes: [data.notes(), &[stop(model)], &trained.notes, &trained.warnings].concat(),
            sections,
        })
    }

    /// About a stream from `source`, with its model's scores on any `test` data.
    #[cfg(feature = "streams")]
    pub fn of_stream(
        streamed: &crate::train::Streamed,
        source: &Path,
        test: Option<&Data>,
    ) -> Result<Self> {
        let model = &streamed.model;
        let scored = test.map(|test| model.evaluate(test)).transpose()?;
        let evaluations = [("progressive", &streamed.progressive)]
            .into_iter()
            .chain(scored.iter().map(|scores| ("test", scores)));
        let mut sections = vec![scores(&Vec::from_iter(evaluations))];
        sections.extend(learning::sections(model));
        match test.zip(scored.as_ref()) {
            Some((test, scored)) => sections.extend(Self::details(model, test, "test", scored)?),
            None => sections.extend(sparse::words(model)),
        }
        Ok(Self {
            title: title("Streaming", source),
            notes: [&streamed.notes[..], &streamed.warnings].concat(),
            sections,
        })
    }

    /// About a model's scores on `data`.
    pub fn of_evaluation(model: &Model, data: &Data) -> Result<Self> {
        Self::of_scores(model, data, &model.evaluate(data)?)
    }

    /// The same, from an `evaluation` of the model on that data, if that has been made already.
    pub fn of_scores(model: &Model, data: &Data, evaluation: &Evaluation) -> Result<Self> {
        let mut sections = vec![scores(&[("given", evaluation)])];
        sections.extend(Self::details(model, data, "given", evaluation)?);
        Ok(Self {
            title: title("Scores on", &data.path),
            notes: [data.notes(), data.warnings(), &evaluation.warnings(model)].concat(),
            sections,
        })
    }

    /// All that can be said of a `model` after its run: [`Report::of_evaluation`], and how its loss
    /// fell. `earlier` holds scores from that run, each with the rows that it is of, their number,
    /// its name, its value and the baseline's. If they show that `data` is the training rows, it gets their diagnostics.
    pub fn of_model(
        model: &Model,
        data: &Data,
        earlier: &[(String, usize, String, f64, f64)],
    ) -> Result<Self> {
        // A formula leaves incomplete rows out, and so must the report of its fit.
        let complete = data.rows_without_gaps();
        let were_fitted = complete.len() < data.rows() && complete.len() == model.history().rows;
        let complete =
            (were_fitted && model.fit_statistics().is_some()).then(|| data.select(&complete));
        let data = complete.as_ref().unwrap_or(data);
        let evaluation = model.evaluate(data)?;
        let mut report = Self::of_scores(model, data, &evaluation)?;
        let mut is_training = false;
        for (part, rows, name, score, baseline) in earlier {
            report.sections[0].sheet.push(row![
                part.as_str(),
                *rows,
                name.as_str(),
                *score,
                *baseline
            ]);
            let is_same = evaluation
                .scores
                .get(name)
                .is_some_and(|own| (own - score).abs() <= 1e-9 * score.abs());
            is_training |=
                part == "training" && name == model.criterion() && *rows == data.rows() && is_same;
        }
        report.sections.splice(1..1, Self::of_learning(model).sections);
        if is_training {
            report.sections.extend(diagnostics::section(model, data, &evaluation)?);
        }
        Ok(report)
    }

    /// About how a model's loss fell in training.
    pub fn of_learning(model: &Model) -> Self {
        let notes = vec![stop(model)];
        Self {
            title: "Training".into(),
            notes,
            sections: learning::sections(model).into_iter().chain(sparse::path(model)).collect(),
        }
    }

    /// About a comparison on `data`.
    pub fn of_comparison(comparison: &Comparison, data: &Data) -> Self {
        let caption = "Mean and standard deviation of the runs that did not diverge";
        let mut sections = vec![
            Section {
                name: "compare",
                caption: caption.into(),
                sheet: comparison.summary(),
                figure: None,
            },
            Section {
                name: "compare-curves",
                caption: "Learning curves".into(),
                sheet: comparison.curves(),
                figure: comparison.figure(),
            },
        ];
        sections.extend(comparison.sweep().map(|(sheet, chart)| {
            let caption = "The validation loss against the learning rate";
            let figure = Some(Figure::charts(caption, vec![chart]));
            Section { name: "sweep", caption: caption.into(), sheet, figure }
        }));
        Self {
            title: title("Comparison on", &data.path),
            notes: [data.notes(), data.warnings()].concat(),
            sections,
        }
    }

    /// About the theorems on `data`.
    pub fn of_theory(theory: &Theory, data: &Data) -> Self {
        let mut constants = Sheet::new(["name", "value"]);
        constants.extend(theory.named_constants().map(|(name, value)| row![name, value]));
        let sections = vec![
            Section {
                name: "theory",
                caption: format!(
                    "The expected {}: simulated, exact and bounded",
                    theory.measure_in_words()
                ),
                sheet: theory.sheet(),
                figure: Some(Figure::charts(&theory.title(), theory.charts())),
            },
            Section {
                name: "constants",
                caption: "The constants, for one row a step".into(),
                sheet: constants,
                figure: None,
            },
        ];
        Self {
            title: title("The theorems on", &data.path),
            notes: [data.notes(), &[theory.objective()], &theory.warnings, &theory.findings]
                .concat(),
            sections,
        }
    }

    fn details(
        model: &Model,
        data: &Data,
        part: &str,
        evaluation: &Evaluation,
    ) -> Result<Vec<Section>> {
        if *data.layout() != model.layout || evaluation.places.last() >= Some(&data.rows()) {
            return Err(crate::error::Error::file(
                &data.path,
                "this is not the data that the model was scored on",
            ));
        }
        let errors = classes::confusion(model, part, evaluation)
            .unwrap_or_else(|| residuals(data, part, evaluation));
        let explanation = match &model.layout {
            Layout::Images(images) => classes::mistakes(images, data, part, evaluation),
            _ => features::explain(model, data, part, evaluation)?,
        };
        let per_class = classes::per_class(model, part, evaluation);
        let curves = ranking::sections(model, part, evaluation);
        Ok([errors]
            .into_iter()
            .chain(per_class)
            .chain(curves)
            .chain(explanation)
            .chain(sparse::words(model))
            .collect())
    }

    /// The same, with each note passed through `reword`, which can respell the options that it names.
    pub fn with_wording(self, reword: impl Fn(&str) -> String) -> Self {
        Self { notes: self.notes.iter().map(|note| reword(note)).collect(), ..self }
    }

    /// The page as a piece of HTML that holds its pictures, as a notebook shows it.
    pub fn to_html(&self) -> Result<String> {
        page::embedded(self)
    }

    /// Writes the files, each atomically, in place of those of any earlier report. It fails rather
    /// than replace any other file.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<()> {
        self.write_with(folder, false)
    }

    /// The same, but with `force` it replaces any file that has the name of one of its own.
    pub fn write_with(&self, folder: impl AsRef<Path>, force: bool) -> Result<()> {
        let mut files = Vec::new();
        for Section { name, caption, sheet, figure } in &self.sections {
            sgd_support::cancel::check();
            files.push((format!("{name}.csv"), sheet.to_csv()));
            if *name == "coefficients" {
                files.push((format!("{name}.md"), typeset::markdown(caption, sheet).into()));
                files.push((format!("{name}.tex"), typeset::latex(caption, sheet).into()));
            }
            if let Some(figure) = figure {
                files.push((format!("{name}.png"), figure.to_png()?));
                files.push((format!("{name}.svg"), figure.to_svg().into()));
            }
        }
        folder::write(folder.as_ref(), &files, &page::render(self, &files), force)
    }

    /// Fails if the `folder` has a page that is no report's, which can be known before any work.
    pub fn require_replaceable(folder: impl AsRef<Path>) -> Result<()> {
        folder::require_page_replaceable(folder.as_ref())
    }
}

fn stop(model: &Model) -> String {
    format!("Training stopped because {}.", model.history().stop)
}

fn title(what: &str, source: &Path) -> String {
    format!("{what} {}", source.file_name().unwrap_or(source.as_os_str()).display())
}
