//! Sums and products with twice the digits of `f64`, small enough to vectorise.

/// The unevaluated sum `high` + `low`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extended {
    pub high: f64,
    pub low: f64,
}

impl Extended {
    #[inline(always)]
    pub(crate) fn new(high: f64, low: f64) -> Self {
        Self { high, low }
    }

    /// Knuth's two-sum recovers the rounding error of the high parts.
    #[inline(always)]
    pub(crate) fn plus(self, other: Self) -> Self {
        let high = self.high + other.high;
        let from_other = high - self.high;
        let error = (self.high - (high - from_other)) + (other.high - from_other);
        Self { high, low: error + (self.low + other.low) }
    }

    /// A fused multiply-add recovers the rounding error of the high parts.
    #[inline(always)]
    pub(crate) fn times(self, other: Self) -> Self {
        let high = self.high * other.high;
        let error = self.high.mul_add(other.high, -high);
        Self { high, low: error + (self.high * other.low + self.low * other.high) }
    }

    /// The same number, with as much of it as possible in `high`.
    #[inline(always)]
    pub(crate) fn normalized(self) -> Self {
        Self::from(self.high).plus(self.low.into())
    }

    pub(crate) fn rounded(self) -> f64 {
        self.high + self.low
    }
}

impl From<f64> for Extended {
    #[inline(always)]
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}
