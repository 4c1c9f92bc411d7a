//! The exact expected gap, against enumeration, closed forms and simulation.

use ndarray::{Array1, array};
use sgd_core::{Descent, FiniteSum, Rule, Sampling, Schedule};
use sgd_linear::{Expectation, LeastSquares};

fn tiny() -> LeastSquares {
    let x = array![[1.0, 0.5], [1.0, -2.0], [1.0, 1.0]];
    LeastSquares::new(x, array![2.0, -1.0, 0.3]).unwrap()
}

fn batches(schedule: Schedule, steps: u64, batch: usize) -> Descent {
    Descent::new(schedule, steps).with_sampling(Sampling::WithReplacement(batch))
}

/// The mean gap over every sequence of batches that steps of these sizes can draw.
fn enumerated(problem: &LeastSquares, beta: &Array1<f64>, alphas: &[f64], batch: u32) -> f64 {
    let Some((alpha, later)) = alphas.split_first() else { return problem.gap(beta.view()) };
    let rows = problem.terms();
    let gap_after = |draws: usize| {
        let mut g = Array1::zeros(beta.len());
        for place in 0..batch {
            problem.add_term(draws / rows.pow(place) % rows, beta.view(), g.view_mut());
        }
        enumerated(problem, &(beta - alpha / f64::from(batch) * g), later, batch)
    };
    (0..rows.pow(batch)).map(gap_after).sum::<f64>() / rows.pow(batch) as f64
}

#[test]
fn the_exact_gap_is_the_mean_over_all_draws() {
    let problem = tiny();
    let start = array![3.0, -1.0];
    let expectation = Expectation::new(&problem, start.view()).unwrap();
    let alphas = [0.6 / 2.0, 0.6 / 3.0, 0.6 / 4.0];
    for batch in 1..=3 {
        let descent = batches(Schedule::decreasing(0.6, 1.0), 3, batch as usize);
        let gaps = expectation.exact_gaps(&descent).unwrap();
        assert_eq!(gaps.len(), 4);
        for (steps, gap) in gaps.into_iter().enumerate() {
            let expected = enumerated(&problem, &start, &alphas[..steps], batch);
            assert!((gap / expected - 1.0).abs() < 1e-12, "{gap} against {expected}");
        }
    }
}

#[test]
fn other_descents_have_no_exact_gap() {
    let expectation = Expectation::new(&tiny(), array![0.0, 0.0].view()).unwrap();
    let plain = Descent::new(Schedule::fixed(0.1), 3);
    assert_eq!(expectation.exact_gaps(&plain.clone().with_rule(Rule::ADAM)), None);
    assert_eq!(expectation.exact_gaps(&plain.with_sampling(Sampling::Shuffled(1))), None);
}

#[test]
fn on_one_term_the_stable_step_has_a_closed_form() {
    // mean(x²) = 5 and mean(x⁴) = 41.
    let problem = LeastSquares::new(array![[1.0], [3.0]], array![1.0, 0.0]).unwrap();
    let expectation = Expectation::new(&problem, array![0.0].view()).unwrap();
    for (batch, expected) in [(1, 10.0 / 41.0), (2, 10.0 / 33.0)] {
        assert!((expectation.largest_stable_step(batch, 10).unwrap() - expected).abs() < 1e-14);
    }
}

#[test]
fn the_gap_is_bounded_just_below_the_stable_step_and_not_just_above() {
    let expectation = Expectation::new(&tiny(), array![0.0, 0.0].view()).unwrap();
    for batch in [1, 4] {
        let stable = expectation.largest_stable_step(batch, 10_000).unwrap();
        let late_growth = |share: f64| {
            let descent = batches(Schedule::fixed(share * stable), 10_000, batch);
            let gaps = expectation.exact_gaps(&descent).unwrap();
            gaps[10_000] / gaps[9000]
        };
        assert!(late_growth(0.999) < 1.0001 && late_growth(1.001) > 1.5, "batch {batch}");
    }
}
