use serde::{Deserialize, Serialize};

use crate::sample::Sample;
use crate::{Error, Result, Targets};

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
    /// unit does not matter. [`Loss::resolved`] turns it into [`Loss::Huber`].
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
}

impl Loss {
    /// Huber's loss with δ at the 0.9 quantile.
    pub const HUBER: Self = Self::AdaptiveHuber(0.9);

    /// `chosen` if it suits `targets`; without a choice, squared, logistic or multinomial.
    pub fn for_targets(chosen: Option<Self>, targets: &Targets) -> Result<Self> {
        let (usual, suitable) = match *targets {
            Targets::Values(_) => {
                (Self::Squared, "squared, absolute, Huber, quantile or Poisson for numbers")
            }
            Targets::Classes { count: 2, .. } => {
                (Self::Logistic, "logistic or multinomial for classes")
            }
            Targets::Classes { .. } => (Self::Multinomial, "multinomial for more than two classes"),
        };
        let loss = chosen.unwrap_or(usual);
        let suits = loss.is_for_classes() == usual.is_for_classes()
            && (loss != Self::Logistic || loss == usual);
        Error::require(suits, "the loss", loss.name(), suitable)?;
        match loss {
            Self::Huber(delta) => Error::require_positive("Huber's δ", delta)?,
            Self::AdaptiveHuber(q) | Self::Quantile(q) => {
                Error::require(q > 0.0 && q < 1.0, "the quantile", q, "between 0 and 1")?
            }
            Self::Poisson => require_counts(targets)?,
            Self::Binomial => require_proportions(targets)?,
            _ => {}
        }
        Ok(loss)
    }

    /// Fails at the first row whose offset is past ±80: that was hardly meant as a logarithm.
    pub fn require_offsets(offsets: &[f64]) -> Result<()> {
        let is_wild = |offset: &f64| !(-80.0..=80.0).contains(offset);
        let Some(row) = offsets.iter().position(is_wild) else { return Ok(()) };
        let cause = format!(
            "the offset is {:?}, but must be within ±80; give the logarithm of the exposure",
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
        }
    }

    /// Whether its targets are classes.
    pub fn is_for_classes(&self) -> bool {
        matches!(self, Self::Logistic | Self::Multinomial)
    }

    /// Whether it is that of classes, counts or proportions, whose scores are logarithms of odds or rates.
    pub fn has_link(&self) -> bool {
        self.is_for_classes() || matches!(self, Self::Poisson | Self::Binomial)
    }

    /// The number of scores that a row needs, for a prediction of `outputs` columns.
    pub fn scores(&self, outputs: usize) -> usize {
        if *self == Self::Multinomial { outputs } else { 1 }
    }

    /// The number of columns in a prediction from this many `scores`.
    pub fn outputs(&self, scores: usize) -> usize {
        scores + usize::from(*self == Self::Logistic)
    }

    /// This loss with any adaptive δ fixed from `residuals`. Zero residuals are left out of the
    /// quantile if they would make δ zero, which would hide all the others.
    pub fn resolved(self, residuals: impl Iterator<Item = f64>) -> Self {
        self.resolved_weighted(residuals, None)
    }

