//! All that the theorems need to know of a problem and of a start.

use ndarray::{aview_mut1, aview1};
use sgd_support::wording::rounded_down;

use super::{Constants, Guarantee, Measure, Violation, require};
use crate::algebra::{dot, squared_distance};
use crate::sampling::importance_weights;
use crate::{Descent, FiniteSum, Sampling};

/// The constants of a mean of convex terms, and of a start x₀. Here μ is the strong convexity, which
/// the thesis calls c. A gradient is that of the smooth part.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Facts {
    /// n.
    pub terms: usize,
    /// L.
    pub smoothness: f64,
    /// μ; 0 if F is not strongly convex.
    pub convexity: f64,
    /// The strong convexity of every single term, such as a ridge's λ.
    pub term_convexity: f64,
    /// L_max and σ², for one uniform draw.
    pub uniform: Noise,
    /// The same for one draw of [`Sampling::Importance`].
    pub importance: Noise,
    /// ‖x₀ − x*‖².
    pub first_distance: f64,
    /// F(x₀) − F*, with any L1 penalty.
    pub first_gap: f64,
    /// D = F(x₀) − F(x*) − ∇F(x*)·(x₀ − x*), of the smooth part.
    pub first_divergence: f64,
    /// S, the mean of ‖∇fᵢ(x₀) − ∇fᵢ(x*)‖².
    pub first_spread: f64,
    /// The mean of fᵢ(x*).
    pub least: f64,
    /// Whether there is an L1 penalty.
    pub has_l1: bool,
    /// Whether the smooth part is a quadratic.
    pub is_quadratic: bool,
    /// The thesis's constants, for one uniform draw.
    pub thesis: Constants,
    /// Known for least squares without a penalty.
    pub averaging: Option<AveragingConstants>,
}

/// What a theorem needs to know of a drawn gradient.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Noise {
    /// 𝓛, its expected smoothness.
    pub smoothness: f64,
    /// Its variance at the solution.
    pub variance: f64,
}

/// Bach and Moulines's constants, for least squares with rows aᵢ and the Hessian H.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AveragingConstants {
    /// R², the largest eigenvalue of H⁻¹·mean(‖aᵢ‖²aᵢaᵢᵀ).
    pub radius: f64,
    /// τ²d, where τ² is the largest eigenvalue of H⁻¹·mean(∇fᵢ(x*)∇fᵢ(x*)ᵀ).
    pub noise: f64,
}

impl Facts {
    /// Measures an `objective` whose `solution`, L and μ are known. A term that does not give its
    /// own smoothness is taken to have F's.
    pub fn new(
        objective: &(impl FiniteSum + ?Sized),
        start: &[f64],
        solution: &[f64],
        smoothness: f64,
        convexity: f64,
    ) -> Self {
        let terms = objective.terms();
        let mut full = vec![0.0; start.len()];
        let least = objective.gradient(aview1(solution), aview_mut1(&mut full));
        let term_smoothness =
            Vec::from_iter((0..terms).map(|i| objective.term_smoothness(i).unwrap_or(smoothness)));
        let weights = importance_weights(&term_smoothness);

        let [mut uniform, mut importance] = [Noise::default(); 2];
        let [mut at_start, mut at_solution] = [full.clone(), full.clone()];
        let mut first_spread = 0.0;
        for i in 0..terms {
            for (x, gradient) in [(start, &mut at_start), (solution, &mut at_solution)] {
                gradient.fill(0.0);
                objective.add_term(i, aview1(x), aview_mut1(gradient));
            }
            first_spread += squared_distance(&at_start, &at_solution) / terms as f64;
            for (noise, weight) in [(&mut uniform, 1.0), (&mut importance, weights[i])] {
                noise.smoothness = noise.smoothness.max(weight * term_smoothness[i]);
                noise.variance += weight * dot(&at_solution, &at_solution) / terms as f64;
            }
        }
        for noise in [&mut uniform, &mut importance] {
            noise.variance = (noise.variance - dot(&full, &full)).max(0.0);
        }

        let rise = objective.value(aview1(start)) - least;
        let l1 = |x: &[f64]| objective.l1_weights().iter().zip(x).map(|(w, x)| w * x.abs()).sum();
        let [first_l1, least_l1]: [f64; 2] = [start, solution].map(l1);
        // E‖g‖² ≤ 2σ² + 4·L_max·gap, and the gap is at most ‖∇F‖²/(2μ).
        let growth = 2.0 * uniform.smoothness / convexity;
        Self {
            terms,
            smoothness,
            convexity,
            term_convexity: 0.0,
            uniform,
            importance,
            first_distance: squared_distance(start, solution),
            first_gap: (rise + first_l1 - least_l1).max(0.0),
            first_divergence: (rise - dot(&full, start) + dot(&full, solution)).max(0.0),
            first_spread,
            least,
            has_l1: !objective.l1_weights().is_empty(),
            is_quadratic: objective.curvature(aview1(start)).is_some(),
            thesis: Constants::new(smoothness, convexity, 2.0 * uniform.variance, growth),
            averaging: None,
        }
    }

