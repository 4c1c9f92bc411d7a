//! Least squares against the certified values of NIST's Statistical Reference Datasets.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ndarray::{Array2, s};
use sgd_linear::{Fit, Settings};

/// The certified values have no more.
const MOST_DIGITS: f64 = 15.0;

/// Count the digits in which least squares agrees with NIST's certified coefficients
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cargo xtask nist downloads/strd")]
pub struct Arguments {
    /// A folder of linear regression files from NIST's Statistical Reference Datasets, such as Filip.dat
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(Arguments { folder }: &Arguments) -> Result<()> {
    let entries = folder.read_dir().with_context(|| folder.display().to_string())?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "dat"));
    files.sort();
    ensure!(!files.is_empty(), "{} holds no .dat file", folder.display());
    for file in files {
        let digits = least_digits(&file).with_context(|| file.display().to_string())?;
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        writeln!(io::stdout(), "{name:<12}{digits:>5.1} digits")?;
    }
    Ok(())
}

/// Of the coefficient that agrees least.
fn least_digits(file: &Path) -> Result<f64> {
    let problem = Problem::parse(&std::fs::read_to_string(file)?)
        .context("this is not one of NIST's linear regression files")?;
    let x = problem.table.slice(s![.., 1..]);
    // More coefficients than columns make a polynomial.
    let degree = (problem.certified.len() - usize::from(problem.has_intercept)) / x.ncols();
    let settings =
        Settings::default().with_intercept(problem.has_intercept).with_degree(degree as u32);
    let model = settings.fit(x, problem.table.column(0))?;
    let found = model.coefficients();
    ensure!(found.len() == problem.certified.len(), "its coefficients do not fit its columns");
    let digits =
        |(found, certified): (&f64, &f64)| -((found - certified) / certified).abs().log10();
    Ok(found.iter().zip(&problem.certified).map(digits).fold(MOST_DIGITS, f64::min))
}

struct Problem {
    certified: Vec<f64>,
    has_intercept: bool,
    /// y, and then the columns of x.
    table: Array2<f64>,
}

impl Problem {
    /// The header certifies `B0`, `B1` and so on, and the rows follow the last line that says `Data:`.
    fn parse(text: &str) -> Option<Self> {
        let (header, data) = text.rsplit_once("Data:")?;
        let parameter = |line: &str| {
            let mut words = line.split_whitespace();
            let power: usize = words.next()?.strip_prefix('B')?.parse().ok()?;
            Some((power, words.next()?.parse::<f64>().ok()?))
        };
        let (powers, certified): (Vec<_>, _) = header.lines().filter_map(parameter).unzip();
        let (names, rows) = data.split_once('\n')?;
        let width = Some(names.split_whitespace().count()).filter(|&width| width > 1)?;
        let cells =
            rows.split_whitespace().map(|cell| cell.parse().ok()).collect::<Option<Vec<_>>>()?;
        let table = Array2::from_shape_vec((cells.len() / width, width), cells).ok()?;
        Some(Self { certified, has_intercept: *powers.first()? == 0, table })
    }
}
