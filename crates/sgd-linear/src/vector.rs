//! Loops that vectorise where they are inlined, with the same bits at any vector width.

use rayon::prelude::*;
pub(crate) use sgd_core::algebra::{add_scaled, dot};

pub(crate) type Rows = std::ops::Range<usize>;

pub(crate) const LANES: usize = 8;

/// Runs `work` compiled for the best instructions that this CPU has.
macro_rules! vectorized {
    ($work:expr) => {
        fearless_simd::dispatch!(sgd_support::simd::level(), _ => $work)
    };
}
pub(crate) use vectorized;

/// Σ wᵢxᵢ².
#[inline(always)]
pub(crate) fn weighted_squares(w: &[f64], x: &[f64]) -> f64 {
    let mut sums = [0.0; LANES];
    for (w, x) in w.chunks(LANES).zip(x.chunks(LANES)) {
        sums.iter_mut().zip(w).zip(x).for_each(|((sum, w), x)| *sum += w * x * x);
    }
    sums.iter().sum()
}

/// Maps up to 16 runs of at least `least` rows in parallel. The runs depend on the rows alone, so
/// that sums over them do not depend on the threads.
pub(crate) fn in_segments<T: Send>(
    rows: usize,
    least: usize,
    work: impl Fn(Rows) -> T + Sync,
) -> Vec<T> {
    let count = (rows / least.max(1)).clamp(1, 16);
    let segment = |index| {
        sgd_support::cancel::check();
        work(rows * index / count..rows * (index + 1) / count)
    };
    // Through `dyn`, rayon's machinery is compiled once for each T and not for each caller.
    let segment: &(dyn Fn(usize) -> T + Sync) = &segment;
    (0..count).into_par_iter().map(segment).collect()
}
