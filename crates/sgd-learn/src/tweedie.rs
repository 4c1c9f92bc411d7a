//! The losses of a mean μ = eᵖ whose variance is in proportion to a power of it: 1 for Poisson's
//! counts, 2 for the gamma law, and between them for Tweedie's sums of claims.

/// Half the deviance of `y` at the score `p`, and its gradient.
#[inline]
pub(crate) fn differentiate(power: f64, y: f64, p: f64) -> (f64, f64) {
    let (of_mean, of_target) = terms(power, y, p);
    let value = match power {
        1.0 if y > 0.0 => y * (libm::log(y) - p) + (of_mean - y),
        2.0 => of_target - (libm::log(y) - p) - 1.0,
        _ if y > 0.0 => {
            let least = libm::pow(y, 2.0 - power);
            (of_mean - least) / (2.0 - power) + (of_target - least) / (power - 1.0)
        }
        _ => of_mean / (2.0 - power),
    };
    (value, of_mean - of_target)
}

/// Its second derivative in the score.
#[inline]
pub(crate) fn hessian(power: f64, y: f64, p: f64) -> f64 {
    let (of_mean, of_target) = terms(power, y, p);
    (2.0 - power) * of_mean + (power - 1.0) * of_target
}

/// μ^(2 − power), and y·μ^(1 − power).
#[inline]
fn terms(power: f64, y: f64, p: f64) -> (f64, f64) {
    let of_target = if power == 1.0 || y == 0.0 { y } else { y * libm::exp((1.0 - power) * p) };
    (libm::exp((2.0 - power) * p), of_target)
}
