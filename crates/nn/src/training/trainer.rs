use rand::Rng;
use sgd_core::{Average, Divergence, Draws, Error, Result, Sampling, Seed, StopReason};
use sgd_learn::{Examples, Features, Fit, History, Loss, Observer, Progress, Targets};

use super::cost::Cost;
use super::epoch::Epoch;
use super::mini_batch::MiniBatches;
use super::one_sample;
use super::settings::Settings;
use crate::kernels::vector::{Block, floats, floats_mut};
use crate::layers::Layer;
use crate::network::Network;
use crate::network::architecture::Architecture;
use crate::network::trace::Trace;
use crate::network::weights::pack;

/// Training an epoch at a time, for callers that look at the network in between, or save its
/// [`State`](crate::State). It picks the one-sample kernel by itself where that applies.
pub struct Trainer<'a> {
    pub(super) settings: Settings,
    pub(super) examples: Examples<'a>,
    cost: Cost<'a>,
    /// The last iterate.
    pub(super) network: Network,
    /// None for the one-sample path.
    pub(super) batches: Option<MiniBatches>,
    /// For the trace's gradients.
    pub(super) probe: Option<MiniBatches>,
    pub(super) average: Option<Average<f32>>,
    pub(super) best: Option<Vec<Block>>,
    pub(super) divergence: Divergence,
    losses: Vec<f32>,
}

impl<'a> Trainer<'a> {
    /// Checks the settings and the data, and draws the first weights.
    pub fn new(
        settings: &Settings,
        x: impl Into<Features<'a>>,
        y: impl Into<Targets<'a>>,
    ) -> Result<Self> {
        let examples =
            Examples::new(x, y)?.holding_out_share(settings.validation, settings.seed)?;
        Self::from_examples(settings, &examples)
    }

    /// Like [`Trainer::new`], but the split of `examples` stands in for the settings'.
    pub fn from_examples(settings: &Settings, examples: &Examples<'a>) -> Result<Self> {
        Self::starting_at(settings, examples, None)
    }

    /// The same, but from any `network` that these settings made from other rows.
    pub(super) fn starting_at(
        settings: &Settings,
        examples: &Examples<'a>,
        network: Option<&Network>,
    ) -> Result<Self> {
        let x = examples.x();
        x.require_finite()?;
        settings.validate()?;
        let mut cost = Cost::new(settings, examples)?;
        if let Some(network) = network {
            cost.output = network.architecture.output.clone();
        }
        let first = first_network(settings, examples, &cost)?;
        let is_alike = network.is_none_or(|network| network.architecture == first.architecture);
        Error::require(is_alike, "the network", "of other settings or columns", "of these")?;
        let network = network.cloned().unwrap_or(first);
        let train = &examples.split().train;
        let first_loss = mean_loss(&network, x, &cost, &train[..train.len().min(64)]);
        let Settings { batch_size, rule, .. } = *settings;
        let mut trainer = Self {
            probe: None,
            batches: (!settings.is_one_sample())
                .then(|| MiniBatches::new(&network, batch_size, rule, network.skips_zeros(&x))),
            divergence: Divergence::from_start(first_loss),
            losses: vec![0.0; train.len()],
            settings: settings.clone(),
            examples: examples.clone(),
            cost,
            network,
            average: None,
            best: None,
        };
        trainer.trace(0);
        Ok(trainer)
    }

    /// Trains for one more epoch; `None` once training is over.
    pub fn next_epoch(&mut self) -> Result<Option<Progress>> {
        if self.stop() != StopReason::Interrupted {
            return Ok(None);
        }
        let number = self.network.history.curve.len() + 1;
        let loss = self.take_steps();
        let weights = floats(&self.network.parameters);
        if self.divergence.has_diverged(loss) || !weights.iter().all(|weight| weight.is_finite()) {
            let step_size = self.settings.schedule.peak();
            return Err(Error::Diverged { unit: "epoch", at: number as u64, step_size });
        }
        if self.settings.average_from.is_some_and(|first| number >= first) {
            let weights =
                self.batches.as_ref().map_or(weights, |own| own.optimizer.answer(weights));
            self.average.get_or_insert_with(|| Average::new(weights.len())).add(weights);
        }
        self.trace(number);
        Ok(Some(self.record(number, loss)))
    }

    /// The network that stopping now would give: the best on the validation rows, or else the latest.
    pub fn network(&self) -> Network {
        let mut network = self.estimate();
        if let Some(best) = &self.best {
            network.parameters.copy_from_slice(best);
        }
        network.history.stop = self.stop();
        network
    }

    /// Each example's loss just before its step, in the order of the last epoch.
    pub fn sample_losses(&self) -> &[f32] {
        &self.losses
    }

    /// Takes an epoch's steps, and returns their mean loss.
    fn take_steps(&mut self) -> f64 {
        let epoch = self.epoch();
        let Self { network, losses, .. } = self;
        match &mut self.batches {
            Some(batches) => batches.train(network, &epoch, losses),
            None => one_sample::train(network, &epoch, losses),
        }
        losses.iter().copied().map(f64::from).sum::<f64>() / losses.len() as f64
    }

