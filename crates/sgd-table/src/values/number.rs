//! Cells as numbers.

use serde::{Deserialize, Serialize};

use super::unit::PERCENT;
use crate::error::quoted;
use crate::limits::LARGEST_NUMBER;

/// The mark before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decimal {
    /// 3.5
    Point,
    /// 3,5
    Comma,
}

impl Decimal {
    pub(crate) fn mark(self) -> u8 {
        if self == Self::Point { b'.' } else { b',' }
    }

    fn other_mark(self) -> char {
        if self == Self::Point { ',' } else { '.' }
    }
}

/// A number, and how it was written.
#[derive(Clone, Copy)]
pub(crate) struct Number<'a> {
    pub value: f64,
    /// Its currency, `%` or unit; empty if it has none.
    pub unit: &'a str,
    /// Whether the mark that is not decimal stood between its thousands.
    pub is_grouped: bool,
}

impl Number<'_> {
    pub(crate) fn bare(value: f64) -> Self {
        Self { value, unit: "", is_grouped: false }
    }
}

/// A number as programs write it, or NaN: then [`read`] must look at the cell.
#[inline]
pub(crate) fn plain(cell: &[u8], mark: u8) -> f64 {
    let is_candidate = matches!(cell.first(), Some(b'-' | b'0'..=b'9'))
        && !has_leading_zero(cell)
        && (mark == b'.' || !cell.contains(&b'.'));
    let number = is_candidate.then(|| fast_float2::parse(cell).ok()).flatten();
    number.filter(|number: &f64| number.abs() <= LARGEST_NUMBER).unwrap_or(f64::NAN)
}

#[inline(always)]
pub(crate) fn has_leading_zero(cell: &[u8]) -> bool {
    cell.len() > 1 && (cell[0] == b'0') & cell[1].is_ascii_digit()
}

/// A number of any size as spreadsheets show it: `$1,200.50`, `12.5%`, and `(3)` or `3-` for −3.
pub(crate) fn read(cell: &str, decimal: Decimal) -> Option<Number<'_>> {
    if is_prose(cell) || !cell.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (outer_currency, cell) = without_currency(cell);
    let (sign, cell) = without_sign(cell);
    let (inner_currency, cell) = without_currency(cell);
    let (cell, per) = cell.strip_suffix('%').map_or((cell, 1.0), |rest| (rest.trim_end(), 100.0));
    let currency = if outer_currency.is_empty() { inner_currency } else { outer_currency };
    let unit = if per == 1.0 { currency } else { PERCENT };
    let (size, is_grouped) = unsigned(cell, decimal)?;
    Some(Number { value: sign * size / per, unit, is_grouped })
}

/// A quick way to pass over most texts: no amount has so many letters so early.
pub(crate) fn is_prose(cell: &str) -> bool {
    cell.bytes().take(32).filter(u8::is_ascii_alphabetic).count() > 8
}

fn without_sign(cell: &str) -> (f64, &str) {
    let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    match bracketed.or(cell.strip_prefix(['-', '−'])).or(cell.strip_suffix('-')) {
        Some(size) => (-1.0, size),
        None => (1.0, cell.strip_prefix('+').unwrap_or(cell)),
    }
}

/// The currency before or after a cell's amount, or nothing; and the amount.
pub(crate) fn without_currency(cell: &str) -> (&str, &str) {
    let is_of_amount =
        |letter: char| matches!(letter, '0'..='9' | '(' | ')' | '-' | '−' | '+' | '.' | ',');
    let start = cell.find(is_of_amount).unwrap_or(0);
    let end = cell.trim_end_matches(|letter| !is_of_amount(letter)).len();
    match (cell[..start].trim(), cell[end..].trim()) {
        (before, _) if is_currency(before) => (before, &cell[start..]),
        (_, after) if is_currency(after) => (after, &cell[..end]),
        _ => ("", cell),
    }
}

