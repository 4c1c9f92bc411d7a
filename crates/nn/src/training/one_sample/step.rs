//! One step, from the first layer's Wx to its −αδ.

use fearless_simd::u32x16;

use crate::kernels::matvec::{self, BAND};
use crate::kernels::prelude::*;
use crate::layers::{Activation, Layout};
use crate::network::Network;
use crate::training::epoch::Epoch;

/// All the parameters but the first layer's weights, and the buffers of one example.
pub(super) struct Stepper {
    layers: Vec<Layer>,
    outputs: Vec<f64>,
}

/// Its vectors are zero in their padding, so that the padded weights stay zero.
struct Layer {
    units: usize,
    activation: Activation,
    /// A row for each unit, since layers narrow upwards and long rows fill their vectors best.
    weights: Vec<Block>,
    biases: Vec<Block>,
    /// Wa′, and then a.
    values: Vec<Block>,
    /// −α·∂loss/∂a, and then −αδ.
    change: Vec<Block>,
}

impl Stepper {
    pub(super) fn new(network: &Network) -> Self {
        let layer = |(depth, layout): (usize, &Layout)| {
            let parameters = &network.parameters[layout.parameters.clone()];
            let blocks = layout.units.div_ceil(LANES);
            let rows = if depth == 0 { 0 } else { layout.units.next_multiple_of(BAND) };
            let mut weights = zeros(rows * layout.inputs.div_ceil(LANES));
            for (theirs, ours) in places(layout).take_while(|_| depth > 0) {
                floats_mut(&mut weights)[ours] = floats(parameters)[theirs];
            }
            Layer {
                units: layout.units,
                activation: layout.activation,
                weights,
                biases: parameters[layout.biases_of(0)][..blocks].to_vec(),
                values: zeros(blocks),
                change: zeros(blocks),
            }
        };
        let layers = Vec::from_iter(network.layouts.iter().enumerate().map(layer));
        Self { outputs: vec![0.0; layers[layers.len() - 1].units], layers }
    }

    pub(super) fn copy_back(self, network: &mut Network) {
        for (layer, layout) in self.layers.iter().zip(&network.layouts) {
            let parameters = &mut network.parameters[layout.parameters.clone()];
            parameters[layout.biases_of(0)][..layer.biases.len()].copy_from_slice(&layer.biases);
            for (theirs, ours) in places(layout).take_while(|_| !layer.weights.is_empty()) {
                floats_mut(parameters)[theirs] = floats(&layer.weights)[ours];
            }
        }
    }

    /// Where a step finds the first layer's Wx.
    #[inline(always)]
    pub(super) fn sums(&mut self) -> &mut [Block] {
        &mut self.layers[0].values
    }

    /// Where a step leaves the first layer's −αδ.
    #[inline(always)]
    pub(super) fn change(&self) -> &[Block] {
        &self.layers[0].change
    }

    /// Takes the epoch's step number `step`, and returns the loss from before it.
    #[simd]
    #[inline(never)]
    pub(super) fn step<S: Simd>(&mut self, simd: S, epoch: &Epoch, step: usize) -> f32 {
        if let Some(&next) = epoch.order.get(step + 1) {
            epoch.cost.y.prefetch(next);
        }
        let alpha = epoch.step_size(step) as f32;
        self.forward(simd);
        let last = self.layers.last_mut().expect("there is an output layer");
        for (output, &a) in self.outputs.iter_mut().zip(floats(&last.values)) {
            *output = a.into();
        }
        let loss = epoch.cost.differentiate(epoch.order[step], &mut self.outputs);
        for (change, &gradient) in floats_mut(&mut last.change).iter_mut().zip(&self.outputs) {
            *change = -alpha * gradient as f32;
        }
        self.backward(simd);
        loss as f32
    }

    /// a = h(Wa′ + b), layer by layer.
    #[inline(always)]
    fn forward<S: Simd>(&mut self, simd: S) {
        let mut below: Option<&[Block]> = None;
        for layer in &mut self.layers {
            if let Some(below) = below {
                matvec::multiply(simd, &layer.weights, below, &mut layer.values);
            }
            layer.activate(simd);
            below = Some(&layer.values);
        }
    }

    /// δ = ∂loss/∂a ⊙ h′, b −= αδ, ∂loss/∂a′ = Wᵀδ and W −= αδa′ᵀ, from the last layer down.
    #[inline(always)]
    fn backward<S: Simd>(&mut self, simd: S) {
        let mut layers = self.layers.as_mut_slice();
        while let Some((layer, lower)) = layers.split_last_mut() {
            let Layer { units, activation, weights, biases, values, change } = layer;
            for ((change, a), bias) in change.iter_mut().zip(values).zip(biases) {
                change.store(change.load(simd) * activation.derivative(simd, a.load(simd)));
                bias.store(bias.load(simd) + change.load(simd));
            }
            if let Some(below) = lower.last_mut() {
                let change = &floats(change)[..units.next_multiple_of(BAND)];
                matvec::propagate_and_update(
                    simd,
                    weights,
                    change,
                    &below.values,
                    &mut below.change,
                );
            }
            layers = lower;
        }
    }
}

impl Layer {
    #[inline(always)]
    fn activate<S: Simd>(&mut self, simd: S) {
        let mut units = u32x16::from_fn(simd, |lane| lane as u32);
        for (value, bias) in self.values.iter_mut().zip(&self.biases) {
            let a = self.activation.of(simd, value.load(simd) + bias.load(simd));
            value.store(units.simd_lt(self.units as u32).select(a, Vector::splat(simd, 0.0)));
            units += LANES as u32;
        }
    }
}

/// Each weight's place among a layer's parameters in the network, and in [`Layer::weights`].
fn places(layout: &Layout) -> impl Iterator<Item = (usize, usize)> {
    let blocks = layout.inputs.div_ceil(LANES);
    (0..layout.inputs).flat_map(move |input| {
        (0..layout.units).map(move |unit| {
            (input * layout.pitch * LANES + unit, matvec::place(unit, input, blocks))
        })
    })
}
