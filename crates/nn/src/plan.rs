//! Each layer's sizes, its wiring, and where its parameters lie in the network's one flat buffer.

use std::ops::Range;

use sgd_core::{Error, Result};

use crate::batch::MOST_SHARDS;
use crate::lanes::{Block, LANES};
use crate::{Activation, Layer, Shape, Window};

const MOST_BYTES: f64 = (4_u64 << 30) as f64;
const MOST_LAYERS: usize = 1000;
/// A small model file can describe a vast wiring, so the wiring has a limit of its own.
const MOST_SOURCES: usize = 1 << 25;
/// The iterate, its gradient, two moments, the average, the best so far, and one being saved.
const COPIES: f64 = 7.0;

/// A layer with its sizes worked out. A dense layer is a window with one position.
///
/// Its parameters are a row per tap, for one position or for each, and then its rows of biases.
/// Rows are padded with zeros to `stride` blocks. An input that is zero leaves a whole row untouched.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stage {
    pub layer: Layer,
    pub inputs: usize,
    pub positions: usize,
    /// Outputs at each position.
    pub units: usize,
    /// Inputs that a position sees.
    pub taps: usize,
    /// The input at each tap of each position; `inputs` stands for the padding. Pooling lists the
    /// first map's only.
    pub sources: Vec<u32>,
    pub weight_sets: usize,
    pub bias_sets: usize,
    pub activation: Activation,
    pub stride: usize,
    /// In blocks.
    pub parameters: Range<usize>,
}

impl Stage {
    pub(crate) fn outputs(&self) -> usize {
        self.positions * self.units
    }

    pub(crate) fn is_dense(&self) -> bool {
        matches!(self.layer, Layer::Dense(..))
    }

    pub(crate) fn weight_rows(&self) -> usize {
        self.weight_sets * self.taps
    }

    /// Connections, with one for each unit's bias.
    pub(crate) fn links(&self) -> usize {
        if self.parameters.is_empty() { 0 } else { self.outputs() * (self.taps + 1) }
    }

    #[inline(always)]
    pub(crate) fn sources_of(&self, position: usize) -> &[u32] {
        &self.sources[position * self.taps..][..self.taps]
    }

    /// The blocks of a position's weights, within the stage's parameters.
    #[inline(always)]
    pub(crate) fn weights_of(&self, position: usize) -> Range<usize> {
        let first = position.min(self.weight_sets - 1) * self.taps * self.stride;
        first..first + self.taps * self.stride
    }

    /// The blocks of a position's biases, within the stage's parameters.
    #[inline(always)]
    pub(crate) fn biases_of(&self, position: usize) -> Range<usize> {
        let first = (self.weight_rows() + position.min(self.bias_sets - 1)) * self.stride;
        first..first + self.stride
    }
}

