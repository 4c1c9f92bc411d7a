//! Training steps against PyTorch's. `pytorch.py` prints the numbers.

use ndarray::{Array1, Array2};
use nn::{Activation, Layer, Network, Predict, Settings, Trainer};
use sgd_core::{Rule, Schedule};

fn wave(index: usize) -> f32 {
    (index * index % 101) as f32 / 101.0 - 0.5
}

#[test]
fn a_few_steps_match_pytorch_from_the_same_weights() {
    let x = Array2::from_shape_fn((20, 81), |(i, j)| wave(7 * i + j) + wave(i * j));
    let y = Array1::from_shape_fn(20, |i| i as u32 % 3);
    let layers =
        Layer::parse_list("conv4@3/p1, pool2, conv5@3/s2/p1/tanh, 7/sigmoid", Activation::Relu)
            .unwrap();
    let theirs: Vec<[Vec<f64>; 2]> = serde_json::from_str(include_str!("pytorch.json")).unwrap();
    let rules = [Rule::ADAMW.with_weight_decay(0.1), Rule::NESTEROV.with_weight_decay(0.1)];
    assert_eq!(theirs.len(), rules.len());
    for (rule, [losses, probabilities]) in rules.into_iter().zip(theirs) {
        let settings = Settings::mlp()
            .with_layers(layers.clone())
            .with_rule(rule)
            .with_schedule(Schedule::cosine(0.05))
            .with_label_smoothing(0.1)
            .with_epochs(6);
        let trainer = Trainer::new(&settings, &x, &y).unwrap();
        let mut state = trainer.state();
        let mut weights = trainer.network().weights();
        weights.iter_mut().for_each(|layer| {
            layer.matrix.iter_mut().enumerate().for_each(|(index, weight)| *weight = wave(index))
        });
        state.network = Network::from_parts(
            state.network.architecture().clone(),
            &weights,
            state.network.history().clone(),
        )
        .unwrap();
        let mut trainer = trainer.resume(state).unwrap();
        for loss in losses {
            assert!((trainer.next_epoch().unwrap().unwrap().loss - loss).abs() < 1e-5, "{rule:?}");
        }
        let ours = trainer.network().predict(&x).unwrap();
        assert!(
            ours.column(0)
                .iter()
                .zip(probabilities)
                .all(|(ours, theirs)| (ours - theirs).abs() < 1e-4),
            "{rule:?}"
        );
    }
}
