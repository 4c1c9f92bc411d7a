use fearless_simd::{Level, dispatch};
use sgd_core::{
    Average, Error, Features, Fit, History, Loss, Observer, Progress, Result, Sampling, Seed,
    Split, StopReason, Targets,
};

use crate::batch::Batches;
use crate::cost::Cost;
use crate::epoch::{Epoch, Noise};
use crate::lanes::{Block, floats, floats_mut};
use crate::plan::plan;
use crate::weights::pack;
use crate::{Architecture, Layer, Network, Settings, one_sample, sparse};

/// A run has diverged once an epoch's loss is this many times 1 + the loss at the start.
const GROWTH: f64 = 1000.0;

/// Training an epoch at a time, for callers that look at the network in between, or save its
/// [`State`](crate::State). It picks the one-sample kernel by itself where that applies.
pub struct Trainer<'a> {
    pub(crate) settings: Settings,
    x: Features<'a>,
    cost: Cost<'a>,
    split: Split,
    /// The last iterate.
    pub(crate) network: Network,
    /// None for the one-sample kernel.
    pub(crate) batches: Option<Batches>,
    pub(crate) average: Option<Average<f32>>,
    pub(crate) best: Option<Vec<Block>>,
    first_loss: f64,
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
        settings.validate()?;
        let split = Split::new(&y, settings.validation, settings.seed)?;
        let cost = Cost::new(settings, y, &split.train)?;
        let layers =
            [&settings.layers[..], &[Layer::Dense(y.outputs(), cost.output.activation())]].concat();
        let architecture = Architecture {
            input: settings.input(x.columns())?,
            layers,
            output: cost.output.clone(),
        };
        let stages = plan(architecture.input, &architecture.layers)?;
        let parameters = pack(
            &stages,
            &settings.initialization.draw(&stages, Seed::new(settings.seed).named("weights")),
        )?;
        let network =
            Network { architecture, stages, parameters, history: History::new(split.train.len()) };
        Ok(Self {
            batches: (!settings.is_one_sample())
                .then(|| Batches::new(&network, settings, sparse::is_sparse(&x))),
            first_loss: mean_loss(&network, x, &cost, &split.train[..split.train.len().min(64)]),
            losses: vec![0.0; split.train.len()],
            settings: settings.clone(),
            x,
            cost,
            split,
            network,
            average: None,
            best: None,
            level: Level::new(),
        })
    }

    /// Trains for one more epoch; `None` once training is over.
    pub fn next_epoch(&mut self) -> Result<Option<Progress>> {
        if self.stop() != StopReason::Interrupted {
            return Ok(None);
        }
        let (number, epoch) = (self.network.history.curve.len() + 1, self.epoch());
        let Self { network, losses, .. } = self;
        match &mut self.batches {
            Some(batches) => batches.train(self.level, network, &epoch, losses),
            None => {
                dispatch!(self.level, simd => {
                    let Network { stages, parameters, .. } = network;
                    one_sample::train(simd, stages, parameters, &epoch, losses)
                })
            }
        }
        let loss = losses.iter().copied().map(f64::from).sum::<f64>() / losses.len() as f64;
        let weights = floats(&network.parameters);
        if !(loss <= GROWTH * (1.0 + self.first_loss)
            && weights.iter().all(|weight| weight.is_finite()))
        {
            return Err(Error::Diverged {
                unit: "epoch",
                at: number as u64,
                step_size: epoch.schedule.peak(),
            });
        }
        if self.settings.average_from.is_some_and(|first| number >= first) {
            self.average.get_or_insert_with(|| Average::new(weights.len())).add(weights);
        }

        let held_out = &self.split.validation;
        let validated = (!held_out.is_empty()).then(|| self.estimate());
        let validation_loss = validated
            .as_ref()
            .map(|network| mean_loss(network, self.x, &self.validation_cost(), held_out));
        let progress = Progress::new(number, self.settings.epochs, loss, validation_loss);
        self.network.history.curve.push(progress);
        if self.network.history.best() == Some(&progress) {
            self.best = validated.map(|network| network.parameters);
        }
        Ok(Some(progress))
    }

    /// The network that stopping now would give: the best on the validation rows, or else the latest.
    pub fn network(&self) -> Network {
        let mut network = self.estimate();
        self.best.iter().for_each(|best| network.parameters.copy_from_slice(best));
        network.history.stop = self.stop();
        network
    }

    /// Each example's loss just before its step, in the order of the last epoch.
    pub fn sample_losses(&self) -> &[f32] {
        &self.losses
    }

    fn stop(&self) -> StopReason {
        match &self.network.history {
            history if history.curve.len() >= self.settings.epochs => StopReason::Budget,
            history if history.is_stale(self.settings.patience) => StopReason::EarlyStopping,
            _ => StopReason::Interrupted,
        }
    }

    /// The last iterate, or the average once it has begun.
    fn estimate(&self) -> Network {
        let mut network = self.network.clone();
        self.average.iter().for_each(|average| {
            floats_mut(&mut network.parameters).copy_from_slice(average.state().1)
        });
        network
    }

    pub(crate) fn steps_per_epoch(&self) -> u64 {
        Sampling::Shuffled(self.settings.batch_size).steps_per_epoch(self.split.train.len())
    }

    fn epoch(&self) -> Epoch<'a> {
        let Settings { seed, schedule, distortion, epochs, .. } = self.settings;
        let (train, done) = (&self.split.train, self.network.history.curve.len() as u64);
        let mut cost = self.cost.clone();
        if let Loss::AdaptiveHuber(_) = cost.loss {
            let predicted = self.network.outputs(self.x, train, |row| cost.output.link(row));
            cost.loss = cost.loss.resolved(
                predicted
                    .indexed_iter()
                    .map(|((place, column), p)| cost.y.wanted(train[place], column) - p),
            );
        }
        Epoch {
            x: self.x,
            cost,
            order: Sampling::epoch_order(seed, done, train.len())
                .into_iter()
                .map(|place| train[place])
                .collect(),
            noise: Noise { seed: Seed::new(seed).named("noise").nth(done), distortion },
            schedule,
            steps_before: done * self.steps_per_epoch(),
            steps: self.steps_per_epoch().saturating_mul(epochs as u64),
        }
    }

    fn validation_cost(&self) -> Cost<'a> {
        let mut cost = self.cost.clone();
        cost.loss = cost.loss.comparable();
        cost
    }
}

