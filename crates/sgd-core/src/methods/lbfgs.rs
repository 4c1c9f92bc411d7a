use std::collections::VecDeque;

use super::{About, Algorithm, Constant, DefaultStep, Iteration, Need};
use crate::Real;
use crate::algebra::{add_scaled, dot, vectorised};

/// A quasi-Newton method. It builds p ≈ H⁻¹g from the last few `pairs` of a move s and the change y
/// in the gradient, and then searches along −p from the step α.
///
/// ```text
/// p = g
/// newest to oldest:   aᵢ = sᵢ·p/(sᵢ·yᵢ);   p ← p − aᵢyᵢ
/// p ← p·(s·y)/(y·y),  for the newest pair
/// oldest to newest:   p ← p + (aᵢ − yᵢ·p/(sᵢ·yᵢ))sᵢ
/// ```
pub struct Lbfgs;

struct Pair<T> {
    s: Vec<T>,
    y: Vec<T>,
    /// s·y.
    curvature: T,
}

impl Algorithm for Lbfgs {
    const ABOUT: About = About {
        name: "lbfgs",
        source: "Liu and Nocedal, 1989",
        update: &[
            r"p \approx H^{-1} g \text{, from the last steps}",
            r"x \gets x - t p \text{, with } t \text{ sought from } \alpha",
        ],
        constants: &[Constant::count("pairs", 10)],
        memory: &["last_x", "last_g"],
        default_step: DefaultStep::ONE,
        needs: Need::FullGradient,
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let [most_pairs] = it.constants();
        let pairs = it.state.get_or(VecDeque::new);
        let [last_x, last_g, ..] = &mut it.memory;
        let [s, y] = [(&*it.x, last_x), (it.g, last_g)].map(|(now, last)| {
            let change = Vec::from_iter(now.iter().zip(&**last).map(|(&now, &last)| now - last));
            last.copy_from_slice(now);
            change
        });
        let curvature = dot(&s, &y);
        if it.k > 1 && curvature.is_normal() && curvature > T::zero() {
            pairs.push_front(Pair { s, y, curvature });
            pairs.truncate(most_pairs as usize);
        }
        let p = vectorised(
            it.g.len(),
            #[inline(always)]
            || direction(pairs, it.g),
        );
        it.search(&p);
    }
}

/// The two loops, over `pairs` whose first is the newest.
#[inline(always)]
fn direction<T: Real>(pairs: &VecDeque<Pair<T>>, g: &[T]) -> Vec<T> {
    let mut p = g.to_vec();
    let mut a = Vec::with_capacity(pairs.len());
    for Pair { s, y, curvature } in pairs {
        a.push(dot(s, &p) / *curvature);
        add_scaled(&mut p, -a[a.len() - 1], y);
    }
    // With no pair to give a scale, the first move is at most 1 long.
    let scale = match pairs.front() {
        Some(Pair { y, curvature, .. }) => *curvature / dot(y, y),
        None => dot(g, g).sqrt().max(T::one()).recip(),
    };
    p.iter_mut().for_each(|p| *p *= scale);
    for (Pair { s, y, curvature }, &a) in pairs.iter().zip(&a).rev() {
        let b = dot(y, &p) / *curvature;
        add_scaled(&mut p, a - b, s);
    }
    p
}
