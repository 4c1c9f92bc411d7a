use super::adam::bias_correction;
use super::{About, Algorithm, Constant, DefaultStep, Iteration, Need, flush};
use crate::Real;

/// Adam, with a step size that grows with an estimate d of the distance from the start x₀ to the
/// solution. Leave α at 1.
///
/// ```text
/// η = αd·√(1 − β₂ᵏ)/(1 − β₁ᵏ)
/// m ← β₁m + (1 − β₁)dg
/// v ← β₂v + (1 − β₂)d²g²
/// r ← β₃r + ηd·g·(x₀ − x),   with β₃ = √β₂
/// s ← β₃s + ηdg
/// d ← max(d, r/‖s‖₁)
/// x ← x − η(m/(√v + dε) + λx)
/// ```
pub struct Prodigy;

impl Algorithm for Prodigy {
    const ABOUT: About = About {
        name: "prodigy",
        source: "Mishchenko and Defazio, 2024",
        update: &[
            r"\eta = \alpha d \sqrt{1 - \beta_2^k} / (1 - \beta_1^k)",
            r"m \gets \beta_1 m + (1 - \beta_1) d g",
            r"v \gets \beta_2 v + (1 - \beta_2) d^2 g^2",
            r"d \gets \max(d, r / \|s\|_1)",
            r"x \gets x - \eta m / (\sqrt v + d \epsilon)",
        ],
        constants: &[
            Constant::fraction("beta1", 0.9),
            Constant::fraction("beta2", 0.999),
            Constant::positive("epsilon", 1e-8),
            Constant::positive("d0", 1e-6),
            Constant::weight_decay(0.0),
        ],
        memory: &["start", "s", "m", "v"],
        numbers: &["d", "r"],
        default_step: DefaultStep::ONE,
        needs: Need::WholeGradient,
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let [beta1, beta2, epsilon, d0, lambda] = it.constants();
        if it.k == 1 {
            it.each(|x, _, [start]| *start = *x);
            *it.numbers() = [d0, 0.0];
        }
        let [d, r] = *it.numbers();
        let correction = bias_correction(beta1, it.k) / bias_correction(beta2, it.k).sqrt();
        let eta = it.step_size * d * correction;
        let [beta3, weight] = [beta2.sqrt(), eta * d].map(T::of);
        let [progress, norm] =
            it.sums(|x, g, [start, s]| [g * (start - x), (beta3 * s + weight * g).abs()]);
        let r = beta2.sqrt() * r + eta * d * progress;
        let next_d = if norm > 0.0 { d.max(r / norm) } else { d };
        *it.numbers() = [next_d, r];

        let [rest1, rest2] = [(1.0 - beta1) * d, (1.0 - beta2) * d * d].map(T::of);
        let [eta, beta1, beta2, floor, lambda] =
            [eta, beta1, beta2, next_d * epsilon, lambda].map(T::of);
        it.each(|x, g, [_, s, m, v]| {
            *m = flush(beta1 * *m + rest1 * g);
            *v = flush(beta2 * *v + rest2 * g * g);
            *s = flush(beta3 * *s + weight * g);
            *x -= eta * (*m / (v.sqrt() + floor) + lambda * *x);
        });
    }
}
