use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// The root of a tree of independent random streams.
///
/// Each use of randomness names its own branch, so that its draws depend neither on what else was
/// drawn nor on which thread got there first.
///
/// ```
/// let seed = sgd_core::Seed::new(7);
/// let third_epoch = seed.named("order").nth(3);
/// assert_eq!(third_epoch.permutation(10), third_epoch.permutation(10));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed(u64);

impl Seed {
    /// The root for a user's seed.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The branch for one of many alike things: a run, an epoch, a row.
    pub fn nth(self, index: u64) -> Self {
        Self(mix(mix(self.0) ^ index))
    }

    /// The branch for one purpose.
    pub fn named(self, purpose: &str) -> Self {
        purpose.bytes().fold(self, |seed, byte| seed.nth(byte.into()))
    }

    /// The number that a settings type takes as its `seed`.
    pub fn value(self) -> u64 {
        self.0
    }

    /// A generator whose output is the same on every platform.
    pub fn rng(self) -> impl Rng + Send + use<> {
        self.generator()
    }

    pub(crate) fn generator(self) -> Pcg64Mcg {
        Pcg64Mcg::seed_from_u64(self.0)
    }

    /// Endless standard normal draws, by Box and Muller's method with portable arithmetic.
    pub fn normals(self) -> impl Iterator<Item = f64> {
        let mut rng = self.rng();
        std::iter::repeat_with(move || {
            let (radius, turn): (f64, f64) = rng.random();
            (-2.0 * libm::log(1.0 - radius)).sqrt() * libm::cos(std::f64::consts::TAU * turn)
        })
    }

    /// The numbers below `count`, shuffled.
    pub fn permutation(self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        order.shuffle(&mut self.rng());
        order
    }
}

/// The SplitMix64 step: a bijection in which every input bit affects every output bit.
fn mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}
