use derive_setters::Setters;
use nn::{Activation, Initialization, Layer, Settings};
use serde::{Deserialize, Serialize};
use sgd_core::{Decay, Draws, Rule, Schedule};
use sgd_learn::Loss;

use super::{Shared, set};
use crate::data::Data;
use crate::defaults;
use crate::error::{Error, Result};

/// The options of a network. Each overrides its recipe.
#[derive(Clone, Debug, Default, PartialEq, Setters, Serialize, Deserialize)]
#[cfg_attr(feature = "command", derive(clap::Args), command(about = None, long_about = None, next_help_heading = "The network (a flag overrides its recipe)"))]
#[serde(default)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Net {
    /// The options that every family has.
    #[cfg_attr(feature = "command", arg(skip))]
    #[serde(skip)]
    pub shared: Shared,
    /// The settings to start from [default: mlp; on a table, smaller and with more weight decay; cnn for a folder of pictures or colour images]
    #[cfg_attr(feature = "command", arg(long, ignore_case = true))]
    pub recipe: Option<Recipe>,
    /// The hidden layers, such as 196,49 or conv16@5/p2,pool2,128,drop0.2
    #[cfg_attr(feature = "command", arg(long, value_name = "LIST"))]
    pub layers: Option<String>,
    /// The hidden layers' activation; the first weights follow it, unless they are chosen
    #[cfg_attr(feature = "command", arg(long, ignore_case = true, value_parser = super::one_of::<Activation>(&["sigmoid", "tanh", "relu", "identity"])))]
    pub activation: Option<Activation>,
    /// How the first weights are drawn
    #[cfg_attr(feature = "command", arg(long, ignore_case = true, value_parser = super::one_of::<Initialization>(&["thesis", "glorot", "he"])))]
    pub init: Option<Initialization>,
    /// Drop this share of each dense hidden layer's units in training
    #[cfg_attr(feature = "command", arg(long, value_name = "FRACTION"))]
    pub dropout: Option<f32>,
    /// The update rule. If it is the recipe's own, the recipe's constants stay unless they are given.
    #[cfg_attr(feature = "command", arg(long, value_name = "RULE", help = Rule::help("The update rule [default: the recipe's]")))]
    pub optimizer: Option<Rule>,
    /// The largest learning rate [default: the recipe's, or one that suits the optimizer]
    #[cfg_attr(feature = "command", arg(long = "lr", value_name = "X"))]
    #[serde(rename = "lr")]
    pub step_size: Option<f64>,
    /// How the learning rate changes; decreasing halves it in the first epoch, and cosine warms up first
    #[cfg_attr(feature = "command", arg(long, ignore_case = true))]
    pub schedule: Option<Decay>,
    /// The share of the run in which the learning rate rises from 0
    #[cfg_attr(feature = "command", arg(long, value_name = "FRACTION"))]
    pub warm_up: Option<f64>,
    /// Distort the training images at random, in ways that suit them
    #[cfg_attr(
        feature = "command",
        arg(
            long,
            num_args = 0,
            default_missing_value = "true",
            default_value_if("no_distort", "true", "false")
        )
    )]
    pub distort: Option<bool>,
    /// Leave the training images as they are
    #[cfg_attr(feature = "command", arg(long, conflicts_with = "distort"))]
    #[cfg(feature = "command")]
    #[setters(skip)]
    #[serde(skip)]
    no_distort: bool,
    /// Shrinks the weights at each step
    #[cfg_attr(feature = "command", arg(long, value_name = "X"))]
    pub weight_decay: Option<f64>,
    /// Examples in a step
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub batch_size: Option<usize>,
    /// How an epoch's examples are drawn [default: reshuffle]
    #[cfg_attr(feature = "command", arg(long, ignore_case = true, value_parser = super::one_of::<Draws>(&["reshuffle", "replacement"])))]
    pub sampling: Option<Draws>,
    /// Give Polyak's average of the weights at the ends of the second half of the epochs
    #[cfg_attr(feature = "command", arg(long))]
    pub average: bool,
    /// The most passes over the data
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub epochs: Option<usize>,
    /// Stop after this many epochs without a better validation loss; it holds rows out
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub patience: Option<usize>,
    /// The share of each label that is spread over all classes
    #[cfg_attr(feature = "command", arg(long, value_name = "FRACTION"))]
    pub label_smoothing: Option<f64>,
}

