use std::fmt;

use derive_setters::Setters;
use serde::{Deserialize, Serialize};

use super::activation::Activation;
use super::layout::{Layout, Shape};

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
        let activation = Activation::Relu;
        Self { maps, size, stride: 1, padding: 0, activation, bias_per_unit: false }
    }

    /// Reads `sizes` such as `16@5`, and `options` such as `s2`.
    pub(super) fn parse(sizes: &str, options: &[&str], activation: Activation) -> Option<Self> {
        let (maps, size) = sizes.split_once('@')?;
        let mut window = Self { activation, ..Self::new(maps.parse().ok()?, size.parse().ok()?) };
        for &option in options {
            if let Some(activation) = Activation::named(option) {
                window.activation = activation;
            } else if option == "unit-bias" {
                window.bias_per_unit = true;
            } else if let Some(stride) = option.strip_prefix('s') {
                window.stride = stride.parse().ok()?;
            } else {
                window.padding = option.strip_prefix('p')?.parse().ok()?;
            }
        }
        Some(window)
    }

    pub(super) fn write(&self, name: &str, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{name}{}@{}", self.maps, self.size)?;
        if self.stride != 1 {
            write!(f, "/s{}", self.stride)?;
        }
        if self.padding != 0 {
            write!(f, "/p{}", self.padding)?;
        }
        let bias = if self.bias_per_unit { "/unit-bias" } else { "" };
        write!(f, "{bias}/{}", self.activation.name())
    }

    /// The sizes of a layer that slides this window over `depth` maps of `input`. Each side of its
    /// output is ⌊(side + 2·padding − size) / stride⌋ + 1.
    pub(super) fn layout(&self, input: Shape, depth: usize) -> Result<Layout, String> {
        let Self { maps, size, stride, padding, activation, .. } = *self;
        if maps == 0 || stride == 0 || padding >= size {
            let cause = "its maps, size and stride must be at least 1, and its padding less than \
                         its size";
            return Err(cause.into());
        }
        let output_side = |side: usize| {
            Some(side.saturating_add(padding.saturating_mul(2)).checked_sub(size)? / stride + 1)
        };
        let Some((height, width)) = output_side(input.height).zip(output_side(input.width)) else {
            return Err(self.misfit(input));
        };
        let taps = size.saturating_mul(size).saturating_mul(depth);
        let layout = Layout::new(input, Shape { height, width, maps });
        Ok(Layout { taps, size, stride, padding, activation, ..layout })
    }

    fn misfit(&self, input: Shape) -> String {
        if input.positions() == 1 {
            let cause = "it needs images, but its input is a flat list; put it before any dense \
                         layer, on image data";
            return cause.into();
        }
        format!(
            "its {0} × {0} patch does not fit its {1} × {2} input; pad it, or pool less before it",
            self.size, input.height, input.width
        )
    }
}
