//! `sgd explain`.

use std::collections::HashMap;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use ndarray::{Array1, Array2, s};
use sgd::choices::Decision;
use sgd::linear::Sparse;
use sgd::table::{Batch, Options, Origins, Reader, Rows};
use sgd::{Estimator, Explainer, Features, Layout, Model, Report, SparseRows};
use sgd_plot::Cell;

use crate::flags::DataFlags;
use crate::outputs::{Force, Outputs};
use crate::sink::{first_rows, with_kept_names};
use crate::{Usage, console};

/// Bounds the memory that the contributions take.
const CELLS_AT_ONCE: usize = 1 << 18;
/// A text has hundreds of terms.
const MOST_ROWS_AT_ONCE: usize = 4096;
const LONG_COLUMNS: [&str; 2] = ["feature", "contribution"];

/// Split each row's score among its features, and draw what a model relies on
#[derive(Args)]
#[command(after_help = "Example:
  sgd explain penguins.safetensors penguins.csv --keep species --report why > contributions.csv")]
pub struct Explain {
    /// A model of a table, which `sgd train --out` wrote
    model: PathBuf,
    /// A table, with or without the target; - is standard input
    data: PathBuf,
    /// Write the contributions to this file, and not to standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Copy these columns of the input to the output, as they were typed
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    keep: Vec<String>,
    /// Explain only this row, counted from 1 below any header; a report then charts its contributions
    #[arg(long, value_name = "N")]
    row: Option<NonZeroUsize>,
    /// Of two classes, the one whose log-odds are split [default: the model's own]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    positive: Option<String>,
    /// Write importances, partial dependence and a summary of the contributions to this folder
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    reading: DataFlags,
}

/// Some rows as a model takes them, with any targets and kept columns.
struct Given {
    x: Cells,
    y: Array1<f64>,
    origins: Origins,
    kept: (Vec<String>, Vec<Vec<String>>),
}

enum Cells {
    Table(Array2<f64>, Vec<String>),
    Sparse(Sparse),
}

impl Cells {
    fn features(&self) -> Features<'_> {
        match self {
            Self::Table(x, texts) => Features::of_table(x.view(), texts),
            Self::Sparse(x) => x.into(),
        }
    }

    fn with_rows<T>(&self, rows: Range<usize>, job: impl FnOnce(Features) -> T) -> T {
        match self {
            Self::Table(x, texts) => job(Features::of_table(x.slice(s![rows, ..]), texts)),
            Self::Sparse(x) => job((&x.select(&Vec::from_iter(rows))).into()),
        }
    }
}

impl Explain {
    pub fn run(self) -> Result<()> {
        let mut decision = Decision::default();
        decision.positive.clone_from(&self.positive);
        let model = Model::load(&self.model)?.with_decision(&decision)?;
        let is_net = matches!(model.estimator(), Estimator::Net(_));
        match model.layout() {
            Layout::Images(_) => {
                bail!(Usage("explain is for models of tables, but this one takes images".into()))
            }
            Layout::Sparse(_) if !self.keep.is_empty() => {
                bail!(Usage("--keep is for tables, but this model takes sparse rows".into()))
            }
            _ if is_net && (self.report.is_none() || self.out.is_some() || self.row.is_some()) => {
                bail!(Usage(
                "a network has no exact contributions to write; give only --report DIR, for its \
                 importances and partial dependence"
                    .into()
            ))
            }
            _ => {}
        }
        let mut outputs = Outputs::beside([&self.model, &self.data], self.force);
        outputs.report(self.report.as_ref())?;
        crate::sink::require_csv_name(self.out.as_ref())?;
        outputs.file("--out", self.out.as_ref(), require_replaceable)?;

        let options = self.reading.options_for(&model)?;
        let given = self.read(&model, &options)?;
        let x = given.x.features();
        let located = |error: sgd::Error| error.located(&self.data, &given.origins);
        let rows = self.rows(&given)?;
        if let Some(folder) = &self.report {
            let report = match self.row {
                Some(_) => Report::of_row(&model, &self.data, x, rows.start),
                None => {
                    let labelled = self.labelled_rows(&model, &options)?;
                    let labelled = labelled.as_ref().map(|rows| (rows.x.features(), rows.y.view()));
                    Report::of_explanation(&model, &self.data, x, labelled)
                }
            };
            outputs.write_report(report.map_err(located)?, folder)?;
        }
        if is_net {
            console::note("A network has no exact contributions, so there is only the report.");
            return Ok(());
        }
        let explainer = Explainer::new(&model, x).map_err(located)?;
        console::notes(explainer.note());
        let write = |out: &mut dyn Write| match model.layout().is_very_sparse() {
            true => write_long(&explainer, &model, &given, rows.clone(), out),
            false => write(&explainer, &given, rows.clone(), out),
        };
        let Some(path) = &self.out else { return write(&mut io::stdout().lock()) };
        let mut file = sgd_support::atomic::open(path)?;
        write(&mut file)?;
        file.commit().with_context(|| format!("cannot write {}", path.display()))
    }

