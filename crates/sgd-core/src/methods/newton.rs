use ndarray::Array2;

use super::{About, Algorithm, DefaultStep, Iteration, Need};
use crate::algebra::{Cholesky, Lower};
use crate::bounds::{Facts, Guarantee, Measure, Violation, last_iterate_step, require};
use crate::{Descent, Real};

/// Newton's method, with a search along −p from the step α. τ is 0 where the Hessian H is positive
/// definite, and otherwise just enough to make it so, which keeps the step downhill.
///
/// ```text
/// p = (H + τI)⁻¹g
/// ```
pub struct Newton;

impl Algorithm for Newton {
    const ABOUT: About = About {
        name: "newton",
        source: "Nocedal and Wright, 2006",
        update: &[
            r"p = (H + \tau I)^{-1} g",
            r"x \gets x - t p \text{, with } t \text{ sought from } \alpha",
        ],
        default_step: DefaultStep::ONE,
        needs: Need::FullGradient,
        most_coordinates: 2000,
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let hessian = it.problem().hessian(it.x).mapv(T::widen);
        let g = Vec::from_iter(it.g.iter().map(|g| g.widen()));
        let p = positive_definite(&hessian).map_or(g.clone(), |factor| factor.solve(&g));
        it.search(&Vec::from_iter(p.into_iter().map(T::of)));
    }

    /// One whole step solves a quadratic.
    fn theorem(facts: &Facts, descent: &Descent, _: Measure) -> Result<Guarantee, Violation> {
        facts.exact_quadratic(descent)?;
        require(last_iterate_step(descent)? == 1.0, "the step 1")?;
        let first = facts.first_gap;
        Ok(Guarantee::gap(
            "One step solves a quadratic",
            move |k| if k == 0.0 { first } else { 0.0 },
        ))
    }
}

/// H + τI for the first τ that will do, among 0 and rising shares of H's largest entry.
fn positive_definite(hessian: &Array2<f64>) -> Option<Cholesky> {
    let largest = hessian.fold(0.0_f64, |largest, entry| largest.max(entry.abs()));
    [0.0, 1e-10, 1e-6, 1e-3, 1e-2, 0.1, 0.5, 2.0, 10.0, 1e2, 1e4].into_iter().find_map(|share| {
        let entry =
            |i: usize, j: usize| hessian[[i, j]] + if i == j { share * largest } else { 0.0 };
        let shifted: Lower =
            (0..hessian.nrows()).map(|i| (0..=i).map(|j| entry(i, j)).collect()).collect();
        Cholesky::new(&shifted, 0.0)
    })
}
