use fearless_simd::dispatch;
use sgd_support::simd;

use crate::Real;

/// Polyak's average: the mean of the iterates that it has been shown.
#[derive(Clone, Debug, PartialEq)]
pub struct Average<T> {
    count: u64,
    mean: Vec<T>,
}

impl<T: Real> Average<T> {
    /// The average of no iterates of length `len`.
    pub fn new(len: usize) -> Self {
        Self::restored(0, vec![T::zero(); len])
    }

    /// Continues from a saved [`Average::state`].
    pub fn restored(count: u64, mean: Vec<T>) -> Self {
        Self { count, mean }
    }

    /// The number of iterates, and their mean.
    pub fn state(&self) -> (u64, &[T]) {
        (self.count, &self.mean)
    }

    /// The mean, or the `last` iterate if averaging has not begun.
    #[inline]
    pub fn or<'a>(&'a self, last: &'a [T]) -> &'a [T] {
        if self.count > 0 { &self.mean } else { last }
    }

    /// x̄ ← x̄ + (x − x̄)/k.
    ///
    /// # Panics
    /// If `x` is not as long as the mean.
    #[inline]
    pub fn add(&mut self, x: &[T]) {
        assert_eq!(x.len(), self.mean.len(), "the iterates have one length");
        self.count += 1;
        let weight = T::of(1.0 / self.count as f64);
        dispatch!(simd::level(), _ => for (mean, &x) in self.mean.iter_mut().zip(x) {
            *mean += weight * (x - *mean);
        });
    }

    /// Adds `count` iterates by their `sum`, for a kernel that can spare only an addition a step.
    ///
    /// # Panics
    /// If `sum` is not as long as the mean.
    pub fn add_sum(&mut self, count: u64, sum: &[T]) {
        assert_eq!(sum.len(), self.mean.len(), "the iterates have one length");
        self.count += count;
        let [added, all] = [count, self.count.max(1)].map(|count| T::of(count as f64));
        for (mean, &sum) in self.mean.iter_mut().zip(sum) {
            *mean += (sum - added * *mean) / all;
        }
    }
}
