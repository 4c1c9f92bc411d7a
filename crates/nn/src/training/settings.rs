use derive_setters::Setters;
use serde::{Deserialize, Serialize};
use sgd_core::{Draws, Error, Name, Result, Rule, Schedule};
use sgd_learn::Loss;

use super::distortion::Distortion;
use crate::layers::{Activation, Layer, Shape, Window};
use crate::network::weights::Initialization;

/// A network's layers and how to train it. Start from a recipe; the default is [`Settings::mlp`].
#[derive(Clone, Debug, PartialEq, Setters, Serialize, Deserialize)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Settings {
    /// The hidden layers. The data fixes the input and the output.
    pub layers: Vec<Layer>,
    /// The images' height and width. Without it, layers that need images take them to be square.
    pub image: Option<(usize, usize)>,
    /// By default cross-entropy for classes and squared error for values, which are standardised
    /// inside. Squared error on classes is the thesis's: the sum over sigmoid outputs.
    pub loss: Option<Loss>,
    /// The share of each label that cross-entropy spreads evenly over all classes.
    pub label_smoothing: f64,
    /// The first weights.
    pub initialization: Initialization,
    /// The update rule, with any weight decay.
    pub rule: Rule,
    /// The step sizes.
    pub schedule: Schedule,
    /// Examples in a step.
    pub batch_size: usize,
    /// How an epoch's examples are drawn, if not in a fresh order: it may be with replacement.
    #[serde(default)]
    pub draws: Option<Draws>,
    /// The most passes over the data.
    pub epochs: usize,
    /// Distorts the training images.
    pub distortion: Option<Distortion>,
    /// Give Polyak's average of the weights at the ends of the epochs from this one on.
    pub average_from: Option<usize>,
    /// The share of the rows held out. If there are any, the epoch that does best on them is kept.
    pub validation: f64,
    /// Stop after this many epochs without a better validation loss.
    pub patience: usize,
    /// Fixes the first weights, the split, the order of the examples, dropout and distortion.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self::mlp()
    }
}

impl Settings {
    /// The thesis's method with these hidden widths: sigmoids, squared error, one sample a step,
    /// step size 0.1, 20 epochs. Architecture I is `[32, 32]`, and II is `[196, 49]`.
    pub fn thesis(hidden: &[usize]) -> Self {
        Self {
            layers: hidden.iter().map(|&units| Layer::Dense(units, Activation::Sigmoid)).collect(),
            image: None,
            loss: Some(Loss::Squared),
            label_smoothing: 0.0,
            initialization: Initialization::Thesis,
            rule: Rule::SGD,
            schedule: Schedule::fixed(0.1),
            batch_size: 1,
            draws: None,
            epochs: 20,
            distortion: None,
            average_from: None,
            validation: 0.0,
            patience: 10,
            seed: 0,
        }
    }

    /// 256 and 128 ReLU units, trained by AdamW in batches of 128 on a cosine schedule.
    pub fn mlp() -> Self {
        Self {
            layers: vec![relu(256), relu(128)],
            loss: None,
            label_smoothing: 0.1,
            initialization: Initialization::He,
            rule: Rule::ADAMW.with_weight_decay(0.05),
            schedule: Schedule::cosine(0.004).with_warm_up(0.1),
            batch_size: 128,
            epochs: 10,
            ..Self::thesis(&[])
        }
    }

    /// LeNet-5's layers with ReLU and max pooling, trained like [`Settings::mlp`].
    pub fn lenet() -> Self {
        let first = Layer::Convolution(Window::new(6, 5).with_padding(2));
        let second = Layer::Convolution(Window::new(16, 5));
        let pool = Layer::MaxPool(2);
        Self::mlp().with_layers(vec![first, pool, second, pool, relu(120), relu(84)]).with_epochs(8)
    }

    /// A wider convolutional network on distorted images: the most accurate recipe for handwriting.
    pub fn cnn() -> Self {
        let first = Layer::Convolution(Window::new(16, 5).with_padding(2));
        let second = Layer::Convolution(Window::new(32, 3).with_padding(1));
        let pool = Layer::MaxPool(2);
        let base = Self::mlp().with_layers(vec![first, pool, second, pool, relu(128)]);
        Self {
            schedule: base.schedule.with_peak(0.008),
            distortion: Some(Distortion::HANDWRITING),
            ..base
        }
    }

    pub(super) fn validate(&self) -> Result<()> {
        let require_some =
            |name, count: usize| Error::require(count > 0, name, count, "at least 1");
        require_some(Name::BATCH_SIZE, self.batch_size)?;
        require_some(Name::option("the number of epochs", "epochs"), self.epochs)?;
        require_some(Name::option("the patience", "patience"), self.patience)?;
        let share = self.label_smoothing;
        let is_share = (0.0..1.0).contains(&share);
        Error::require(
            is_share,
            Name::option("the label smoothing", "label_smoothing"),
            share,
            "at least 0 and below 1",
        )?;
        if let Some(distortion) = self.distortion {
            distortion.validate()?;
        }
        let draws = self.draws.unwrap_or(Draws::Reshuffle);
        let is_offered = matches!(draws, Draws::Reshuffle | Draws::Replacement);
        let expected = "reshuffle or replacement for a network";
        Error::require(is_offered, Name::SAMPLING, draws.sampling(1).name(), expected)?;
        self.rule.require_batches_suffice()?;
        self.rule.validate(&self.schedule)
    }

    /// What a row of `columns` features holds.
    pub(super) fn input(&self, columns: usize) -> Result<Shape> {
        let side = columns.isqrt();
        let needs_images = self.layers.iter().any(Layer::needs_images);
        let square = side * side == columns && (needs_images || self.distortion.is_some());
        let Some((height, width)) = self.image.or(square.then_some((side, side))) else {
            // A layer that needs images will be refused by name, which says more.
            let valid = needs_images || self.distortion.is_none();
            Error::require(
                valid,
                Name::option("the distortion", "distort"),
                "on",
                "off for data that is not images",
            )?;
            return Ok(Shape::flat(columns));
        };
        let pixels = height.saturating_mul(width);
        let divides = pixels > 0 && columns.is_multiple_of(pixels);
        let expected = format_args!("a divisor of the {columns} features");
        Error::require(divides, "the image size", format_args!("{height} × {width}"), expected)?;
        Ok(Shape { height, width, maps: columns / pixels })
    }

    /// Whether the one-sample path takes exactly these steps.
    pub(super) fn is_one_sample(&self) -> bool {
        self.batch_size == 1
            && self.rule.is_plain()
            && self.distortion.is_none()
            && self.layers.iter().all(|layer| layer.kind().is_dense())
    }
}

fn relu(units: usize) -> Layer {
    Layer::Dense(units, Activation::Relu)
}
