//! Maps of units that each see a patch, and share their map's weights.
//!
//! Below a max pool, one pass does both layers' work, so that the larger maps are never stored.

mod frame;
mod pooled;
mod sparse;

use super::affine::{self, save_gradient};
use super::kind::{Backward, Forward, Kind};
use super::layout::{Layout, Shape};
use super::window::Window;
use crate::kernels::vector::vectorized;

pub(super) struct Convolution {
    pub window: Window,
    /// The side of the pool above it, if it does that one's work too.
    pub pool: Option<usize>,
}

impl Kind for Convolution {
    fn layout(&self, input: Shape) -> Result<Layout, String> {
        let layout = self.window.layout(input, input.maps)?;
        let bias_sets = if self.window.bias_per_unit { layout.positions } else { 1 };
        Ok(Layout { weight_sets: 1, bias_sets, ..layout })
    }

    /// a′ (height′, width′, maps′) → a = h(W ∗ a′ + b) (height, width, maps), with
    /// W (maps, size, size, maps′), and b (maps) or (height, width, maps).
    fn forward(&self, layout: &Layout, pass: Forward) {
        match self.pool {
            Some(side) => vectorized!(pooled::forward(layout, side, pass)),
            None => vectorized!(affine::forward(layout, pass)),
        }
    }

    /// ∂loss/∂a (height, width, maps) → ∂loss/∂a′ (height′, width′, maps′), and the gradients of W
    /// and b, summed over the positions.
    fn backward(&self, layout: &Layout, pass: Backward) {
        match self.pool {
            Some(_) => vectorized!(sparse::backward(layout, pass)),
            None => affine::backward(layout, pass, save_gradient),
        }
    }
}
