//! A constrained feature moves the prediction only one way, whatever the data and the settings.

use ndarray::{Array1, Array2};
use rand::Rng;
use sgd_boost::{Direction, Fit, Loss, Predict, Settings, friedman};
use sgd_core::Seed;
use sgd_learn::Targets;

const LOSSES: [Loss; 7] = [
    Loss::Squared,
    Loss::Absolute,
    Loss::HUBER,
    Loss::Quantile(0.8),
    Loss::Poisson,
    Loss::Gamma,
    Loss::Logistic,
];

#[test]
fn no_row_moves_the_wrong_way() {
    for seed in 0..42 {
        let mut rng = Seed::new(seed).rng();
        let loss = LOSSES[seed as usize % LOSSES.len()];
        let (mut x, y) = friedman(400, 6, seed);
        x.column_mut(2).mapv_inplace(|x| if rng.random_bool(0.1) { f64::NAN } else { x });
        x.column_mut(1).mapv_inplace(|x| (x * 9.0).floor());
        let (y, labels) = (y.mapv(|y| y.abs() + 0.1), y.mapv(|y| u32::from(y > 14.0)));
        let targets: Targets = if loss == Loss::Logistic { (&labels).into() } else { (&y).into() };
        // The target falls and then rises with feature 2, and rises with feature 3.
        let ways = [2, 3]
            .map(|feature| (feature, if rng.random() { Direction::Up } else { Direction::Down }));
        let settings = Settings::default()
            .with_loss(loss)
            .with_trees(12)
            .with_step_size(0.4)
            .with_min_leaf(2)
            .with_leaves(rng.random_range(2..60))
            .with_row_share(rng.random_range(0.5..1.0))
            .with_members(rng.random_range(1..4))
            .with_categorical(vec![1])
            .with_monotone(ways.into());
        let model = settings.fit(&x, targets).unwrap();
        for (feature, way) in ways {
            let at = |value: f64| {
                let mut moved: Array2<f64> = x.clone();
                moved.column_mut(feature).fill(value);
                let predicted = model.predict(&moved).unwrap();
                &predicted.column(predicted.ncols() - 1)
                    * if way == Direction::Up { 1.0 } else { -1.0 }
            };
            let steps = Vec::from_iter((0..=20).map(|step| at(f64::from(step) / 20.0)));
            let rises =
                |pair: &[Array1<f64>]| pair[0].iter().zip(&pair[1]).all(|(a, b)| *a <= b + 1e-12);
            assert!(steps.windows(2).all(rises), "seed {seed}, feature {feature}");
            assert!(
                (feature, way) != (3, Direction::Up) || steps[20].sum() > steps[0].sum(),
                "seed {seed}"
            );
        }
    }
}
