use libm::pow;

use super::{About, Algorithm, DefaultStep, Draw, Iteration, Need, Problem, Unit};
use crate::algebra::{add_scaled, vectorised};
use crate::bounds::{Facts, Guarantee, Measure, Violation, at_most, fixed_step, last_iterate_step};
use crate::{Descent, Real};

/// Keeps each term's latest gradient tᵢ, and their mean t̄, which take the noise out of the next.
///
/// ```text
/// x ← prox(x − α(∇fⱼ(x) − tⱼ + t̄))
/// t̄ ← t̄ + (∇fⱼ(x) − tⱼ)/n
/// tⱼ ← ∇fⱼ(x)
/// ```
pub struct Saga;

impl Algorithm for Saga {
    const ABOUT: About = About {
        name: "saga",
        source: "Defazio, Bach and Lacoste-Julien, 2014",
        update: &[r"x \gets x - \alpha (g - t_j + \operatorname{mean}(t))", r"t_j \gets g"],
        memory: &["mean"],
        default_step: DefaultStep {
            network: 0.1,
            function: 0.1,
            unit: Unit::StableSteps(1.0 / 3.0),
        },
        needs: Need::Terms,
        is_proximal: true,
        keeps_a_table: true,
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let problem = it.problem();
        let alpha = T::of(it.step_size);
        let [mean, ..] = &mut it.memory;
        let table = it.state.get_or(|| first_table(problem, it.x, mean));
        let share = T::of(mean.len() as f64 / table.len() as f64);
        // In a batch, the step along t̄ goes with the first term.
        let mut along_mean = alpha;
        for Draw { term, weight, gradient } in problem.draws(it.g) {
            let kept = &mut table[term * mean.len()..][..mean.len()];
            let coordinates = it.x.iter_mut().zip(gradient).zip(kept).zip(mean.iter_mut());
            vectorised(
                gradient.len(),
                #[inline(always)]
                || {
                    for (((x, &g), kept), mean) in coordinates {
                        let change = g - *kept;
                        *x -= alpha * weight * change + along_mean * *mean;
                        *mean += share * change;
                        *kept = g;
                    }
                },
            );
            along_mean = T::zero();
        }
        it.prox();
    }

    /// A linear rate, with no floor. Without strong convexity, the average has a gap of order 1/k.
    fn theorem(facts: &Facts, descent: &Descent, _: Measure) -> Result<Guarantee, Violation> {
        let Facts { first_distance, first_spread, first_divergence, first_gap, .. } = *facts;
        let l_max = facts.single_draws(descent.sampling)?;
        let n = facts.terms as f64;
        if descent.average_from == Some(0) {
            let alpha = fixed_step(descent)?;
            at_most(alpha, 1.0 / (3.0 * l_max), "1/(3·L_max)")?;
            let sum =
                first_gap + 4.0 * n * (2.0 * first_distance / (3.0 * alpha * n) + first_divergence);
            return Ok(Guarantee::gap(Self::ABOUT.source, move |k| sum / (k + 1.0)));
        }
        let alpha = last_iterate_step(descent)?;
        let rate = f64::min(alpha * facts.strong_convexity()?, 0.5 / n);
        at_most(alpha, 1.0 / (6.0 * l_max), "1/(6·L_max)")?;
        let first = first_distance + 4.0 * n * alpha * alpha * first_spread;
        let source = "Gorbunov, Hanzely and Richtárik, 2020";
        Ok(Guarantee::distance(source, move |k| pow(1.0 - rate, k) * first))
    }
}

/// Every term's gradient at the `start`, one after another. Their `mean` is added up too.
fn first_table<T: Real>(problem: &Problem<T>, start: &[T], mean: &mut [T]) -> Vec<T> {
    let share = T::of(1.0 / problem.terms() as f64);
    let mut table = vec![T::zero(); problem.terms() * start.len()];
    for (i, gradient) in table.chunks_mut(start.len()).enumerate() {
        problem.add_term(i, start, gradient);
        add_scaled(mean, share, gradient);
    }
    table
}