pub(crate) fn is_currency(text: &str) -> bool {
    const SIGNS: &str = "$€£¥￥₹₩₽₺₪₫฿₱₦₴¢円元";
    const NAMES: [&str; 20] = [
        "USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "BRL", "CAD", "AUD", "MXN", "SEK", "NOK",
        "DKK", "PLN", "CZK", "kr", "zł", "Kč", "Ft",
    ];
    // As in R$ and US$.
    let country = text.strip_suffix(|sign| SIGNS.contains(sign));
    country.is_some_and(|country| country.len() <= 2 && country.chars().all(char::is_uppercase))
        || NAMES.contains(&text)
}

/// Its value, and whether the mark that is not decimal groups its thousands.
fn unsigned(cell: &str, decimal: Decimal) -> Option<(f64, bool)> {
    let mark = char::from(decimal.mark());
    if !cell.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
        return None;
    }
    let (whole, fraction) = cell.split_at(cell.find(mark).unwrap_or(cell.len()));
    let is_separator = |&letter: &char| {
        letter.is_whitespace() || ['\'', '’', decimal.other_mark()].contains(&letter)
    };
    let separator = whole.chars().find(is_separator);
    if separator.is_some_and(|separator| !has_groups(whole, separator)) {
        return None;
    }
    let digits = whole.chars().filter(|&letter| Some(letter) != separator);
    let fraction = fraction.chars().map(|letter| match letter {
        '−' => '-',
        _ if letter == mark => '.',
        _ => letter,
    });
    let value = String::from_iter(digits.chain(fraction)).parse().ok()?;
    Some((value, separator == Some(decimal.other_mark())))
}

/// Whether `separator` stands between threes of digits, or between twos and a last three as in India.
fn has_groups(whole: &str, separator: char) -> bool {
    let groups = Vec::from_iter(whole.split(separator));
    let [first, middle @ .., last] = &groups[..] else { return false };
    let fits =
        |size| (1..=size).contains(&first.len()) && middle.iter().all(|group| group.len() == size);
    groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()))
        && !first.starts_with('0')
        && last.len() == 3
        && (fits(3) || (separator == ',' && fits(2)))
}

pub(crate) fn other_unit(cell: &str, unit: &str) -> String {
    let kind = if is_currency(unit) { "currency" } else { "unit" };
    format!("{} is not in {unit}, as the column is; convert it to one {kind}", quoted(cell))
}

/// Whether `cell` is a number in any notation.
pub(crate) fn is_number_somewhere(cell: &str) -> bool {
    read(cell, Decimal::Point).is_some() || read(cell, Decimal::Comma).is_some()
}

/// Whether a cell that is no usable number was meant as one, or is what a failed sum leaves.
pub(crate) fn is_miswritten(cell: &str) -> bool {
    is_number_somewhere(cell)
        || cell.parse().is_ok_and(f64::is_infinite)
        || (cell.starts_with('#') && cell.ends_with(['!', '?']))
}

/// Whether it is a number with a footnote's mark or a qualifier, as in `143.9#`, `<0.5` or `12.5E`.
pub(crate) fn is_flagged(cell: &str) -> bool {
    let bare = cell.trim_matches(|letter: char| "#*†‡<>≤≥~?!=+ ".contains(letter));
    let unlettered = bare.trim_end_matches(|letter: char| letter.is_alphabetic() || letter == ' ');
    is_number_somewhere(bare)
        || (unlettered.contains(['.', ',']) && is_number_somewhere(unlettered))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 5000,
            rng_seed: RngSeed::Fixed(0),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn numbers_are_read_as_the_standard_library_reads_them(
            cell in r"-?[0-9]{0,9}\.?[0-9]{0,12}|[-.0-9e]{0,3}[.0-9e]|-|[0-9.]{0,2}[./:é][0-9]{0,2}",
        ) {
            let expected = cell.parse::<f64>().ok().map(f64::to_bits);
            for (mark, decimal) in [(".", Decimal::Point), (",", Decimal::Comma)] {
                let cell = cell.replace('.', mark);
                prop_assert_eq!(read(&cell, decimal).map(|number| number.value.to_bits()), expected);
                let quick = plain(cell.as_bytes(), decimal.mark());
                prop_assert!(quick.is_nan() || Some(quick.to_bits()) == expected);
            }
        }
    }
}
