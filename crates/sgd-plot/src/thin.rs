//! Picks the points of a long series that are worth drawing.

use std::collections::HashSet;

/// The cells along each side of the grid that a cloud is thinned on. One is about as wide as a dot.
const CELLS: f64 = 100.0;

/// The rising indices of the points of a cloud to draw: about `most` evenly spaced ones, which show
/// where it is dense, and one from every other cell of a fine grid, so that no outlier is lost.
pub fn cloud(points: &[(f64, f64)], most: usize) -> Vec<usize> {
    let column = scale(points.iter().map(|point| point.0));
    let row = scale(points.iter().map(|point| point.1));
    let cell = |index: usize| (column(points[index].0), row(points[index].1));
    let mut kept = evenly(points.len(), most);
    if kept.len() < points.len() {
        let mut filled: HashSet<_> = kept.iter().map(|&index| cell(index)).collect();
        kept.extend((0..points.len()).filter(|&index| filled.insert(cell(index))));
        kept.sort_unstable();
    }
    kept
}

/// Gives a value's cell along an axis that spans the finite `values`.
fn scale(values: impl Iterator<Item = f64> + Clone) -> impl Fn(f64) -> Option<u8> {
    let finite = values.filter(|value| value.is_finite());
    let low = finite.clone().fold(f64::INFINITY, f64::min);
    let high = finite.fold(f64::NEG_INFINITY, f64::max);
    move |value| value.is_finite().then(|| (CELLS * (value - low) / (high - low)) as u8)
}

/// The `kept` indices of a line, and between each two of them, any whose `value` is the lowest or
/// the highest there. So no spike is lost, and a smooth line gains few points.
pub fn with_peaks(kept: &[usize], value: impl Fn(usize) -> f64) -> Vec<usize> {
    let order = |a: &usize, b: &usize| value(*a).total_cmp(&value(*b));
    let mut all = kept.to_vec();
    for pair in kept.windows(2) {
        let stretch = pair[0]..=pair[1];
        all.extend(stretch.clone().min_by(order));
        all.extend(stretch.max_by(order));
    }
    all.sort_unstable();
    all.dedup();
    all
}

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

    #[test]
    fn outliers_and_spikes_are_kept() {
        let mut points = Vec::from_iter((0..50_000).map(|i| (f64::from(i), f64::from(i % 7))));
        points[12_345].1 = 900.0;
        points[23_456].1 = -40.0;
        points[7].1 = f64::NAN;
        let of_line = with_peaks(&evenly(points.len(), 100), |index| points[index].1);
        for kept in [cloud(&points, 100), of_line] {
            assert!(kept.contains(&12_345) && kept.contains(&23_456) && kept.len() < 400);
        }
    }
}
