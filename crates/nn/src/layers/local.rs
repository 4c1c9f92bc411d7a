//! Maps of units that each see a patch, with weights and a bias of their own.

use super::affine::{self, save_gradient};
use super::kind::{Backward, Forward, Kind};
use super::layout::{Layout, Shape};
use super::window::Window;
use crate::kernels::vector::vectorized;

pub(super) struct Local(pub Window);

impl Kind for Local {
    fn layout(&self, input: Shape) -> Result<Layout, String> {
        let layout = self.0.layout(input, input.maps)?;
        Ok(Layout { weight_sets: layout.positions, bias_sets: layout.positions, ..layout })
    }

    /// a′ (height′, width′, maps′) → a = h(W·patch + b) (height, width, maps), with
    /// W (height, width, maps, size, size, maps′) and b (height, width, maps).
    fn forward(&self, layout: &Layout, pass: Forward) {
        vectorized!(affine::forward(layout, pass));
    }

    /// ∂loss/∂a (height, width, maps) → ∂loss/∂a′ (height′, width′, maps′), and the gradients of
    /// each position's W and b.
    fn backward(&self, layout: &Layout, pass: Backward) {
        affine::backward(layout, pass, save_gradient);
    }
}
