use super::{About, Algorithm, Constant, DefaultStep, Iteration};
use crate::Real;

/// Stochastic gradient descent.
///
/// ```text
/// g ← g + λx
/// x ← x − αg
/// ```
pub struct Sgd;

impl Algorithm for Sgd {
    const ABOUT: About = About {
        name: "sgd",
        source: "Robbins and Monro, 1951",
        constants: &[Constant::weight_decay(0.0)],
        memory: &[],
        default_step: DefaultStep { network: 0.1, function: 0.05, share_of_stable: Some(1.0) },
        is_coordinatewise: true,
    };

    fn step<T: Real>(it: Iteration<T>) {
        let alpha = T::of(it.step_size);
        let [lambda] = it.constants().map(T::of);
        it.each(|x, g, []| {
            let g = g + lambda * *x;
            *x -= alpha * g;
        });
    }
}
