//! Line searches, and the reasons for which runs end.

use ndarray::{ArrayView1, ArrayViewMut1, array};
use sgd_core::{Descent, FiniteSum, LineSearch, Schedule, StopReason};

/// (x² + 100y²)/2, whose claimed gradient is the true one times `sign`.
struct Valley {
    sign: f64,
}

const VALLEY: Valley = Valley { sign: 1.0 };
const SEARCHES: [LineSearch; 3] =
    [LineSearch::Backtracking, LineSearch::Exact, LineSearch::Spectral];

impl FiniteSum for Valley {
    fn terms(&self) -> usize {
        1
    }

    fn dimension(&self) -> usize {
        2
    }

    fn add_term(&self, _: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        gradient.scaled_add(self.sign, &array![x[0], 100.0 * x[1]]);
        (x[0] * x[0] + 100.0 * x[1] * x[1]) / 2.0
    }

    fn curvature(&self, direction: ArrayView1<f64>) -> Option<f64> {
        Some(2.0 * self.value(direction))
    }
}

#[test]
fn exact_search_attains_its_worst_case_rate() {
    let descent = Descent::batch(Schedule::fixed(1.0), 10).with_line_search(LineSearch::Exact);
    let end = descent.minimize(&VALLEY, array![100.0, 1.0]).unwrap().point;
    assert!((end[0] - 100.0 * (99.0_f64 / 101.0).powi(10)).abs() < 1e-10);
}

#[test]
fn searches_converge_from_a_step_that_would_diverge() {
    let bold = Descent::batch(Schedule::fixed(50.0), 5000).with_tolerance(1e-8);
    assert_eq!(bold.minimize(&VALLEY, array![100.0, 1.0]).unwrap().stop, StopReason::Diverged);
    let steps = SEARCHES.map(|search| {
        let outcome =
            bold.clone().with_line_search(search).minimize(&VALLEY, array![100.0, 1.0]).unwrap();
        assert_eq!(outcome.stop, StopReason::Converged);
        assert!(outcome.point.dot(&outcome.point) < 1e-16);
        outcome.steps
    });
    assert!(5 * steps[2] < steps[1], "{steps:?}");
}

#[test]
fn a_start_at_the_optimum_takes_no_step() {
    let stochastic = Descent::new(Schedule::fixed(0.01), 100).with_tolerance(1e-9);
    for descent in [Descent::batch(Schedule::fixed(0.01), 100), stochastic] {
        let outcome = descent.minimize(&VALLEY, array![0.0, 0.0]).unwrap();
        assert_eq!((outcome.steps, outcome.stop), (0, StopReason::Converged));
    }
}

#[test]
fn a_gradient_with_the_wrong_sign_is_named() {
    let fixed = [5, 100_000].map(|steps| Descent::batch(Schedule::fixed(0.001), steps));
    let searching = SEARCHES.map(|search| fixed[1].clone().with_line_search(search));
    for descent in fixed.into_iter().chain(searching) {
        let outcome = descent.minimize(&Valley { sign: -1.0 }, array![1.0, 1.0]).unwrap();
        assert_eq!(outcome.stop, StopReason::WrongGradient, "{descent:?}");
    }
}

#[test]
fn averaging_cancels_an_oscillation() {
    // At α = 2/L the second coordinate flips its sign for ever.
    let descent = Descent::batch(Schedule::fixed(0.02), 10);
    assert_eq!(descent.minimize(&VALLEY, array![0.0, 1.0]).unwrap().point[1], 1.0);
    assert!(
        descent.with_average_from(5).minimize(&VALLEY, array![0.0, 1.0]).unwrap().point[1].abs()
            < 1e-15
    );
}

#[test]
fn a_search_on_sampled_gradients_is_refused() {
    let descent = Descent::new(Schedule::fixed(1.0), 5).with_line_search(LineSearch::Backtracking);
    assert!(descent.minimize(&VALLEY, array![1.0, 1.0]).is_err());
}

#[test]
fn a_run_that_ends_a_thousand_times_higher_has_diverged_but_one_that_comes_back_has_not() {
    let stop = |descent: Descent| descent.minimize(&VALLEY, array![0.0, 1.0]).unwrap().stop;
    // Each step multiplies F by (1 − 100α)² = 4.
    assert_eq!(stop(Descent::batch(Schedule::fixed(0.03), 4)), StopReason::Budget);
    assert_eq!(stop(Descent::batch(Schedule::fixed(0.03), 6)), StopReason::Diverged);
    assert_eq!(stop(Descent::batch(Schedule::step(0.03, 0.5, 8), 30)), StopReason::Budget);
}
