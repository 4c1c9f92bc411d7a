use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use sgd::choices::Shared;
use sgd::table::Task;
use sgd::{Checkpoint, Data, Framing, Layout, Reading};

use super::DataFlags;
use super::rows::RowFlags;
use crate::outputs::{Force, Outputs};
use crate::{Usage, console};

/// What every run of `train` or `compare` takes.
#[derive(Args)]
pub struct RunFlags {
    /// mnist, a folder of IDX files, one with a folder of pictures for each class, a LIBSVM file, or a table: delimited text, plain or gzipped, Excel or Parquet; - is standard input
    pub data: PathBuf,
    /// Data to score on [default: a folder's test images]
    #[arg(long, value_name = "DATA")]
    pub test: Option<PathBuf>,
    #[command(flatten)]
    pub shared: Shared,
    /// Write CSVs, figures as PNG and SVG, and a page that shows them to this folder
    #[arg(long, value_name = "DIR")]
    pub report: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    rows: RowFlags,
    #[command(flatten)]
    reading: DataFlags,
}

impl RunFlags {
    /// With the report's files already checked.
    pub fn outputs(&self, validation: Option<&PathBuf>) -> Result<Outputs> {
        let mut outputs =
            Outputs::beside(self.test.iter().chain(validation).chain([&self.data]), self.force);
        outputs.report(self.report.as_ref())?;
        Ok(outputs)
    }

    /// The command that checks the theorems on this data.
    pub fn theory_command(&self, data: &Data) -> String {
        let target = match data.layout() {
            Layout::Table(schema) => schema.target.as_ref().map_or("", |target| &target.name),
            _ => "",
        };
        format!("sgd theory {:?} --target {target:?}", self.data)
    }

    pub fn reading(&self) -> Reading {
        let mut reading = self.reading.reading();
        self.rows.add_to(&mut reading.roles);
        reading.roles.task = reading.roles.task.or(self.shared.task());
        reading
    }

    /// The data with any `validation` rows, and any `--test` data.
    pub fn open(
        &self,
        reading: &Reading,
        resumed: Option<&Checkpoint>,
        validation: Option<&Path>,
    ) -> Result<(Data, Option<Data>)> {
        let mut data = match resumed {
            Some(checkpoint) => checkpoint.open_data(&self.data, reading)?,
            None => Data::open(&self.data, reading)?,
        };
        require_suits(&self.data, reading, &data)?;
        if let Some(path) = validation {
            data = data.with_validation_at(path, &reading.options)?;
        }
        if data.has_validation() && self.shared.validation.is_some() {
            bail!(Usage("the folder has validation pictures of its own; leave --validation out, or give its train folder".into()));
        }
        console::tell_of(&data);
        let open_test = |path| Data::open_like(path, data.layout(), &reading.options);
        let test = self.test.as_ref().map(open_test).transpose()?;
        test.iter().chain(data.test()).take(1).for_each(console::tell_of);
        if let (Some(path), Some(lines)) = (&self.test, &reading.options.skip_lines) {
            console::note(format!("--skip-lines {lines} was applied to {} too.", path.display()));
        }
        Ok((data, test))
    }
}

/// Fails if the flags for reading were meant for another kind of data.
pub fn require_suits(
    path: &Path,
    Reading { roles, formula, transpose, picture_size, .. }: &Reading,
    data: &Data,
) -> Result<()> {
    let columns =
        [&roles.target, &roles.weights, &roles.offset, &roles.exposure, &roles.group, &roles.time];
    let has_roles = columns.iter().any(|column| column.is_some())
        || formula.is_some()
        || !(roles.ignore.is_empty() && roles.features.is_empty())
        || roles.task == Some(Task::Regression);
    let is_of_pictures =
        matches!(data.layout(), Layout::Images(images) if images.framing == Framing::Resized);
    match data.layout() {
        _ if picture_size.is_some() && !is_of_pictures => bail!(Usage("--picture-size is for a folder of pictures".into())),
        _ if *transpose && is_of_pictures => bail!(Usage("--transpose is for IDX images, but these are pictures".into())),
        Layout::Table(_) if roles.target.is_none() && formula.is_none() => {
            let names = data.columns().iter().take(40).map(|column| format!("{:?}", column.name));
            bail!(Usage(format!(
                "name the column to predict with --target; the columns of {} are {}",
                path.display(),
                Vec::from_iter(names).join(", ")
            )))
        }
        Layout::Table(_) | Layout::Sparse(_) if *transpose => {
            bail!(Usage("--transpose is for IDX images, but this is a table".into()))
        }
        Layout::Images(_) if has_roles => bail!(Usage(
            "--target, other flags that name columns, and --task regression are for tables, but these \
                 are images with labels of their own"
                .into()
        )),
        _ => Ok(()),
    }
}
