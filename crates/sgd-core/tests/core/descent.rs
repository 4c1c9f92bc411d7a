//! Algorithm 1 against runs that can be worked by hand.

use std::ops::ControlFlow;

use ndarray::{ArrayView1, ArrayViewMut1, array};
use sgd_core::{Descent, Error, FiniteSum, Sampling, Schedule, StopReason};

/// fᵢ(x) = (x − aᵢ)².
struct Distances(Vec<f64>);

impl FiniteSum for Distances {
    fn terms(&self) -> usize {
        self.0.len()
    }

    fn dimension(&self) -> usize {
        1
    }

    fn add_term(&self, i: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        gradient[0] += 2.0 * (x[0] - self.0[i]);
        (x[0] - self.0[i]).powi(2)
    }
}

fn around_three() -> Distances {
    Distances(vec![1.0, 2.0, 6.0])
}

fn batch_descent(alpha: f64, steps: u64) -> Descent {
    Descent::new(Schedule::fixed(alpha), steps).with_sampling(Sampling::Full)
}

#[test]
fn gradient_descent_contracts_by_one_minus_two_alpha() {
    let outcome = batch_descent(0.1, 10).minimize(&around_three(), array![4.0]).unwrap();
    assert!((outcome.point[0] - 3.0 - 0.8_f64.powi(10)).abs() < 1e-14);
    assert_eq!((outcome.steps, outcome.stop), (10, StopReason::Budget));
}

#[test]
fn a_shuffled_epoch_with_steps_one_over_two_k_computes_the_mean() {
    let descent =
        Descent::new(Schedule::decreasing(0.5, 0.0), 3).with_sampling(Sampling::Shuffled(1));
    let outcome = descent.minimize(&around_three(), array![100.0]).unwrap();
    assert!((outcome.point[0] - 3.0).abs() < 1e-14);
}

#[test]
fn a_batch_of_every_term_is_gradient_descent() {
    let full = batch_descent(0.1, 5);
    let batched = full.clone().with_sampling(Sampling::Shuffled(3));
    let [a, b] =
        [full, batched].map(|d| d.minimize(&around_three(), array![0.0]).unwrap().point[0]);
    assert!((a - b).abs() < 1e-14);
}

#[test]
fn the_seed_fixes_the_run() {
    let run = |seed| {
        let descent = Descent::new(Schedule::fixed(0.1), 50).with_seed(seed);
        descent.minimize(&around_three(), array![0.0]).unwrap().point
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn an_observer_sees_each_step_and_can_stop_the_run() {
    let mut sizes = Vec::new();
    let outcome = Descent::new(Schedule::decreasing(1.0, 1.0), 100)
        .minimize_observed(&around_three(), array![0.0], |step| {
            sizes.push(step.step_size);
            if step.k == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
        .unwrap();
    assert_eq!(sizes, [1.0 / 2.0, 1.0 / 3.0, 1.0 / 4.0]);
    assert_eq!((outcome.steps, outcome.stop), (3, StopReason::Interrupted));
}

#[test]
fn a_huge_step_is_named_with_its_iteration() {
    for budget in [1, 1000] {
        let outcome = batch_descent(1e9, budget).minimize(&around_three(), array![0.0]).unwrap();
        assert_eq!(outcome.stop, StopReason::Diverged);
        let expected = Error::Diverged { unit: "iteration", at: 1, step_size: 1e9 };
        assert_eq!(outcome.or_diverged().unwrap_err(), expected);
    }
}

#[test]
fn large_data_is_not_mistaken_for_divergence() {
    let far_apart = Distances(vec![0.0, 1e30]);
    let outcome = Descent::new(Schedule::fixed(0.1), 100).minimize(&far_apart, array![0.0]);
    assert_eq!(outcome.unwrap().stop, StopReason::Budget);
}

#[test]
fn a_nan_objective_is_not_blamed_on_the_step() {
    let broken = Distances(vec![1.0, 2.0, 3.0, f64::NAN]);
    let outcome = Descent::new(Schedule::fixed(0.1), 100).minimize(&broken, array![0.0]);
    assert_eq!(outcome.unwrap().stop, StopReason::NotFiniteAtStart);
}

#[test]
fn unusable_settings_are_errors() {
    let fails =
        |descent: Descent, objective, start| descent.minimize(&objective, start).unwrap_err();
    assert_eq!(fails(batch_descent(0.1, 1), Distances(vec![]), array![0.0]), Error::NoRows);
    let two_coordinates = fails(batch_descent(0.1, 1), around_three(), array![0.0, 0.0]);
    assert!(matches!(two_coordinates, Error::Shape { expected: 1, found: 2, .. }));
    let no_batch = batch_descent(0.1, 1).with_sampling(Sampling::Shuffled(0));
    for descent in [batch_descent(-0.1, 1), batch_descent(f64::NAN, 1), no_batch] {
        assert!(matches!(fails(descent, around_three(), array![0.0]), Error::Setting { .. }));
    }
}