/// The settings to start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// Wider convolutions on distorted images; the most accurate.
    Cnn,
}

impl Net {
    /// The settings for this data.
    pub fn settings(&self, data: &Data) -> Result<Settings> {
        let mut recipe = match self.recipe {
            None => defaults::net(data, self.given_step_size()),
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

    /// The settings for learning batch by batch, of which the `first` says nothing of how many rows will come.
    pub fn incremental(&self, first: &Data) -> Result<Settings> {
        let mut recipe = match self.recipe {
            None => defaults::net(first, self.given_step_size()),
            Some(_) => self.settings(first)?,
        };
        if self.recipe.is_none() {
            recipe.rule = Settings::mlp().rule;
        }
        self.override_all(recipe.with_validation(0.0).with_label_smoothing(0.0), first)
    }

    /// The settings to continue a run with. Its `saved` ones stand in for the default recipe.
    pub fn resuming(&self, saved: &Settings, data: &Data) -> Result<Settings> {
        match self.recipe {
            None => self.override_all(saved.clone(), data),
            Some(_) => self.clone().with_epochs(self.epochs.unwrap_or(saved.epochs)).settings(data),
        }
    }

    fn override_all(&self, mut settings: Settings, data: &Data) -> Result<Settings> {
        self.shared.override_split(&mut settings.validation, &mut settings.seed);
        set(&mut settings.loss, self.shared.chosen_loss(data, true)?);
        set(&mut settings.label_smoothing, self.label_smoothing);
        set(&mut settings.epochs, self.epochs);
        set(&mut settings.patience, self.patience);
        set(&mut settings.batch_size, self.batch_size);
        set(&mut settings.draws, self.sampling);
        if self.average {
            settings.average_from.get_or_insert(settings.epochs / 2 + 1);
        }
        set(
            &mut settings.distortion,
            self.distort.map(|distort| distort.then(|| defaults::distortion(data))),
        );
        set(&mut settings.initialization, self.init.or(self.implied_initialization()));
        settings.layers = self.hidden_layers(&settings.layers)?;

        let other_rule = self.optimizer.filter(|rule| !rule.has_method_of(&settings.rule));
        if let Some(decay) = self.weight_decay {
            settings.rule = other_rule.unwrap_or(settings.rule).with("weight_decay", decay)?;
        }
        if let Some(rule) = self.optimizer {
            settings.rule = rule.or(settings.rule).without_step_size();
        }
        let usual_step_size = other_rule.map(|rule| rule.about().default_step.network);
        let step_size = self.given_step_size().or(usual_step_size);
        if other_rule.is_some_and(|rule| rule.about().answers_from_memory) {
            // Its own average does the work of a falling step.
            settings.schedule = Schedule::fixed(1.0).with_warm_up(0.05);
        }
        settings.schedule = self.steps(step_size, data.rows(), &settings);
        self.require_effect(&settings, data)?;
        Ok(settings)
    }

    fn given_step_size(&self) -> Option<f64> {
        self.optimizer.and_then(|rule| rule.step_size()).or(self.step_size)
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
            Some(Decay::Decreasing) => Schedule::decreasing(1.0, per_epoch - 1.0).with_peak(peak),
            Some(Decay::Cosine) => Schedule::cosine(peak).with_warm_up(0.1),
            Some(decay) => decay.schedule(peak, (per_epoch * settings.epochs as f64) as u64),
        };
        self.warm_up.map_or(schedule, |share| schedule.with_warm_up(share))
    }
}