    /// The theorem that covers `descent`, or the hypothesis that fails. Where a method has several,
    /// one about the `preferred` measure comes first.
    pub fn guarantee(&self, descent: &Descent, preferred: Measure) -> Result<Guarantee, Violation> {
        let decay = descent.rule.get("weight_decay").unwrap_or(0.0);
        require(decay == 0.0, "a run with no weight decay")?;
        require(descent.line_search.is_none(), "a run with no line search")?;
        (descent.rule.method.theorem)(self, descent, preferred)
    }

    /// `descent` with the boldest step that its theorem allows, to three digits, and with the least
    /// momentum unless that was given. `None` if no step is covered, or every step is.
    pub fn boldest(&self, descent: &Descent) -> Option<Descent> {
        // Gradient descent is covered up to 2/L, but makes no headway there.
        let is_exact = descent.sampling == Sampling::Full && descent.rule.is_plain();
        let most = if is_exact { rounded_down(1.0 / self.smoothness, 3) } else { 1e200 };
        let mut bold = descent.clone().with_schedule(descent.schedule.with_peak(most));
        bold.rule = bold.rule.with_default("beta", 0.0);
        for _ in 0..4 {
            match self.guarantee(&bold, Measure::Distance) {
                Ok(_) => return (bold.schedule.peak() < 1e100).then_some(bold),
                Err(
                    Violation::StepAbove { largest, .. } | Violation::StepTooLarge { largest, .. },
                ) if largest > 0.0 => {
                    bold.schedule = bold.schedule.with_peak(rounded_down(largest, 3));
                }
                // A little more than the least leaves room for a rounded step.
                Err(Violation::MomentumBelow { least, .. }) => {
                    let beta = 1.0 - rounded_down(0.95 * (1.0 - least), 2);
                    let beta = sgd_support::wording::significant(beta, 12);
                    bold.rule = descent.rule.or(descent.rule.with_momentum(beta));
                }
                Err(_) => return None,
            }
        }
        None
    }

    /// μ, if it is positive.
    pub fn strong_convexity(&self) -> Result<f64, Violation> {
        if self.convexity > 0.0 { Ok(self.convexity) } else { Err(Violation::NotStronglyConvex) }
    }

    /// 𝓛 and the variance of the gradient that `sampling` gives, if its draws are independent.
    pub fn noise(&self, sampling: Sampling) -> Result<Noise, Violation> {
        let (one, batch) = match sampling {
            Sampling::Full => (self.uniform, f64::INFINITY),
            Sampling::WithReplacement(batch) => (self.uniform, batch as f64),
            Sampling::Importance(batch) => (self.importance, batch as f64),
            Sampling::Shuffled(_) => return Err(Violation::DrawsWithoutReplacement),
        };
        Ok(Noise {
            smoothness: (1.0 - 1.0 / batch) * self.smoothness + one.smoothness / batch,
            variance: one.variance / batch,
        })
    }

    /// L_max, if each step draws one term, uniformly and independently.
    pub(crate) fn single_draws(&self, sampling: Sampling) -> Result<f64, Violation> {
        let noise = self.noise(sampling)?;
        require(sampling == Sampling::WithReplacement(1), "one uniform draw a step")?;
        Ok(noise.smoothness)
    }

    /// μ, if `descent` takes full gradients of a strongly convex quadratic.
    pub(crate) fn exact_quadratic(&self, descent: &Descent) -> Result<f64, Violation> {
        require(self.is_quadratic && !self.has_l1, "a quadratic objective")?;
        require(descent.sampling == Sampling::Full, "full gradients")?;
        self.strong_convexity()
    }
}
