//! Generated data for the experiments on regression.

use ndarray::{Array1, Array2, array};
use rand::Rng;
use sgd_core::Seed;

pub const CORRELATED: &str = "1,000 generated rows with an intercept, four standard normal \
                              features of correlation 0.36, and unit noise";
pub const PARABOLA: &str =
    "y = 3.5x² + 6x + 5 + N(0, 10²), at 500 draws of x from −5 to 5 in steps of 0.1";

/// X, with its column of ones, and y.
pub fn correlated(seed: Seed) -> (Array2<f64>, Array1<f64>) {
    let mut normals = seed.normals();
    let mut x = Array2::ones((1000, 5));
    let mut common = seed.named("common").normals();
    for (mut row, common) in x.rows_mut().into_iter().zip(&mut common) {
        row.iter_mut().skip(1).zip(&mut normals).for_each(|(x, own)| *x = 0.6 * common + 0.8 * own);
    }
    let y = x.dot(&array![1.0, 2.0, -2.0, 1.0, 0.5]) + Array1::from_iter(normals.take(1000));
    (x, y)
}

/// 1/max‖xᵢ‖²: no step of this size overshoots its own row.
pub fn stable_step(x: &Array2<f64>) -> f64 {
    1.0 / x.rows().into_iter().map(|row| row.dot(&row)).fold(0.0, f64::max)
}

/// The lecture's data: a column of x, in rising order, and y.
pub fn parabola(seed: Seed) -> (Array2<f64>, Array1<f64>) {
    let mut rng = seed.named("x").rng();
    let mut tenths: Vec<i32> = (0..500).map(|_| rng.random_range(-50..=50)).collect();
    tenths.sort_unstable();
    let x = Array2::from_shape_fn((500, 1), |(row, _)| f64::from(tenths[row]) / 10.0);
    let y =
        x.iter().zip(seed.normals()).map(|(&x, noise)| true_parabola(x) + 10.0 * noise).collect();
    (x, y)
}

pub fn true_parabola(x: f64) -> f64 {
    3.5 * x * x + 6.0 * x + 5.0
}
