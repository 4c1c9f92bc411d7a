use rand::Rng;
use rand::distr::weighted::WeightedIndex;
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

use crate::{Error, FiniteSum, Name, Real, Result, Seed};

/// Which terms a step looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sampling {
    /// All of them: gradient descent.
    Full,
    /// This many independent draws, as the theorems assume.
    WithReplacement(usize),
    /// This many at a time from a fresh permutation each epoch, as networks are trained. An
    /// epoch's last batch holds what is left.
    Shuffled(usize),
    /// This many independent draws, which favour the terms with a large
    /// [smoothness](FiniteSum::term_smoothness). [`importance_weights`] keep their mean unbiased.
    Importance(usize),
}

/// A kind of [`Sampling`], as users choose it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Draws {
    /// Independent, uniform draws.
    Replacement,
    /// Every term once an epoch, in a fresh order.
    Reshuffle,
    /// Independent draws that favour the terms with the most curvature.
    Importance,
    /// All the terms at every step.
    Full,
}

/// What a chart of runs counts along its horizontal axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    /// Steps.
    #[default]
    Steps,
    /// Gradients of single terms, which is fair to methods whose steps cost less.
    Gradients,
}

impl Draws {
    /// The sampling of this kind with so many terms in a `batch`.
    pub fn sampling(self, batch: usize) -> Sampling {
        match self {
            Self::Replacement => Sampling::WithReplacement(batch),
            Self::Reshuffle => Sampling::Shuffled(batch),
            Self::Importance => Sampling::Importance(batch),
            Self::Full => Sampling::Full,
        }
    }
}

/// 1/(npᵢ) for terms of this `smoothness`, with pᵢ = 1/(2n) + Lᵢ/(2ΣLⱼ). The uniform half keeps the
/// variance within twice that of uniform draws.
pub fn importance_weights(smoothness: &[f64]) -> Vec<f64> {
    let mean = smoothness.iter().sum::<f64>() / smoothness.len() as f64;
    smoothness.iter().map(|own| if mean > 0.0 { 2.0 / (1.0 + own / mean) } else { 1.0 }).collect()
}

impl Sampling {
    const LARGEST_BATCH: usize = 100_000_000;

    pub(crate) fn validate(self) -> Result<()> {
        let Some(batch) = self.batch_size() else { return Ok(()) };
        let valid = (1..=Self::LARGEST_BATCH).contains(&batch);
        Error::require(
            valid,
            Name::BATCH_SIZE,
            batch,
            format_args!("from 1 to {}", Self::LARGEST_BATCH),
        )
    }

    /// The terms in a step, unless it sees them all.
    pub fn batch_size(self) -> Option<usize> {
        match self {
            Self::Full => None,
            Self::WithReplacement(batch) | Self::Shuffled(batch) | Self::Importance(batch) => {
                Some(batch)
            }
        }
    }

    /// Its kind: `replacement`, `reshuffle`, `importance` or `full`.
    pub fn name(self) -> &'static str {
        match self {
            Self::WithReplacement(_) => "replacement",
            Self::Shuffled(_) => "reshuffle",
            Self::Importance(_) => "importance",
            Self::Full => "full",
        }
    }

    /// The number of steps that together see `terms` terms.
    pub fn steps_per_epoch(self, terms: usize) -> u64 {
        self.batch_size().map_or(1, |batch| terms.div_ceil(batch.max(1)) as u64)
    }

    /// The order in which [`Sampling::Shuffled`] visits `terms` terms in an epoch, counted from 0.
    /// Fused kernels call this to take the very steps that [`Descent`](crate::Descent) would.
    pub fn epoch_order(seed: u64, epoch: u64, terms: usize) -> Vec<usize> {
        Seed::new(seed).named("order").nth(epoch).permutation(terms)
    }
}

/// Enough terms to cover the wait for main memory.
const LOOK_AHEAD: usize = 6;

/// The running state of a [`Sampling`].
pub(crate) struct Sampler {
    sampling: Sampling,
    terms: usize,
    seed: u64,
    rng: Pcg64Mcg,
    /// Under importance sampling, its distribution and its weights.
    importance: Option<(WeightedIndex<f64>, Vec<f64>)>,
    indices: Vec<usize>,
    used: usize,
    epoch: u64,
}

