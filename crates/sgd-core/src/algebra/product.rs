use fearless_simd::dispatch;
use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;
use sgd_support::simd;

use crate::Real;

/// The sums that are kept in registers.
const TILE_ROWS: usize = 6;
const TILE_COLUMNS: usize = 16;
/// The multiply-adds that are worth a task of their own.
const LEAST_TASK: usize = 1 << 20;

/// AB.
///
/// # Panics
/// If their shapes do not fit.
pub fn product<T: Real>(a: ArrayView2<T>, b: ArrayView2<T>) -> Array2<T> {
    assert_eq!(a.ncols(), b.nrows(), "A has a column for each row of B");
    let a = a.as_standard_layout();
    let rows = Vec::from_iter(a.rows().into_iter().filter_map(|row| row.to_slice()));
    let panels = (0..b.ncols()).into_par_iter().step_by(TILE_COLUMNS);
    let panels = panels.with_min_len(LEAST_TASK.div_ceil(TILE_COLUMNS * a.len().max(1)));
    let products = Vec::from_par_iter(panels.map(|first| {
        let panel = panel(b, first);
        dispatch!(simd::level(), _ => times_panel(&rows, &panel))
    }));
    let mut product = Vec::with_capacity(rows.len() * b.ncols());
    for row in 0..rows.len() {
        products.iter().for_each(|panel| product.extend_from_slice(&panel[row]));
        product.truncate((row + 1) * b.ncols());
    }
    Array2::from_shape_vec((rows.len(), b.ncols()), product).expect("sized above")
}

/// The columns of `b` from the `first` on, padded with zeros.
fn panel<T: Real>(b: ArrayView2<T>, first: usize) -> Vec<[T; TILE_COLUMNS]> {
    let columns = b.slice(s![.., first..b.ncols().min(first + TILE_COLUMNS)]);
    let mut panel = vec![[T::zero(); TILE_COLUMNS]; b.nrows()];
    for (to, from) in panel.iter_mut().zip(columns.rows()) {
        match from.as_slice() {
            Some(from) => to[..from.len()].copy_from_slice(from),
            None => (0..from.len()).for_each(|column| to[column] = from[column]),
        }
    }
    panel
}

#[inline(always)]
fn times_panel<T: Real>(rows: &[&[T]], panel: &[[T; TILE_COLUMNS]]) -> Vec<[T; TILE_COLUMNS]> {
    let mut product = Vec::with_capacity(rows.len() + TILE_ROWS);
    for tile in rows.chunks(TILE_ROWS) {
        let tile: [&[T]; TILE_ROWS] =
            std::array::from_fn(|row| &tile[row.min(tile.len() - 1)][..panel.len()]);
        let mut sums = [[T::zero(); TILE_COLUMNS]; TILE_ROWS];
        for (k, b) in panel.iter().enumerate() {
            for row in 0..TILE_ROWS {
                let a = tile[row][k];
                for column in 0..TILE_COLUMNS {
                    sums[row][column] = a.mul_add(b[column], sums[row][column]);
                }
            }
        }
        product.extend(sums);
    }
    product
}
