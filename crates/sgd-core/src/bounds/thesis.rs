//! The thesis's Theorems 3.6, 3.7 and 3.8.

use super::{Violation, fixed_step};
use crate::schedule::Form;
use crate::{Descent, Sampling, Schedule};

/// What the theorems need to know of F and of its one-sample gradient g.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Constants {
    /// L: ∇F is L-Lipschitz.
    pub smoothness: f64,
    /// c: F is c-strongly convex; 0 if it is not strongly convex.
    pub convexity: f64,
    /// μ: ∇F·E\[g\] ≥ μ‖∇F‖²; 1 for an unbiased g.
    pub alignment: f64,
    /// M, in E‖g‖² ≤ M + M_G‖∇F‖².
    pub noise: f64,
    /// M_G.
    pub growth: f64,
}

/// An upper bound for each k.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound(Shape);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    /// floor + (1 − rate)^(k − 1)·excess.
    Geometric { floor: f64, rate: f64, excess: f64 },
    /// floor + numerator/(offset + k).
    Harmonic { floor: f64, numerator: f64, offset: f64 },
}

impl Bound {
    /// The bound at iterate `k` ≥ 1; for Theorem 3.8, over the first `k` iterates.
    pub fn at(&self, k: u64) -> f64 {
        match self.0 {
            Shape::Geometric { floor, excess, .. } if k <= 1 => floor + excess,
            Shape::Geometric { floor, rate, excess } => {
                floor + libm::exp((k - 1) as f64 * libm::log1p(-rate)) * excess
            }
            Shape::Harmonic { floor, numerator, offset } => floor + numerator / (offset + k as f64),
        }
    }

    /// What the bound tends to: the noise floor.
    pub fn limit(&self) -> f64 {
        let (Shape::Geometric { floor, .. } | Shape::Harmonic { floor, .. }) = self.0;
        floor
    }

    /// The first k at which the bound is at most `wanted`, if there is one.
    pub(crate) fn first_below(&self, wanted: f64) -> Option<u64> {
        let mut above = 0;
        let mut below = (0..64).map(|power| 1 << power).find(|&k| self.at(k) <= wanted)?;
        while below - above > 1 {
            let middle = above + (below - above) / 2;
            if self.at(middle) <= wanted { below = middle } else { above = middle }
        }
        Some(below)
    }
}

impl Constants {
    /// L, c, M and M_G, for an unbiased gradient.
    pub fn new(smoothness: f64, convexity: f64, noise: f64, growth: f64) -> Self {
        Self { smoothness, convexity, alignment: 1.0, noise, growth }
    }

    /// μ/(L·M_G): the largest step for which the theorems hold.
    pub fn largest_step(&self) -> f64 {
        self.alignment / (self.smoothness * self.growth)
    }

    /// B = αLM/(2cμ), which Theorem 3.6 guarantees for steps up to [`Constants::largest_step`].
    pub fn noise_floor(&self, alpha: f64) -> f64 {
        alpha * self.smoothness * self.noise / (2.0 * self.convexity * self.alignment)
    }

    /// The constants of the mean of `batch` independent gradients, whose variance is that many
    /// times smaller. A biased g keeps its M_G, which is still valid.
    pub fn for_batch(&self, batch: usize) -> Self {
        let batch = batch as f64;
        let unbiased = self.alignment == 1.0;
        let growth = if unbiased { 1.0 + (self.growth - 1.0) / batch } else { self.growth };
        Self { noise: if unbiased { self.noise / batch } else { self.noise }, growth, ..*self }
    }

    /// Strongly convex, fixed step: E\[gap_k\] ≤ B + (1 − αcμ)^(k − 1)·(gap₁ − B).
    pub fn theorem_3_6(&self, descent: &Descent, first_gap: f64) -> Result<Bound, Violation> {
        let alpha = fixed_step(descent)?;
        let known = self.strongly_convex()?.under(descent, first_gap)?;
        let floor = known.noise_floor(alpha);
        Ok(Bound(Shape::Geometric {
            floor,
            rate: (alpha * known.convexity * known.alignment).min(1.0),
            excess: first_gap - floor,
        }))
    }

