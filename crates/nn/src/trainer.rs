use fearless_simd::{Level, dispatch};
use sgd_core::{
    Error, Features, Fit, History, Observer, Progress, Result, Sampling, Seed, StopReason, Targets,
};

use crate::lanes::floats;
use crate::one_sample::{self, Epoch};
use crate::{Activation, Layer, Network, Settings};

/// Training an epoch at a time, for callers that look at the network in between.
pub struct Trainer<'a> {
    settings: Settings,
    x: Features<'a>,
    y: Targets<'a>,
    network: Network,
    losses: Vec<f32>,
    level: Level,
}

impl<'a> Trainer<'a> {
    /// Checks the settings and the data, and draws the first weights.
    pub fn new(
        settings: &Settings,
        x: impl Into<Features<'a>>,
        y: impl Into<Targets<'a>>,
    ) -> Result<Self> {
        let (x, y) = (x.into(), y.into());
        y.require_fit_for(&x)?;
        x.require_finite()?;
        settings.schedule.validate()?;
        let mut layers = settings.layers.clone();
        layers.push(Layer::Dense(y.outputs(), Activation::Sigmoid));
        let seed = Seed::new(settings.seed).named("weights");
        let network = Network::random(x.columns(), &layers, seed, History::new(x.rows()))?;
        Ok(Self {
            settings: settings.clone(),
            x,
            y,
            network,
            losses: vec![0.0; x.rows()],
            level: Level::new(),
        })
    }

    /// Trains for one more epoch; `None` once training is over.
    pub fn next_epoch(&mut self) -> Result<Option<Progress>> {
        let Self { settings, network, losses, .. } = self;
        let (done, rows) = (network.history.curve.len(), self.x.rows());
        if done == settings.epochs {
            return Ok(None);
        }
        let steps = (rows as u64).saturating_mul(settings.epochs as u64);
        let step_size =
            |place: usize| settings.schedule.step_size((done * rows + place + 1) as u64, steps);
        let order = Sampling::epoch_order(settings.seed, done as u64, rows);
        let epoch = Epoch {
            x: self.x,
            y: self.y,
            order: &order,
            step_size: &|place| step_size(place) as f32,
        };
        dispatch!(self.level, simd => one_sample::train(simd, &network.stages, &mut network.parameters, &epoch, losses));

        let loss = losses.iter().copied().map(f64::from).sum::<f64>() / rows as f64;
        if !loss.is_finite() || !floats(&network.parameters).iter().all(|weight| weight.is_finite())
        {
            return Err(Error::Diverged {
                unit: "epoch",
                at: done as u64 + 1,
                step_size: step_size(0),
            });
        }
        let progress = Progress::new(done + 1, settings.epochs, loss, None);
        network.history.curve.push(progress);
        Ok(Some(progress))
    }

    /// The network as it stands.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Each example's loss just before its step, in the order of the last epoch.
    pub fn sample_losses(&self) -> &[f32] {
        &self.losses
    }
}

impl Fit for Settings {
    type Model = Network;

    fn fit_observed(&self, x: Features, y: Targets, observer: Observer) -> Result<Network> {
        let mut trainer = Trainer::new(self, x, y)?;
        while let Some(progress) = trainer.next_epoch()? {
            if observer(&progress).is_break() {
                trainer.network.history.stop = StopReason::Interrupted;
                break;
            }
        }
        Ok(trainer.network)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2};

    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_bits() {
        let x = Array2::from_shape_fn((40, 150), |(i, j)| {
            ((i * j * 37 + j) % 700).saturating_sub(444) as u8
        });
        let y = Array1::from_shape_fn(40, |i| i as u32 % 3);
        let networks = crate::lanes::levels().into_iter().map(|level| {
            let mut trainer =
                Trainer { level, ..Trainer::new(&Settings::thesis(&[130, 17]), &x, &y).unwrap() };
            trainer.next_epoch().unwrap();
            trainer.network
        });
        let networks: Vec<Network> = networks.collect();
        assert!(networks.iter().all(|network| *network == networks[0]));
    }
}
