use super::{About, Algorithm, Constant, DefaultStep, Iteration, flush};
use crate::Real;

/// Nesterov's accelerated gradient, in the form that PyTorch gives it: x is the look-ahead point.
///
/// ```text
/// g ← g + λx
/// m ← βm + g
/// x ← x − α(g + βm)
/// ```
pub struct Nesterov;

impl Algorithm for Nesterov {
    const ABOUT: About = About {
        name: "nesterov",
        source: "Nesterov, 1983",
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
            *x -= alpha * (g + beta * *m);
        });
    }
}