    /// The places of the rows to explain.
    fn rows(&self, given: &Given) -> Result<Range<usize>> {
        let count = given.x.features().rows();
        match self.row.map(NonZeroUsize::get) {
            None => Ok(0..count),
            Some(row) if row <= count => Ok(row - 1..row),
            Some(row) => bail!(Usage(format!(
                "--row is {row}, but {} has {count} rows",
                self.data.display()
            ))),
        }
    }

    fn read(&self, model: &Model, options: &Options) -> Result<Given> {
        let Layout::Table(schema) = model.layout() else {
            let Layout::Sparse(layout) = model.layout() else {
                bail!("this command cannot read the model's kind of data")
            };
            let batch = SparseRows::open(&self.data, options)?.next_batch(usize::MAX)?;
            let x = Cells::Sparse(layout.features(batch.x));
            return Ok(Given {
                x,
                y: Array1::default(0),
                origins: batch.origins,
                kept: Default::default(),
            });
        };
        let reader = Reader::open(&self.data, options, Some(schema))?;
        let mut rows = Rows::new(reader, schema, false)?.keeping(&self.keep)?;
        let batch = rows.next_batch(usize::MAX)?;
        console::notes(rows.notes());
        rows.warnings().into_iter().for_each(console::warn);
        Ok(Given::of(batch, rows.kept_names()))
    }

    /// A table's rows that have a target, if there are any and it can be read again.
    fn labelled_rows(&self, model: &Model, options: &Options) -> Result<Option<Given>> {
        let (Layout::Table(schema), true) = (model.layout(), self.data.is_file()) else {
            return Ok(None);
        };
        // The features have been found, so only the target can be absent.
        let reader = Reader::open(&self.data, options, Some(schema))?;
        let Ok(mut rows) = Rows::new(reader, schema, true) else { return Ok(None) };
        Ok(Some(Given::of(rows.next_batch(usize::MAX)?, Vec::new()))
            .filter(|rows| rows.y.len() > 1))
    }
}

impl Given {
    fn of(Batch { x, texts, y, origins, kept, .. }: Batch, names: Vec<String>) -> Self {
        Self { x: Cells::Table(x, texts), y, origins, kept: (names, kept) }
    }

    /// Writes a `header`, and then the `records` of some `rows`, so many at a time.
    fn write(
        &self,
        header: &[String],
        rows: Range<usize>,
        at_once: usize,
        out: &mut dyn Write,
        records: impl Fn(usize, Features, &mut csv::Writer<Vec<u8>>) -> Result<()>,
    ) -> Result<()> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(header)?;
        for first in (rows.start..=rows.end).step_by(at_once) {
            self.x
                .with_rows(first..rows.end.min(first + at_once), |x| records(first, x, &mut csv))?;
            let written =
                std::mem::replace(&mut csv, csv::Writer::from_writer(Vec::new())).into_inner()?;
            out.write_all(&written).context("cannot write the contributions")?;
        }
        Ok(())
    }
}

