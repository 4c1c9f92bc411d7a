use libm::pow;

use super::{About, Algorithm, Constant, DefaultStep, Iteration, Unit, flush};
use crate::bounds::{Facts, Guarantee, Measure, Violation, at_most, last_iterate_step};
use crate::{Descent, Real};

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
        update: &[r"m \gets \beta m + g", r"x \gets x - \alpha m"],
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
            *x -= alpha * *m;
        });
    }

    /// On a quadratic, every direction shrinks at the rate q = √β if (1 − q)² ≤ αμ ≤ αL ≤ (1 + q)².
    /// At the ends of that range a root is double, which costs a factor of k.
    fn theorem(facts: &Facts, descent: &Descent, _: Measure) -> Result<Guarantee, Violation> {
        let mu = facts.exact_quadratic(descent)?;
        let alpha = last_iterate_step(descent)?;
        let [beta, ..] = descent.rule.values();
        let root = (facts.smoothness / mu).sqrt();
        let least = ((root - 1.0) / (root + 1.0)).powi(2);
        if beta < least * (1.0 - 1e-12) {
            return Err(Violation::MomentumBelow { limit: "(√κ − 1)²/(√κ + 1)²", least });
        }
        let q = beta.sqrt();
        at_most(alpha, (1.0 + q).powi(2) / facts.smoothness, "(1 + √β)²/L")?;
        let least = (1.0 - q).powi(2) / mu;
        if alpha < least * (1.0 - 1e-12) {
            return Err(Violation::StepBelow { limit: "(1 − √β)²/μ", least });
        }
        let first = facts.first_distance;
        let shrinkage = move |k: f64| (1.0 + (1.0 + q) * k) * pow(q, k);
        Ok(Guarantee::distance("Heavy ball on a quadratic", move |k| shrinkage(k).powi(2) * first))
    }
}
