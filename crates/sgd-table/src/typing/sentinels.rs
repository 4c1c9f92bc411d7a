//! Numbers such as −999, which many files write for a missing value.

use crate::error::quoted;

/// The warning for a column whose least or greatest number is a usual fill value, and stands apart from its other `values`.
pub(crate) fn warning(
    name: &str,
    (low, high): (f64, f64),
    values: impl Iterator<Item = f64> + Clone,
) -> Option<String> {
    let stands_apart = |&mark: &f64| {
        let others = values.clone().filter(|&value| value != mark && !value.is_nan());
        let least = others.clone().fold(f64::INFINITY, f64::min);
        let greatest = others.clone().fold(f64::NEG_INFINITY, f64::max);
        let gap = (least - mark).max(mark - greatest);
        least < greatest && (gap > greatest - least || (mark < 0.0 && least >= 0.0))
    };
    let mark =
        [low, high].into_iter().filter(|&end| is_nines(end) || is_fill(end)).find(stands_apart)?;
    let count = values.filter(|&value| value == mark).count();
    Some(format!(
        "{count} cell(s) of {} are {mark}, far from its other numbers, and are used as they are; if \
         that means missing, give `missing = \"{mark}\"`",
        quoted(name)
    ))
}

/// As 99, −9 and −99.9 are; 9 and 9.9 are too common.
pub(crate) fn is_nines(number: f64) -> bool {
    (number <= -9.0 || number >= 99.0)
        && number.to_string().bytes().all(|byte| b"-.9".contains(&byte))
}

/// The ends of the integer types, and what netCDF and climate models write.
fn is_fill(number: f64) -> bool {
    let ends = [32_767.0, 32_768.0, 65_535.0, 2_147_483_647.0, 2_147_483_648.0];
    ends.contains(&number.abs()) || number.abs() >= 1e20
}
