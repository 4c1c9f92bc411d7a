//! Cells as numbers.

use serde::{Deserialize, Serialize};

use crate::digits::short_decimal;
use crate::error::quoted;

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
}

/// How a file writes numbers and missing values.
#[derive(Clone, Debug)]
pub(crate) struct Notation {
    pub decimal: Decimal,
    /// Whether the other mark may separate thousands.
    pub grouped: bool,
    pub missing: Vec<String>,
}

impl Notation {
    #[inline]
    pub(crate) fn is_missing(&self, cell: &str) -> bool {
        matches!(
            cell,
            "" | "?" | "NA" | "N/A" | "n/a" | "#N/A" | "NaN" | "nan" | "NAN" | "NULL" | "null"
        ) || self.missing.iter().any(|text| text == cell)
    }

    #[inline]
    pub(crate) fn parse(&self, cell: &str) -> Option<f64> {
        parse(cell, self.decimal, self.grouped)
    }

    /// Why `cell` is no number, and what to do.
    pub(crate) fn complaint(&self, cell: &str) -> String {
        if is_money(cell) {
            return format!(
                "{} has a currency sign; save the column as plain numbers in one currency",
                quoted(cell)
            );
        }
        if !is_number_somewhere(cell) {
            return format!(
                "{0} is not a number, though the column holds numbers; correct it, or give \
                 --missing {0} if it means missing",
                quoted(cell)
            );
        }
        let mark = if self.decimal == Decimal::Point { "point" } else { "comma" };
        let remedy = if self.grouped {
            "correct it, or change --decimal"
        } else {
            "say which mark is decimal with --decimal point or --decimal comma; the other may then \
             separate thousands"
        };
        format!("{} is not a plain number with a decimal {mark}; {remedy}", quoted(cell))
    }
}

/// Larger numbers would overflow in sums of squares.
const LARGEST: f64 = 1e140;

#[inline]
fn parse(cell: &str, decimal: Decimal, grouped: bool) -> Option<f64> {
    short_decimal(cell.as_bytes(), decimal.mark()).or_else(|| general(cell, decimal, grouped))
}

fn general(cell: &str, decimal: Decimal, grouped: bool) -> Option<f64> {
    let direct = if decimal == Decimal::Point { cell.parse().ok() } else { None };
    direct
        .or_else(|| formatted(cell, decimal, grouped))
        .filter(|value: &f64| value.abs() <= LARGEST)
}

/// As spreadsheets show numbers: `12.5%`, and `(3)` or `3-` for −3.
fn formatted(cell: &str, decimal: Decimal, grouped: bool) -> Option<f64> {
    let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let size = bracketed.or(cell.strip_suffix('-'));
    let size = size.filter(|size| size.starts_with(|first: char| first.is_ascii_digit()));
    let (cell, sign) = size.map_or((cell, 1.0), |size| (size, -1.0));
    let (cell, per) = cell.strip_suffix('%').map_or((cell, 1.0), |rest| (rest.trim_end(), 100.0));
    Some(sign * rewritten(cell, decimal, grouped)? / per)
}

fn rewritten(cell: &str, decimal: Decimal, grouped: bool) -> Option<f64> {
    let (mark, other) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (mut plain, mut length) = ([0; 64], 0);
    for letter in cell.chars() {
        let may_group = letter.is_whitespace() || (letter == other && grouped);
        if may_group && length > 0 && cell.len() <= 100 && has_groups(cell, mark, letter) {
            continue;
        }
        *plain.get_mut(length)? = match letter {
            '−' => b'-',
            _ if letter == mark => b'.',
            _ if letter == other => return None,
            _ => u8::try_from(letter).ok()?,
        };
        length += 1;
    }
    std::str::from_utf8(&plain[..length]).ok()?.parse().ok()
}

/// Whether `other` stands only between the thousands of the whole part.
fn has_groups(cell: &str, mark: char, other: char) -> bool {
    let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
    let mut groups = whole.trim_start_matches(['-', '+', '−']).split(other);
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.all(|group| group.len() == 3)
        && !fraction.contains(other)
}

/// Whether `cell` is a number in any notation.
pub(crate) fn is_number_somewhere(cell: &str) -> bool {
    [Decimal::Point, Decimal::Comma].into_iter().any(|decimal| parse(cell, decimal, true).is_some())
}

fn is_money(cell: &str) -> bool {
    const SIGNS: [char; 5] = ['$', '€', '£', '¥', '₹'];
    cell.contains(SIGNS) && is_number_somewhere(cell.replace(SIGNS, "").trim())
}

/// Whether a cell that did not parse was meant as a number.
pub(crate) fn is_miswritten_number(cell: &str) -> bool {
    is_number_somewhere(cell) || is_money(cell)
}

/// The mark that more of `cells` can only be read with; `None` if none tells.
pub(crate) fn prevailing_decimal<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Decimal> {
    let votes = cells.map(|cell| {
        i64::from(parse(cell, Decimal::Point, true).is_some())
            - i64::from(parse(cell, Decimal::Comma, true).is_some())
    });
    match votes.sum::<i64>() {
        0 => None,
        1.. => Some(Decimal::Point),
        _ => Some(Decimal::Comma),
    }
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
        fn short_numbers_are_read_as_the_standard_library_reads_them(
            cell in r"-?[0-9]{0,9}\.?[0-9]{0,9}|[-.0-9e]{0,3}[.0-9e]|-|[0-9.]{0,8}[./:é][0-9]{0,8}",
        ) {
            let expected = cell.parse::<f64>().ok().filter(|value| value.abs() <= LARGEST);
            for (mark, decimal) in [(".", Decimal::Point), (",", Decimal::Comma)] {
                let found = parse(&cell.replace('.', mark), decimal, false);
                prop_assert_eq!(found.map(f64::to_bits), expected.map(f64::to_bits));
            }
        }
    }
}
