use sgd_core::Sweep;

fn best(guess: f64, loss: fn(f64) -> f64) -> f64 {
    let sweep = Sweep { per_decade: 4, reach: 4, halvings: 8 };
    sweep.run(guess, |alpha| Ok::<_, ()>(loss(alpha))).unwrap().best()
}

#[test]
fn it_finds_the_best_step_to_three_digits_even_from_a_poor_guess() {
    // Gradient descent's rate on curvatures 1 and 100 is best at 2/101.
    let rate = |alpha: f64| f64::max((1.0 - alpha).abs(), (1.0 - 100.0 * alpha).abs());
    for guess in [1e-5, 0.02, 30.0] {
        assert!((0.0197..=0.0198).contains(&best(guess, rate)), "{guess}");
    }
    let fails_above_two = |alpha: f64| if alpha > 2.0 { f64::NAN } else { (alpha - 1.0).abs() };
    assert_eq!(best(1000.0, fails_above_two), 1.0);
}
