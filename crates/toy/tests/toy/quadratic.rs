//! The quadratics against their closed forms.

use ndarray::{Array1, array};
use sgd_core::{Descent, FiniteSum, Schedule};
use toy::Quadratic;

#[test]
fn the_closed_form_is_the_mean_of_the_terms() {
    for (problem, x) in [(Quadratic::LINE, array![0.7]), (Quadratic::PLANE, array![0.7, -0.2])] {
        let terms = problem.terms() as f64;
        let mut summed = Array1::zeros(x.len());
        let mut closed = Array1::zeros(x.len());
        let total: f64 =
            (0..problem.terms()).map(|i| problem.add_term(i, x.view(), summed.view_mut())).sum();
        assert!((total / terms - problem.gradient(x.view(), closed.view_mut())).abs() < 1e-10);
        assert!((summed / terms - closed).iter().all(|difference| difference.abs() < 1e-10));
    }
}

#[test]
fn expected_gaps_have_their_known_values() {
    let cases = [
        (Schedule::fixed(0.1), 100, 0.0371111853),
        (Schedule::fixed(0.05), 100, 0.0175789832),
        (Schedule::fixed(0.01), 100, 0.0209023535),
        (Schedule::decreasing(1.0, 1.0), 500, 0.0008897796),
    ];
    for (schedule, steps, known) in cases {
        let gaps = Quadratic::LINE.expected_gaps(&Descent::new(schedule, steps), 1.0).unwrap();
        assert!((gaps[steps as usize] - known).abs() < 1e-10);
    }
}

#[test]
fn a_long_running_mean_nears_the_limit_and_the_path_leaves_the_diagonal() {
    let sheet = toy::trace(
        Quadratic::PLANE,
        &Descent::new(Schedule::fixed(0.1), 100_000),
        &[1.0, 1.0],
        100,
    )
    .unwrap();
    let limit = 2.0 * 0.1 * Quadratic::SPREAD / 0.9;
    assert!((sheet.last("running_mean") / limit - 1.0).abs() < 0.03);
    assert_ne!(sheet.last("x"), sheet.last("y"));
}
