use super::{About, Algorithm, Constant, DefaultStep, Iteration, Unit, flush};
use crate::Real;

/// Moves every coordinate by the same distance, in the direction of a moving average of the gradient.
///
/// ```text
/// x ← x − α(sign(β₁m + (1 − β₁)g) + λx)
/// m ← β₂m + (1 − β₂)g
/// ```
pub struct Lion;

impl Algorithm for Lion {
    const ABOUT: About = About {
        name: "lion",
        source: "Chen and others, 2023",
        update: &[
            r"x \gets x - \alpha \operatorname{sign}(\beta_1 m + (1 - \beta_1) g)",
            r"m \gets \beta_2 m + (1 - \beta_2) g",
        ],
        constants: &[
            Constant::fraction("beta1", 0.9),
            Constant::fraction("beta2", 0.99),
            Constant::weight_decay(0.0),
        ],
        memory: &["m"],
        // Its authors advise a step 3 to 10 times smaller than AdamW's.
        default_step: DefaultStep { network: 0.001, function: 0.02, unit: Unit::Distance },
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let alpha = T::of(it.step_size);
        let [beta1, beta2, lambda] = it.constants();
        let [rest1, rest2] = [1.0 - beta1, 1.0 - beta2].map(T::of);
        let [beta1, beta2, lambda] = [beta1, beta2, lambda].map(T::of);
        it.each(|x, g, [m]| {
            *x -= alpha * (sign(beta1 * *m + rest1 * g) + lambda * *x);
            *m = flush(beta2 * *m + rest2 * g);
        });
    }
}

/// `signum` gives 1 for 0, which would move a coordinate that has no gradient.
#[inline(always)]
fn sign<T: Real>(value: T) -> T {
    if value == T::zero() { value } else { value.signum() }
}
