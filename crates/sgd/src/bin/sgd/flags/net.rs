use clap::builder::TypedValueParser;
use clap::{Args, ValueEnum};
use sgd::Rule;
use sgd::choices::{Decay, Net, Recipe, Run};
use sgd::nn::{Activation, Initialization};

use super::one_of;

#[derive(Args)]
#[command(next_help_heading = "The network (a flag overrides its recipe)")]
pub struct NetFlags {
    /// The settings to start from [default: mlp; on a table, smaller and with more weight decay]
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
    /// How the step size changes
    #[arg(long, ignore_case = true)]
    pub schedule: Option<Decay>,
    /// Examples in a step
    #[arg(long, value_name = "N")]
    pub batch_size: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Init {
    Thesis,
    Glorot,
    He,
}

pub fn optimizer() -> impl TypedValueParser<Value = Rule> {
    one_of(Rule::ALL, |rule| rule.name())
}

impl NetFlags {
    pub fn choices(&self, steps: Steps, run: Run) -> Net {
        let mut choices = Net::default().with_run(run);
        choices.recipe = self.recipe;
        choices.initialization = self.init.map(|init| match init {
            Init::Thesis => Initialization::Thesis,
            Init::Glorot => Initialization::Glorot,
            Init::He => Initialization::He,
        });
        choices.schedule = steps.schedule;
        choices.distort = (self.distort || self.no_distort).then_some(self.distort);
        choices.optimizer = steps.optimizer;
        choices.step_size = steps.lr;
        choices.batch_size = steps.batch_size;
        choices.layers = self.layers.clone();
        choices.activation = self.activation;
        choices.dropout = self.dropout;
        choices.warm_up = self.warm_up;
        choices.weight_decay = self.weight_decay;
        choices.epochs = self.epochs;
        choices.label_smoothing = self.label_smoothing;
        choices
    }
}