fn mean_loss(network: &Network, x: Features, cost: &Cost, rows: &[usize]) -> f64 {
    let outputs = network.outputs(x, rows, |_| ());
    rows.iter()
        .zip(outputs.rows())
        .map(|(&row, outputs)| cost.differentiate(row, &mut outputs.to_vec()))
        .sum::<f64>()
        / rows.len() as f64
}

impl Fit for Settings {
    type Model = Network;

    fn fit_observed(&self, x: Features, y: Targets, observer: Observer) -> Result<Network> {
        let mut trainer = Trainer::new(self, x, y)?;
        while trainer.next_epoch()?.is_some_and(|progress| observer(&progress).is_continue()) {}
        Ok(trainer.network())
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2};

    use super::*;
    use crate::Activation;

    fn examples() -> (Array2<u8>, Array1<u32>) {
        let x = Array2::from_shape_fn((40, 144), |(i, j)| {
            ((i * j * 37 + j) % 1000).saturating_sub(744) as u8
        });
        (x, Array1::from_shape_fn(40, |i| i as u32 % 3))
    }

    #[test]
    fn every_instruction_set_gives_the_same_bits() {
        let (x, y) = examples();
        let layers =
            Layer::parse_list("conv7@3/p1, pool2, local18@3/tanh, drop0.2, 20", Activation::Relu)
                .unwrap();
        for settings in
            [Settings::thesis(&[130, 17]), Settings::mlp(), Settings::cnn().with_layers(layers)]
        {
            let networks = crate::lanes::levels().into_iter().map(|level| {
                let mut trainer = Trainer { level, ..Trainer::new(&settings, &x, &y).unwrap() };
                (0..2).for_each(|_| _ = trainer.next_epoch().unwrap());
                trainer.network
            });
            let networks: Vec<Network> = networks.collect();
            assert!(networks.iter().all(|network| *network == networks[0]));
        }
    }

    #[test]
    fn skipping_zeros_changes_no_bit() {
        let ((x, y), settings) = (examples(), Settings::mlp().with_batch_size(35));
        let [dense, sparse] = [false, true].map(|sparse| {
            let mut trainer = Trainer::new(&settings, &x, &y).unwrap();
            trainer.batches = Some(Batches::new(&trainer.network, &settings, sparse));
            trainer.next_epoch().unwrap();
            trainer.network
        });
        assert_eq!(dense, sparse);
    }
}
