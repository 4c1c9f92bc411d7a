//! Defines an update rule outside the library, and races it against two of the library's.
//!
//! Run it with `cargo run -p toy --example own_rule`.

use sgd_core::methods::{About, Algorithm, Constant, DefaultStep, Iteration, Need, Unit};
use sgd_core::{Descent, Real, Rule, Schedule};
use toy::race::{Function, Race};

/// Normalised gradient descent, whose every step has the length α.
///
/// ```text
/// x ← x − αg/(‖g‖ + ε)
/// ```
struct Normalised;

impl Algorithm for Normalised {
    const ABOUT: About = About {
        name: "normalised",
        source: "This example",
        constants: &[Constant::positive("epsilon", 1e-12)],
        default_step: DefaultStep { network: 0.1, function: 0.1, unit: Unit::Distance },
        needs: Need::WholeGradient,
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let [epsilon] = it.constants();
        let norm = it.sum(|_, g, []| g * g).sqrt();
        let factor = T::of(it.step_size / (norm + epsilon));
        it.each(|x, g, []| *x -= factor * g);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let function = Function::new("valley", 2)?;
    let entrants = [Rule::SGD, Rule::ADAM, Rule::of::<Normalised>()]
        .map(|rule| Descent::new(Schedule::cosine(function.step_size(rule)), 500).with_rule(rule));
    for run in Race::new(function, &entrants, None)?.runs {
        println!("{:<12}ends at {:.2e}", run.descent.rule.name(), run.last().value);
    }
    Ok(())
}
