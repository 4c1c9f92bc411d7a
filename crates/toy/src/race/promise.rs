//! What the theorems say of a run, on a function whose constants are known.

use ndarray::{Array1, ArrayView1};
use sgd_core::bounds::{Constants, Facts, Guarantee, Measure, Violation};
use sgd_core::methods::Need;
use sgd_core::{Descent, Estimate, FiniteSum, Result, Sampling};

use super::Function;
use super::function::Shape;
use crate::{Quadratic, Rippled, mean_over_runs};

/// A theorem's bound beside a run's path, with an entry for each iterate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Promise {
    /// The theorem, or the hypothesis that fails.
    pub theorem: Result<String, Violation>,
    /// On the expected gap, or on `mean_square_slopes` if there are any.
    pub bounds: Vec<Option<f64>>,
    /// The expected gap, where it is known.
    pub exact_gaps: Vec<f64>,
    /// Theorem 3.8's measure, for a function that is not convex: the mean of ‖∇F‖² so far.
    pub mean_square_slopes: Vec<Estimate>,
}

/// The constants of a function, with its noise and its start.
pub(super) enum Known {
    Convex(Box<Facts>),
    NotConvex(Constants),
}

impl Known {
    pub(super) fn of(function: &Function) -> Option<Self> {
        let (smoothness, convexity) = match function.shape {
            Shape::Unknown => return None,
            Shape::Rippled => (Rippled::constants().smoothness, 0.0),
            Shape::Bowl => (2.0, 2.0),
            Shape::Quadratic(smoothness, convexity) => (smoothness, convexity),
        };
        let added = function.noise.map(|noise| function.dimension() as f64 * noise * noise);
        let additive = |variance| Constants::new(smoothness, convexity, variance, 1.0);
        if function.shape == Shape::Rippled {
            return Some(Self::NotConvex(additive(added.unwrap_or(Rippled::constants().noise))));
        }
        let mut noiseless = function.clone();
        noiseless.noise = function.noise.map(|_| 0.0);
        let mut facts =
            Facts::new(&noiseless, &function.start, &function.minima[0], smoothness, convexity);
        facts.is_quadratic = true;
        facts.uniform.variance = added.unwrap_or(facts.uniform.variance);
        if function.shape == Shape::Bowl || noiseless.terms() == 1 {
            facts.thesis = additive(facts.uniform.variance);
        }
        Some(Self::Convex(Box::new(facts)))
    }

    /// For the numbers of steps in `kept`.
    pub(super) fn promise(
        &self,
        function: &Function,
        descent: &Descent,
        (runs, kept): (u64, &[usize]),
    ) -> Result<Promise> {
        let guarantee = self.guarantee(function, descent);
        let bound = |&steps: &usize| guarantee.as_ref().ok()?.after(steps as u64);
        let mean_square_slopes = match self {
            Self::Convex(_) => Vec::new(),
            Self::NotConvex(_) => mean_over_runs(
                function,
                descent,
                &function.start,
                (runs, kept),
                mean_square_slope(function),
            )?,
        };
        let is_bowl = function.shape == Shape::Bowl && function.noise.is_none();
        let bowl = if function.dimension() == 1 { Quadratic::LINE } else { Quadratic::PLANE };
        let first_gap = Quadratic::gap((&function.start).into());
        let exact = is_bowl.then(|| bowl.expected_gaps(descent, first_gap)).flatten();
        Ok(Promise {
            bounds: kept.iter().map(bound).collect(),
            theorem: guarantee.map(|guarantee| guarantee.theorem),
            exact_gaps: exact
                .map_or(Vec::new(), |gaps| kept.iter().map(|&steps| gaps[steps]).collect()),
            mean_square_slopes,
        })
    }

    /// The hypothesis that fails, for a run of so many `iterates` that has no mean to bound.
    pub(super) fn violation(
        &self,
        function: &Function,
        descent: &Descent,
        iterates: usize,
    ) -> Option<Promise> {
        Some(Promise {
            theorem: Err(self.guarantee(function, descent).err()?),
            bounds: vec![None; iterates],
            exact_gaps: Vec::new(),
            mean_square_slopes: Vec::new(),
        })
    }

    fn guarantee(&self, function: &Function, descent: &Descent) -> Result<Guarantee, Violation> {
        let mut descent = descent.clone();
        if function.terms() == 1 && descent.rule.about().needs != Need::Terms {
            descent.sampling = Sampling::Full;
        }
        match self {
            Self::Convex(_) if function.is_noisy() && !descent.rule.is_plain() => {
                Err(Violation::Needs("a sum of terms, and not added noise"))
            }
            Self::Convex(facts) => {
                facts.guarantee(&descent, Measure::Gap)?.in_measure(Measure::Gap, facts)
            }
            Self::NotConvex(constants) => {
                let first_gap = function.gap(function.value((&function.start).into()));
                let bound = constants.theorem_3_8(&descent, first_gap.unwrap_or(f64::NAN))?;
                Ok(Guarantee::gap("Theorem 3.8", move |k| bound.at(k as u64 + 1)))
            }
        }
    }
}

/// The mean of ‖∇F‖² over the iterates shown so far.
fn mean_square_slope(function: &Function) -> impl FnMut(ArrayView1<f64>) -> f64 + Clone + Sync {
    let mut gradient = Array1::zeros(function.dimension());
    let (mut sum, mut count) = (0.0, 0.0);
    move |point| {
        function.gradient(point, gradient.view_mut());
        sum += gradient.dot(&gradient);
        count += 1.0;
        sum / count
    }
}
