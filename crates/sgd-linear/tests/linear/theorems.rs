//! Every method's runs against its theorem, and against the exact expectation.

use ndarray::{Array1, Array2, array};
use sgd_core::bounds::{Measure, Violation};
use sgd_core::{Descent, FiniteSum, Rule, Sampling, Schedule, Seed};
use sgd_linear::{Expectation, Loss, Regression};

/// Twenty rows of unequal lengths.
fn problem(loss: Loss, l2: f64, l1: f64) -> Regression {
    let mut normals = Seed::new(2).normals();
    let x =
        Array2::from_shape_fn((20, 4), |(i, _)| (1 + i % 3) as f64 * normals.next().unwrap() / 2.0);
    let scores = x.dot(&array![2.0, 0.0, -1.0, 0.1]) + Array1::from_iter(normals.take(20));
    let y =
        if loss == Loss::Squared { scores } else { scores.mapv(|score| f64::from(score > 0.0)) };
    Regression::new(x, y, loss, l2, if l1 > 0.0 { vec![l1; 4] } else { Vec::new() }).unwrap()
}

fn problems() -> [Regression; 6] {
    let [squared, logistic] = [Loss::Squared, Loss::Logistic];
    [
        (squared, 0.0, 0.0),
        (squared, 0.3, 0.0),
        (squared, 0.0, 0.8),
        (logistic, 0.1, 0.0),
        (logistic, 0.1, 0.15),
        (logistic, 0.0, 0.15),
    ]
    .map(|(loss, l2, l1)| problem(loss, l2, l1))
}

#[test]
fn the_solution_meets_the_conditions_of_optimality_and_the_gap_is_the_rise_from_it() {
    for f in problems() {
        let best = Array1::from(f.solution().to_vec());
        let l1 = Array1::from_shape_fn(4, |j| f.l1_weights().get(j).copied().unwrap_or(0.0));
        let mut g = Array1::zeros(4);
        let least = f.gradient(best.view(), g.view_mut()) + l1.dot(&best.abs());
        for j in 0..4 {
            let miss = if best[j] == 0.0 {
                g[j].abs() - l1[j]
            } else {
                (g[j] + l1[j].copysign(best[j])).abs()
            };
            assert!(miss < 1e-13, "{best} has the slope {g}");
        }
        assert_eq!(best.iter().any(|&beta| beta == 0.0), l1[0] > 0.0);
        for other in [array![0.5, -1.0, 2.0, 0.0], array![-90.0, 0.0, 40.0, 7.0]] {
            let rise = f.value(other.view()) + l1.dot(&other.abs()) - least;
            assert!((f.measure(&other.to_vec(), Measure::Gap) / rise - 1.0).abs() < 1e-12);
        }
    }
}

#[test]
fn wherever_a_theorem_applies_the_runs_stay_under_its_bound() {
    let kept = [0, 1, 2, 5, 20, 40, 100, 400];
    let samplings = [
        Sampling::Full,
        Sampling::Shuffled(1),
        Sampling::WithReplacement(1),
        Sampling::WithReplacement(3),
        Sampling::Importance(1),
    ];
    let mut theorems = std::collections::BTreeSet::new();
    for f in problems() {
        let facts = f.facts();
        let rules = Rule::ALL.iter().filter(|rule| rule.about().is_proximal || !facts.has_l1);
        for (&rule, sampling) in rules.flat_map(|rule| samplings.map(|sampling| (rule, sampling))) {
            let fixed = Descent::new(Schedule::fixed(1.0), 400)
                .with_rule(rule)
                .with_sampling(rule.sampling(sampling));
            for descent in [
                fixed.clone(),
                fixed.clone().with_average_from(0),
                fixed.with_schedule(Schedule::sqrt(1.0)),
            ] {
                let descent = facts.boldest(&descent).unwrap_or(descent);
                for measure in [Measure::Gap, Measure::Distance] {
                    let Ok(guarantee) = facts.guarantee(&descent, measure) else { continue };
                    let means = f.simulate(&descent, guarantee.measure, 30, &kept).unwrap().means;
                    for mean in &means {
                        let bound = guarantee.after(mean.steps as u64).unwrap_or(f64::INFINITY);
                        let slack = 3.0 * mean.standard_error + 1e-24 + 1e-12 * bound;
                        assert!(mean.mean <= bound + slack, "{descent:?}: {mean:?} over {bound}");
                    }
                    theorems.insert(guarantee.theorem);
                }
            }
        }
    }
    assert_eq!(theorems.len(), 13, "{theorems:?}");
}

