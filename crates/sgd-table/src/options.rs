use derive_setters::Setters;

use crate::{DateOrder, Decimal, Lines};

/// How a file is written. What is not given is worked out from its first megabyte.
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_", strip_option, into)]
#[non_exhaustive]
pub struct Options {
    /// Whether the first row names the columns. A first row that looks like data is an error
    /// unless this says which it is.
    pub header: Option<bool>,
    /// The byte between cells; a space stands for any run of spaces and tabs.
    pub delimiter: Option<u8>,
    /// The decimal mark. Once it is given, the other mark may separate thousands.
    pub decimal: Option<Decimal>,
    /// A WHATWG label such as `latin1`; by default UTF-8, or what a byte order mark says.
    pub encoding: Option<String>,
    /// More texts that mean missing, beside an empty cell, `?`, `NA`, `N/A`, `#N/A`, `NaN` and `NULL`.
    /// `COLUMN=TEXT` means so in that column alone.
    pub missing: Vec<String>,
    /// Those of the usual texts that are values after all, as `NA` is for North America.
    pub not_missing: Vec<String>,
    /// Lines of a text file, or rows of a sheet, to pass over. With no lines, totals are kept too.
    pub skip_lines: Option<Lines>,
    /// A workbook's sheet, by its name or its position from 1; by default the first with a table.
    pub sheet: Option<String>,
    /// How to read a date such as 01/02/03. By default its column's other dates must show it.
    pub date_order: Option<DateOrder>,
    /// Names of columns that the table must have. They show which sheet and which row hold its header.
    pub sought: Vec<String>,
}

/// What the columns are for. A column is given by its name, in any letter case, or its position from 1.
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_", strip_option, into)]
#[non_exhaustive]
pub struct Roles {
    /// The column to predict.
    pub target: Option<String>,
    /// Each row's weight. It is no feature, and a row whose weight is 0 is left out.
    pub weights: Option<String>,
    /// A known part of each row's score. It becomes the last feature.
    pub offset: Option<String>,
    /// Each row's group, as it is typed. It is no feature.
    pub group: Option<String>,
    /// Each row's time, as a date or a number. It is also a feature, unless it is left out.
    pub time: Option<String>,
    /// The only columns to use, if any are given.
    pub features: Vec<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns to take as categories, whatever they look like.
    pub categorical: Vec<String>,
    /// Columns to take as numbers, though they have leading zeros, dashes for 0 or an identifier's name.
    pub numeric: Vec<String>,
    /// Columns to take as categories, as R's `factor` does: numbers are told apart by their value.
    pub factors: Vec<String>,
    /// Takes numbers as they are, as in a matrix or a formula: none is a date, or counts the rows.
    pub plain_numbers: bool,
    /// Keeps a column whose categories have only two rows each, as a paired design's subjects do.
    pub keep_rare_categories: bool,
    /// Keeps constant columns of numbers, which stand in for the intercept of a model without one.
    pub keep_constants: bool,
    /// By default a target of text or of two values means classification.
    pub task: Option<Task>,
}

impl Roles {
    /// Every name or position that it gives.
    pub fn columns(&self) -> impl Iterator<Item = &String> {
        let single = [&self.target, &self.weights, &self.offset, &self.group, &self.time];
        let lists = [&self.features, &self.ignore, &self.categorical, &self.factors, &self.numeric];
        single.into_iter().flatten().chain(lists.into_iter().flatten())
    }
}

/// What kind of thing a target is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// A number.
    Regression,
    /// One of some labels.
    Classification,
    /// Shares of successes, if it holds more than two numbers and all are from 0 to 1; otherwise labels.
    Binomial,
}
