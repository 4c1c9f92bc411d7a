//! Descent, its rules, and what the families share.

mod descent;
mod rules;
mod shared;
mod stopping;
