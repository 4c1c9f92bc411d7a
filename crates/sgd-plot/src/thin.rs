//! Picks the points of a long series that are worth drawing.

/// About `most` evenly spaced indices below `len`, with both ends.
pub fn evenly(len: usize, most: usize) -> Vec<usize> {
    let Some(last) = len.checked_sub(1) else { return Vec::new() };
    (0..last).step_by(last.div_ceil(most.max(1)).max(1)).chain([last]).collect()
}

/// Indices below `len` that look even on a logarithmic axis of index + 1, with both ends.
pub fn logarithmically(len: usize) -> Vec<usize> {
    let Some(last) = len.checked_sub(1) else { return Vec::new() };
    let spread = std::iter::successors(Some(0), |index| Some(index + 1 + index / 25));
    spread.take_while(|&index| index < last).chain([last]).collect()
}

/// Indices that serve both kinds of axis.
pub fn both_ways(len: usize, most: usize) -> Vec<usize> {
    let mut kept = [evenly(len, most), logarithmically(len)].concat();
    kept.sort_unstable();
    kept.dedup();
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends_are_kept_and_short_series_stay_whole() {
        assert_eq!(evenly(11, 3), [0, 4, 8, 10]);
        assert_eq!(evenly(3, 100), [0, 1, 2]);
        assert_eq!(logarithmically(3), [0, 1, 2]);
        assert!(logarithmically(1_000_000).len() < 400);
        assert!(evenly(0, 5).is_empty());
    }
}
