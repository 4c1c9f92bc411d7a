//! The list of the kinds of layer, and their text. Each has a file that implements [`Kind`].

mod activation;
pub(crate) mod affine;
mod convolution;
mod dense;
mod dropout;
mod kind;
mod lanes;
mod layout;
mod local;
mod max_pool;
mod window;

use std::fmt;

use serde::{Deserialize, Serialize};
use sgd_core::{Error, Result};

pub use activation::Activation;
use convolution::Convolution;
pub(crate) use kind::{Backward, Forward, GradientSum, Keys, Kind};
pub(crate) use layout::Layout;
pub use layout::Shape;
pub use window::Window;

/// A layer of a network. [`Layer::parse_list`] reads them from text.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layer {
    /// This many units, each connected to every input.
    Dense(usize, Activation),
    /// Maps of units that each see a patch of every input map, and share their map's weights.
    Convolution(Window),
    /// Like a convolution, but every unit has weights and a bias of its own.
    Local(Window),
    /// The largest value in each square of this side. Rows and columns left over are dropped.
    MaxPool(usize),
    /// In training, zeroes this share of its inputs and scales the others up to keep their mean.
    Dropout(f32),
}

impl Layer {
    /// The code for this kind of layer.
    pub(crate) fn kind(self) -> Box<dyn Kind> {
        match self {
            Self::Dense(units, activation) => Box::new(dense::Dense { units, activation }),
            Self::Convolution(window) => Box::new(Convolution { window, pool: None }),
            Self::Local(window) => Box::new(local::Local(window)),
            Self::MaxPool(size) => Box::new(max_pool::MaxPool { size }),
            Self::Dropout(share) => Box::new(dropout::Dropout { share }),
        }
    }

    /// The code that does both its work and that of the layer `above`, if there is any.
    pub(crate) fn fused_with(self, above: Self) -> Option<Box<dyn Kind>> {
        match (self, above) {
            (Self::Convolution(window), Self::MaxPool(side)) if !window.bias_per_unit => {
                Some(Box::new(Convolution { window, pool: Some(side) }))
            }
            _ => None,
        }
    }

    /// The same layer with another activation, if it has one.
    pub fn with_activation(self, activation: Activation) -> Self {
        match self {
            Self::Dense(units, _) => Self::Dense(units, activation),
            Self::Convolution(window) => Self::Convolution(window.with_activation(activation)),
            Self::Local(window) => Self::Local(window.with_activation(activation)),
            Self::MaxPool(_) | Self::Dropout(_) => self,
        }
    }

    /// Whether its inputs must be images.
    pub fn needs_images(&self) -> bool {
        match self {
            Self::Convolution(_) | Self::Local(_) | Self::MaxPool(_) => true,
            Self::Dense(..) | Self::Dropout(_) => false,
        }
    }

    /// Reads layers separated by commas; `none` is the empty list.
    ///
    /// | Text | Layer |
    /// |---|---|
    /// | `128` | 128 dense units |
    /// | `conv16@5`, `local16@5` | 16 maps over 5 × 5 patches; add `/s2` for a stride, `/p2` for padding, `/unit-bias` |
    /// | `pool2` | Max pooling over 2 × 2 |
    /// | `drop0.2` | Dropout of a fifth |
    ///
    /// A layer has `activation` unless it names its own, as in `128/tanh`.
    pub fn parse_list(text: &str, activation: Activation) -> Result<Vec<Self>> {
        let text = text.to_lowercase();
        let items = text.split(',').map(str::trim).filter(|item| !matches!(*item, "" | "none"));
        let read = |(index, item): (usize, &str)| {
            parse(item, activation).ok_or_else(|| Error::Layer {
                number: index + 1,
                layer: item.into(),
                cause: FORMS.into(),
            })
        };
        items.enumerate().map(read).collect()
    }
}

const FORMS: &str = "write 128, conv16@5, local4@3, pool2 or drop0.2, where /s2 adds a stride, \
                     /p1 padding, /tanh an activation and /unit-bias a bias for each unit";

fn parse(item: &str, mut activation: Activation) -> Option<Layer> {
    let mut parts = item.split('/');
    let head = parts.next()?;
    let options: Vec<&str> = parts.collect();
    let sizes = head.trim_start_matches(char::is_alphabetic);
    Some(match (head.strip_suffix(sizes)?, &options[..]) {
        ("", options) => {
            for option in options {
                activation = Activation::named(option)?;
            }
            Layer::Dense(sizes.parse().ok()?, activation)
        }
        ("conv", options) => Layer::Convolution(Window::parse(sizes, options, activation)?),
        ("local", options) => Layer::Local(Window::parse(sizes, options, activation)?),
        ("pool", []) if sizes.is_empty() => Layer::MaxPool(2),
        ("pool", []) => Layer::MaxPool(sizes.parse().ok()?),
        ("drop", []) => Layer::Dropout(sizes.parse().ok().filter(|share: &f32| share.is_finite())?),
        _ => return None,
    })
}

/// As [`Layer::parse_list`] reads it.
impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Each arm needs its inverse in `parse`.
        match self {
            Self::Dense(units, activation) => write!(f, "{units}/{}", activation.name()),
            Self::Convolution(window) => window.write("conv", f),
            Self::Local(window) => window.write("local", f),
            Self::MaxPool(size) => write!(f, "pool{size}"),
            Self::Dropout(share) => write!(f, "drop{share}"),
        }
    }
}