    /// Adds an epoch to the history, and keeps its weights if they do best on the validation rows.
    fn record(&mut self, number: usize, loss: f64) -> Progress {
        let mut progress = Progress::new(number, self.settings.epochs, loss, None);
        let held_out = &self.examples.split().validation;
        if held_out.is_empty() {
            self.network.history.curve.push(progress);
            return progress;
        }
        let estimate = self.estimate();
        let mut cost = self.cost.clone();
        cost.loss = cost.loss.comparable();
        progress.validation_loss = Some(mean_loss(&estimate, self.examples.x(), &cost, held_out));
        self.network.history.curve.push(progress);
        if self.network.history.best() == Some(&progress) {
            self.best = Some(estimate.parameters);
        }
        progress
    }

    fn stop(&self) -> StopReason {
        match &self.network.history {
            history if history.curve.len() >= self.settings.epochs => StopReason::Budget,
            history if history.is_stale(self.settings.patience) => StopReason::EarlyStopping,
            _ => StopReason::Interrupted,
        }
    }

    /// The rule's answer, or the average of its answers once that has begun.
    fn estimate(&self) -> Network {
        let mut network = self.network.clone();
        if let Some(average) = &self.average {
            floats_mut(&mut network.parameters).copy_from_slice(average.state().1);
        } else if let Some(batches) = &self.batches {
            let answer = batches.optimizer.answer(floats(&self.network.parameters));
            floats_mut(&mut network.parameters).copy_from_slice(answer);
        }
        network
    }

    pub(super) fn steps_per_epoch(&self) -> u64 {
        Sampling::Shuffled(self.settings.batch_size).steps_per_epoch(self.losses.len())
    }

    fn epoch(&self) -> Epoch<'a> {
        let Settings { seed, distortion, draws, .. } = self.settings;
        let train = &self.examples.split().train;
        let done = self.network.history.curve.len() as u64;
        let order = if draws == Some(Draws::Replacement) {
            let mut rng = Seed::new(seed).named("draws").nth(done).rng();
            train.iter().map(|_| rng.random_range(0..train.len())).collect()
        } else {
            Sampling::epoch_order(seed, done, train.len())
        };
        let rows = order.into_iter().map(|index| train[index]).collect();
        Epoch { distortion, ..self.epoch_of(rows, self.resolved_cost()) }
    }

    /// The next epoch, if it were of these rows, undistorted.
    pub(super) fn epoch_of(&self, order: Vec<usize>, cost: Cost<'a>) -> Epoch<'a> {
        let Settings { seed, schedule, epochs, .. } = self.settings;
        let done = self.network.history.curve.len() as u64;
        Epoch {
            x: self.examples.x(),
            cost,
            order,
            noise: Seed::new(seed).named("noise").nth(done),
            distortion: None,
            schedule,
            steps_before: done * self.steps_per_epoch(),
            steps: self.steps_per_epoch().saturating_mul(epochs as u64),
        }
    }

    /// The cost, with any adaptive δ fixed from the last iterate's residuals.
    pub(super) fn resolved_cost(&self) -> Cost<'a> {
        let mut cost = self.cost.clone();
        if let Loss::AdaptiveHuber(_) = cost.loss {
            let train = &self.examples.split().train;
            let link = |row: &mut [f64]| cost.output.link(row);
            let predicted = self.network.outputs(self.examples.x(), train, &|_| (), &link);
            let residual = |((index, column), p)| cost.y.wanted(train[index], column) - p;
            let weight = |((index, _), _): ((usize, usize), _)| self.examples.weight(train[index]);
            let weights = self
                .examples
                .weights()
                .map(|_| Vec::from_iter(predicted.indexed_iter().map(weight)));
            let residuals = predicted.indexed_iter().map(residual);
            cost.loss = cost.loss.with_fixed_delta(residuals, weights.as_deref());
        }
        cost
    }
}

/// The settings' layers and an output layer that suits the targets, with random weights.
fn first_network(settings: &Settings, examples: &Examples, cost: &Cost) -> Result<Network> {
    let mut layers = settings.layers.clone();
    layers.push(Layer::Dense(cost.y.outputs(), cost.output.activation()));
    let input = settings.input(examples.x().columns())?;
    let architecture = Architecture { input, layers, output: cost.output.clone() };
    let layouts = architecture.layouts()?;
    let weights = settings.initialization.draw(&layouts, Seed::new(settings.seed).named("weights"));
    let history = History::new(examples.split().train.len());
    let parameters = pack(&layouts, &weights)?;
    Ok(Network { parameters, architecture, layouts, history, trace: Trace::default() })
}

fn mean_loss(network: &Network, x: Features, cost: &Cost, rows: &[usize]) -> f64 {
    let outputs = network.outputs(x, rows, &|_| (), &|_| ());
    let pairs = rows.iter().zip(outputs.rows());
    let losses = pairs.map(|(&row, outputs)| cost.differentiate(row, &mut outputs.to_vec()));
    losses.sum::<f64>() / rows.len() as f64
}

impl Fit for Settings {
    type Model = Network;

    fn hold_out(&self) -> (f64, u64) {
        (self.validation, self.seed)
    }

    fn fit_examples(&self, examples: &Examples, observer: Observer) -> Result<Network> {
        let mut trainer = Trainer::from_examples(self, examples)?;
        while trainer.next_epoch()?.is_some_and(|progress| observer(&progress).is_continue()) {}
        Ok(trainer.network())
    }
}
