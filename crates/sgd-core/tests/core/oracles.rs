//! The methods against optax, scikit-learn and plain loops. `references.py` prints the values.

use std::ops::ControlFlow;

use ndarray::{Array1, Array2, ArrayView1, ArrayViewMut1, array};
use sgd_core::methods::Need;
use sgd_core::{Descent, Draws, FiniteSum, Rule, Sampling, Schedule, StopReason};

use crate::by_hand;
use crate::rows::Rows;

/// Σ xⱼ⁴/4 + jxⱼ, for an x of so many coordinates and rows.
struct Quartic(usize, usize);

impl FiniteSum for Quartic {
    fn terms(&self) -> usize {
        1
    }

    fn dimension(&self) -> usize {
        self.0
    }

    fn outputs(&self) -> usize {
        self.1
    }

    fn add_term(&self, _: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        let slopes = Array1::range(1.0, x.len() as f64 + 0.5, 1.0);
        gradient += &(x.powi(3) + &slopes);
        x.powi(4).sum() / 4.0 + slopes.dot(&x)
    }
}

#[track_caller]
fn assert_near(found: &Array1<f64>, expected: &[f64], tolerance: f64, what: impl std::fmt::Debug) {
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near && found.len() == expected.len(), "{what:?}: {found} but {expected:?}");
}

fn descent(rule: &str, alpha: f64, steps: u64) -> Descent {
    let rule: Rule = rule.parse().unwrap();
    let sampling = rule.sampling(Sampling::WithReplacement(1));
    Descent::new(Schedule::fixed(alpha), steps).with_rule(rule).with_sampling(sampling)
}

#[test]
fn the_adaptive_methods_follow_optax() {
    let cases = [
        (
            descent("schedule-free:weight_decay=0.1", 0.05, 60),
            [-0.3298040560677505, -1.1423190779138641, -0.9700572801250155],
        ),
        (
            descent("prodigy:weight_decay=0.1", 1.0, 60),
            [-0.9999472574130985, -1.3089210530733246, -1.4773635921439139],
        ),
        (
            descent("polyak:c=4:lower_bound=-6", 0.2, 8),
            [0.15161935062722376, -1.2657779400002427, -1.2493764779788668],
        ),
    ];
    for (descent, expected) in cases {
        let end = descent.minimize(&Quartic(3, 1), array![1.0, -2.0, 0.5]).unwrap();
        assert_near(&end.point, &expected, 1e-11, descent.rule);
    }
}

#[test]
fn muon_follows_optax_on_a_row_and_on_a_wide_and_a_tall_matrix() {
    let by_outputs = [
        [
            0.6486507468801321,
            -0.8016348201075445,
            0.14215931814536137,
            -0.5596174877471045,
            -0.49742612576142453,
            -1.2570394206470241,
        ],
        [
            0.7933395960026108,
            -0.475419178579273,
            -0.2721644176341704,
            -0.6279838762990424,
            -0.6517000447862904,
            -1.0792286456673834,
        ],
        [
            0.7119226218999386,
            -0.9073008485150096,
            0.5405749051819465,
            -1.0302889761053695,
            -0.9175007643499946,
            -1.0433047314025754,
        ],
    ];
    for (outputs, expected) in (1..).zip(by_outputs) {
        let start = Array1::range(1.0_f64, 6.5, 1.0).pow2().sin();
        let end = descent("muon:weight_decay=0.1", 0.05, 20).minimize(&Quartic(6, outputs), start);
        assert_near(&end.unwrap().point, &expected, 1e-12, outputs);
    }
}

#[test]
fn the_matrix_product_is_ndarrays() {
    let mut normals = sgd_core::Seed::new(0).normals();
    let a = Array2::from_shape_simple_fn((13, 37), || normals.next().unwrap());
    for b in [a.t(), a.t().to_owned().slice_move(ndarray::s![.., ..5]).view()] {
        assert!((sgd_core::algebra::product(a.view(), b) - a.dot(&b)).abs().sum() < 1e-11);
    }
    assert!((sgd_core::algebra::product(a.t(), a.view()) - a.t().dot(&a)).abs().sum() < 1e-11);
}

pub fn twenty_rows(l2: f64, l1: f64) -> Rows {
    let entry = |i: i32, j: i32| f64::from((i * i * j + i * j * j * j) % 7 - 3 + (i * j) % 3);
    let a = (1..=20).map(|i| (1..=4).map(|j| entry(i, j)).collect()).collect();
    let b = (1..=20).map(|i| entry(i, 1) - 2.0 * entry(i, 3) + f64::from(i % 4)).collect();
    Rows { l2, l1: if l1 > 0.0 { vec![l1; 4] } else { Vec::new() }, ..Rows::new(a, b) }
}

pub const RIDGE: [f64; 4] =
    [0.9825801797791215, -0.2517762336068787, -2.7174675997425193, 0.28901001628223394];
pub const ELASTIC_NET: [f64; 4] =
    [1.0039420142421174, 0.0, -2.1788212105798572, 0.08745549338758776];

