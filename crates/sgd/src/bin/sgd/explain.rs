//! `sgd explain`.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use ndarray::Axis;
use sgd::table::{Batch, Options, Reader, Rows, Schema};
use sgd::{Estimator, Explainer, Layout, Model, Report};
use sgd_plot::Cell;

use crate::flags::DataFlags;
use crate::outputs::{Force, Outputs};
use crate::sink::{first_rows, with_kept_names};
use crate::{Usage, console};

/// Bounds the memory that the contributions take.
const CELLS_AT_ONCE: usize = 1 << 18;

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
    /// Write importances, partial dependence and a summary of the contributions to this folder
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    reading: DataFlags,
}

impl Explain {
    pub fn run(self) -> Result<()> {
        let model = Model::load(&self.model)?;
        let Layout::Table(schema) = model.layout() else {
            bail!(Usage("explain is for models of tables, but this one takes images".into()));
        };
        let is_net = matches!(model.estimator(), Estimator::Net(_));
        if is_net && (self.report.is_none() || self.out.is_some()) {
            bail!(Usage(
                "a network has no exact contributions to write; give only --report DIR, for its \
                 importances and partial dependence"
                    .into()
            ));
        }
        let mut outputs = Outputs::beside([&self.model, &self.data], self.force);
        outputs.report(self.report.as_ref())?;
        crate::sink::require_csv_name(self.out.as_ref())?;
        outputs.file("--out", self.out.as_ref(), require_replaceable)?;

        let options = self.reading.options_for(&model)?;
        let reader = Reader::open(&self.data, &options, Some(schema))?;
        let mut rows = Rows::new(reader, schema, false)?.keeping(&self.keep)?;
        let batch = rows.next_batch(usize::MAX)?;
        console::notes(rows.notes());
        rows.warnings().into_iter().for_each(console::warn);
        let located = |error: sgd::Error| error.located(&self.data, &batch.origins);

        if let Some(folder) = &self.report {
            let labelled = self.labelled_rows(schema, &options)?;
            let labelled = labelled.as_ref().map(|rows| ((&rows.x).into(), rows.y.view()));
            let report = Report::of_explanation(&model, &self.data, (&batch.x).into(), labelled);
            outputs.write_report(report.map_err(located)?, folder)?;
        }
        if is_net {
            console::note("A network has no exact contributions, so there is only the report.");
            return Ok(());
        }
        let explainer = Explainer::new(&model, (&batch.x).into()).map_err(located)?;
        console::notes(explainer.note());
        let own = explainer.columns().iter().map(|name| Cell::escape(name).into_owned()).collect();
        let header = with_kept_names(&rows.kept_names(), own);
        let Some(path) = &self.out else {
            return write(&explainer, &header, &batch, io::stdout().lock());
        };
        let mut file = sgd_support::atomic::open(path)?;
        write(&explainer, &header, &batch, &mut file)?;
        file.commit().with_context(|| format!("cannot write {}", path.display()))
    }

    /// The rows that have a target, if there are any and the data can be read again.
    fn labelled_rows(&self, schema: &Schema, options: &Options) -> Result<Option<Batch>> {
        if !self.data.is_file() {
            return Ok(None);
        }
        // The features have been found, so only the target can be absent.
        let reader = Reader::open(&self.data, options, Some(schema))?;
        let Ok(mut rows) = Rows::new(reader, schema, true) else { return Ok(None) };
        Ok(Some(rows.next_batch(usize::MAX)?).filter(|batch| batch.y.len() > 1))
    }
}

/// Fails if `path` holds anything but contributions: numbers from a column `base` on, which is the
/// same in every row of a class.
fn require_replaceable(path: &Path) -> io::Result<()> {
    sgd_support::atomic::require_replaceable(path, "a file of contributions", |file| {
        let rows = first_rows(file, 100);
        let Some((header, rows)) = rows.split_first() else { return Ok(false) };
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

fn write(
    explainer: &Explainer,
    header: &[String],
    batch: &Batch,
    mut out: impl Write,
) -> Result<()> {
    let mut emit = |csv: csv::Writer<Vec<u8>>| -> Result<()> {
        out.write_all(&csv.into_inner()?).context("cannot write the contributions")
    };
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(header)?;
    emit(csv)?;
    let classes = explainer.classes();
    let at_once = CELLS_AT_ONCE.div_ceil(header.len() * classes.map_or(1, <[_]>::len));
    for (first, x) in (0..).step_by(at_once).zip(batch.x.axis_chunks_iter(Axis(0), at_once)) {
        let contributions = explainer.contributions(x.into())?;
        let mut csv = csv::Writer::from_writer(Vec::new());
        for (row, scores) in (first..).zip(contributions.values.outer_iter()) {
            for (score, values) in scores.outer_iter().enumerate() {
                let kept = batch.kept.iter().map(|column| &column[row]);
                let texts = kept.chain(classes.map(|classes| &classes[score]));
                let numbers = [&contributions.base[score]].into_iter().chain(values);
                let texts = texts.map(|text| Cell::escape(text).into_owned());
                csv.write_record(texts.chain(numbers.map(|number| format!("{:?}", number + 0.0))))?;
            }
        }
        emit(csv)?;
    }
    Ok(())
}
