//! The search for a method's best step size.

use std::str::FromStr;

use rayon::prelude::*;
use serde::Deserialize;
use sgd_support::wording::significant;

/// A step size as users choose it.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase", expecting = "it must be a number, or \"best\"")]
pub enum StepSize {
    /// The one that a [`Sweep`] finds.
    Best,
    /// Exactly this.
    #[serde(untagged)]
    Given(f64),
}

impl FromStr for StepSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().eq_ignore_ascii_case("best") {
            return Ok(Self::Best);
        }
        text.trim().parse().map(Self::Given).map_err(|_| "give a number, or best")
    }
}

/// Tries step sizes that are evenly spaced in their logarithms. It goes on past an end while that
/// end is best, and then looks more closely around the best.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    /// The steps for each factor of ten.
    pub per_decade: i32,
    /// The steps on each side of the first guess.
    pub reach: i32,
    /// How many times the gaps beside the best step are halved.
    pub halvings: u32,
}

/// What a [`Sweep`] found.
#[derive(Clone, Debug, PartialEq)]
pub struct Trials {
    /// Each step size with its loss, in rising order of the steps. A failed run's loss is infinite.
    pub losses: Vec<(f64, f64)>,
}

impl Sweep {
    /// It goes at most so many factors of ten past its reach.
    const MOST_EXTRA_DECADES: i32 = 4;

    /// About how many step sizes it tries.
    pub fn trials(&self) -> usize {
        (2 * self.reach + 1) as usize + 2 * self.halvings as usize
    }

    /// Minimises `loss` over step sizes of three digits, around a `guess`. Trials run in parallel.
    pub fn run<E: Send>(
        &self,
        guess: f64,
        loss: impl Fn(f64) -> Result<f64, E> + Sync,
    ) -> Result<Trials, E> {
        let step = |place: i32| libm::exp10(f64::from(place) / f64::from(self.per_decade));
        let centre = (libm::log10(guess) * f64::from(self.per_decade)).round() as i32;
        let [mut low, mut high] = [centre - self.reach, centre + self.reach];
        let mut trials = Trials { losses: Vec::new() };
        trials.add((low..=high).map(step), &loss)?;
        for _ in 0..Self::MOST_EXTRA_DECADES * self.per_decade {
            let (end, outwards) = match trials.best_place() {
                0 => (&mut low, -1),
                place if place + 1 == trials.losses.len() => (&mut high, 1),
                _ => break,
            };
            *end += outwards;
            trials.add([step(*end)], &loss)?;
        }
        for _ in 0..self.halvings {
            let place = trials.best_place();
            let sides = [place.checked_sub(1), Some(place + 1)].into_iter().flatten();
            let sides = sides.filter_map(|side| trials.losses.get(side));
            let halfway = Vec::from_iter(sides.map(|(side, _)| (side * trials.best()).sqrt()));
            trials.add(halfway, &loss)?;
        }
        Ok(trials)
    }
}

impl Trials {
    /// The step size with the least loss.
    pub fn best(&self) -> f64 {
        self.losses[self.best_place()].0
    }

    /// That loss.
    pub fn least_loss(&self) -> f64 {
        self.losses[self.best_place()].1
    }

    /// The middle one of any that tie, or the smallest step if every run failed.
    fn best_place(&self) -> usize {
        let least = self.losses.iter().map(|&(_, loss)| loss).fold(f64::INFINITY, f64::min);
        let tied = Vec::from_iter((0..self.losses.len()).filter(|&at| self.losses[at].1 == least));
        if least == f64::INFINITY { 0 } else { tied[tied.len() / 2] }
    }

    fn add<E: Send>(
        &mut self,
        steps: impl IntoIterator<Item = f64>,
        loss: &(impl Fn(f64) -> Result<f64, E> + Sync),
    ) -> Result<(), E> {
        let is_new = |step: &f64| self.losses.iter().all(|(tried, _)| tried != step);
        let steps =
            Vec::from_iter(steps.into_iter().map(|step| significant(step, 3)).filter(is_new));
        let losses = Vec::from_par_iter(steps.par_iter().with_max_len(1).map(|&step| loss(step)));
        for (step, loss) in steps.into_iter().zip(losses) {
            let loss = loss?;
            self.losses.push((step, if loss.is_nan() { f64::INFINITY } else { loss }));
        }
        self.losses.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(())
    }
}
