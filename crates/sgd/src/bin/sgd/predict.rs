//! `sgd predict`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use ndarray::{Array2, ArrayView1, Axis};
use sgd::choices::Decision;
use sgd::table::{Options, Reader, Rows, Schema};
use sgd::{Data, ImageLayout, Layout, Model, Predict, SparseLayout, SparseRows};
use sgd_learn::Features;

use crate::flags::DataFlags;
use crate::outputs::{Force, Outputs};
use crate::sink::{self, Kept, Outcome, Sink};
use crate::{Usage, console};

/// Bounds the memory that a table of any length takes.
const CELLS_AT_ONCE: usize = 1 << 19;
/// Where a model has more, they are sparse.
const MOST_INPUTS_IN_A_ROW: usize = 256;

/// Write a model's predictions as CSV, a row for each row or picture
#[derive(Args)]
#[command(after_help = "Examples:
  sgd predict penguins.safetensors penguins.csv --keep island --probabilities
  sgd predict digits.safetensors photo.jpg --show")]
pub struct Predictions {
    /// A file that `sgd train --out` wrote
    model: PathBuf,
    /// Tables, where - is standard input; for an image model, PNG or JPEG pictures, folders of them, or IDX data
    #[arg(default_value = "-", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Write to this file, and not to standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Copy these columns of the input to the output, as they were typed
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    keep: Vec<String>,
    /// Add a column for each class's probability
    #[arg(long)]
    probabilities: bool,
    /// For a regression, add `lower` and `upper`, which hold a new observation with this probability
    #[arg(long, value_name = "LEVEL")]
    interval: Option<f64>,
    /// Draw each picture as the model saw it, on standard error
    #[arg(long)]
    show: bool,
    /// Only resize pictures [default: frame them as the training images were framed]
    #[arg(long)]
    as_is: bool,
    /// Find the handwriting in each picture, and frame it as MNIST frames its digits
    #[arg(long, conflicts_with = "as_is")]
    frame: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    decision: Decision,
    #[command(flatten)]
    reading: DataFlags,
}

impl Predictions {
    pub fn run(mut self) -> Result<()> {
        let model = Model::load(&self.model)?.with_decision(&self.decision)?;
        if let Layout::Images(_) = model.layout() {
            self.inputs =
                self.inputs.iter().map(|path| unfolded(path)).collect::<Result<Vec<_>>>()?.concat();
        }
        if self.probabilities && model.layout().classes().is_none() {
            bail!(Usage(
                "--probabilities needs a model of classes, but this one predicts numbers".into()
            ));
        }
        if !self.keep.is_empty() && !matches!(model.layout(), Layout::Table(_)) {
            bail!(Usage("--keep is for tables, but this model takes images or sparse rows".into()));
        }
        // No rows at all are enough to find out whether the model can do these.
        let none = Array2::<f64>::zeros((0, model.layout().width()));
        self.outcome(&model, (&none).into())?;
        console::notes(model.response_note());
        if let Some(warning) = self.interval.and_then(|level| model.interval_warning(level)) {
            console::warn(warning);
        }
        let Some(path) = &self.out else {
            return self.write(&model, io::stdout().lock(), "standard output");
        };
        let mut outputs = Outputs::beside(self.inputs.iter().chain([&self.model]), self.force);
        sink::require_csv_name(Some(path))?;
        outputs.file("--out", Some(path), |path| sink::require_replaceable(path, &self.keep))?;
        let mut file = sgd_support::atomic::open(path)?;
        self.write(&model, &mut file, &path.display().to_string())?;
        file.commit().with_context(|| format!("cannot write {}", path.display()))
    }

    fn outcome(&self, model: &Model, x: Features) -> sgd::Result<Outcome> {
        let predicted = model.predict(x)?;
        let chosen = model.classes_of(&predicted);
        let intervals =
            self.interval.map(|level| model.prediction_intervals(x, level)).transpose()?;
        Ok(Outcome { predicted, chosen, intervals })
    }

    fn write(&self, model: &Model, out: impl Write, name: &str) -> Result<()> {
        let layout = model.layout();
        let options = self.reading.options_for(model)?;
        let names_files =
            matches!(layout, Layout::Images(_)) && !self.inputs.iter().all(|path| is_idx(path));
        let mut sink = Sink {
            out,
            classes: layout.classes(),
            probabilities: self.probabilities,
            names_files,
            has_header: false,
        };
        for path in &self.inputs {
            let mut emit = |outcome: Outcome, kept: Kept| {
                sink.write(&outcome, kept, path).with_context(|| format!("cannot write {name}"))
            };
            match layout {
                Layout::Table(schema) => self.table(model, schema, path, &options, emit)?,
                Layout::Images(images) => {
                    emit(self.images(model, images, path, &options)?, Kept::default())?
                }
                Layout::Sparse(sparse) => self.sparse(model, sparse, path, &options, emit)?,
                _ => bail!("this command cannot read the model's kind of data"),
            }
        }
        Ok(())
    }

