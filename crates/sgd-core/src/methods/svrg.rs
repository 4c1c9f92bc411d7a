use libm::pow;

use super::{About, Algorithm, Constant, Iteration, Need, Saga};
use crate::algebra::vectorised;
use crate::bounds::{Facts, Guarantee, Measure, Violation, at_most, last_iterate_step, require};
use crate::{Descent, Real};

/// Loopless SVRG, which corrects each drawn gradient by the same terms' at an anchor w.
///
/// ```text
/// x⁺ = prox(x − α(∇fⱼ(x) − ∇fⱼ(w) + ∇F(w)))
/// w ← x with the chance p = (terms in a step)/n
/// ```
///
/// With a `period` m, it is Johnson and Zhang's SVRG (2013), which sets w ← x before every m steps.
pub struct Svrg;

impl Algorithm for Svrg {
    const ABOUT: About = About {
        name: "svrg",
        source: "Kovalev, Horváth and Richtárik, 2020",
        update: &[
            r"x \gets x - \alpha (g - \nabla f_j(w) + \nabla F(w))",
            r"w \gets x \text{, now and then, as the anchor}",
        ],
        constants: &[Constant::count("period", 0)],
        memory: &["anchor", "full", "drawn"],
        default_step: Saga::ABOUT.default_step,
        needs: Need::Terms,
        is_proximal: true,
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let problem = it.problem();
        let alpha = T::of(it.step_size);
        let [period] = it.constants().map(|period| period as u64);
        let [anchor, full, drawn, _] = &mut it.memory;
        if it.k == 1 || (period > 0 && (it.k - 1).is_multiple_of(period)) {
            anchor.copy_from_slice(it.x);
            problem.full_gradient(anchor, full);
        }
        problem.gradient_of_draws(anchor, drawn);
        let moves_anchor = period == 0 && problem.toss(problem.drawn_share());
        if moves_anchor {
            anchor.copy_from_slice(it.x);
        }
        let coordinates = it.x.iter_mut().zip(it.g).zip(drawn.iter()).zip(full.iter());
        vectorised(
            full.len(),
            #[inline(always)]
            || {
                for (((x, &g), &drawn), &full) in coordinates {
                    *x -= alpha * (g - drawn + full);
                }
            },
        );
        if moves_anchor {
            problem.full_gradient(anchor, full);
        }
        it.prox();
    }

    /// A linear rate, with no floor.
    fn theorem(facts: &Facts, descent: &Descent, _: Measure) -> Result<Guarantee, Violation> {
        require(descent.rule.get("period") == Some(0.0), "the loopless form, with no period")?;
        let l_max = facts.single_draws(descent.sampling)?;
        let alpha = last_iterate_step(descent)?;
        let p = 1.0 / facts.terms as f64;
        let rate = f64::min(alpha * facts.strong_convexity()?, p / 2.0);
        at_most(alpha, 1.0 / (6.0 * l_max), "1/(6·L_max)")?;
        let first = facts.first_distance + 4.0 * alpha * alpha * facts.first_spread / p;
        Ok(Guarantee::distance(Self::ABOUT.source, move |k| pow(1.0 - rate, k) * first))
    }
}
