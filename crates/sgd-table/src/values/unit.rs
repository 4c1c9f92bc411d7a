//! Numbers with a unit, as in `1400 cc`, and durations, whose unit is the second.

/// The unit of every duration.
pub(crate) const SECONDS: &str = "seconds";
pub(crate) const PERCENT: &str = "%";
/// Letters in a unit.
const LONGEST: usize = 12;

/// A cell's number, still as text, and the unit after it.
pub(crate) fn split(cell: &str) -> Option<(&str, &str)> {
    let start = cell.find(|letter: char| letter.is_alphabetic() || letter == '°')?;
    let (number, unit) = cell.split_at(start);
    let is_of_a_unit = |letter: char| letter.is_alphabetic() || "°/²³.".contains(letter);
    let letters = unit.strip_suffix(['2', '3']).unwrap_or(unit);
    let is_unit = letters.chars().all(is_of_a_unit) && unit.chars().count() <= LONGEST;
    is_unit.then(|| (number.trim_end(), singular(unit)))
}

/// `years` is `year`, but `ms` is not `m`.
fn singular(unit: &str) -> &str {
    unit.strip_suffix('s').filter(|rest| rest.len() > 1 && !rest.ends_with('/')).unwrap_or(unit)
}

/// The seconds in `1:42:13`, in `42:13.5`, or in `2 days 01:42:13` as pandas and Python write it.
pub(crate) fn duration(cell: &str) -> Option<f64> {
    let Some((days, rest)) = cell.split_once(" day") else {
        return match cell.strip_prefix('-') {
            Some(size) => Some(-clock(size)?),
            None => clock(cell),
        };
    };
    let time = rest.trim_start_matches(['s', ',', ' ', '+']);
    let seconds = if time.is_empty() { 0.0 } else { clock(time)? };
    Some(86_400.0 * f64::from(days.parse::<i32>().ok()?) + seconds)
}

/// Minutes and seconds, with any hours before them.
fn clock(text: &str) -> Option<f64> {
    if !text.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte)) {
        return None;
    }
    let (rest, seconds) = text.rsplit_once(':')?;
    let minutes = match rest.split_once(':') {
        Some((hours, minutes)) => {
            60.0 * f64::from(hours.parse::<u32>().ok()?) + sixtieths(minutes)?
        }
        None => rest.parse::<u32>().ok()?.into(),
    };
    Some(60.0 * minutes + sixtieths(seconds)?)
}

fn sixtieths(text: &str) -> Option<f64> {
    let has_two_digits = text.find('.').unwrap_or(text.len()) == 2;
    text.parse().ok().filter(|&value| has_two_digits && value < 60.0)
}

/// Whether a cell with this `unit` could hardly be a code, as `12A`, `2nd` and `1:10` could.
pub(crate) fn is_beyond_doubt(cell: &str, unit: &str) -> bool {
    if cell.contains(':') {
        return cell.contains([' ', '.']) || cell.matches(':').count() == 2;
    }
    cell.contains(' ') || !(unit.chars().all(char::is_uppercase) || is_ordinal(unit))
}

pub(crate) fn is_ordinal(unit: &str) -> bool {
    ["st", "nd", "rd", "th"].contains(&unit)
}
