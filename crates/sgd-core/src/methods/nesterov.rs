use libm::pow;

use super::{About, Algorithm, Constant, DefaultStep, Iteration, Unit, flush};
use crate::bounds::{Facts, Guarantee, Measure, Violation, at_most, last_iterate_step};
use crate::{Descent, Real};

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
        update: &[r"m \gets \beta m + g", r"x \gets x - \alpha (g + \beta m)"],
        constants: &[Constant::fraction("beta", 0.9), Constant::weight_decay(0.0)],
        memory: &["m"],
        default_step: DefaultStep { network: 0.03, function: 0.01, unit: Unit::StableSteps(0.5) },
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let alpha = T::of(it.step_size);
        let [beta, lambda] = it.constants().map(T::of);
        it.each(|x, g, [m]| {
            let g = g + lambda * *x;
            *m = flush(beta * *m + g);
            *x -= alpha * (g + beta * *m);
        });
    }

    /// On a quadratic, with α ≤ 1/L and β = (s − 1)/(s + 1) for an s of at least 1/√(αμ), the
    /// distance shrinks at the rate 1 − 1/s. At α = 1/L, s can be √κ, where plain steps have κ.
    fn theorem(facts: &Facts, descent: &Descent, _: Measure) -> Result<Guarantee, Violation> {
        let mu = facts.exact_quadratic(descent)?;
        let alpha = last_iterate_step(descent)?;
        at_most(alpha, 1.0 / facts.smoothness, "1/L")?;
        let [beta, ..] = descent.rule.values();
        let root = (alpha * mu).sqrt();
        let least = (1.0 - root) / (1.0 + root);
        if beta < least * (1.0 - 1e-12) {
            return Err(Violation::MomentumBelow {
                limit: "(1 − √(αμ))/(1 + √(αμ))", least
            });
        }
        let s = (1.0 + beta) / (1.0 - beta);
        let first = facts.first_distance;
        let shrinkage = move |k: f64| (1.0 + k / (s + 1.0)) * pow(1.0 - 1.0 / s, k);
        Ok(Guarantee::distance("Nesterov on a quadratic", move |k| shrinkage(k).powi(2) * first))
    }
}
