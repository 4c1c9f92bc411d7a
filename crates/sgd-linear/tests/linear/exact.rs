//! QR on problems like NIST's hardest, built so that their answers are known exactly.

use ndarray::{Array1, Array2, Axis, array};
use sgd_linear::{Fit, Settings};

/// Alternating binomial coefficients take a high difference, so they are orthogonal to every
/// polynomial of lower degree on equally spaced points: adding them as residuals moves no coefficient.
fn orthogonal_residuals(points: usize) -> Array1<f64> {
    let mut binomial = 1.0;
    Array1::from_shape_fn(points, |i| {
        let value = binomial;
        binomial = -binomial * (points - 1 - i) as f64 / (i + 1) as f64;
        value
    })
}

#[track_caller]
fn assert_digits(found: impl IntoIterator<Item = f64>, exact: &[f64], digits: i32) {
    let found: Vec<f64> = found.into_iter().collect();
    assert_eq!(found.len(), exact.len());
    assert!(
        found
            .iter()
            .zip(exact)
            .all(|(found, exact)| (found / exact - 1.0).abs() < 10_f64.powi(-digits)),
        "{found:?}"
    );
}

fn fit_polynomial(x: Array1<f64>, coefficients: &[f64], residual_scale: f64) -> Vec<f64> {
    let y = x.mapv(|x| coefficients.iter().rev().fold(0.0, |sum, c| sum * x + c))
        + orthogonal_residuals(x.len()) * residual_scale;
    let settings = Settings::default().with_degree(coefficients.len() as u32 - 1);
    settings.fit(&x.insert_axis(Axis(1)), &y).unwrap().coefficients().row(0).to_vec()
}

#[test]
fn large_residuals_cost_no_digits() {
    for scale in [0.0, 1.0, 1e3, 1e9] {
        assert_digits(
            fit_polynomial(Array1::range(0.0, 21.0, 1.0), &[1.0; 6], scale),
            &[1.0; 6],
            13,
        );
    }
}

#[test]
fn a_tenth_degree_polynomial_far_from_zero_keeps_its_digits() {
    // Quarters keep every y exact in f64.
    let coefficients = [3.0, -2.0, 5.0, 1.0, -4.0, 2.0, 7.0, -1.0, 3.0, 2.0, 1.0];
    assert_digits(
        fit_polynomial(Array1::range(-9.0, -2.9, 0.25), &coefficients, 0.5),
        &coefficients,
        10,
    );
}

#[test]
fn columns_of_very_different_sizes_keep_their_digits() {
    let coefficients = [2_f64.powi(-10), 2_f64.powi(-20), -(2_f64.powi(-48))];
    assert_digits(
        fit_polynomial(Array1::range(1.0, 21.0, 1.0) * 150_000.0, &coefficients, 2_f64.powi(-26)),
        &coefficients,
        13,
    );
}

#[test]
fn nearly_collinear_columns_in_many_blocks_keep_their_digits() {
    // Each row comes twice, with opposite residuals.
    let x = Array2::from_shape_fn((20_000, 3), |(i, j)| {
        (1e8 + (i / 2) as f64 * 100.0) + ((i / 2 * (j + 1)) % (7 + j)) as f64
    });
    let y = x.dot(&array![2.0, -3.0, 5.0])
        + 11.0
        + Array1::from_shape_fn(20_000, |i| if i % 2 == 0 { 1e6 } else { -1e6 });
    assert_digits(
        Settings::default().fit(&x, &y).unwrap().coefficients().iter().copied(),
        &[11.0, 2.0, -3.0, 5.0],
        12,
    );
}

#[test]
fn the_summary_of_a_line_has_its_textbook_values() {
    let x = array![[1.0], [2.0], [3.0], [4.0], [5.0]];
    let y = array![2.0, 4.0, 5.0, 4.0, 5.0];
    let model = Settings::default().fit(&x, &y).unwrap();
    let table = model.inference().unwrap();
    // Sxx = 10, Sxy = 6, and s² = 2.4/3.
    assert_digits(model.coefficients().iter().copied(), &[2.2, 0.6], 14);
    assert_digits(table.standard_errors.clone(), &[0.88_f64.sqrt(), 0.08_f64.sqrt()], 14);
    assert_digits(
        [table.sst, table.ssr, table.sse, table.r2, table.adjusted_r2, table.f_statistic],
        &[6.0, 3.6, 2.4, 0.6, 1.4 / 3.0, 4.5],
        14,
    );
    // Student's distribution with three degrees of freedom has a closed form.
    let u = table.t_values[1] / 3_f64.sqrt();
    assert_digits(
        [table.p_values[1]],
        &[1.0 - 2.0 / std::f64::consts::PI * (u / (1.0 + u * u) + u.atan())],
        10,
    );

    let through_zero = Settings::default().with_intercept(false).fit(&x, &y).unwrap();
    assert_digits(
        [through_zero.coefficients()[[0, 0]], through_zero.inference().unwrap().r2],
        &[1.2, 79.2 / 86.0],
        14,
    );
}
