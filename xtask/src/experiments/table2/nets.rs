//! Net-1 to Net-5.

use anyhow::Result;
use ndarray::ArrayView1;
use nn::{Activation, Initialization, Layer, Loss, Predict, Settings, Trainer};
use sgd_core::{Rule, Schedule, metrics};
use sgd_learn::{Features, Targets};

/// Name, hidden layers, and published accuracy.
pub const NETS: [(&str, &str, f64); 5] = [
    ("Net-1", "none", 80.0),
    ("Net-2", "12", 87.0),
    ("Net-3", "local1@3/s2/p1, local1@5/s2/p2", 88.5),
    ("Net-4", "conv2@3/s2/p1/unit-bias, local1@5/s2/p2", 94.0),
    ("Net-5", "conv2@3/s2/p1/unit-bias, conv4@5/s2/p2/unit-bias", 98.4),
];

pub fn small_net(layers: &str) -> Result<Settings> {
    let settings = Settings::mlp()
        .with_layers(Layer::parse_list(layers, Activation::Tanh)?)
        .with_loss(Loss::Squared);
    Ok(settings
        .with_initialization(Initialization::Glorot)
        .with_rule(Rule::ADAM)
        .with_schedule(Schedule::cosine(0.01))
        .with_batch_size(32))
}

/// The test accuracy in percent after the last epoch, and after the best.
pub fn final_and_best(
    settings: &Settings,
    (x, y): (Features, Targets),
    (test, labels): (Features, ArrayView1<u32>),
) -> Result<(f64, f64)> {
    let mut trainer = Trainer::new(settings, x, y)?;
    let mut last = 0.0;
    let mut best = 0.0_f64;
    while trainer.next_epoch()?.is_some() {
        last = 100.0 * metrics::accuracy(&trainer.network().predict(test)?, &labels)?;
        best = best.max(last);
    }
    Ok((last, best))
}

/// The nets' names from the worst of their `scores` to the best.
pub fn ranking(scores: &[f64]) -> String {
    let mut ranked = Vec::from_iter(scores.iter().zip(NETS));
    ranked.sort_by(|a, b| a.0.total_cmp(b.0));
    Vec::from_iter(ranked.iter().map(|(_, (name, ..))| *name)).join(" < ")
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2};

    use super::*;

    #[test]
    fn the_nets_have_the_published_links_and_weights() {
        let x = Array2::<f32>::zeros((10, 256));
        let y = Array1::from_iter(0..10_u32);
        let counts = NETS.map(|(_, layers, _)| {
            let network = Trainer::new(&small_net(layers).unwrap(), &x, &y).unwrap().network();
            (network.link_count(), network.parameter_count())
        });
        assert_eq!(counts, [(2570, 2570), (3214, 3214), (1226, 1226), (2266, 1132), (5194, 1060)]);
    }
}
