use super::{About, Algorithm, Constant, DefaultStep, Iteration, Unit, flush};
use crate::Real;

/// Moving averages of the gradient and of its square, corrected for their start at zero.
///
/// ```text
/// g ← g + λx
/// m ← β₁m + (1 − β₁)g
/// v ← β₂v + (1 − β₂)g²
/// x ← x − αm̂/(√v̂ + ε),   with m̂ = m/(1 − β₁ᵏ) and v̂ = v/(1 − β₂ᵏ)
/// ```
pub struct Adam;

impl Algorithm for Adam {
    const ABOUT: About = About {
        name: "adam",
        source: "Kingma and Ba, 2015",
        update: &[
            r"m \gets \beta_1 m + (1 - \beta_1) g",
            r"v \gets \beta_2 v + (1 - \beta_2) g^2",
            r"x \gets x - \alpha \frac{m / (1 - \beta_1^k)}{\sqrt{v / (1 - \beta_2^k)} + \epsilon}",
        ],
        constants: &[
            Constant::fraction("beta1", 0.9),
            Constant::fraction("beta2", 0.999),
            Constant::positive("epsilon", 1e-8),
            Constant::weight_decay(0.0),
        ],
        memory: &["m", "v"],
        default_step: DefaultStep { network: 0.004, function: 0.1, unit: Unit::Distance },
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let [beta1, beta2, epsilon, lambda] = it.constants();
        let alpha = T::of(it.step_size * bias_correction(beta1, it.k));
        let correction = T::of(bias_correction(beta2, it.k).sqrt());
        let [rest1, rest2] = [1.0 - beta1, 1.0 - beta2].map(T::of);
        let [beta1, beta2, epsilon, lambda] = [beta1, beta2, epsilon, lambda].map(T::of);
        it.each(|x, g, [m, v]| {
            let g = g + lambda * *x;
            *m = flush(beta1 * *m + rest1 * g);
            *v = flush(beta2 * *v + rest2 * g * g);
            *x -= alpha * *m / (v.sqrt() * correction + epsilon);
        });
    }
}

/// 1/(1 − βᵏ).
pub(super) fn bias_correction(beta: f64, k: u64) -> f64 {
    1.0 / (1.0 - libm::pow(beta, k as f64))
}
