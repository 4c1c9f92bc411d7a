//! Our side of reading a table.

use std::io::Write;

use anyhow::Result;
use sgd_table::{Options, Reader, Roles, Table};

use super::case::Case;
use super::python::Python;
use super::timing::{Timing, best_time};

const ROWS: usize = 1_000_000;
const NUMBERS: usize = 18;

pub fn case() -> Case {
    Case {
        id: "read-table",
        title: "Reading a table, 1,000,000 × 20",
        threads: 2,
        ours: |python, _| read(python),
        script: ("reading", &[]),
        peers: &["polars", "pyarrow", "pandas"],
    }
}

fn read(python: &Python) -> Result<Vec<Timing>> {
    let (x, y) = sgd_boost::friedman(ROWS, NUMBERS, 0);
    let mut text = Vec::new();
    (0..NUMBERS).try_for_each(|column| write!(text, "x{column},"))?;
    writeln!(text, "group,y")?;
    for (row, y) in x.rows().into_iter().zip(y) {
        row.iter().try_for_each(|value| write!(text, "{value:.6},"))?;
        writeln!(text, "group {},{y:.3}", (row[0] * 10.0) as u8)?;
    }
    let path = python.path("table.csv");
    sgd_plot::save(&path, &text)?;
    let roles = Roles::default().with_target("y");
    let (seconds, table) =
        best_time(|| Table::read(Reader::open(&path, &Options::default(), None)?, &roles))?;
    let note = format!("Σy = {:.0}; {} MB of text", table.y.sum(), text.len() / 1_000_000);
    Ok(vec![Timing::ours(seconds, note)])
}
