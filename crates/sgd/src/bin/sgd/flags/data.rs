use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use sgd::table::{Decimal, Options, Roles, Task};
use sgd::{Data, Layout, Model, Reading};

use super::{LossFlags, set};
use crate::outputs::Outputs;
use crate::{Usage, console};

#[derive(Args)]
#[command(next_help_heading = "Reading the data")]
pub struct DataFlags {
    /// The column to predict: a name, or a position from 1
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// Columns to leave out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Columns to take as categories, whatever they look like
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    categorical: Vec<String>,
    /// [default: classification if the target is text or has two values]
    #[arg(long, ignore_case = true)]
    task: Option<TaskName>,
    /// The first row is data
    #[arg(long, conflicts_with = "header")]
    no_header: bool,
    /// The first row names the columns, even if it looks like data
    #[arg(long)]
    header: bool,
    /// What stands between cells: a character, tab or space [default: worked out]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark, . or , [default: worked out]
    #[arg(long, value_name = "CHAR", value_parser = decimal)]
    decimal: Option<Decimal>,
    /// The text's encoding, such as latin1 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Another text that means missing, beside an empty cell, ?, NA, N/A, #N/A, NaN and NULL
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// Swap the rows and columns of IDX images, which turns EMNIST upright
    #[arg(long)]
    transpose: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum TaskName {
    Regression,
    Classification,
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" | b"whitespace" => Ok(b' '),
        b"comma" => Ok(b','),
        b"semicolon" => Ok(b';'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character other than a quote, or tab, or space"),
    }
}

fn decimal(text: &str) -> Result<Decimal, &'static str> {
    match text {
        "." | "point" | "dot" => Ok(Decimal::Point),
        "," | "comma" => Ok(Decimal::Comma),
        _ => Err("give . or ,"),
    }
}

impl DataFlags {
    pub fn reading(&self) -> Reading {
        let (mut options, mut roles) = (Options::default(), Roles::default());
        options.header = (self.header || self.no_header).then_some(self.header);
        (options.delimiter, options.decimal) = (self.delimiter, self.decimal);
        (options.encoding, options.missing) = (self.encoding.clone(), self.missing.clone());
        (roles.target, roles.ignore, roles.categorical) =
            (self.target.clone(), self.ignore.clone(), self.categorical.clone());
        roles.task = self.task.map(|task| match task {
            TaskName::Regression => Task::Regression,
            TaskName::Classification => Task::Classification,
        });
        Reading::default().with_options(options).with_roles(roles).with_transpose(self.transpose)
    }

    /// A model remembers what its columns are for, so only the way a file is written can change.
    pub fn options_for(&self, model: &Model) -> Result<Options> {
        if let (Some(given), Layout::Table(schema)) = (&self.target, model.layout())
            && let Some(own) = &schema.target
            && given.to_lowercase() != own.name.to_lowercase()
            && given.parse::<usize>().is_err()
        {
            bail!(Usage(format!(
                "the model predicts {:?}, not {given:?}; leave --target out",
                own.name
            )));
        }
        if !(self.ignore.is_empty() && self.categorical.is_empty())
            || self.task.is_some()
            || self.transpose
        {
            console::note(
                "warning: the model remembers its columns and task, so --ignore, --categorical, \
                 --task and --transpose have no effect",
            );
        }
        Ok(self.reading().options)
    }
}

/// What every run of `train` or `compare` takes.
#[derive(Args)]
pub struct RunFlags {
    /// mnist, a folder of IDX files, or a delimited text file, plain or gzipped; - is standard input
    data: PathBuf,
    /// Data to score on [default: an IDX folder's test files]
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    /// The share of the rows to hold out; 0 trains on every row and never stops early
    ///
    /// [default: 0.1 for networks and trees on 200 rows or more, unless an IDX folder has test
    /// files or the recipe is thesis; otherwise 0]
    #[arg(long, value_name = "FRACTION")]
    validation: Option<f64>,
    /// Fixes all that is random [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    /// Write CSVs, PNGs and a page that shows them to this folder
    #[arg(long, value_name = "DIR")]
    pub report: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub loss: LossFlags,
    #[command(flatten)]
    reading: DataFlags,
}

impl RunFlags {
    /// With the report's files already checked.
    pub fn outputs(&self) -> Result<Outputs> {
        let mut outputs = Outputs::beside(self.test.iter().chain([&self.data]));
        outputs.report(self.report.as_ref())?;
        Ok(outputs)
    }

    /// The data and any `--test` data.
    pub fn open(&self, keep_constants: bool) -> Result<(Data, Option<Data>)> {
        let mut reading = self.reading.reading();
        reading.roles.keep_constants = keep_constants;
        reading.roles.task = reading.roles.task.or(self.loss.task());
        let data = Data::open(&self.data, &reading)?;
        match (data.layout(), &reading.roles.target) {
            (Layout::Table(_), None) => {
                let names: Vec<String> = data
                    .columns()
                    .iter()
                    .take(40)
                    .map(|column| format!("{:?}", column.name))
                    .collect();
                bail!(Usage(format!(
                    "name the column to predict with --target; the columns of {} are {}",
                    self.data.display(),
                    names.join(", ")
                )));
            }
            (Layout::Table(_), _) if reading.transpose => {
                bail!(Usage("--transpose is for IDX images, but this is a table".into()))
            }
            (Layout::Images(_), target)
                if target.is_some()
                    || !reading.roles.ignore.is_empty()
                    || matches!(self.reading.task, Some(TaskName::Regression)) =>
            {
                bail!(Usage(
                    "--target, --ignore and --task regression are for tables, but these are \
                     images with labels of their own"
                        .into()
                ))
            }
            _ => console::notes(data.notes()),
        }
        let test = self
            .test
            .as_ref()
            .map(|path| Data::open_like(path, data.layout(), &reading.options))
            .transpose()?;
        console::notes(test.iter().chain(data.test()).take(1).flat_map(Data::notes));
        Ok((data, test))
    }

    pub fn override_split(&self, validation: &mut f64, seed: &mut u64) {
        set(validation, self.validation);
        set(seed, self.seed);
    }
}