impl Sampler {
    pub(crate) fn new(sampling: Sampling, terms: usize, seed: u64) -> Self {
        let rng = Seed::new(seed).named("draws").generator();
        Self {
            sampling,
            terms,
            seed,
            rng,
            importance: None,
            indices: Vec::new(),
            used: 0,
            epoch: 0,
        }
    }

    /// Fails if importance sampling is wanted, and the `objective` does not give what it needs.
    pub(crate) fn of<T: Real>(
        objective: &impl FiniteSum<T>,
        sampling: Sampling,
        seed: u64,
    ) -> Result<Self> {
        let mut sampler = Self::new(sampling, objective.terms(), seed);
        let Sampling::Importance(_) = sampling else { return Ok(sampler) };
        let is_valid = |own: &f64| own.is_finite() && *own >= 0.0;
        let smoothness = (0..sampler.terms).map(|i| objective.term_smoothness(i).filter(is_valid));
        let weights =
            importance_weights(&smoothness.collect::<Option<Vec<_>>>().unwrap_or_default());
        let Ok(chances) = WeightedIndex::new(weights.iter().map(|weight| 1.0 / weight)) else {
            let expected = "another, since the terms' curvatures are not known";
            return Err(Error::setting(Name::SAMPLING, "importance", expected));
        };
        sampler.importance = Some((chances, weights));
        Ok(sampler)
    }

    /// Each term's weight in a gradient, or none if they are all 1.
    pub(crate) fn weights(&self) -> &[f64] {
        self.importance.as_ref().map_or(&[], |(_, weights)| weights)
    }

    /// The next step's terms, or `None` for all of them. Shows `announce` terms that follow soon.
    #[inline]
    pub(crate) fn draw(&mut self, announce: impl FnMut(usize)) -> Option<&[usize]> {
        match self.sampling {
            Sampling::Full => None,
            Sampling::WithReplacement(batch) => {
                self.indices.resize(batch, 0);
                self.indices.fill_with(|| self.rng.random_range(0..self.terms));
                Some(&self.indices)
            }
            Sampling::Importance(batch) => {
                let (chances, _) = self.importance.as_ref()?;
                self.indices.clear();
                self.indices.extend((0..batch).map(|_| self.rng.sample(chances)));
                Some(&self.indices)
            }
            Sampling::Shuffled(batch) => {
                if self.used == self.indices.len() {
                    self.indices = Sampling::epoch_order(self.seed, self.epoch, self.terms);
                    self.epoch += 1;
                    self.used = 0;
                }
                let first = self.used;
                self.used = self.terms.min(first + batch);
                self.indices[first..]
                    .iter()
                    .skip(LOOK_AHEAD)
                    .take(batch)
                    .copied()
                    .for_each(announce);
                Some(&self.indices[first..self.used])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shuffled_epoch_visits_every_term_once_in_a_new_order() {
        let mut sampler = Sampler::new(Sampling::Shuffled(8), 20, 1);
        let mut epoch =
            || (0..3).flat_map(|_| sampler.draw(drop).unwrap().to_vec()).collect::<Vec<_>>();
        let (first, second) = (epoch(), epoch());
        assert_ne!(first, second);
        for mut order in [first, second] {
            order.sort_unstable();
            assert_eq!(order, (0..20).collect::<Vec<_>>());
        }
    }

    #[test]
    fn draws_with_replacement_are_uniform_and_independent() {
        let mut sampler = Sampler::new(Sampling::WithReplacement(2), 3, 1);
        let mut pairs = [0.0_f64; 9];
        for _ in 0..9_000 {
            let batch = sampler.draw(drop).unwrap();
            pairs[3 * batch[0] + batch[1]] += 1.0;
        }
        let chi_squared: f64 = pairs.iter().map(|count| (count - 1000.0).powi(2) / 1000.0).sum();
        assert!(
            chi_squared < 26.1,
            "the 99.9th percentile for 8 degrees of freedom: {chi_squared}"
        );
    }
}
