//! Exact expectations on three rows, taken over every sequence of draws. They tell apart methods
//! that a loose bound would all let pass.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use ndarray::{Array1, Array2, array};
use sgd_core::{Descent, Rule, Sampling, Schedule};

use crate::rows::Rows;

fn three_rows() -> Rows {
    Rows::new(vec![vec![1.0, 0.0], vec![1.0, 1.0], vec![1.0, 3.0]], vec![1.0, 2.0, 2.0])
}

fn solution() -> Array1<f64> {
    array![9.0 / 7.0, 2.0 / 7.0]
}

/// The end of a run for each of the `count` sequences of draws, found by trying seeds.
fn ends(descent: &Descent, start: &Array1<f64>, count: usize) -> BTreeMap<Vec<usize>, Array1<f64>> {
    let mut ends = BTreeMap::new();
    for seed in 0.. {
        let mut draws = Vec::new();
        let end = descent.clone().with_seed(seed).minimize_observed(
            &three_rows(),
            start.clone(),
            |step| {
                draws.extend(step.terms);
                ControlFlow::Continue(())
            },
        );
        ends.insert(draws, end.unwrap().point);
        if ends.len() == count {
            break;
        }
    }
    ends
}

#[test]
fn the_unbiased_methods_share_a_mean_and_differ_in_the_second_moment() {
    for (rule, second_moment) in
        [("sgd", 1.305966054877), ("saga", 1.299934401856), ("svrg:period=2", 1.299591753722)]
    {
        let descent = Descent::new(Schedule::fixed(0.02), 5).with_rule(rule.parse().unwrap());
        let ends = ends(&descent, &Array1::zeros(2), 243);
        let mean = ends.values().fold(Array1::<f64>::zeros(2), |sum, end| sum + end) / 243.0;
        let square: f64 = ends.values().map(|end| (end - solution()).pow2().sum()).sum();
        assert!((mean - array![0.14731877_f64, 0.22560570]).abs().sum() < 1e-8, "{rule}");
        assert!((square / 243.0 - second_moment).abs() < 1e-12, "{rule}");
    }
}

#[test]
fn importance_sampling_draws_by_curvature_and_stays_unbiased() {
    // The rows' squared lengths are 1, 2 and 10.
    let chances = [1.0, 2.0, 10.0].map(|length| 1.0 / 6.0 + length / 26.0);
    let descent = Descent::new(Schedule::fixed(0.02), 2);
    let exact =
        descent.clone().with_sampling(Sampling::Full).minimize(&three_rows(), Array1::zeros(2));
    let exact = exact.unwrap().point;
    for rule in ["sgd", "saga", "svrg:period=9"] {
        let descent =
            descent.clone().with_rule(rule.parse().unwrap()).with_sampling(Sampling::Importance(2));
        let mut mean = Array1::<f64>::zeros(2);
        for (draws, end) in ends(&descent, &Array1::zeros(2), 81) {
            mean += &(end * draws.iter().map(|&i| chances[i]).product::<f64>());
        }
        assert!((mean - &exact).abs().sum() < 1e-15, "{rule}");
    }

    let mut shares = [0.0; 3];
    let long = descent.with_steps(40_000).with_sampling(Sampling::Importance(1));
    let count = |step: &sgd_core::Step<f64>| {
        shares[step.terms[0]] += 1.0 / 40_000.0;
        ControlFlow::Continue(())
    };
    long.minimize_observed(&three_rows(), Array1::zeros(2), count).unwrap();
    assert!(shares.iter().zip(chances).all(|(share, chance)| (share - chance).abs() < 0.01));
}

/// The limits of E\[x − x*\] and E‖x − x*‖² under repeats of `descent`, which maps x affinely for
/// each of its `count` sequences of draws.
fn limits(descent: &Descent, count: usize) -> (Array1<f64>, f64) {
    let starts = [array![0.25, 0.0], array![0.0, 0.25], array![0.0, 0.0]];
    let [first, second, origin] = starts.map(|error| ends(descent, &(error + solution()), count));
    let maps = Vec::from_iter(origin.iter().map(|(draws, end)| {
        let [a, b] = [&first, &second].map(|ends| (&ends[draws] - end) * 4.0);
        let c = end - solution();
        array![[a[0], b[0], c[0]], [a[1], b[1], c[1]], [0.0, 0.0, 1.0]]
    }));
    // The second moment of (x − x*, 1) goes to the mean of MCMᵀ. Squaring that map doubles the repeats.
    let mut map = Array2::from_shape_fn((9, 9), |(to, from)| {
        maps.iter().map(|m| m[[to / 3, from / 3]] * m[[to % 3, from % 3]]).sum::<f64>()
            / count as f64
    });
    (0..20).for_each(|_| map = map.dot(&map));
    (array![map[[2, 8]], map[[5, 8]]], map[[0, 8]] + map[[4, 8]])
}

#[test]
fn halving_the_step_halves_the_floor_of_independent_draws_and_quarters_that_of_reshuffling() {
    let floors =
        [(0.004, 2.878e-4, 1.511e-6), (0.002, 1.434e-4, 3.763e-7), (0.001, 7.156e-5, 9.389e-8)];
    for (alpha, independent, reshuffled) in floors {
        let step = Descent::new(Schedule::fixed(alpha), 1);
        assert!((limits(&step, 3).1 / independent - 1.0).abs() < 5e-4);
        let epoch = step.with_steps(3).with_sampling(Sampling::Shuffled(1));
        assert!((limits(&epoch, 6).1 / reshuffled - 1.0).abs() < 5e-4);
    }
}

#[test]
fn polyaks_uncapped_steps_settle_around_a_weighted_solution() {
    let step = Descent::new(Schedule::fixed(1e9), 1).with_rule(Rule::POLYAK);
    assert!((limits(&step, 3).0 + solution() - array![1.125, 0.5]).abs().sum() < 1e-9);
}
