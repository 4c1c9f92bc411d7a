use anyhow::Result;
use clap::builder::TypedValueParser;
use clap::{Args, ValueEnum};
use sgd::nn::{Activation, Distortion, Initialization, Layer, Settings};
use sgd::{Data, Rule, Schedule, defaults};

use super::{RunFlags, one_of, set};

#[derive(Args)]
#[command(next_help_heading = "The network (a flag overrides its recipe)")]
pub struct NetFlags {
    /// The settings to start from [default: mlp]
    #[arg(long, ignore_case = true)]
    recipe: Option<Recipe>,
    /// The hidden layers, such as 196,49 or conv16@5/p2,pool2,128,drop0.2
    #[arg(long, value_name = "LIST")]
    layers: Option<String>,
    /// The hidden layers' activation
    #[arg(long, ignore_case = true, value_parser = one_of(Activation::ALL, Activation::name))]
    activation: Option<Activation>,
    /// The first weights
    #[arg(long, ignore_case = true)]
    init: Option<Init>,
    /// How the step size changes
    #[arg(long, ignore_case = true)]
    schedule: Option<Decay>,
    /// The share of the run in which the step size rises from 0
    #[arg(long, value_name = "FRACTION")]
    warm_up: Option<f64>,
    /// The most passes over the data
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Shrinks the weights at each step
    #[arg(long, value_name = "X")]
    weight_decay: Option<f64>,
    /// Drop this share of each dense hidden layer's units in training
    #[arg(long, value_name = "FRACTION")]
    dropout: Option<f32>,
    /// The share of each label that is spread over all classes
    #[arg(long, value_name = "FRACTION")]
    label_smoothing: Option<f64>,
    /// Turn, scale, shear and shift the training images at random
    #[arg(long, conflicts_with = "no_distort")]
    distort: bool,
    /// Leave the training images as they are
    #[arg(long)]
    no_distort: bool,
}

/// The flags that `compare` takes lists of.
#[derive(Args, Clone, Copy)]
pub struct Steps {
    /// The update rule
    #[arg(long, ignore_case = true, value_parser = optimizer())]
    pub optimizer: Option<Rule>,
    /// The largest step size [default: the recipe's, or one that suits --optimizer]
    #[arg(long, value_name = "X")]
    pub lr: Option<f64>,
    /// Examples in a step
    #[arg(long, value_name = "N")]
    pub batch_size: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Recipe {
    /// The thesis's architecture II: 196,49 sigmoids, one sample a step, step size 0.1
    Thesis,
    /// 256,128 with ReLU, AdamW and batches of 128
    Mlp,
    /// LeNet-5's convolutions, trained like mlp
    Lenet,
    /// Wider convolutions on distorted images; the best for handwriting
    Cnn,
}

#[derive(Clone, Copy, ValueEnum)]
enum Init {
    Thesis,
    Glorot,
    He,
}

#[derive(Clone, Copy, ValueEnum)]
enum Decay {
    /// Always --lr
    #[value(alias = "constant")]
    Fixed,
    /// β/(γ + k), which has halved after the first epoch
    Decreasing,
    /// Divided by 10 after each third of the run
    Step,
    /// Half a cosine wave down to 0, after a warm-up of 0.1
    Cosine,
}

pub fn optimizer() -> impl TypedValueParser<Value = Rule> {
    one_of(Rule::ALL, |rule| rule.name())
}

impl NetFlags {
    /// The settings of a `resumed` run stand in for the default recipe.
    pub fn settings(
        &self,
        steps: Steps,
        run: &RunFlags,
        data: &Data,
        resumed: Option<&Settings>,
    ) -> Result<Settings> {
        let mut settings = match (resumed, self.recipe) {
            (Some(saved), None) => saved.clone(),
            (_, None | Some(Recipe::Mlp)) => defaults::net(data),
            (_, Some(Recipe::Thesis)) => Settings::thesis(&[196, 49]),
            (_, Some(Recipe::Lenet)) => defaults::adapted(Settings::lenet(), data),
            (_, Some(Recipe::Cnn)) => defaults::adapted(Settings::cnn(), data),
        };
        run.override_split(&mut settings.validation, &mut settings.seed);
        set(&mut settings.loss, run.loss.loss(data, true)?);
        set(&mut settings.label_smoothing, self.label_smoothing);
        set(&mut settings.epochs, self.epochs.or(resumed.map(|saved| saved.epochs)));
        if self.distort || self.no_distort {
            settings.distortion = self.distort.then_some(Distortion::HANDWRITING);
        }
        self.override_layers(&mut settings)?;
        self.override_steps(steps, data.rows(), &mut settings);
        Ok(settings)
    }

    fn override_layers(&self, settings: &mut Settings) -> Result<()> {
        let is_thesis = self.recipe == Some(Recipe::Thesis);
        if let Some(text) = &self.layers {
            let usual = if is_thesis { Activation::Sigmoid } else { Activation::Relu };
            settings.layers = Layer::parse_list(text, self.activation.unwrap_or(usual))?;
        } else if let Some(activation) = self.activation {
            settings.layers.iter_mut().for_each(|layer| *layer = layer.with_activation(activation));
        }
        if let Some(share) = self.dropout {
            let kept = settings.layers.iter().filter(|layer| !matches!(layer, Layer::Dropout(_)));
            let dropout = |layer: &Layer| {
                (share != 0.0 && matches!(layer, Layer::Dense(..))).then_some(Layer::Dropout(share))
            };
            settings.layers =
                kept.flat_map(|layer| [Some(*layer), dropout(layer)]).flatten().collect();
        }
        settings.initialization = match (self.init, self.activation) {
            (Some(Init::Thesis), _) => Initialization::Thesis,
            (Some(Init::He), _) | (None, Some(Activation::Relu)) => Initialization::He,
            (Some(Init::Glorot), _) => Initialization::Glorot,
            (None, Some(_)) if !is_thesis => Initialization::Glorot,
            _ => settings.initialization,
        };
        Ok(())
    }

    fn override_steps(&self, steps: Steps, rows: usize, settings: &mut Settings) {
        set(&mut settings.batch_size, steps.batch_size);
        let other_rule = steps.optimizer.filter(|rule| rule.name() != settings.rule.name());
        set(&mut settings.rule, other_rule);
        settings.rule = self.weight_decay.into_iter().fold(settings.rule, Rule::with_weight_decay);

        let lr = steps.lr.or(other_rule.map(defaults::step_size));
        let peak = lr.unwrap_or(settings.schedule.peak());
        let per_epoch =
            ((rows as f64 * (1.0 - settings.validation)) / settings.batch_size as f64).ceil();
        let schedule = match self.schedule {
            None => lr.into_iter().fold(settings.schedule, Schedule::with_peak),
            Some(Decay::Fixed) => Schedule::fixed(peak),
            Some(Decay::Decreasing) => Schedule::decreasing(1.0, per_epoch - 1.0).with_peak(peak),
            Some(Decay::Step) => {
                Schedule::step(peak, 0.1, (per_epoch * settings.epochs as f64 / 3.0).ceil() as u64)
            }
            Some(Decay::Cosine) => Schedule::cosine(peak).with_warm_up(0.1),
        };
        settings.schedule = self.warm_up.into_iter().fold(schedule, Schedule::with_warm_up);
    }
}