#[test]
fn the_bounds_have_their_values_on_three_rows() {
    let x = array![[1.0, 0.0], [1.0, 1.0], [1.0, 3.0]];
    let facts =
        Regression::new(x, array![1.0, 2.0, 2.0], Loss::Squared, 0.0, vec![]).unwrap().facts();
    // H = [[3, 4], [4, 10]]/3, x* = (9, 2)/7, and the residuals are (2, −3, 1)/7.
    let (mu, l) = ((13.0 - 113_f64.sqrt()) / 6.0, (13.0 + 113_f64.sqrt()) / 6.0);
    let (distance, variance, spread) = (85.0 / 49.0, 32.0 / 147.0, (81.0 + 242.0 + 2250.0) / 147.0);
    let rate = (1.0 - 0.01 * mu).powi(50);
    let cases = [
        (Rule::SGD, rate * distance + 0.02 * variance / mu),
        (Rule::SAGA, rate * (distance + 12e-4 * spread)),
        (Rule::SVRG, rate * (distance + 12e-4 * spread)),
        (Rule::POLYAK, rate * distance + 2.0 * (1.0 / 21.0) / mu),
        (Rule::FISTA, 200.0 * distance / 2601.0),
    ];
    for (rule, expected) in cases {
        let descent = Descent::new(Schedule::fixed(0.01), 50).with_rule(rule);
        let bound = facts.guarantee(&descent, Measure::Distance).unwrap().after(50).unwrap();
        assert!((bound / expected - 1.0).abs() < 1e-12, "{rule}: {bound} but {expected}");
    }
    let bold = |rule| {
        facts.guarantee(&Descent::new(Schedule::fixed(0.3), 9).with_rule(rule), Measure::Gap).err()
    };
    assert_eq!(
        bold(Rule::SAGA),
        Some(Violation::StepAbove { limit: "1/(6·L_max)", largest: 1.0 / 60.0 })
    );
    assert!(
        matches!(bold(Rule::FISTA), Some(Violation::StepAbove { largest, .. }) if (largest * l - 1.0).abs() < 1e-12)
    );
    assert_eq!(bold(Rule::ADAM), Some(Violation::NoTheorem));
}

#[test]
fn the_momentum_bounds_are_attained() {
    // Curvatures 1 and 9, so q = 1/2. The heavy ball attains its bound along the steep axis, and
    // Nesterov's method along the flat one.
    let x = array![[1.0, 0.0], [0.0, 3.0]] * 2_f64.sqrt();
    for (rule, alpha, y) in [
        ("momentum:beta=0.25", 0.25, array![0.0, 1.0]),
        ("nesterov:beta=0.5", 1.0 / 9.0, array![1.0, 0.0]),
    ] {
        let f = Regression::new(x.clone(), y, Loss::Squared, 0.0, vec![]).unwrap();
        let descent = Descent::batch(Schedule::fixed(alpha), 10).with_rule(rule.parse().unwrap());
        let bound = f.facts().guarantee(&descent, Measure::Distance).unwrap().after(10).unwrap();
        let run = f.simulate(&descent, Measure::Distance, 1, &[10]).unwrap();
        assert!((run.means[0].mean / bound - 1.0).abs() < 1e-9, "{rule}");
    }
}

#[test]
fn simulated_runs_agree_with_the_exact_expectation() {
    let cases = [
        (0.0, Sampling::WithReplacement(2)),
        (0.5, Sampling::WithReplacement(1)),
        (0.0, Sampling::Importance(1)),
    ];
    for (l2, sampling) in cases {
        let f = problem(Loss::Squared, l2, 0.0);
        let expectation = Expectation::of(&f, sampling == Sampling::Importance(1)).unwrap();
        let last = Descent::new(Schedule::sqrt(0.1), 60).with_sampling(sampling);
        for descent in [last.clone(), last.clone().with_average_from(0), last.with_average_from(30)]
        {
            for measure in [Measure::Gap, Measure::Distance] {
                let exact = expectation.exact(&descent, measure).unwrap();
                for estimate in f.simulate(&descent, measure, 3000, &[0, 1, 10, 60]).unwrap().means
                {
                    let miss = (estimate.mean - exact[estimate.steps]).abs();
                    assert!(
                        miss <= 4.0 * estimate.standard_error + 1e-12,
                        "{descent:?}: {estimate:?}"
                    );
                    assert!(estimate.standard_error < 0.03 * estimate.mean);
                }
            }
        }
    }
}