    /// [`Loss::resolved`], where each residual may have a weight.
    pub fn resolved_weighted(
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
            Self::Poisson => {
                let mean = libm::exp(p);
                let log_ratio = if y > 0.0 { libm::log(y) - p } else { 0.0 };
                (y * log_ratio + (mean - y), mean - y)
            }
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
            // The factors are at most 2, so a thousand can share one logarithm.
            Self::Logistic => {
                for (scores, y) in scores.chunks_mut(1000).zip(y.chunks(1000)) {
                    let mut product = 1.0;
                    for (score, &y) in scores.iter_mut().zip(y) {
                        let (factor, rest, gradient) = logistic(y, *score);
                        product *= factor;
                        total += rest;
                        *score = gradient;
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

    /// The second derivative in the scores `k` and `l`, at the `prediction` that [`Loss::link`]
    /// makes of them. It is 0 at a corner.
    #[inline(always)]
    pub fn hessian(&self, y: f64, prediction: &[f64], k: usize, l: usize) -> f64 {
        let p = prediction;
        match *self {
            Self::Squared | Self::AdaptiveHuber(_) => 1.0,
            Self::Huber(delta) => f64::from((y - p[0]).abs() <= delta),
            Self::Absolute | Self::Quantile(_) => 0.0,
            Self::Poisson => p[0],
            Self::Logistic => p[0] * p[1],
            Self::Binomial => p[0] * (1.0 - p[0]),
            Self::Multinomial if k == l => p[k] * (1.0 - p[k]),
            Self::Multinomial => -p[k] * p[l],
        }
    }

    /// A bound on the hessian's eigenvalues; `None` for a loss with a corner, and infinite for Poisson's.
    pub fn largest_hessian(&self) -> Option<f64> {
        match self {
            Self::Squared | Self::Huber(_) | Self::AdaptiveHuber(_) => Some(1.0),
            Self::Absolute | Self::Quantile(_) => None,
            Self::Logistic | Self::Binomial => Some(0.25),
            Self::Multinomial => Some(0.5),
            Self::Poisson => Some(f64::INFINITY),
        }
    }

    /// Whether the hessian is positive everywhere, so that Newton's step exists.
    pub fn has_positive_hessian(&self) -> bool {
        *self == Self::Squared || self.has_link()
    }

    /// Turns the scores at the start of `row` into its prediction: the value, or a probability
    /// for each class.
    pub fn link(&self, row: &mut [f64]) {
        match self {
            Self::Logistic => (row[0], row[1]) = (0.0, row[0]),
            Self::Poisson => row[0] = libm::exp(row[0]),
            Self::Binomial => row[0] = 1.0 / (1.0 + libm::exp(-row[0])),
            _ => {}
        }
        if self.is_for_classes() {
            softmax(row);
        }
    }

    /// The constant prediction of least loss for these regression `targets`, which it reorders.
    pub fn best_constant(&self, targets: &mut [f64]) -> f64 {
        self.best_weighted_constant(targets, None)
    }

    /// [`Loss::best_constant`], where each target may have a weight.
    pub fn best_weighted_constant(&self, targets: &mut [f64], weights: Option<&[f64]>) -> f64 {
        let mut sample = Sample { values: targets, weights };
        match *self {
            Self::Absolute => sample.quantile(0.5),
            Self::Quantile(q) => sample.quantile(q),
            Self::Huber(delta) => sample.huber_centre(delta),
            Self::AdaptiveHuber(_) => {
                let median = sample.quantile(0.5);
                let fixed = self.resolved_weighted(targets.iter().map(|y| y - median), weights);
                fixed.best_weighted_constant(targets, weights)
            }
            _ => sample.mean(),
        }
    }
}

fn require_counts(targets: &Targets) -> Result<()> {
    let values = || (0..targets.rows()).map(|row| targets.value(row));
    let expected = "a count, from 0 to 1e15, for Poisson loss";
    if let Some((row, y)) = values().enumerate().find(|(_, y)| !(0.0..=1e15).contains(y)) {
        return Err(Error::setting("a target", format_args!("{y:?} in row {}", row + 1), expected));
    }
    Error::require(values().any(|y| y > 0.0), "every training target", 0, "above 0 in some row")
}

fn require_proportions(targets: &Targets) -> Result<()> {
    let values = || (0..targets.rows()).map(|row| targets.value(row));
    let expected = "a proportion, from 0 to 1, for binomial loss";
    if let Some((row, y)) = values().enumerate().find(|(_, y)| !(0.0..=1.0).contains(y)) {
        return Err(Error::setting("a target", format_args!("{y:?} in row {}", row + 1), expected));
    }
    let is_mixed = values().any(|y| y > 0.0) && values().any(|y| y < 1.0);
    Error::require(is_mixed, "every training target", targets.value(0), "another in some row")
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
    let odds = libm::exp(-p.abs());
    let probability = if p >= 0.0 { 1.0 } else { odds } / (1.0 + odds);
    (1.0 + odds, p.max(0.0) - y * p, probability - y)
}

/// Replaces scores by probabilities, and returns ln Σ eᵖ.
fn softmax(scores: &mut [f64]) -> f64 {
    let highest = scores.iter().copied().fold(f64::MIN, f64::max);
    scores.iter_mut().for_each(|score| *score = libm::exp(*score - highest));
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
    highest + libm::log(total)
}
