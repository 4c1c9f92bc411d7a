//! Categories that are one, though they are spelt in several ways.

use unicode_normalization::UnicodeNormalization;

use super::number::{self, Decimal};

/// `text` without what typing varies: letter case, a final full stop, spacing and Unicode form.
pub(crate) fn folded(text: &str) -> String {
    let text = text.nfkc().collect::<String>().to_lowercase();
    text.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What is left of a cell when neither typing nor the way to write a number counts.
pub(crate) fn canonical(text: &str, decimal: Decimal) -> String {
    match number::read(text, decimal) {
        // Long numbers that differ are equal as `f64`, so they must match as they are spelt.
        Some(number) if !number.is_grouped && number.value.abs() < 1e15 => {
            format!("{}{}", number.unit, number.value + 0.0)
        }
        _ => truth(text).map_or_else(|| folded(text), |number| number.to_string()),
    }
}

/// One program writes `True` where another writes 1.
pub(crate) fn truth(text: &str) -> Option<f64> {
    let place = ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word));
    place.map(|place| place as f64)
}
