use libm::pow;

use super::{About, Algorithm, Constant, DefaultStep, Iteration, Need};
use crate::bounds::{Facts, Guarantee, Measure, Violation, last_iterate_step, require};
use crate::{Descent, Real, Sampling, StopReason};

/// The stochastic Polyak step, SPS_max. It takes its length from how far the drawn loss f is above
/// a `lower_bound` ℓ of every term, and α is only a cap.
///
/// ```text
/// γ = min((f − ℓ)/(c‖g‖²), α)
/// x ← x − γg
/// ```
pub struct Polyak;

impl Algorithm for Polyak {
    const ABOUT: About = About {
        name: "polyak",
        source: "Loizou, Vaswani, Laradji and Lacoste-Julien, 2021",
        update: &[r"x \gets x - \min\left(\frac{f - \ell}{c \|g\|^2}, \alpha\right) g"],
        constants: &[Constant::positive("c", 0.5), Constant::number("lower_bound", 0.0)],
        default_step: DefaultStep { network: 0.3, ..DefaultStep::ONE },
        needs: Need::WholeGradient,
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let [c, lower_bound] = it.constants();
        let excess = it.loss() - lower_bound;
        if excess < -1e-9 * (1.0 + lower_bound.abs()) {
            return it.state.stop(StopReason::BelowLowerBound);
        }
        let squared_norm = it.sum(|_, g, []| g * g);
        if excess > 0.0 && squared_norm > 0.0 {
            let gamma = T::of(f64::min(excess / (c * squared_norm), it.step_size));
            it.each(|x, g, []| *x -= gamma * g);
        }
    }

    /// A linear rate down to a floor, which is 0 if one point takes every term to ℓ.
    fn theorem(facts: &Facts, descent: &Descent, _: Measure) -> Result<Guarantee, Violation> {
        let [c, lower_bound, ..] = descent.rule.values();
        let cap = last_iterate_step(descent)?;
        require(c >= 0.5, "c ≥ 1/2")?;
        require(lower_bound <= 0.0 || facts.terms == 1, "a lower bound of at most 0")?;
        let smoothness = match descent.sampling {
            Sampling::Full => facts.smoothness,
            Sampling::WithReplacement(_) => facts.uniform.smoothness,
            _ => return Err(Violation::Needs("independent, uniform draws")),
        };
        let rate = facts.strong_convexity()? * f64::min(0.5 / (c * smoothness), cap);
        let floor = 2.0 * cap * (facts.least - lower_bound).max(0.0) / rate;
        let first = facts.first_distance;
        Ok(Guarantee::distance("Loizou and others, 2021", move |k| {
            pow(1.0 - rate, k) * first + floor
        }))
    }
}
