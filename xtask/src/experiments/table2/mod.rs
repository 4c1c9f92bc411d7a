//! Table 2: the networks that the thesis only quotes.

mod centred;
mod nets;
mod pixels;
mod shifted;

use super::experiment::Experiment;

pub fn experiments() -> impl Iterator<Item = Experiment> {
    [centred::experiment()].into_iter().chain(shifted::experiments())
}
