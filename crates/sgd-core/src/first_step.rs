//! A step size for an objective of which nothing is known.

use ndarray::{Array1, ArrayView1};
use sgd_support::wording::rounded_down;

use crate::methods::{Need, Unit};
use crate::sampling::Sampler;
use crate::{Descent, FiniteSum, Sampling, Schedule, Seed};

/// The batches whose curvature is measured, and the rounds of the power method on each.
const PROBES: usize = 10;
const ROUNDS: usize = 6;

impl Descent {
    /// Sets a schedule that suits its rule on this `objective`, from the curvature at the `start`.
    /// It falls along a cosine where a fixed step would never settle.
    #[must_use]
    pub fn with_usual_schedule(self, objective: &impl FiniteSum, start: ArrayView1<f64>) -> Self {
        let about = self.rule.about();
        let stable = match about.default_step.unit {
            Unit::StableSteps(_) => self.stable_step(objective, start),
            _ => 0.0,
        };
        let alpha = about.default_step.on_problem(stable, 1.0);
        let is_exact = self.sampling == Sampling::Full && about.default_step.unit != Unit::Distance;
        let settles = is_exact
            || about.needs == Need::Terms
            || about.answers_from_memory
            || self.average_from.is_some();
        let alpha = rounded_down(alpha, 2);
        self.with_schedule(if settles { Schedule::fixed(alpha) } else { Schedule::cosine(alpha) })
    }

    /// The least over some batches.
    fn stable_step(&self, objective: &impl FiniteSum, start: ArrayView1<f64>) -> f64 {
        let batch = self.sampling.batch_size().map(|batch| batch.clamp(1, objective.terms()));
        let sampling = batch.map_or(Sampling::Full, Sampling::WithReplacement);
        let mut sampler = Sampler::new(sampling, objective.terms(), self.seed);
        let probe = |_| {
            let terms = sampler.draw(drop);
            stable_step(start, &|x| {
                let mut g = Array1::zeros(x.len());
                let loss = match terms {
                    Some(terms) => objective.batch_gradient(terms, x.view(), g.view_mut()),
                    None => objective.gradient(x.view(), g.view_mut()),
                };
                (loss, g)
            })
        };
        (0..if batch.is_some() { PROBES } else { 1 }).map(probe).fold(f64::INFINITY, f64::min)
    }
}

type Evaluate<'a> = &'a dyn Fn(ArrayView1<f64>) -> (f64, Array1<f64>);

/// 1/L at `x`, halved until a step lowers the loss, since the curvature may be higher further on.
fn stable_step(x: ArrayView1<f64>, evaluate: Evaluate) -> f64 {
    let norm = |v: &Array1<f64>| v.dot(v).sqrt();
    let (loss, g) = evaluate(x);
    let shift = 1e-5 * (1.0 + norm(&x.to_owned()));
    let mut direction = Array1::from_iter(Seed::new(0).normals().take(x.len()));
    let mut curvature = norm(&direction);
    for _ in 0..ROUNDS {
        if !curvature.is_normal() {
            break;
        }
        direction = (evaluate((&x + direction * (shift / curvature)).view()).1 - &g) / shift;
        curvature = norm(&direction);
    }
    // A flat start, as of an absolute loss, says nothing, so the first move is about 1 long.
    let mut alpha =
        if curvature.is_normal() { 1.0 / curvature } else { f64::min(1.0 / norm(&g), 1e3) };
    for _ in 0..60 {
        let fall = loss - evaluate((&x - &g * alpha).view()).0;
        if fall >= 0.25 * alpha * g.dot(&g) - 1e-12 * loss.abs() {
            break;
        }
        alpha /= 2.0;
    }
    alpha
}
