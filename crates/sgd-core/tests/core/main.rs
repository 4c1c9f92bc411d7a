//! Descent and its rules.

mod descent;
mod rules;
mod stopping;
