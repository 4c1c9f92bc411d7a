//! The simulation against the exact recurrence, and the recurrence against the bounds.

use sgd_core::bounds::Violation;
use sgd_core::{Descent, LineSearch, Rule, Sampling, Schedule};
use toy::{Quadratic, Rippled, mean_over_runs};

const LINE: Quadratic = Quadratic::LINE;

fn fixed(alpha: f64) -> Descent {
    Descent::new(Schedule::fixed(alpha), 300)
}

#[test]
fn simulations_follow_the_exact_recurrence() {
    let cases = [
        (LINE, fixed(0.1), &[1.0][..]),
        (LINE, fixed(0.05).with_sampling(Sampling::WithReplacement(4)), &[1.0]),
        (Quadratic::PLANE, Descent::new(Schedule::decreasing(1.0, 1.0), 300), &[1.0, -2.0]),
    ];
    for (problem, descent, start) in cases {
        let sheet = toy::expectation(problem, &descent, start, 3000).unwrap();
        let [mean, error, exact] =
            ["mean_gap", "standard_error", "exact_gap"].map(|column| sheet.numbers(column));
        for i in 0..mean.len() {
            assert!((mean[i] - exact[i]).abs() <= 4.5 * error[i], "{descent:?}, row {i}");
            assert!(error[i] < 0.04 * exact[i], "so wide an error would pass anything");
        }
    }
}

#[test]
fn the_recurrence_stays_under_the_bounds() {
    let schedules = [0.5, 0.3, 0.1, 0.01].map(Schedule::fixed).into_iter().chain(
        [(1.0, 1.0), (0.6, 5.0), (4.0, 9.0)].map(|(beta, gamma)| Schedule::decreasing(beta, gamma)),
    );
    for schedule in schedules {
        for (problem, batch, first_gap) in
            [(LINE, 1, 1.0), (LINE, 1, 0.0), (LINE, 8, 9.0), (Quadratic::PLANE, 1, 2.0)]
        {
            let descent =
                Descent::new(schedule, 5000).with_sampling(Sampling::WithReplacement(batch));
            let bound = problem.bound(&descent, first_gap).unwrap();
            for (k, gap) in (1..).zip(problem.expected_gaps(&descent, first_gap).unwrap()) {
                assert!(gap <= bound.at(k) * (1.0 + 1e-12), "{descent:?} at {k}");
            }
        }
    }
}

#[test]
fn the_bounds_have_their_known_values() {
    for (alpha, floor) in [(0.1, 0.0668001335), (0.05, 0.0334000667), (0.01, 0.0066800133)] {
        let bound = LINE.bound(&fixed(alpha), 1.0).unwrap();
        assert!((bound.limit() - floor).abs() < 1e-10 && (bound.at(1) - 1.0).abs() < 1e-15);
    }
    let decreasing = Descent::new(Schedule::decreasing(1.0, 1.0), 500);
    assert_eq!(LINE.bound(&decreasing, 1.0).unwrap().at(501), 2.0 / 502.0);
}

#[test]
fn theorem_3_8_holds_where_the_objective_is_not_convex() {
    for (alpha, known_mean, known_bound) in [(0.1, 0.965, 1.250), (0.01, 0.963, 1.919)] {
        let descent = fixed(alpha).with_steps(999);
        let bound = Rippled::constants().theorem_3_8(&descent, Rippled::gap(3.0)).unwrap();
        let mean =
            mean_over_runs(&Rippled, &descent, &[3.0], (400, &[999]), Rippled::mean_square_slope())
                .unwrap()[0]
                .mean;
        assert!(
            (bound.at(1000) - known_bound).abs() < 1e-3 && (mean - known_mean).abs() < 0.01,
            "{mean}"
        );
    }
}

#[test]
fn a_failed_hypothesis_is_named() {
    let failure = |descent: Descent| LINE.bound(&descent, 1.0).unwrap_err();
    assert_eq!(failure(fixed(0.6)), Violation::StepTooLarge { step_size: 0.6, largest: 0.5 });
    assert_eq!(
        failure(Descent::new(Schedule::decreasing(0.5, 1.0), 9)),
        Violation::BetaTooSmall { beta: 0.5, least: 0.5 }
    );
    assert_eq!(
        failure(fixed(0.1).with_sampling(Sampling::Shuffled(1))),
        Violation::DrawsWithoutReplacement
    );
    assert!(matches!(failure(Descent::new(Schedule::cosine(0.1), 9)), Violation::WrongSchedule(_)));
    for descent in [
        fixed(0.1).with_rule(Rule::ADAM),
        fixed(0.1).with_average_from(1),
        fixed(0.1).with_line_search(LineSearch::Exact),
    ] {
        assert_eq!(LINE.expected_gaps(&descent, 1.0), None);
        assert_eq!(failure(descent), Violation::NotPlainSgd);
    }
    assert_eq!(
        Rippled::constants().theorem_3_6(&fixed(0.1), 1.0),
        Err(Violation::NotStronglyConvex)
    );
}

#[test]
fn the_inverse_gives_the_fewest_steps_that_guarantee_a_gap() {
    for wanted in [0.9, 0.05, 1e-4] {
        let descent = LINE.constants().descent_reaching(wanted, 1.0).unwrap();
        let bound = LINE.bound(&descent, 1.0).unwrap();
        assert!(bound.at(descent.steps + 1) <= wanted && bound.at(descent.steps) > wanted);
        assert!(LINE.expected_gaps(&descent, 1.0).unwrap().pop().unwrap() <= wanted);
    }
}