/// Fails if `path` holds anything but contributions: numbers from a column `base` on, which is the
/// same in every row of a class.
fn require_replaceable(path: &Path) -> io::Result<()> {
    sgd_support::atomic::require_replaceable(path, "a file of contributions", |file| {
        let rows = first_rows(file, 100);
        let Some((header, rows)) = rows.split_first() else { return Ok(false) };
        if Vec::from_iter(header.iter().filter(|&name| name != "class"))
            == [&["row"], &LONG_COLUMNS[..]].concat()
        {
            return Ok(true);
        }
        let Some(base) = header.iter().position(|name| name == "base") else { return Ok(false) };
        let class = base.checked_sub(1).filter(|&column| &header[column] == "class");
        let is_ours =
            |cell: &str| cell.parse().is_ok_and(|number: f64| format!("{number:?}") == cell);
        let mut bases = HashMap::new();
        Ok(rows.iter().all(|row| {
            let first = *bases.entry(class.map(|column| &row[column])).or_insert(&row[base]);
            first == &row[base] && row.iter().skip(base).all(is_ours)
        }))
    })
}

fn escaped(text: &str) -> String {
    Cell::escape(text).into_owned()
}

/// A line for each row and score, with a column for each feature.
fn write(
    explainer: &Explainer,
    given: &Given,
    rows: Range<usize>,
    out: &mut dyn Write,
) -> Result<()> {
    let own =
        explainer.word_columns().into_iter().chain(explainer.columns()).map(|name| escaped(&name));
    let header = with_kept_names(&given.kept.0, own.collect());
    let classes = explainer.classes();
    let at_once =
        CELLS_AT_ONCE.div_ceil(header.len() * classes.map_or(1, <[_]>::len)).min(MOST_ROWS_AT_ONCE);
    given.write(&header, rows, at_once, out, |first, x, csv| {
        let contributions = explainer.contributions(x)?;
        for (row, scores) in contributions.values.outer_iter().enumerate() {
            for (score, values) in scores.outer_iter().enumerate() {
                let words = explainer.words(x, row, score);
                let kept = given.kept.1.iter().map(|column| &column[first + row]);
                let texts = kept.chain(&words).chain(classes.map(|classes| &classes[score]));
                let numbers = [&contributions.base[score]].into_iter().chain(values);
                csv.write_record(
                    texts
                        .map(|text| escaped(text))
                        .chain(numbers.map(|number| format!("{:?}", number + 0.0))),
                )?;
            }
        }
        Ok(())
    })
}

/// A line for the base and for each contribution that is not 0.
fn write_long(
    explainer: &Explainer,
    model: &Model,
    given: &Given,
    rows: Range<usize>,
    out: &mut dyn Write,
) -> Result<()> {
    let classes = explainer.classes();
    let header =
        ["row"].into_iter().chain(classes.map(|_| "class")).chain(LONG_COLUMNS).map(String::from);
    given.write(
        &Vec::from_iter(header),
        rows,
        CELLS_AT_ONCE.div_ceil(model.layout().width()).max(16),
        out,
        |first, x, csv| {
            let (base, parts) = explainer.sparse_contributions(x)?;
            for place in 0..parts.rows() {
                let (row, score) = (first + place / base.len(), place % base.len());
                let named = parts
                    .row(place)
                    .iter()
                    .map(|(feature, part)| (model.layout().feature_name(feature), part));
                for (name, part) in [("base".into(), base[score])].into_iter().chain(named) {
                    let class = classes.map(|classes| escaped(&classes[score]));
                    csv.write_record(
                        [(row + 1).to_string()]
                            .into_iter()
                            .chain(class)
                            .chain([name, format!("{:?}", part + 0.0)]),
                    )?;
                }
            }
            Ok(())
        },
    )
}
