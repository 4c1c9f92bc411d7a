use derive_setters::Setters;
use serde::Deserialize;

use crate::{DateOrder, Decimal, Lines};

/// How a file is written. What is not given is worked out from its first megabyte.
#[derive(Clone, Debug, Default, Setters, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[serde(default)]
#[setters(prefix = "with_", strip_option, into)]
#[non_exhaustive]
pub struct Options {
    /// The first row names the columns, even if it looks like data
    #[cfg_attr(
        feature = "clap",
        arg(
            long,
            num_args = 0,
            default_missing_value = "true",
            default_value_if("no_header", "true", "false")
        )
    )]
    pub header: Option<bool>,
    /// The first row is data
    #[cfg_attr(feature = "clap", arg(long, conflicts_with = "header"))]
    #[cfg(feature = "clap")]
    #[setters(skip)]
    #[serde(skip)]
    no_header: bool,
    /// What stands between cells: a character, tab, or space for any run of spaces [default: worked out]
    #[cfg_attr(feature = "clap", arg(long, value_name = "CHAR", value_parser = delimiter))]
    pub delimiter: Option<u8>,
    /// The decimal mark, point or comma; the other may then separate thousands [default: worked out]
    #[cfg_attr(feature = "clap", arg(long, value_name = "MARK", value_parser = decimal))]
    pub decimal: Option<Decimal>,
    /// The text's encoding, such as latin1 [default: UTF-8, or what a byte order mark says]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub encoding: Option<String>,
    /// Another text that means missing, beside an empty cell, ?, NA, N/A, #N/A, NaN and NULL; as COLUMN=TEXT, in that column alone
    #[cfg_attr(feature = "clap", arg(long, value_name = "TEXT", allow_hyphen_values = true))]
    pub missing: Vec<String>,
    /// One of those usual texts that is a value after all, such as NA
    #[cfg_attr(feature = "clap", arg(long, value_name = "TEXT"))]
    pub not_missing: Vec<String>,
    /// Lines of the file, or rows of the sheet, to skip; -1 is the last, and none keeps even totals
    #[cfg_attr(feature = "clap", arg(long, value_name = "1-3,17", allow_hyphen_values = true))]
    #[serde(skip)]
    pub skip_lines: Option<Lines>,
    /// A workbook's sheet: a name, or a position from 1 [default: the first with a table]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub sheet: Option<String>,
    /// How to read a date such as 01/02/03 [default: as the column's other dates show]
    #[cfg_attr(feature = "clap", arg(long, ignore_case = true))]
    pub date_order: Option<DateOrder>,
    /// Names of columns that the table must have. They show which sheet and which row hold its header.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub sought: Vec<String>,
}

/// What the columns are for. A column is given by its name, in any letter case, or its position from 1.
#[derive(Clone, Debug, Default, Setters, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[serde(default)]
#[setters(prefix = "with_", strip_option, into)]
#[non_exhaustive]
pub struct Roles {
    /// The column to predict: a name, or a position from 1
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub target: Option<String>,
    /// Each row's weight. It is no feature, and a row whose weight is 0 is left out.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub weights: Option<String>,
    /// A known part of each row's score. It becomes the last feature.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub offset: Option<String>,
    /// In place of an offset: a positive number whose logarithm is the offset.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub exposure: Option<String>,
    /// Each row's group, as it is typed. It is no feature.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub group: Option<String>,
    /// Each row's time, as a date or a number. It is also a feature, unless it is left out.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub time: Option<String>,
    /// Use only these columns
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    pub features: Vec<String>,
    /// Columns to leave out
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    pub ignore: Vec<String>,
    /// Columns to take as categories, whatever they look like
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    pub categorical: Vec<String>,
    /// Columns to take as numbers, though they have leading zeros or dashes for 0, or count the rows
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    pub numeric: Vec<String>,
    /// Columns to take as free text, whatever they look like
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    pub text: Vec<String>,
    /// Leaves free text out, as a formula does.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub leave_text_out: bool,
    /// The rows are a sample, so a category may be commoner than it looks, and a constant may vary.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub is_sample: bool,
    /// Columns to take as categories, as R's `factor` does: numbers are told apart by their value.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub factors: Vec<String>,
    /// Takes numbers as they are, as in a matrix or a formula: none is a date, or counts the rows.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub plain_numbers: bool,
    /// Keeps a column whose categories have only two rows each, as a paired design's subjects do.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub keep_rare_categories: bool,
    /// Keeps constant columns of numbers, which stand in for the intercept of a model without one.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub keep_constants: bool,
    /// What the target is [default: classification if it is text or has two values]
    #[cfg_attr(feature = "clap", arg(long, ignore_case = true))]
    pub task: Option<Task>,
}

impl Roles {
    /// Every name or position that it gives.
    pub fn columns(&self) -> impl Iterator<Item = &String> {
        let single =
            [&self.target, &self.weights, &self.offset, &self.exposure, &self.group, &self.time];
        let lists = [
            &self.features,
            &self.ignore,
            &self.categorical,
            &self.factors,
            &self.numeric,
            &self.text,
        ];
        single.into_iter().flatten().chain(lists.into_iter().flatten())
    }
}

/// What kind of thing a target is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Task {
    /// A number.
    Regression,
    /// One of some labels.
    Classification,
    /// Shares of successes, if it holds more than two numbers and all are from 0 to 1; otherwise labels.
    #[cfg_attr(feature = "clap", value(skip))]
    Binomial,
}

#[cfg(feature = "clap")]
fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character other than a quote, or tab, or space"),
    }
}

#[cfg(feature = "clap")]
fn decimal(text: &str) -> Result<Decimal, &'static str> {
    match text {
        "." | "point" => Ok(Decimal::Point),
        "," | "comma" => Ok(Decimal::Comma),
        _ => Err("give point or comma"),
    }
}
