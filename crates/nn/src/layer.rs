use derive_setters::Setters;
use serde::{Deserialize, Serialize};

use crate::Activation;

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
    /// The same layer with another activation, if it has one.
    pub fn with_activation(self, activation: Activation) -> Self {
        match self {
            Self::Dense(units, _) => Self::Dense(units, activation),
            Self::Convolution(window) => Self::Convolution(window.with_activation(activation)),
            Self::Local(window) => Self::Local(window.with_activation(activation)),
            other => other,
        }
    }

    /// Whether its inputs must be images.
    pub fn needs_images(&self) -> bool {
        !matches!(self, Self::Dense(..) | Self::Dropout(_))
    }
}

/// How a layer's maps look at the maps below.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Setters, Serialize, Deserialize)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Window {
    /// The maps that it makes.
    pub maps: usize,
    /// The side of a unit's square patch.
    pub size: usize,
    /// The distance between neighbouring patches; by default 1.
    pub stride: usize,
    /// Zeros added on every side; by default none.
    pub padding: usize,
    /// By default ReLU.
    pub activation: Activation,
    /// Whether a convolution has a bias for each unit, instead of one for each map.
    pub bias_per_unit: bool,
}

impl Window {
    /// `maps` maps over patches of `size` × `size`.
    pub fn new(maps: usize, size: usize) -> Self {
        Self {
            maps,
            size,
            stride: 1,
            padding: 0,
            activation: Activation::Relu,
            bias_per_unit: false,
        }
    }
}

/// The size of a layer's values, which lie row by row with each position's maps together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Rows.
    pub height: usize,
    /// Columns.
    pub width: usize,
    /// Values at each position: colours, maps or a dense layer's units.
    pub maps: usize,
}

impl Shape {
    pub(crate) fn flat(maps: usize) -> Self {
        Self { height: 1, width: 1, maps }
    }

    pub(crate) fn positions(&self) -> usize {
        self.height.saturating_mul(self.width)
    }

    /// The number of values.
    pub fn size(&self) -> usize {
        self.positions().saturating_mul(self.maps)
    }
}
