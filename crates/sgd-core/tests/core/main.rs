//! Descent and its rules.

mod by_hand;
mod descent;
mod moments;
mod oracles;
mod rows;
mod rules;
mod stopping;
mod sweep;
