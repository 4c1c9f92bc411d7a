use ndarray::{Array1, Array2};
use rand::Rng;
use sgd_core::Seed;

/// Data to try a regressor on: Friedman's first function of five features uniform in [0, 1],
/// y = 10·sin(πx₁x₂) + 20(x₃ − ½)² + 10x₄ + 5x₅ + N(0, 1). Any further `columns` are noise.
pub fn friedman(rows: usize, columns: usize, seed: u64) -> (Array2<f64>, Array1<f64>) {
    let mut rng = Seed::new(seed).named("x").rng();
    let x = Array2::from_shape_simple_fn((rows, columns.max(5)), || rng.random::<f64>());
    let y = x.rows().into_iter().zip(Seed::new(seed).normals()).map(|(x, noise)| {
        10.0 * libm::sin(std::f64::consts::PI * x[0] * x[1])
            + 20.0 * (x[2] - 0.5) * (x[2] - 0.5)
            + 10.0 * x[3]
            + 5.0 * x[4]
            + noise
    });
    let y = y.collect();
    (x, y)
}
