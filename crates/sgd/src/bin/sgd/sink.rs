//! Predictions as CSV.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use ndarray::{Array1, Array2};
use sgd_plot::Cell;
use sgd_support::atomic;

use crate::Usage;

/// Columns of the input that are copied to the output.
#[derive(Clone, Copy, Default)]
pub struct Kept<'a> {
    pub names: &'a [String],
    pub columns: &'a [Vec<String>],
}

/// What a model says of some rows.
pub struct Outcome {
    pub predicted: Array2<f64>,
    /// Each row's class, if the model has classes.
    pub chosen: Array1<u32>,
    pub intervals: Option<Array2<f64>>,
}

pub struct Sink<'a, W: Write> {
    pub out: W,
    pub classes: Option<&'a [String]>,
    pub probabilities: bool,
    pub names_files: bool,
    /// The header waits for the first rows, so that a refused input prints nothing.
    pub has_header: bool,
}

impl<W: Write> Sink<'_, W> {
    pub fn write(&mut self, outcome: &Outcome, kept: Kept, source: &Path) -> io::Result<()> {
        let Outcome { predicted, chosen, intervals } = outcome;
        let mut csv = csv::Writer::from_writer(Vec::new());
        if !std::mem::replace(&mut self.has_header, true) {
            csv.write_record(self.header(kept.names, intervals.is_some()))?;
        }
        let source = source.to_string_lossy();
        for (row, scores) in predicted.rows().into_iter().enumerate() {
            for column in kept.columns {
                csv.write_field(Cell::escape(&column[row]).as_bytes())?;
            }
            match self.classes {
                Some(names) => {
                    csv.write_field(Cell::escape(&names[chosen[row] as usize]).as_bytes())?
                }
                None => csv.write_field(format!("{:?}", scores[0]))?,
            }
            if self.names_files {
                csv.write_field(Cell::escape(&source).as_bytes())?;
            }
            let probabilities = scores.iter().filter(|_| self.probabilities);
            let ends = intervals.iter().flat_map(|intervals| intervals.row(row));
            csv.write_record(probabilities.chain(ends).map(|number| format!("{number:?}")))?;
        }
        csv.flush()?;
        self.out.write_all(csv.get_ref())?;
        self.out.flush()
    }

    fn header(&self, kept: &[String], has_intervals: bool) -> Vec<String> {
        let mut own = vec!["prediction".to_owned()];
        own.extend(self.names_files.then(|| "file".into()));
        let classes = self.classes.into_iter().flatten().filter(|_| self.probabilities);
        own.extend(classes.map(|class| format!("probability_{class}")));
        own.extend(["lower", "upper"].into_iter().filter(|_| has_intervals).map(String::from));
        with_kept_names(kept, own)
    }
}

/// A header with the `kept` columns before our `own`.
pub fn with_kept_names(kept: &[String], own: Vec<String>) -> Vec<String> {
    // A reader that goes by name must find our column, and not the input's.
    let distinct = |name: &String| {
        let escaped = Cell::escape(name).into_owned();
        if own.contains(&escaped) { format!("input_{name}") } else { escaped }
    };
    kept.iter().map(distinct).chain(own.iter().cloned()).collect()
}

/// Fails if `path` holds anything but predictions, whose header ends with the columns that are ours.
/// Any columns before them must be among those that are `kept`, or they would be lost.
pub fn require_replaceable(path: &Path, kept: &[String]) -> io::Result<()> {
    atomic::require_replaceable(path, "a file of predictions with these columns", |file| {
        let Some(header) = first_rows(file, 1).pop() else { return Ok(false) };
        let is_own = |name: &str| {
            ["file", "lower", "upper"].contains(&name) || name.starts_with("probability_")
        };
        let others = Vec::from_iter(header.iter().filter(|name| !is_own(name)));
        let Some((&"prediction", earlier)) = others.split_last() else { return Ok(false) };
        // A column that is given by its position may be any.
        let positions = kept.iter().filter(|name| name.parse::<usize>().is_ok()).count();
        let is_kept = |name: &str| {
            let names = [name, name.trim_start_matches("input_"), name.trim_start_matches('\'')];
            kept.iter().any(|own| {
                names.iter().any(|name| own.trim().to_lowercase() == name.to_lowercase())
            })
        };
        Ok(earlier.iter().filter(|name| !is_kept(name)).count() <= positions)
    })
}

/// Fails if the name of a file that is to hold CSV promises another format.
pub fn require_csv_name(path: Option<&PathBuf>) -> anyhow::Result<()> {
    let extension = path.and_then(|path| path.extension()?.to_str()).unwrap_or("").to_lowercase();
    if ["xlsx", "xls", "parquet", "gz", "zip", "json", "onnx"].contains(&extension.as_str()) {
        anyhow::bail!(Usage(format!(
            "--out writes CSV, not .{extension}; give a name that ends in .csv"
        )));
    }
    Ok(())
}

/// Up to `count` rows of a file, for as long as it is CSV.
pub fn first_rows(file: impl Read, count: usize) -> Vec<csv::StringRecord> {
    let start = file.take(sgd::table::limits::ROW_BYTES as u64);
    let csv = csv::ReaderBuilder::new().has_headers(false).from_reader(start);
    csv.into_records().take(count).map_while(Result::ok).collect()
}
