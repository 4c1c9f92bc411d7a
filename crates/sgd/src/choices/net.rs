use derive_setters::Setters;
use nn::{Activation, Distortion, Initialization, Layer, Settings};

use super::{Run, set};
use crate::{Data, Error, Loss, Result, Rule, Schedule, defaults};

/// Choices for a network. Each overrides its recipe.
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the others are described as fields of `Settings`")]
pub struct Net {
    pub run: Run,
    pub recipe: Option<Recipe>,
    /// The hidden layers, as [`Layer::parse_list`] reads them.
    pub layers: Option<String>,
    /// Of the hidden layers. The first weights follow it, unless they are chosen.
    pub activation: Option<Activation>,
    pub initialization: Option<Initialization>,
    /// The share of each dense hidden layer's units that is dropped in training.
    pub dropout: Option<f32>,
    /// The step size follows it, unless that is chosen. If it is of the recipe's own kind and has
    /// the usual weight decay, the recipe's decay stays.
    pub optimizer: Option<Rule>,
    /// The largest.
    pub step_size: Option<f64>,
    pub schedule: Option<Decay>,
    /// The share of the run in which the step size rises from 0.
    pub warm_up: Option<f64>,
    /// Whether images are distorted as handwriting varies.
    pub distort: Option<bool>,
    pub weight_decay: Option<f64>,
    pub batch_size: Option<usize>,
    pub epochs: Option<usize>,
    /// It makes the run hold rows out, unless that share is chosen.
    pub patience: Option<usize>,
    pub label_smoothing: Option<f64>,
}

/// The settings to start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "command", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Recipe {
    /// The thesis's architecture II: 196,49 sigmoids, one sample a step, step size 0.1.
    Thesis,
    /// 256,128 with ReLU, AdamW and batches of 128.
    Mlp,
    /// LeNet-5's convolutions, trained like mlp.
    Lenet,
    /// Wider convolutions on distorted images; the best for handwriting.
    Cnn,
}

/// How the step size changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "command", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Decay {
    /// It does not change.
    #[cfg_attr(feature = "command", value(alias = "constant"))]
    Fixed,
    /// β/(γ + k), which has halved after the first epoch.
    Decreasing,
    /// Divided by 10 after each third of the run.
    Step,
    /// Half a cosine wave down to 0, after a warm-up of 0.1.
    Cosine,
}

impl Net {
    /// The settings for this data.
    pub fn settings(&self, data: &Data) -> Result<Settings> {
        let mut recipe = match self.recipe {
            None => defaults::net_with(data, self.step_size),
            Some(Recipe::Mlp) => defaults::adapted(Settings::mlp(), data),
            Some(Recipe::Thesis) => Settings::thesis(&[196, 49]),
            Some(Recipe::Lenet) => defaults::adapted(Settings::lenet(), data),
            Some(Recipe::Cnn) => defaults::adapted(Settings::cnn(), data),
        };
        if self.patience.is_some() && recipe.validation == 0.0 {
            recipe.validation = defaults::VALIDATION;
        }
        self.override_all(recipe, data)
    }

    /// The settings to continue a run with. Its `saved` ones stand in for the default recipe.
    pub fn resuming(&self, saved: &Settings, data: &Data) -> Result<Settings> {
        match self.recipe {
            None => self.override_all(saved.clone(), data),
            Some(_) => self.clone().with_epochs(self.epochs.unwrap_or(saved.epochs)).settings(data),
        }
    }

