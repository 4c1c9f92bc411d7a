//! Roughly where a column's training numbers lay, so that numbers in another unit are noticed.

use serde::{Deserialize, Serialize};

/// A least and a greatest number, rounded outwards so that neither is a row's own.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Span(f64, f64);

impl Span {
    /// `None` unless `low` is below `high`.
    pub(crate) fn around(low: f64, high: f64) -> Option<Self> {
        (low < high).then(|| Self(-rounded_up(-low, high - low), rounded_up(high, high - low)))
    }

    pub(crate) fn is_of_fractions(self) -> bool {
        -1.0 <= self.0 && self.1 <= 1.0
    }

    /// Whether it is within the span's width of the span, and not under a tenth of every number in it.
    #[inline]
    pub(crate) fn is_near(self, number: f64) -> bool {
        let is_too_small = self.0 > 0.0 && number < self.0 / 10.0;
        self.widths_from(number) <= 1.0 && !is_too_small
    }

    /// How many of its widths the number lies outside it.
    #[inline]
    pub(crate) fn widths_from(self, number: f64) -> f64 {
        (self.0 - number).max(number - self.1) / (self.1 - self.0)
    }
}

impl std::fmt::Display for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "about {} to {}", self.0 + 0.0, self.1 + 0.0)
    }
}

/// To the first digit of the number itself or of the `width`, whichever is finer.
fn rounded_up(number: f64, width: f64) -> f64 {
    if number == 0.0 {
        return 0.0;
    }
    let exponent = libm::log10(number.abs().min(width)).floor().max(-300.0);
    let power = libm::exp10(exponent.abs());
    if exponent < 0.0 { (number * power).ceil() / power } else { (number / power).ceil() * power }
}
