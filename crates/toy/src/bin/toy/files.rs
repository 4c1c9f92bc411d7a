//! The files that a run leaves.

use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, anyhow};
use sgd_plot::{Figure, Sheet, save};
use sgd_support::atomic::require_replaceable;
use sgd_support::wording::reworded;

use crate::arguments::{Arguments, Format};

const KIND: &str = "a file that toy wrote";
/// How each of its sheets starts.
const HEADERS: [&str; 5] = [
    "step,x,gap,batch_gap,",
    "step,x,y,gap,batch_gap,",
    "k,mean_gap,",
    "optimizer,learning_rate,schedule,step,",
    "optimizer,learning_rate,schedule,loss,",
];

/// A sheet with its figure and any animation, which share the `stem` of their names.
pub struct Output {
    pub stem: &'static str,
    pub sheet: Sheet,
    pub figure: Figure,
    pub gif: Option<Vec<u8>>,
}

/// Writes all the `outputs`, or none of them.
pub fn write(
    arguments: &Arguments,
    folder: &Path,
    outputs: impl IntoIterator<Item = Output>,
) -> Result<()> {
    let mut names = Vec::new();
    let mut contents = Vec::new();
    for Output { stem, sheet, figure, gif } in outputs {
        let picture = match arguments.format {
            None | Some(Format::Png) => ("png", figure.to_png()?),
            Some(Format::Svg) => ("svg", figure.to_svg().into()),
        };
        let first = names.len();
        for (extension, bytes) in
            [("csv", sheet.to_csv()), picture].into_iter().chain(gif.map(|gif| ("gif", gif)))
        {
            names.push(format!("{stem}.{extension}"));
            contents.push(bytes);
        }
        if !arguments.force {
            require_own(folder, &names[first..])?;
        }
    }
    for (name, bytes) in names.iter().zip(&contents) {
        save(&folder.join(name), bytes)?;
    }
    anstream::eprintln!("Wrote {} to {}", names.join(", "), folder.display());
    Ok(())
}

/// The sheet, which is named first, is known by its header, and the pictures by standing beside it.
fn require_own(folder: &Path, names: &[String]) -> Result<()> {
    let mut has_sheet = false;
    for (place, name) in names.iter().enumerate() {
        let path = folder.join(name);
        let is_own = |file: std::fs::File| -> io::Result<bool> {
            let mut start = Vec::new();
            file.take(64).read_to_end(&mut start)?;
            has_sheet |=
                place == 0 && HEADERS.iter().any(|header| start.starts_with(header.as_bytes()));
            Ok(has_sheet)
        };
        require_replaceable(&path, KIND, is_own).map_err(|error| {
            let cause = reworded(&error.to_string(), |name, _| Some(format!("--{name}")));
            anyhow!("cannot write {}: {cause}", path.display())
        })?;
    }
    Ok(())
}
