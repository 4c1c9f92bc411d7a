//! The largest value in each square of each map.

use super::kind::{Backward, Forward, Kind};
use super::layout::{Layout, Shape};
use super::window::Window;
use crate::kernels::prelude::*;

pub(super) struct MaxPool {
    pub size: usize,
}

impl Kind for MaxPool {
    fn layout(&self, input: Shape) -> Result<Layout, String> {
        // The indices list the first map's squares. Each other map's lie just after them.
        Window::new(input.maps, self.size).with_stride(self.size).layout(input, 1)
    }

    fn forward(&self, layout: &Layout, pass: Forward) {
        vectorized!(forward(layout, pass.inputs, pass.outputs));
    }

    fn backward(&self, layout: &Layout, pass: Backward) {
        vectorized!(backward(layout, pass));
    }
}

/// a′ (height, width, maps) → a (height / size, width / size, maps).
#[simd]
fn forward<S: Simd>(simd: S, layout: &Layout, inputs: &[Block], outputs: &mut [Block]) {
    let squares = layout.indices.chunks_exact(layout.taps);
    for (outputs, square) in outputs.chunks_exact_mut(layout.units).zip(squares) {
        for (map, output) in outputs.iter_mut().enumerate() {
            let mut largest = inputs[square[0] as usize + map].load(simd);
            for &index in &square[1..] {
                let input = inputs[index as usize + map].load(simd);
                largest = input.simd_gt(largest).select(input, largest);
            }
            output.store(largest);
        }
    }
}

/// ∂loss/∂a (height / size, width / size, maps) → ∂loss/∂a′ (height, width, maps). Each gradient
/// goes to the first input that equals its output.
#[simd]
fn backward<S: Simd>(simd: S, layout: &Layout, pass: Backward) {
    let Backward { inputs, outputs, output_gradient, input_gradient, .. } = pass;
    let Layout { units, taps, .. } = *layout;
    if layout.outputs() * taps < layout.inputs {
        input_gradient.fill(Block::default());
    }
    let zero = Vector::splat(simd, 0.0);
    for (position, square) in layout.indices.chunks_exact(taps).enumerate() {
        for map in 0..units {
            let largest = outputs[position * units + map].load(simd);
            let mut unsent = output_gradient[position * units + map].load(simd);
            for &index in square {
                let is_largest = inputs[index as usize + map].load(simd).simd_eq(largest);
                input_gradient[index as usize + map].store(is_largest.select(unsent, zero));
                unsent = is_largest.select(zero, unsent);
            }
        }
    }
}