    /// Strongly convex, α_k = β/(γ + k): E\[gap_k\] ≤ ν/(γ + k), with
    /// ν = max(β²LM/(2(βcμ − 1)), (γ + 1)·gap₁).
    pub fn theorem_3_7(&self, descent: &Descent, first_gap: f64) -> Result<Bound, Violation> {
        let Schedule { scale: beta, form: Form::Decreasing { gamma }, warm_up: 0.0 } =
            descent.schedule
        else {
            return Err(Violation::WrongSchedule("steps β/(γ + k)"));
        };
        let Self { smoothness: l, convexity: c, alignment: mu, noise: m, .. } =
            self.strongly_convex()?.under(descent, first_gap)?;
        if beta * c * mu <= 1.0 {
            return Err(Violation::BetaTooSmall { beta, least: 1.0 / (c * mu) });
        }
        let nu = f64::max(
            beta * beta * l * m / (2.0 * (beta * c * mu - 1.0)),
            (gamma + 1.0) * first_gap,
        );
        Ok(Bound(Shape::Harmonic { floor: 0.0, numerator: nu, offset: gamma }))
    }

    /// Theorem 3.6's bound for a fixed step, and otherwise Theorem 3.7's.
    pub fn gap_bound(&self, descent: &Descent, first_gap: f64) -> Result<Bound, Violation> {
        match self.theorem_3_6(descent, first_gap) {
            Err(Violation::WrongSchedule(_)) => self.theorem_3_7(descent, first_gap),
            fixed => fixed,
        }
    }

    /// Not convex, fixed step: E\[mean of ‖∇F‖² over K iterates\] ≤ αLM/μ + 2(F₁ − F_inf)/(Kμα),
    /// where `first_gap` is F₁ − F_inf.
    pub fn theorem_3_8(&self, descent: &Descent, first_gap: f64) -> Result<Bound, Violation> {
        let alpha = fixed_step(descent)?;
        let Self { smoothness: l, alignment: mu, noise: m, .. } = self.under(descent, first_gap)?;
        Ok(Bound(Shape::Harmonic {
            floor: alpha * l * m / mu,
            numerator: 2.0 * first_gap / (mu * alpha),
            offset: 0.0,
        }))
    }

    /// Theorem 3.6 inverted: a fixed step and a number of steps that guarantee an expected gap of
    /// at most `wanted`. The step leaves half of `wanted` to the noise floor.
    pub fn descent_reaching(&self, wanted: f64, first_gap: f64) -> Result<Descent, Violation> {
        in_range(wanted > 0.0, "the wanted gap")?;
        let alpha =
            self.strongly_convex()?.largest_step().min(wanted / (2.0 * self.noise_floor(1.0)));
        let descent = Descent::new(Schedule::fixed(alpha), 0);
        let k = self
            .theorem_3_6(&descent, first_gap)?
            .first_below(wanted)
            .ok_or(Violation::OutOfRange("the wanted gap"))?;
        Ok(descent.with_steps(k - 1))
    }

    fn strongly_convex(&self) -> Result<&Self, Violation> {
        if self.convexity > 0.0 { Ok(self) } else { Err(Violation::NotStronglyConvex) }
    }

    /// Checks the hypotheses that the theorems share, and gives the constants of `descent`'s g.
    fn under(&self, descent: &Descent, first_gap: f64) -> Result<Self, Violation> {
        in_range(
            self.smoothness > 0.0
                && self.smoothness.is_finite()
                && self.convexity <= self.smoothness,
            "L, which must be positive and at least c,",
        )?;
        in_range(
            self.alignment > 0.0 && self.growth >= self.alignment * self.alignment,
            "M_G, which must be at least μ² > 0,",
        )?;
        in_range(self.noise >= 0.0 && self.noise.is_finite(), "M")?;
        in_range(first_gap >= 0.0 && first_gap.is_finite(), "the first gap")?;
        in_range(descent.schedule.validate().is_ok(), "the step size")?;
        in_range(descent.sampling.validate().is_ok(), "the batch size")?;
        if !descent.is_plain() {
            return Err(Violation::NotPlainSgd);
        }
        let known = match descent.sampling {
            Sampling::Full => Self::new(self.smoothness, self.convexity, 0.0, 1.0),
            Sampling::WithReplacement(batch) => self.for_batch(batch),
            Sampling::Shuffled(_) => return Err(Violation::DrawsWithoutReplacement),
            Sampling::Importance(_) => return Err(Violation::Needs("uniform draws")),
        };
        let step_size = descent.schedule.peak();
        let largest = known.largest_step();
        if step_size > largest {
            Err(Violation::StepTooLarge { step_size, largest })
        } else {
            Ok(known)
        }
    }
}

fn in_range(valid: bool, what: &'static str) -> Result<(), Violation> {
    if valid { Ok(()) } else { Err(Violation::OutOfRange(what)) }
}
