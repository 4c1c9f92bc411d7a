use super::adam::bias_correction;
use super::{About, Algorithm, Constant, DefaultStep, Iteration, Unit, flush};
use crate::Real;

/// [`Adam`](super::Adam), with a weight decay that does not pass through its averages.
///
/// ```text
/// m ← β₁m + (1 − β₁)g
/// v ← β₂v + (1 − β₂)g²
/// x ← (1 − αλ)x − αm̂/(√v̂ + ε)
/// ```
pub struct AdamW;

impl Algorithm for AdamW {
    const ABOUT: About = About {
        name: "adamw",
        source: "Loshchilov and Hutter, 2019",
        update: &[
            r"m \gets \beta_1 m + (1 - \beta_1) g",
            r"v \gets \beta_2 v + (1 - \beta_2) g^2",
            r"x \gets (1 - \alpha \lambda) x - \alpha \frac{m / (1 - \beta_1^k)}{\sqrt{v / (1 - \beta_2^k)} + \epsilon}",
        ],
        constants: &[
            Constant::fraction("beta1", 0.9),
            Constant::fraction("beta2", 0.999),
            Constant::positive("epsilon", 1e-8),
            Constant::weight_decay(0.01),
        ],
        memory: &["m", "v"],
        default_step: DefaultStep { network: 0.004, function: 0.1, unit: Unit::Distance },
        ..About::BASIC
    };

    fn step<T: Real>(it: Iteration<T>) {
        let constants = it.constants();
        Self::step_with(it, constants);
    }
}

impl AdamW {
    /// Its step with any constants, for a method that has it as a part.
    #[inline(always)]
    pub(super) fn step_with<T: Real>(mut it: Iteration<T>, constants: [f64; 4]) {
        let [beta1, beta2, epsilon, lambda] = constants;
        let shrink = T::of(1.0 - it.step_size * lambda);
        let alpha = T::of(it.step_size * bias_correction(beta1, it.k));
        let correction = T::of(bias_correction(beta2, it.k).sqrt());
        let [rest1, rest2] = [1.0 - beta1, 1.0 - beta2].map(T::of);
        let [beta1, beta2, epsilon] = [beta1, beta2, epsilon].map(T::of);
        it.each(|x, g, [m, v]| {
            *m = flush(beta1 * *m + rest1 * g);
            *v = flush(beta2 * *v + rest2 * g * g);
            *x = shrink * *x - alpha * *m / (v.sqrt() * correction + epsilon);
        });
    }
}
