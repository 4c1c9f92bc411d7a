//! Maps of units that each see a patch, and share their map's weights.

mod lanes;
mod sparse;

use super::affine;
use super::kind::{Backward, Forward, Kind};
use super::layout::{Layout, Shape};
use super::window::Window;
use crate::kernels::vector::vectorized;

/// With fewer positions, adding the lanes costs more than transposing δ.
const LEAST_POSITIONS: usize = 64;

pub(super) struct Convolution(pub Window);

impl Kind for Convolution {
    fn layout(&self, input: Shape) -> Result<Layout, String> {
        let layout = self.0.layout(input, input.maps)?;
        let bias_sets = if self.0.bias_per_unit { layout.positions } else { 1 };
        Ok(Layout { weight_sets: 1, bias_sets, ..layout })
    }

    /// a′ (height′, width′, maps′) → a = h(W ∗ a′ + b) (height, width, maps), with
    /// W (maps, size, size, maps′), and b (maps) or (height, width, maps).
    fn forward(&self, layout: &Layout, pass: Forward) {
        vectorized!(affine::forward(layout, pass));
    }

    /// ∂loss/∂a (height, width, maps) → ∂loss/∂a′ (height′, width′, maps′), and the gradients of W
    /// and b, summed over the positions.
    fn backward(&self, layout: &Layout, pass: Backward) {
        if layout.bias_sets == 1 && vectorized!(sparse::pays(pass.output_gradient)) {
            return vectorized!(sparse::backward(layout, pass));
        }
        affine::backward(layout, pass, |layout, pass| {
            if layout.bias_sets == 1 && layout.positions >= LEAST_POSITIONS {
                vectorized!(lanes::save_gradient(layout, pass));
            } else {
                vectorized!(affine::save_gradient(layout, pass));
            }
        });
    }
}
