use std::f64::consts::PI;

/// Points in (0, 1) and their weights, which integrate any polynomial of degree below 2·`count` exactly.
pub(crate) fn gauss_legendre(count: usize) -> Vec<(f64, f64)> {
    let point = |index: usize| {
        // Newton's method on the Legendre polynomial, from close to its root.
        let mut x = libm::cos(PI * (index as f64 + 0.75) / (count as f64 + 0.5));
        for _ in 0..6 {
            let (value, slope) = legendre(count, x);
            x -= value / slope;
        }
        let (_, slope) = legendre(count, x);
        ((1.0 + x) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope))
    };
    (0..count).map(point).collect()
}

/// Pₙ(x) and its derivative.
fn legendre(n: usize, x: f64) -> (f64, f64) {
    let (before, value) = (1..n).fold((1.0, x), |(before, value), k| {
        let k = k as f64;
        (value, ((2.0 * k + 1.0) * x * value - k * before) / (k + 1.0))
    });
    (value, n as f64 * (x * value - before) / (x * x - 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_power_is_integrated_exactly() {
        for count in [1, 2, 7, 200] {
            let power = 2 * count as i32 - 1;
            let sum: f64 =
                gauss_legendre(count).iter().map(|(t, weight)| weight * t.powi(power)).sum();
            assert!((sum * f64::from(power + 1) - 1.0).abs() < 1e-11, "{count} points");
        }
    }
}
