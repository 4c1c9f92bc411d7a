//! What a theorem promises about a run.

use serde::{Deserialize, Serialize};

use super::{Facts, Violation, require};
use crate::Descent;

/// How far an iterate is from the solution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// F(x) − F*, with any penalty.
    Gap,
    /// ‖x − x*‖².
    Distance,
}

impl Measure {
    /// `gap` or `distance`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gap => "gap",
            Self::Distance => "distance",
        }
    }
}

/// A bound on the expected gap or squared distance after each number of steps.
pub struct Guarantee {
    /// The theorem's source.
    pub theorem: String,
    /// What it bounds.
    pub measure: Measure,
    bound: Box<dyn Fn(f64) -> f64 + Send + Sync>,
}

impl Guarantee {
    /// E\[F(x_k) − F*\] ≤ `bound(k)`, after k steps.
    pub fn gap(theorem: &str, bound: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Self { theorem: theorem.into(), measure: Measure::Gap, bound: Box::new(bound) }
    }

    /// E‖x_k − x*‖² ≤ `bound(k)`, after k steps.
    pub fn distance(theorem: &str, bound: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Self { measure: Measure::Distance, ..Self::gap(theorem, bound) }
    }

    /// For convex terms that need not be smooth, with E‖g‖² ≤ G². The mean of x₀ … x_{k−1}, weighted by
    /// their steps, has a gap of at most (r₀² + G²Σα²)/(2Σα).
    pub fn of_subgradients(descent: &Descent, first_distance: f64, square_length: f64) -> Self {
        let (mut steps, mut squares) = (0.0, 0.0);
        let mut bounds = vec![f64::NAN];
        for k in 1..=descent.steps {
            let alpha = descent.schedule.step_size(k, descent.steps);
            steps += alpha;
            squares += alpha * alpha;
            bounds.push((first_distance + square_length * squares) / (2.0 * steps));
        }
        Self::gap("Garrigos and Gower, 2023", move |k| {
            bounds.get(k as usize).copied().unwrap_or(f64::NAN)
        })
    }

    /// The bound after so many of the run's `steps`, if the theorem speaks of that iterate.
    pub fn after(&self, steps: u64) -> Option<f64> {
        Some((self.bound)(steps as f64)).filter(|bound| bound.is_finite())
    }

    /// What it implies for the `wanted` measure, by μ‖x − x*‖²/2 ≤ F − F* ≤ L‖x − x*‖²/2.
    pub fn in_measure(self, wanted: Measure, facts: &Facts) -> Result<Self, Violation> {
        let (factor, reason) = match wanted {
            _ if wanted == self.measure => return Ok(self),
            Measure::Distance => (2.0 / facts.strong_convexity()?, "times 2/μ"),
            Measure::Gap => {
                require(!facts.has_l1, "the distance as its measure, under an L1 penalty")?;
                (facts.smoothness / 2.0, "times L/2")
            }
        };
        let bound = self.bound;
        Ok(Self {
            theorem: format!("{}, {reason}", self.theorem),
            measure: wanted,
            bound: Box::new(move |k| factor * bound(k)),
        })
    }
}
