use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use sgd::table::{DateOrder, Decimal, Lines, Options, Roles, Task};
use sgd::{Layout, Model, Reading};

use crate::{Usage, console};

#[derive(Args)]
#[command(next_help_heading = "Reading the data")]
pub struct DataFlags {
    /// The column to predict: a name, or a position from 1
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// Use only these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    features: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Columns to take as categories, whatever they look like
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    categorical: Vec<String>,
    /// Columns to take as numbers, though they have leading zeros or dashes for 0, or count the rows
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    numeric: Vec<String>,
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
    /// Another text that means missing, beside an empty cell, ?, NA, N/A, #N/A, NaN and NULL; as COLUMN=TEXT, in that column alone
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// One of those usual texts that is a value after all, such as NA
    #[arg(long, value_name = "TEXT")]
    not_missing: Vec<String>,
    /// Lines of the file, or rows of the sheet, to pass over; -1 is the last, and none is none
    #[arg(long, value_name = "1-3,17", allow_hyphen_values = true)]
    skip_lines: Option<Lines>,
    /// A workbook's sheet: a name, or a position from 1 [default: the first with a table]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// How to read a date such as 01/02/03 [default: as the column's other dates show]
    #[arg(long, ignore_case = true)]
    date_order: Option<OrderName>,
    /// Swap the rows and columns of IDX images, which turns EMNIST upright
    #[arg(long)]
    transpose: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum TaskName {
    Regression,
    Classification,
}

#[derive(Clone, Copy, ValueEnum)]
enum OrderName {
    Dmy,
    Mdy,
    Ymd,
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
        Reading::default()
            .with_options(self.options())
            .with_roles(self.roles())
            .with_transpose(self.transpose)
    }

    fn options(&self) -> Options {
        let mut options = Options::default()
            .with_missing(self.missing.clone())
            .with_not_missing(self.not_missing.clone());
        options.header = (self.header || self.no_header).then_some(self.header);
        options.delimiter = self.delimiter;
        options.decimal = self.decimal;
        options.encoding = self.encoding.clone();
        options.skip_lines = self.skip_lines.clone();
        options.sheet = self.sheet.clone();
        options.date_order = self.date_order.map(|order| match order {
            OrderName::Dmy => DateOrder::Dmy,
            OrderName::Mdy => DateOrder::Mdy,
            OrderName::Ymd => DateOrder::Ymd,
        });
        options
    }

    fn roles(&self) -> Roles {
        let mut roles = Roles::default()
            .with_features(self.features.clone())
            .with_ignore(self.ignore.clone())
            .with_categorical(self.categorical.clone())
            .with_numeric(self.numeric.clone());
        roles.target = self.target.clone();
        roles.task = self.task.map(|task| match task {
            TaskName::Regression => Task::Regression,
            TaskName::Classification => Task::Classification,
        });
        roles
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
        let lists = [&self.features, &self.ignore, &self.categorical, &self.numeric];
        if lists.iter().any(|list| !list.is_empty()) || self.task.is_some() || self.transpose {
            console::warn(
                "the model remembers its columns and task, so --features, --ignore, --categorical, \
                 --numeric, --task and --transpose have no effect",
            );
        }
        Ok(self.options())
    }
}
