use super::{About, Algorithm, DefaultStep, Iteration, Need, Unit};
use crate::bounds::{Facts, Guarantee, Measure, Violation, at_most, last_iterate_step};
use crate::{Descent, Real};

/// Accelerated proximal gradient descent. The gradient is taken at y, and the answer is x, which has
/// the exact zeros of an L1 penalty.
///
/// ```text
/// x⁺ = prox(y − α∇F(y))
/// t⁺ = (1 + √(1 + 4t²))/2,   from t = 1
/// y ← x⁺ + (t − 1)/t⁺·(x⁺ − x)
/// ```
pub struct Fista;

impl Algorithm for Fista {
    const ABOUT: About = About {
        name: "fista",
        source: "Beck and Teboulle, 2009",
        update: &[
            r"x^+ = y - \alpha \nabla F(y)",
            r"t^+ = (1 + \sqrt{1 + 4 t^2}) / 2",
            r"y \gets x^+ + \frac{t - 1}{t^+} (x^+ - x)",
        ],
        memory: &["x"],
        numbers: &["t"],
        answers_from_memory: true,
        default_step: DefaultStep { network: 0.1, function: 0.05, unit: Unit::StableSteps(0.5) },
        needs: Need::FullGradient,
        is_proximal: true,
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let alpha = T::of(it.step_size);
        it.each(|y, g, []| *y -= alpha * g);
        it.prox();

        let [kept] = it.numbers();
        let t = kept.max(1.0);
        *kept = (1.0 + (1.0 + 4.0 * t * t).sqrt()) / 2.0;
        let momentum = T::of((t - 1.0) / *kept);
        it.each(|y, _, [x]| {
            let next = *y;
            *y = next + momentum * (next - *x);
            *x = next;
        });
    }

    /// A gap of order 1/k², where plain steps give 1/k.
    fn theorem(facts: &Facts, descent: &Descent, _: Measure) -> Result<Guarantee, Violation> {
        let alpha = last_iterate_step(descent)?;
        at_most(alpha, 1.0 / facts.smoothness, "1/L")?;
        let Facts { first_distance, first_gap, .. } = *facts;
        Ok(Guarantee::gap(Self::ABOUT.source, move |k| match k {
            0.0 => first_gap.max(2.0 * first_distance / alpha),
            _ => 2.0 * first_distance / (alpha * (k + 1.0) * (k + 1.0)),
        }))
    }
}
