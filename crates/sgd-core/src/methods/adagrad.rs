use super::{About, Algorithm, Constant, DefaultStep, Iteration, Unit};
use crate::Real;

/// Divides each coordinate's step by the root of all its squared gradients so far.
///
/// ```text
/// g ← g + λx
/// v ← v + g²
/// x ← x − αg/(√v + ε)
/// ```
pub struct AdaGrad;

impl Algorithm for AdaGrad {
    const ABOUT: About = About {
        name: "adagrad",
        source: "Duchi, Hazan and Singer, 2011",
        update: &[r"v \gets v + g^2", r"x \gets x - \alpha g / (\sqrt v + \epsilon)"],
        constants: &[Constant::positive("epsilon", 1e-10), Constant::weight_decay(0.0)],
        memory: &["v"],
        default_step: DefaultStep { network: 0.03, function: 0.5, unit: Unit::Distance },
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let alpha = T::of(it.step_size);
        let [epsilon, lambda] = it.constants().map(T::of);
        it.each(|x, g, [v]| {
            let g = g + lambda * *x;
            *v += g * g;
            *x -= alpha * g / (v.sqrt() + epsilon);
        });
    }
}