    fn override_all(&self, mut settings: Settings, data: &Data) -> Result<Settings> {
        self.run.override_split(&mut settings.validation, &mut settings.seed);
        set(&mut settings.loss, self.run.chosen_loss(data, true)?);
        set(&mut settings.label_smoothing, self.label_smoothing);
        set(&mut settings.epochs, self.epochs);
        set(&mut settings.patience, self.patience);
        set(&mut settings.batch_size, self.batch_size);
        set(
            &mut settings.distortion,
            self.distort.map(|distort| distort.then_some(Distortion::HANDWRITING)),
        );
        set(&mut settings.initialization, self.initialization.or(self.implied_initialization()));
        settings.layers = self.hidden_layers(&settings.layers)?;

        let other_rule = self.optimizer.filter(|rule| rule.name() != settings.rule.name());
        settings.rule = self.rule(settings.rule)?;
        if let Some(decay) = self.weight_decay {
            settings.rule = settings.rule.with_weight_decay(decay);
        }
        let step_size = self.step_size.or(other_rule.map(defaults::step_size));
        settings.schedule = self.steps(step_size, data.rows(), &settings);
        self.require_effect(&settings, data)?;
        Ok(settings)
    }

    fn rule(&self, recipe: Rule) -> Result<Rule> {
        let Some(chosen) = self.optimizer else { return Ok(recipe) };
        let usual = Rule::named(recipe.name())?;
        Ok(if chosen == usual {
            recipe
        } else if chosen.name() == usual.name() && chosen.weight_decay() == usual.weight_decay() {
            chosen.with_weight_decay(recipe.weight_decay())
        } else {
            chosen
        })
    }

    /// Fails if a choice has nothing to act on.
    fn require_effect(&self, settings: &Settings, data: &Data) -> Result<()> {
        let has_cross_entropy =
            data.layout().classes().is_some() && settings.loss != Some(Loss::Squared);
        if self.label_smoothing.is_some_and(|share| share > 0.0) && !has_cross_entropy {
            let why = "`label_smoothing` is for classes and the cross-entropy loss; leave it out";
            return Err(Error::Usage(why.into()));
        }
        let drops = settings.layers.iter().any(|layer| matches!(layer, Layer::Dropout(_)));
        if self.dropout.is_some_and(|share| share > 0.0) && !drops {
            let why =
                "`dropout` is for dense hidden layers, and there is none; add one to `layers`";
            return Err(Error::Usage(why.into()));
        }
        Ok(())
    }

    fn implied_initialization(&self) -> Option<Initialization> {
        match self.activation? {
            Activation::Relu => Some(Initialization::He),
            _ => (self.recipe != Some(Recipe::Thesis)).then_some(Initialization::Glorot),
        }
    }

    fn hidden_layers(&self, recipe: &[Layer]) -> Result<Vec<Layer>> {
        let usual = if self.recipe == Some(Recipe::Thesis) {
            Activation::Sigmoid
        } else {
            Activation::Relu
        };
        let layers = match (&self.layers, self.activation) {
            (Some(text), activation) => Layer::parse_list(text, activation.unwrap_or(usual))?,
            (None, Some(activation)) => {
                recipe.iter().map(|layer| layer.with_activation(activation)).collect()
            }
            (None, None) => recipe.to_vec(),
        };
        let Some(share) = self.dropout else { return Ok(layers) };
        let with_dropout = |layer| match layer {
            Layer::Dropout(_) => Vec::new(),
            Layer::Dense(..) if share != 0.0 => vec![layer, Layer::Dropout(share)],
            _ => vec![layer],
        };
        Ok(layers.into_iter().flat_map(with_dropout).collect())
    }

    fn steps(&self, step_size: Option<f64>, rows: usize, settings: &Settings) -> Schedule {
        let peak = step_size.unwrap_or(settings.schedule.peak());
        let per_epoch =
            ((rows as f64 * (1.0 - settings.validation)) / settings.batch_size as f64).ceil();
        let schedule = match self.schedule {
            None if step_size.is_none() => settings.schedule,
            None => settings.schedule.with_peak(peak),
            Some(Decay::Fixed) => Schedule::fixed(peak),
            Some(Decay::Decreasing) => Schedule::decreasing(1.0, per_epoch - 1.0).with_peak(peak),
            Some(Decay::Step) => {
                Schedule::step(peak, 0.1, (per_epoch * settings.epochs as f64 / 3.0).ceil() as u64)
            }
            Some(Decay::Cosine) => Schedule::cosine(peak).with_warm_up(0.1),
        };
        self.warm_up.map_or(schedule, |share| schedule.with_warm_up(share))
    }
}