#[test]
fn the_exact_methods_reach_scikit_learns_ridge_and_its_elastic_net_with_the_same_zero() {
    let mut descents = vec![
        descent("fista", 0.05, 9000),
        descent("sgd", 0.05, 3000).with_sampling(Sampling::Full),
    ];
    for rule in ["saga", "svrg", "svrg:period=40"] {
        for draws in [Draws::Replacement, Draws::Reshuffle, Draws::Importance] {
            descents
                .extend([1, 7].map(|batch| {
                    descent(rule, 0.008, 30_000).with_sampling(draws.sampling(batch))
                }));
        }
    }
    for descent in descents {
        let descent = descent.with_tolerance(1e-11);
        let ridge = descent.minimize(&twenty_rows(0.1, 0.0), Array1::zeros(4)).unwrap();
        assert_near(&ridge.point, &RIDGE, 1e-9, &descent);
        let net = descent.minimize(&twenty_rows(0.1, 1.0), Array1::zeros(4)).unwrap();
        assert_near(&net.point, &ELASTIC_NET, 1e-9, &descent);
        assert_eq!((net.point[1], net.stop), (0.0, StopReason::Converged), "{descent:?}");
    }
}

#[test]
fn newton_solves_a_quadratic_in_one_step_and_lbfgs_in_a_few() {
    for (rule, most_steps) in [("newton", 1), ("lbfgs", 20)] {
        let end =
            descent(rule, 1.0, 100).minimize(&twenty_rows(0.1, 0.0), Array1::zeros(4)).unwrap();
        assert_near(&end.point, &RIDGE, 1e-11, rule);
        assert!(end.steps <= most_steps && end.stop == StopReason::Converged, "{rule}: {end:?}");
        // This Hessian comes from differences, and is 0 at the start.
        let end = descent(rule, 1.0, 100).minimize(&Quartic(3, 1), Array1::zeros(3)).unwrap();
        assert_near(&end.point, &[-1.0, -2_f64.cbrt(), -3_f64.cbrt()], 1e-11, rule);
    }
}

#[test]
fn each_method_takes_the_steps_of_its_plain_loop() {
    for (rule, by_hand) in by_hand::LOOPS {
        let f =
            Rows { outputs: 2, ..twenty_rows(0.1, if rule == Rule::FISTA { 1.0 } else { 0.0 }) };
        let (alpha, steps) = match rule.name() {
            "lbfgs" | "newton" => (0.5, 8),
            "polyak" | "prodigy" => (0.3, 100),
            _ => (0.01, 100),
        };
        let mut draws = Vec::new();
        let end =
            descent(rule.name(), alpha, steps).minimize_observed(&f, Array1::zeros(4), |step| {
                draws.push(step.terms.first().copied().unwrap_or(0));
                ControlFlow::Continue(())
            });
        assert_near(&end.unwrap().point, &by_hand(&f, alpha, &draws), 1e-9, rule);
    }
}

#[test]
fn a_step_counts_the_gradients_that_it_takes() {
    let cost = |descent: Descent| {
        let mut cost = 0;
        let observer = |step: &sgd_core::Step<f64>| {
            cost = step.gradients;
            ControlFlow::Continue(())
        };
        descent.minimize_observed(&twenty_rows(0.1, 0.0), Array1::zeros(4), observer).unwrap();
        cost
    };
    assert_eq!(cost(descent("sgd", 0.01, 10).with_sampling(Sampling::Importance(3))), 30);
    assert_eq!(cost(descent("saga", 0.01, 10)), 20 + 10);
    assert_eq!(cost(descent("svrg:period=5", 0.01, 10)), 2 * 20 + 2 * 10);
    assert_eq!(cost(descent("fista", 0.01, 10)), 10 * 20);
    assert_eq!(cost(descent("newton", 1.0, 1)), 20 + 4 * 20 + 20);
}

#[test]
fn a_method_that_cannot_run_says_why() {
    let refusal =
        |descent: Descent, f: &Rows| descent.minimize(f, Array1::zeros(4)).unwrap_err().to_string();
    for rule in Rule::ALL {
        let descent = descent(rule.name(), 0.01, 10);
        if !rule.about().is_proximal {
            assert!(
                refusal(descent.clone(), &twenty_rows(0.0, 1.0)).contains("proximal"),
                "{rule}"
            );
        }
        let (wrong, cause) = match rule.about().needs {
            Need::Terms => (Sampling::Full, "drawn gradients"),
            Need::FullGradient => (Sampling::Shuffled(2), "full gradients"),
            _ => continue,
        };
        assert!(refusal(descent.with_sampling(wrong), &twenty_rows(0.0, 0.0)).contains(cause));
    }
    let unknown = descent("sgd", 0.01, 1).with_sampling(Sampling::Importance(1));
    assert!(unknown.minimize(&Quartic(1, 1), array![0.0]).is_err());
    let negative = descent("polyak", 1.0, 10).minimize(&Quartic(1, 1), array![-1.0]).unwrap();
    assert_eq!((negative.stop, negative.steps), (StopReason::BelowLowerBound, 0));
}
