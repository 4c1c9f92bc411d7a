use super::adam::bias_correction;
use super::{About, Algorithm, Constant, DefaultStep, Iteration, Unit, flush};
use crate::Real;

/// Schedule-free AdamW. An average x of its iterates z takes the place of a falling step size. The
/// gradient is taken at y, between the two, and the answer is x.
///
/// ```text
/// v ← β₂v + (1 − β₂)g²
/// z ← z − α(g/(√v̂ + ε) + λy),   with v̂ = v/(1 − β₂ᵏ)
/// x ← (1 − c)x + cz,            with c = ᾱ²/Σᾱ², and ᾱ the largest α so far
/// y = (1 − β₁)z + β₁x
/// ```
pub struct ScheduleFree;

impl Algorithm for ScheduleFree {
    const ABOUT: About = About {
        name: "schedule-free",
        source: "Defazio and others, 2024",
        update: &[
            r"v \gets \beta_2 v + (1 - \beta_2) g^2",
            r"z \gets z - \alpha g / (\sqrt{v / (1 - \beta_2^k)} + \epsilon)",
            r"x \gets (1 - c) x + c z, \quad c = \bar\alpha^2 / \textstyle\sum \bar\alpha^2",
            r"\text{the next } g \text{ is at } (1 - \beta_1) z + \beta_1 x",
        ],
        constants: &[
            Constant::fraction("beta1", 0.9),
            Constant::fraction("beta2", 0.999),
            Constant::positive("epsilon", 1e-8),
            Constant::weight_decay(0.0),
        ],
        memory: &["x", "z", "v"],
        numbers: &["largest_step", "total_weight"],
        answers_from_memory: true,
        default_step: DefaultStep { network: 0.0025, function: 0.5, unit: Unit::Distance },
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        if it.k == 1 {
            it.each(|y, _, [_, z]| *z = *y);
        }
        let alpha = it.step_size;
        let [largest, total] = it.numbers();
        *largest = largest.max(alpha);
        *total += *largest * *largest;
        let c = T::of(*largest * *largest / *total);

        let [beta1, beta2, epsilon, lambda] = it.constants();
        let correction = T::of(bias_correction(beta2, it.k).sqrt());
        let [rest1, rest2] = [1.0 - beta1, 1.0 - beta2].map(T::of);
        let [alpha, beta1, beta2, epsilon, lambda] =
            [alpha, beta1, beta2, epsilon, lambda].map(T::of);
        it.each(|y, g, [x, z, v]| {
            *v = flush(beta2 * *v + rest2 * g * g);
            *z -= alpha * (g / (v.sqrt() * correction + epsilon) + lambda * *y);
            *x += c * (*z - *x);
            *y = rest1 * *z + beta1 * *x;
        });
    }
}
