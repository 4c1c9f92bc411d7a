//! Where each layer's parameters lie in the network's one flat buffer.

use std::ops::Range;

use sgd_core::{Error, Result};

use crate::lanes::LANES;
use crate::{Activation, Layer};

const MOST_BYTES: usize = 4 << 30;

/// A layer with its sizes worked out.
///
/// Its parameters are a row per input and then a row of biases, each padded with zeros to whole
/// blocks. An input that is zero therefore leaves a whole row untouched.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stage {
    pub inputs: usize,
    pub units: usize,
    pub activation: Activation,
    /// In blocks.
    pub parameters: Range<usize>,
}

impl Stage {
    /// Blocks in a row.
    #[inline(always)]
    pub(crate) fn stride(&self) -> usize {
        self.units.div_ceil(LANES)
    }
}

pub(crate) fn plan(mut inputs: usize, layers: &[Layer]) -> Result<Vec<Stage>> {
    Error::require(inputs > 0, "the number of features", inputs, "at least 1")?;
    let mut end = 0_usize;
    let mut stages = Vec::new();
    for (index, layer) in layers.iter().enumerate() {
        let refuse = |cause: &str| Error::Layer {
            number: index + 1,
            layer: layer.to_string(),
            cause: cause.into(),
        };
        let Layer::Dense(units, activation) = *layer;
        let start = end;
        end = end.saturating_add(units.div_ceil(LANES).saturating_mul(inputs + 1));
        if units == 0 {
            return Err(refuse("it needs at least one unit"));
        }
        if end > MOST_BYTES / size_of::<[f32; LANES]>() {
            return Err(refuse("the weights would pass the limit of 4 GiB; use fewer units"));
        }
        stages.push(Stage { inputs, units, activation, parameters: start..end });
        inputs = units;
    }
    Ok(stages)
}
