//! Fits a decay curve y = a·e^(−bt) to noisy measurements with Adam.
//!
//! Run it with `cargo run --example own_objective`.

use ndarray::{ArrayView1, ArrayViewMut1, array};
use sgd_core::{Descent, FiniteSum, Rule, Sampling, Schedule, Seed};

/// Pairs (t, y). Term i is the squared error of pair i, and x is (a, b).
struct Decay(Vec<(f64, f64)>);

impl FiniteSum for Decay {
    fn terms(&self) -> usize {
        self.0.len()
    }

    fn dimension(&self) -> usize {
        2
    }

    fn add_term(&self, i: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        let ((t, y), a, b) = (self.0[i], x[0], x[1]);
        let left = (-b * t).exp();
        let error = a * left - y;
        gradient[0] += 2.0 * error * left;
        gradient[1] -= 2.0 * error * a * t * left;
        error * error
    }
}

fn main() -> sgd_core::Result<()> {
    let times = (0..500).map(|i| f64::from(i) / 100.0);
    let data = times
        .zip(Seed::new(0).normals())
        .map(|(t, noise)| (t, 3.0 * (-0.7 * t).exp() + 0.05 * noise));

    let descent = Descent::new(Schedule::cosine(0.05), 2000)
        .with_rule(Rule::ADAM)
        .with_sampling(Sampling::Shuffled(16));
    let outcome = descent.minimize(&Decay(data.collect()), array![1.0, 0.0])?.or_diverged()?;
    println!(
        "a = {:.3} and b = {:.3}; the data was made with 3 and 0.7",
        outcome.point[0], outcome.point[1]
    );
    println!("Stopped after {} steps because {}", outcome.steps, outcome.stop);
    Ok(())
}
