use super::{About, Algorithm, Constant, DefaultStep, Iteration, Unit, flush};
use crate::Real;

/// Divides each coordinate's step by the root of a moving average of its squared gradients.
///
/// ```text
/// g ← g + λx
/// v ← β₂v + (1 − β₂)g²
/// x ← x − αg/(√v + ε)
/// ```
pub struct RmsProp;

impl Algorithm for RmsProp {
    const ABOUT: About = About {
        name: "rmsprop",
        source: "Tieleman and Hinton, 2012",
        update: &[
            r"v \gets \beta_2 v + (1 - \beta_2) g^2",
            r"x \gets x - \alpha g / (\sqrt v + \epsilon)",
        ],
        constants: &[
            Constant::fraction("beta2", 0.99),
            Constant::positive("epsilon", 1e-8),
            Constant::weight_decay(0.0),
        ],
        memory: &["v"],
        default_step: DefaultStep { network: 0.002, function: 0.02, unit: Unit::Distance },
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let alpha = T::of(it.step_size);
        let [beta2, epsilon, lambda] = it.constants();
        let [beta2, rest2, epsilon, lambda] = [beta2, 1.0 - beta2, epsilon, lambda].map(T::of);
        it.each(|x, g, [v]| {
            let g = g + lambda * *x;
            *v = flush(beta2 * *v + rest2 * g * g);
            *x -= alpha * g / (v.sqrt() + epsilon);
        });
    }
}
