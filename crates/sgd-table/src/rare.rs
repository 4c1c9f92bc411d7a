//! In a column of many categories, one of a row or two is somebody's name or address.

use ndarray::Array2;

use crate::Schema;
use crate::error::quoted;

/// The rows that a category needs, where its column has many.
pub(crate) const LEAST_ROWS: usize = 3;

/// Whether categories with these `counts` of rows are many, at least for their column's length.
pub(crate) fn are_many(counts: &[usize]) -> bool {
    let singles = counts.iter().filter(|&&count| count == 1).count();
    counts.len() > 20 || singles > 5 || (counts.len() > 5 && 2 * counts.len() > counts.iter().sum())
}

/// Whether they are many, and over half the rows have a rare one. Where rare categories `are_kept`,
/// only one of a single row is of no use.
pub(crate) fn are_mostly_rare(counts: &[usize], are_kept: bool) -> bool {
    let least = if are_kept { 2 } else { LEAST_ROWS };
    let rare: usize = counts.iter().filter(|&&count| count < least).sum();
    are_many(counts) && 2 * rare > counts.iter().sum()
}

/// The places of the categories that a model may name, given each one's rows.
pub fn kept_categories(counts: &[usize]) -> Vec<usize> {
    let least = if are_many(counts) { LEAST_ROWS } else { 0 };
    (0..counts.len()).filter(|&level| counts[level] >= least).collect()
}

/// Makes the rare categories of `x` missing, as new ones would be, so that a model neither names
/// them nor learns their rows by heart. It says what it did, and fails if a feature has no other.
pub fn forget_rare_categories(
    schema: &mut Schema,
    x: &mut Array2<f64>,
) -> Result<Vec<String>, String> {
    let mut notes = Vec::new();
    for (field, mut column) in schema.features.iter_mut().zip(x.columns_mut()) {
        let Some(levels) = field.levels.as_mut().filter(|_| field.date.is_none()) else { continue };
        let mut counts = vec![0; levels.len()];
        column.iter().filter(|code| !code.is_nan()).for_each(|&code| counts[code as usize] += 1);
        let kept = kept_categories(&counts);
        if kept.len() == levels.len() {
            continue;
        }
        let name = quoted(&field.name);
        if kept.is_empty() {
            return Err(format!(
                "no category of {name} has {LEAST_ROWS} rows, so nothing can be learnt from it; leave it out"
            ));
        }
        notes.push(format!(
            "In {name}, {} of the {} categories have under {LEAST_ROWS} rows, and count as missing.",
            levels.len() - kept.len(),
            levels.len()
        ));
        let place =
            |code: f64| kept.binary_search(&(code as usize)).ok().filter(|_| !code.is_nan());
        column.mapv_inplace(|code| place(code).map_or(f64::NAN, |place| place as f64));
        *levels = kept.iter().map(|&level| std::mem::take(&mut levels[level])).collect();
    }
    Ok(notes)
}
