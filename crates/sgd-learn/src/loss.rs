use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use sgd_core::{Error, Name, Result};

use crate::exp::exp_of_negative;
use crate::link::{Link, softmax};
use crate::sample::Sample;
use crate::{Targets, tweedie};

/// What it costs to give the score p where the target is y. For regression r = y − p.
///
/// Every model family takes its losses from here.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Loss {
    /// r²/2, least at the mean.
    Squared,
    /// |r|, least at the median.
    Absolute,
    /// r²/2 within ±δ and δ(|r| − δ/2) outside, for this δ.
    Huber(f64),
    /// Huber's loss with δ set to this quantile of |r|, as Friedman does, so that the target's
    /// unit does not matter. [`Loss::with_fixed_delta`] turns it into [`Loss::Huber`].
    AdaptiveHuber(f64),
    /// qr above zero and (q − 1)r below, least at the quantile q.
    Quantile(f64),
    /// ln(1 + eᵖ) − yp, for two classes; p is the log-odds of the second.
    Logistic,
    /// Softmax cross-entropy, with a score for each class.
    Multinomial,
    /// eᵖ − yp + y ln y − y, half the deviance of a count whose mean is eᵖ.
    Poisson,
    /// Logistic loss for a proportion y from 0 to 1, less its least value: half the deviance of one
    /// trial. Only linear models take it.
    Binomial,
    /// Half the deviance of a positive amount whose mean is eᵖ, and whose spread is in proportion to it.
    Gamma,
    /// The same for an amount that may be 0, and whose variance goes as this power of its mean, between 1 and 2.
    Tweedie(f64),
}

impl Loss {
    /// Huber's loss with δ at the 0.9 quantile.
    pub const HUBER: Self = Self::AdaptiveHuber(0.9);

    /// `chosen` if it suits `targets`; without a choice, squared, logistic or multinomial.
    pub fn for_targets(chosen: Option<Self>, targets: &Targets) -> Result<Self> {
        let (usual, suitable) = match *targets {
            Targets::Values(_) => (
                Self::Squared,
                "squared, absolute, Huber, quantile, Poisson, gamma or Tweedie for numbers",
            ),
            Targets::Classes { count: 2, .. } => {
                (Self::Logistic, "logistic or multinomial for classes")
            }
            Targets::Classes { .. } => (Self::Multinomial, "multinomial for more than two classes"),
        };
        let loss = chosen.unwrap_or(usual);
        let suits = loss.is_for_classes() == usual.is_for_classes()
            && (loss != Self::Logistic || loss == usual);
        Error::require(suits, Name::option("the loss", "loss"), loss.name(), suitable)?;
        match loss {
            Self::Huber(delta) => {
                Error::require_positive(Name::option("Huber's δ", "huber_delta"), delta)?
            }
            Self::AdaptiveHuber(q) | Self::Quantile(q) => Error::require(
                q > 0.0 && q < 1.0,
                Name::option("the quantile", "quantile"),
                q,
                "between 0 and 1",
            )?,
            Self::Tweedie(power) => Error::require(
                power > 1.0 && power < 2.0,
                Name::option("Tweedie's power", "power"),
                power,
                "between 1 and 2",
            )?,
            _ => {}
        }
        loss.require_domain(targets)?;
        Ok(loss)
    }

    /// Fails at the first target that it cannot take, or if all are at one end of those that it can.
    pub fn require_domain(&self, targets: &Targets) -> Result<()> {
        let Some((range, words)) = self.domain() else { return Ok(()) };
        let values = || (0..targets.rows()).map(|row| targets.value(row));
        if let Some((row, y)) = values().enumerate().find(|(_, y)| !range.contains(y)) {
            return Err(Error::Row { row, cause: format!("the target is {y:?}, but {words}") });
        }
        let is_mixed = values().any(|y| y > *range.start()) && values().any(|y| y < *range.end());
        Error::require(
            is_mixed,
            "every target",
            targets.value(0),
            "another in some row, for there to be a rate to learn",
        )
    }