pub(crate) fn plan(mut input: Shape, layers: &[Layer]) -> Result<Vec<Stage>> {
    Error::require(input.size() > 0, "the number of features", 0, "at least 1")?;
    Error::require(
        layers.len() <= MOST_LAYERS,
        "the number of layers",
        layers.len(),
        format_args!("at most {MOST_LAYERS}"),
    )?;
    let (mut stages, mut end, mut bytes) = (Vec::new(), 0, 0.0);
    for (index, &layer) in layers.iter().enumerate() {
        let refuse =
            |cause: String| Error::Layer { number: index + 1, layer: layer.to_string(), cause };
        let (output, window) = output_of(input, layer).map_err(refuse)?;
        let (positions, area) = (output.positions(), window.size.saturating_mul(window.size));
        let (taps, weight_sets, bias_sets) = match layer {
            Layer::Dense(..) => (input.size(), 1, 1),
            Layer::Convolution(_) => (
                area.saturating_mul(input.maps),
                1,
                if window.bias_per_unit { positions } else { 1 },
            ),
            Layer::Local(_) => (area.saturating_mul(input.maps), positions, positions),
            Layer::MaxPool(_) => (area, 0, 0),
            Layer::Dropout(_) => (0, 0, 0),
        };
        // Rows a multiple of 512 bytes apart would compete for a few of the cache's sets.
        let blocks = output.maps.div_ceil(LANES);
        let stride = blocks + usize::from(blocks.is_multiple_of(8));

        let parameters = (weight_sets as f64 * taps as f64 + bias_sets as f64) * stride as f64;
        let per_shard = 3.0 * (input.size() as f64 + output.size() as f64)
            + if layer.needs_images() { parameters } else { 0.0 };
        bytes += size_of::<Block>() as f64 * (COPIES * parameters + MOST_SHARDS as f64 * per_shard)
            + 4.0 * positions as f64 * taps as f64;
        if bytes > MOST_BYTES {
            return Err(refuse(format!(
                "training would need {:.1} GiB by here, and the limit is 4; use fewer units or \
                 maps",
                bytes / f64::from(1 << 30)
            )));
        }
        let wired: usize = stages.iter().map(|stage: &Stage| stage.sources.len()).sum();
        if wired + positions * taps > MOST_SOURCES {
            return Err(refuse(format!(
                "its patches hold more than {MOST_SOURCES} inputs in all; use smaller images, or \
                 pool sooner"
            )));
        }
        let sources = match layer {
            Layer::Dense(..) => (0..taps as u32).collect(),
            Layer::Dropout(_) => Vec::new(),
            _ => patches(input, output, window, taps / area),
        };
        let parameters = end..end + parameters as usize;
        end = parameters.end;
        stages.push(Stage {
            layer,
            inputs: input.size(),
            positions,
            units: output.maps,
            taps,
            sources,
            weight_sets,
            bias_sets,
            activation: window.activation,
            stride,
            parameters,
        });
        input = output;
    }
    Ok(stages)
}

/// The layer's output, and the layer as a window.
fn output_of(input: Shape, layer: Layer) -> Result<(Shape, Window), String> {
    let plain = Window::new(input.maps, 1).with_activation(Activation::Identity);
    let window = match layer {
        Layer::Dense(0, _) => return Err("it needs at least one unit".into()),
        Layer::Dense(units, activation) => {
            return Ok((Shape::flat(units), plain.with_activation(activation)));
        }
        Layer::Dropout(share) if (0.0..1.0).contains(&share) => return Ok((input, plain)),
        Layer::Dropout(_) => return Err("the share must be at least 0 and below 1".into()),
        Layer::MaxPool(size) => plain.with_size(size).with_stride(size),
        Layer::Convolution(window) | Layer::Local(window) => window,
    };
    let Window { maps, size, stride, padding, .. } = window;
    if maps == 0 || stride == 0 || padding >= size {
        return Err("its maps, size and stride must be at least 1, and its padding less than its \
                    size"
            .into());
    }
    let places = |side: usize| {
        Some(side.saturating_add(padding.saturating_mul(2)).checked_sub(size)? / stride + 1)
    };
    match places(input.height).zip(places(input.width)) {
        Some((height, width)) => Ok((Shape { height, width, maps }, window)),
        None if input.positions() == 1 => Err("it needs images, but its input is a flat list; \
                                               put it before any dense layer, on image data"
            .into()),
        None => Err(format!(
            "its {size} × {size} patch does not fit its {} × {} input; pad it, or pool less \
             before it",
            input.height, input.width
        )),
    }
}

/// For each output position, the first `maps` inputs at each point of its patch.
fn patches(input: Shape, output: Shape, window: Window, maps: usize) -> Vec<u32> {
    let along = |place: usize, offset: usize, side: usize| {
        (place * window.stride + offset).checked_sub(window.padding).filter(|&at| at < side)
    };
    let mut sources = Vec::new();
    for (position, point) in (0..output.positions())
        .flat_map(|position| (0..window.size * window.size).map(move |point| (position, point)))
    {
        let y = along(position / output.width, point / window.size, input.height);
        let x = along(position % output.width, point % window.size, input.width);
        sources.extend((0..maps).map(|map| {
            y.zip(x).map_or(input.size(), |(y, x)| (y * input.width + x) * input.maps + map) as u32
        }));
    }
    sources
}
