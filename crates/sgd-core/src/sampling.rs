use rand::Rng;
use rand_pcg::Pcg64Mcg;

use crate::{Error, Name, Result, Seed};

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
}

impl Sampling {
    const LARGEST_BATCH: usize = 100_000_000;

    pub(crate) fn validate(self) -> Result<()> {
        let (Self::WithReplacement(batch) | Self::Shuffled(batch)) = self else { return Ok(()) };
        let valid = (1..=Self::LARGEST_BATCH).contains(&batch);
        Error::require(
            valid,
            Name::BATCH_SIZE,
            batch,
            format_args!("from 1 to {}", Self::LARGEST_BATCH),
        )
    }

    /// The number of steps that together see `terms` terms.
    pub fn steps_per_epoch(self, terms: usize) -> u64 {
        match self {
            Self::Full => 1,
            Self::WithReplacement(batch) | Self::Shuffled(batch) => {
                terms.div_ceil(batch.max(1)) as u64
            }
        }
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
    indices: Vec<usize>,
    used: usize,
    epoch: u64,
}

impl Sampler {
    pub(crate) fn new(sampling: Sampling, terms: usize, seed: u64) -> Self {
        let rng = Seed::new(seed).named("draws").generator();
        Self { sampling, terms, seed, rng, indices: Vec::new(), used: 0, epoch: 0 }
    }

    /// The next step's terms, or `None` for all of them. Shows `announce` terms that follow soon.
    #[inline]
    pub(crate) fn draw(&mut self, announce: impl FnMut(usize)) -> Option<&[usize]> {
        match self.sampling {
            Sampling::Full => None,
            Sampling::WithReplacement(batch) => {
                self.indices.clear();
                self.indices.extend((0..batch).map(|_| self.rng.random_range(0..self.terms)));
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
