use super::{About, Algorithm, Constant, Iteration};
use crate::bounds::{Facts, Guarantee, Measure, Violation, plain};
use crate::{Descent, Real};

/// Stochastic gradient descent. The proximal step acts only under an L1 penalty, where with full
/// gradients it makes ISTA.
///
/// ```text
/// g ← g + λx
/// x ← prox(x − αg)
/// ```
pub struct Sgd;

impl Algorithm for Sgd {
    const ABOUT: About = About {
        name: "sgd",
        source: "Robbins and Monro, 1951",
        update: &[r"x \gets x - \alpha g"],
        constants: &[Constant::weight_decay(0.0)],
        is_proximal: true,
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let alpha = T::of(it.step_size);
        let [lambda] = it.constants().map(T::of);
        it.each(|x, g, []| {
            let g = g + lambda * *x;
            *x -= alpha * g;
        });
        it.prox();
    }

    fn theorem(facts: &Facts, descent: &Descent, measure: Measure) -> Result<Guarantee, Violation> {
        plain::theorem(facts, descent, measure)
    }
}