    fn table(
        &self,
        model: &Model,
        schema: &Schema,
        path: &Path,
        options: &Options,
        mut emit: impl FnMut(Outcome, Kept) -> Result<()>,
    ) -> Result<()> {
        if (path.is_dir() && !Reader::is_folder_of_parts(path)) || Data::is_built_in(path) {
            bail!(
                "{}: the model takes a table; name a delimited text, Excel or Parquet file",
                path.display()
            );
        }
        let mut rows = Rows::new(Reader::open(path, options, Some(schema))?, schema, false)?
            .keeping(&self.keep)?;
        let names = rows.kept_names();
        let outputs = model.layout().classes().map_or(1, <[_]>::len);
        let width = model.inputs().min(MOST_INPUTS_IN_A_ROW).max(schema.features.len())
            + outputs
            + 8 * names.len();
        loop {
            let batch = rows.next_batch(CELLS_AT_ONCE.div_ceil(width))?;
            let outcome = self
                .outcome(model, Features::of_table(batch.x.view(), &batch.texts))
                .map_err(|error| error.located(path, &batch.origins))?;
            emit(outcome, Kept { names: &names, columns: &batch.kept })?;
            if batch.x.nrows() == 0 {
                console::notes(rows.notes());
                rows.warnings().into_iter().for_each(console::warn);
                return Ok(());
            }
        }
    }

    fn sparse(
        &self,
        model: &Model,
        layout: &SparseLayout,
        path: &Path,
        options: &Options,
        mut emit: impl FnMut(Outcome, Kept) -> Result<()>,
    ) -> Result<()> {
        let mut rows = SparseRows::open(path, options)?;
        // Trees and networks write each row out in full.
        let width =
            if let sgd::Estimator::Linear(_) = model.estimator() { 1 } else { model.inputs() / 16 };
        loop {
            let batch = rows.next_batch(
                CELLS_AT_ONCE.div_ceil(width.max(model.layout().classes().map_or(1, <[_]>::len))),
            )?;
            let x = layout.features(batch.x);
            let outcome = self
                .outcome(model, (&x).into())
                .map_err(|error| error.located(path, &batch.origins))?;
            emit(outcome, Kept::default())?;
            if x.rows() == 0 {
                return Ok(());
            }
        }
    }

    fn images(
        &self,
        model: &Model,
        layout: &ImageLayout,
        path: &Path,
        options: &Options,
    ) -> Result<Outcome> {
        if path == Path::new("-") {
            bail!(Usage(
                "the model takes images; name PNG or JPEG pictures, IDX data, or mnist".into()
            ));
        }
        if is_idx(path) {
            let data = if path.is_file() {
                Data::open_unlabelled(path, layout)
            } else {
                Data::open_like(path, model.layout(), options)
            }?;
            return Ok(self.outcome(model, data.features())?);
        }
        let picture = match (self.as_is, self.frame) {
            (true, _) => layout.resize(path),
            (_, true) => layout.frame(path),
            _ => layout.picture(path),
        }?;
        if self.show {
            console::note(format!("{}\n{}", path.display(), drawn(&picture, layout.colours)));
        }
        Ok(self.outcome(model, picture.flatten().view().insert_axis(Axis(0)).into())?)
    }
}

/// The pictures in a folder, or else the `path` itself.
fn unfolded(path: &Path) -> Result<Vec<PathBuf>> {
    let is_folder = path.is_dir() && !Data::is_built_in(path);
    let pictures = if is_folder { sgd::pictures_in(path)? } else { Vec::new() };
    Ok(if pictures.is_empty() { vec![path.into()] } else { pictures })
}

fn is_idx(path: &Path) -> bool {
    let is_picture = path.extension().is_some_and(|extension| {
        ["png", "jpg", "jpeg"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    });
    !is_picture
        && (!path.is_file()
            || mnist_io::Dataset::is_member(path)
            || path.file_name().is_some_and(|name| name.to_string_lossy().contains("idx")))
}

/// Two characters for a pixel make it about square.
fn drawn(picture: &Array2<f32>, colours: usize) -> String {
    let shade = |pixel: ArrayView1<f32>| {
        ["· ", "░░", "▒▒", "▓▓", "██"]
            [((pixel.sum() / colours as f32 * 4.0).round() as usize).min(4)]
    };
    let line = |row: ArrayView1<f32>| {
        String::from_iter(row.exact_chunks(colours).into_iter().map(shade)) + "\n"
    };
    picture.rows().into_iter().map(line).collect()
}
