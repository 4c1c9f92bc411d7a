//! Each method's time in `Descent`, over that of the same update written by hand.

#[path = "../tests/core/by_hand.rs"]
mod by_hand;
#[path = "../tests/core/rows.rs"]
mod rows;

use std::hint::black_box;
use std::time::Instant;

use ndarray::Array1;
use rand::Rng;
use sgd_core::{Descent, Rule, Sampling, Schedule, Seed};

use rows::Rows;

const TERMS: usize = 1000;
const REPEATS: usize = 15;

fn seconds<R>(work: impl FnOnce() -> R) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64()
}

/// The least of several times for each side, taken in turn.
fn ratio(f: &Rows, rule: Rule, by_hand: by_hand::Loop) -> f64 {
    let dimension = f.a[0].len();
    let sampling = rule.sampling(Sampling::WithReplacement(1));
    let (alpha, steps) = match rule.name() {
        "newton" => (0.5, 3),
        "lbfgs" => (1.0, 10),
        "fista" => (0.1, 20),
        "muon" => (0.01, 200),
        _ => (0.1 / dimension as f64, 20_000),
    };
    let descent =
        Descent::new(Schedule::fixed(alpha), steps).with_rule(rule).with_sampling(sampling);
    let (mut ours, mut theirs) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..REPEATS {
        ours = ours.min(seconds(|| descent.minimize(f, Array1::zeros(dimension))));
        theirs = theirs.min(seconds(|| {
            let mut rng = Seed::new(0).named("draws").rng();
            by_hand(f, alpha, &Vec::from_iter((0..steps).map(|_| rng.random_range(0..TERMS))))
        }));
    }
    ours / theirs
}

fn main() {
    let mut normals = Seed::new(0).normals();
    let dimensions = [12, 100, 500];
    let problems = dimensions.map(|dimension| {
        let a = (0..TERMS).map(|_| normals.by_ref().take(dimension).collect()).collect();
        Rows { outputs: 4, ..Rows::new(a, normals.by_ref().take(TERMS).collect()) }
    });
    println!("{:<15}{dimensions:>5?}", "dimension");
    for (rule, by_hand) in by_hand::LOOPS {
        println!(
            "{:<15}{:>5.2?}",
            rule.name(),
            problems.each_ref().map(|f| ratio(f, rule, by_hand))
        );
    }
}
