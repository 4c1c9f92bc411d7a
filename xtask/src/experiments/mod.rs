//! Every table and figure: how its numbers are computed, and how they are shown.

mod boosting;
mod context;
mod diagram;
mod digits;
mod experiment;
mod guarantee;
mod local_minima;
mod optimizers;
mod quadratics;
mod recipes;
mod redundancy;
mod regressions;
mod residual_trees;
mod residuals;
mod second_order;
mod solvers;
mod subgradients;
mod sums_of_squares;
mod table1;
mod table2;
mod theorems;
mod tuned_rules;
mod variance_reduction;

pub use context::Context;
pub use experiment::{Experiment, Shown};

pub fn all() -> Vec<Experiment> {
    let mut all = vec![table1::experiment()];
    all.extend(table2::experiments());
    all.push(diagram::experiment());
    all.extend(quadratics::experiments());
    all.extend(digits::experiments());
    all.extend(recipes::experiments());
    all.extend(theorems::experiments());
    all.extend([
        guarantee::experiment(),
        variance_reduction::experiment(),
        optimizers::experiment(),
        tuned_rules::experiment(),
    ]);
    all.extend(solvers::experiments());
    all.extend([subgradients::experiment(), second_order::experiment()]);
    all.extend([local_minima::experiment(), redundancy::experiment(), residuals::experiment()]);
    all.extend([sums_of_squares::experiment(), residual_trees::experiment()]);
    all.extend(boosting::experiments());
    all
}
