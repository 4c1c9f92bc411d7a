use super::{About, Algorithm, Constant, DefaultStep, Iteration, flush};
use crate::Real;

/// The heavy ball, in the form that PyTorch gives it.
///
/// ```text
/// g ← g + λx
/// m ← βm + g
/// x ← x − αm
/// ```
pub struct Momentum;

impl Algorithm for Momentum {
    const ABOUT: About = About {
        name: "momentum",
        source: "Polyak, 1964",
        constants: &[Constant::fraction("beta", 0.9), Constant::weight_decay(0.0)],
        memory: &["m"],
        default_step: DefaultStep { network: 0.03, function: 0.01, share_of_stable: Some(0.5) },
        is_coordinatewise: true,
    };

    fn step<T: Real>(it: Iteration<T>) {
        let alpha = T::of(it.step_size);
        let [beta, lambda] = it.constants().map(T::of);
        it.each(|x, g, [m]| {
            let g = g + lambda * *x;
            *m = flush(beta * *m + g);
            *x -= alpha * *m;
        });
    }
}