    /// Fails at the first row whose offset is past ±80: that was hardly meant as a logarithm.
    pub fn require_offsets(offsets: &[f64]) -> Result<()> {
        let is_wild = |offset: &f64| !(-80.0..=80.0).contains(offset);
        let Some(row) = offsets.iter().position(is_wild) else { return Ok(()) };
        let cause = format!(
            "the offset is {:?}, but must be within ±80; give its logarithm, or name the column with `exposure`",
            offsets[row]
        );
        Err(Error::Row { row, cause })
    }

    /// Its name in lower case.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Squared => "squared",
            Self::Absolute => "absolute",
            Self::Huber(_) | Self::AdaptiveHuber(_) => "huber",
            Self::Quantile(_) => "quantile",
            Self::Logistic => "logistic",
            Self::Multinomial => "multinomial",
            Self::Poisson => "poisson",
            Self::Binomial => "binomial",
            Self::Gamma => "gamma",
            Self::Tweedie(_) => "tweedie",
        }
    }

    /// Whether its targets are classes.
    pub fn is_for_classes(&self) -> bool {
        matches!(self, Self::Logistic | Self::Multinomial)
    }

    /// How its scores become predictions.
    #[inline]
    pub fn link(&self) -> Link {
        match self {
            Self::Poisson | Self::Gamma | Self::Tweedie(_) => Link::Log,
            Self::Binomial => Link::Logit,
            Self::Logistic => Link::TwoClasses,
            Self::Multinomial => Link::Softmax,
            _ => Link::Identity,
        }
    }

    /// For a loss with a logarithm as its link: the power of the mean that the variance goes as.
    #[inline]
    pub fn power(&self) -> Option<f64> {
        match *self {
            Self::Poisson => Some(1.0),
            Self::Tweedie(power) => Some(power),
            Self::Gamma => Some(2.0),
            _ => None,
        }
    }

    /// Such a loss and its derivatives are in proportion to this, where the targets have this `mean`.
    pub fn size_at(&self, mean: f64) -> f64 {
        self.power().map_or(1.0, |power| libm::pow(mean, 2.0 - power))
    }

    /// Whether it is that of classes, counts or proportions, whose scores are logarithms of odds or rates.
    pub fn has_link(&self) -> bool {
        self.link() != Link::Identity
    }

    /// Whether `y` can be one of its targets.
    pub fn takes(&self, y: f64) -> bool {
        self.domain().is_none_or(|(range, _)| range.contains(&y))
    }

    /// The targets that it takes, with those in words, unless it takes any.
    fn domain(&self) -> Option<(RangeInclusive<f64>, &'static str)> {
        match self {
            Self::Poisson => Some((
                0.0..=1e15,
                "`loss = poisson` is for counts, which are neither negative nor above 1e15",
            )),
            Self::Gamma => Some((
                f64::MIN_POSITIVE..=1e30,
                "`loss = gamma` is for amounts above 0 and up to 1e30; for zeros give `loss = tweedie`",
            )),
            Self::Tweedie(_) => {
                Some((0.0..=1e30, "`loss = tweedie` is for amounts from 0 to 1e30"))
            }
            Self::Binomial => Some((
                0.0..=1.0,
                "`loss = logistic` is for two classes, or proportions from 0 to 1",
            )),
            _ => None,
        }
    }

    /// The number of scores that a row needs, for a prediction of `outputs` columns.
    pub fn scores(&self, outputs: usize) -> usize {
        if *self == Self::Multinomial { outputs } else { 1 }
    }

    /// The number of columns in a prediction from this many `scores`.
    pub fn outputs(&self, scores: usize) -> usize {
        scores + usize::from(*self == Self::Logistic)
    }

    /// This loss with any adaptive δ fixed from `residuals`, which may have `weights`. Zero residuals
    /// are left out of the quantile if they would make δ zero, which would hide all the others.
    pub fn with_fixed_delta(
        self,
        residuals: impl Iterator<Item = f64>,
        weights: Option<&[f64]>,
    ) -> Self {
        let Self::AdaptiveHuber(q) = self else { return self };
        let mut sizes: Vec<f64> = residuals.map(f64::abs).collect();
        let mut sample = Sample { values: &mut sizes, weights };
        let delta = sample.quantile(q);
        let delta = if delta > 0.0 { delta } else { sample.median_of_positive() };
        Self::Huber(delta.max(f64::MIN_POSITIVE))
    }

    /// The loss by which to compare rounds. An adaptive δ changes from one to the next, so absolute
    /// loss stands in for it.
    pub fn comparable(self) -> Self {
        if let Self::AdaptiveHuber(_) = self { Self::Absolute } else { self }
    }

    /// The loss of one row, whose target `y` is a value or a class number. Replaces `scores` by the
    /// loss's gradient in each. An unresolved δ counts as infinite.
    #[inline(always)]
    pub fn differentiate(&self, y: f64, scores: &mut [f64]) -> f64 {
        let p = scores[0];
        let r = y - p;
        let sign = f64::from(r > 0.0) - f64::from(r < 0.0);
        let (value, gradient) = match *self {
            Self::Squared | Self::AdaptiveHuber(_) => (0.5 * r * r, -r),
            Self::Absolute => (r.abs(), -sign),
            Self::Huber(delta) if r.abs() <= delta => (0.5 * r * r, -r),
            Self::Huber(delta) => (delta * (r.abs() - 0.5 * delta), -delta * sign),
            Self::Quantile(q) => {
                let weight = if r > 0.0 { q } else { 1.0 - q };
                (weight * r.abs(), -weight * sign)
            }
            Self::Logistic => {
                let (factor, rest, gradient) = logistic(y, p);
                (libm::log(factor) + rest, gradient)
            }
            Self::Poisson => tweedie::differentiate(1.0, y, p),
            Self::Tweedie(power) => tweedie::differentiate(power, y, p),
            Self::Gamma => tweedie::differentiate(2.0, y, p),
            Self::Binomial => binomial(y, p),
            Self::Multinomial => {
                let score = scores[y as usize];
                let value = softmax(scores) - score;
                scores[y as usize] -= 1.0;
                return value;
            }
        };
        scores[0] = gradient;
        value
    }

    /// [`Loss::differentiate`], which also writes what the `scores` predict.
    #[inline(always)]
    pub fn predict_and_differentiate(
        &self,
        y: f64,
        scores: &mut [f64],
        prediction: &mut [f64],
    ) -> f64 {
        if !self.is_for_classes() {
            prediction[0] = scores[0];
            self.link().invert(prediction);
            return self.differentiate(y, scores);
        }
        // The gradient is the probabilities less the label's code, which saves their exponentials.
        let loss = self.differentiate(y, scores);
        match *scores {
            [gradient] => prediction.copy_from_slice(&[1.0 - y - gradient, y + gradient]),
            _ => {
                prediction.copy_from_slice(scores);
                prediction[y as usize] += 1.0;
            }
        }
        loss
    }

    /// [`Loss::differentiate`] for many rows of `width` scores each. Returns their total loss.
    #[inline(always)]
    pub fn differentiate_rows(&self, y: &[f64], scores: &mut [f64], width: usize) -> f64 {
        // The two commonest losses get loops of their own.
        let mut total = 0.0;
        match self {
            Self::Squared => {
                for (score, &y) in scores.iter_mut().zip(y) {
                    total += Self::Squared.differentiate(y, std::slice::from_mut(score));
                }
            }
            // The factors are at most 2, so many can share one logarithm.
            Self::Logistic => {
                const SHARING: usize = 64;
                for (scores, y) in scores.chunks_mut(SHARING).zip(y.chunks(SHARING)) {
                    // The sums have a loop of their own, so that this one vectorises.
                    let mut terms = [(1.0, 0.0); SHARING];
                    for ((score, &y), term) in scores.iter_mut().zip(y).zip(&mut terms) {
                        (term.0, term.1, *score) = logistic(y, *score);
                    }
                    let mut product = 1.0;
                    for (factor, rest) in &terms[..y.len()] {
                        product *= factor;
                        total += rest;
                    }
                    total += libm::log(product);
                }
            }
            _ => {
                for (scores, &y) in scores.chunks_exact_mut(width).zip(y) {
                    total += self.differentiate(y, scores);
                }
            }
        }
        total
    }

    /// The second derivative in the scores `k` and `l`, at the `prediction` that its [`Link`]
    /// makes of them. It is 0 at a corner.
    #[inline(always)]
    pub fn hessian(&self, y: f64, prediction: &[f64], k: usize, l: usize) -> f64 {
        let p = prediction;
        match *self {
            Self::Squared | Self::AdaptiveHuber(_) => 1.0,
            Self::Huber(delta) => f64::from((y - p[0]).abs() <= delta),
            Self::Absolute | Self::Quantile(_) => 0.0,
            Self::Poisson => p[0],
            Self::Gamma => y / p[0],
            Self::Tweedie(power) => tweedie::hessian(power, y, libm::log(p[0])),
            Self::Logistic => p[0] * p[1],
            Self::Binomial => p[0] * (1.0 - p[0]),
            Self::Multinomial if k == l => p[k] * (1.0 - p[k]),
            Self::Multinomial => -p[k] * p[l],
        }
    }

    /// A bound on the hessian's eigenvalues; `None` for a loss with a corner, and infinite for a logarithm's link.
    pub fn largest_hessian(&self) -> Option<f64> {
        match self {
            Self::Squared | Self::Huber(_) | Self::AdaptiveHuber(_) => Some(1.0),
            Self::Absolute | Self::Quantile(_) => None,
            Self::Logistic | Self::Binomial => Some(0.25),
            Self::Multinomial => Some(0.5),
            Self::Poisson | Self::Gamma | Self::Tweedie(_) => Some(f64::INFINITY),
        }
    }

    /// Whether the hessian is positive everywhere, so that Newton's step exists.
    pub fn has_positive_hessian(&self) -> bool {
        *self == Self::Squared || self.has_link()
    }

    /// The second derivative by which a tree is split, from the target `y`, one `score` of a row's
    /// `scores`, and the gradient `g` in it. Where the true one vanishes, it is 1.
    #[inline(always)]
    pub fn tree_hessian(&self, y: f64, score: f64, g: f64, scores: usize) -> f64 {
        match *self {
            Self::Logistic => g.abs() * (1.0 - g.abs()),
            // K classes' scores have only K − 1 degrees of freedom, hence Friedman's factor.
            Self::Multinomial => g.abs() * (1.0 - g.abs()) * scores as f64 / (scores - 1) as f64,
            Self::Poisson => g + y,
            Self::Gamma => 1.0 - g,
            Self::Tweedie(power) => tweedie::hessian(power, y, score),
            _ => 1.0,
        }
    }

    /// The constant prediction of least loss for these regression `targets`, which it reorders.
    pub fn best_constant(&self, targets: &mut [f64], weights: Option<&[f64]>) -> f64 {
        let mut sample = Sample { values: targets, weights };
        match *self {
            Self::Absolute => sample.quantile(0.5),
            Self::Quantile(q) => sample.quantile(q),
            Self::Huber(delta) => sample.huber_centre(delta),
            Self::AdaptiveHuber(_) => {
                let median = sample.quantile(0.5);
                let fixed = self.with_fixed_delta(targets.iter().map(|y| y - median), weights);
                fixed.best_constant(targets, weights)
            }
            _ => sample.mean(),
        }
    }
}

/// The binomial loss, which keeps its digits for a tiny `y`, and its gradient.
fn binomial(y: f64, p: f64) -> (f64, f64) {
    let (_, rest, gradient) = logistic(y, p);
    let of_successes = if y > 0.0 { y * libm::log(y) } else { 0.0 };
    let of_failures = if y < 1.0 { (1.0 - y) * libm::log1p(-y) } else { 0.0 };
    (libm::log1p(libm::exp(-p.abs())) + rest + of_successes + of_failures, gradient)
}

/// The logistic loss as ln(factor) + rest, so that neither overflows, and its gradient.
#[inline(always)]
fn logistic(y: f64, p: f64) -> (f64, f64, f64) {
    let odds = exp_of_negative(-p.abs());
    let probability = if p >= 0.0 { 1.0 } else { odds } / (1.0 + odds);
    (1.0 + odds, p.max(0.0) - y * p, probability - y)
}
